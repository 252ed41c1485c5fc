"""Each setting of each command, in each of its modes, changes the result, draws a warning or is refused by name."""

import warnings

import pytest
from helpers import planned, walking_tunes, weights, write, write_tunes

import rltuner
from rltuner.settings.arranging import ArrangingRequest
from rltuner.settings.composing import EvaluationRequest, Request
from rltuner.settings.declare import settings_of
from rltuner.settings.pretraining import PretrainSettings

TWO_VOICES = "V:1\nE2DC D2EF|G2FE D4|E2G2 c2BA|G2FD C4|\nV:2 name=Bass\nC,4 B,,4|G,,4 G,4|C,4 A,,4|G,,4 C,4|\n"
BOOK = f"X:1\nM:4/4\nL:1/8\nK:C\n{TWO_VOICES}\nX:2\nM:4/4\nL:1/4\nK:G\nGABc|d2BG|A2F2|G4|\n"
# For each setting, a value that no mode below has. A new setting fails here until it is given one.
OTHER_VALUES = {
    "count": 3,
    "seed": 5,
    "key": "E minor",
    "scale": "C D Eb G A",
    "meter": "3/4",
    "bars": 5,
    "temperature": 1.7,
    "tempo": 77,
    "instrument": "flute",
    "range": "G4-E5",
    "chords": "Dm G7 Em Am",
    "end_on_tonic": False,
    "part": "2",
    "keep_bars": "1",
    "keep_notes": "2-3",
    "continuation_only": True,
    "best_of": 4,
    "style": "standard",
    "form": "AA",
    "pickup": True,
    "swing": True,
    "loop": True,
    "title": "Mine",
    "max_leap": 2,
    "lengths": "2,4",
    "density": "sparse",
    "vary": 0.9,
    "keep_rhythm": True,
    "voices": "alto",
    "c": 0.1,
    "tune": 2,
    "grade": 2,
    "transpose": -2,
    "concert_pitch": True,
    "accompaniment": "guitar",
    "lyrics": "over the hills",
    "hymn_meter": "5",
}
COMPOSING_MODES = {
    "plain": {"bars": 2},
    "named model": {"model": "song", "bars": 2},
    "style": {"style": "jig", "bars": 2, "pickup": False},
    "chords": {"chords": "C F", "bars": 2},
    "continuing": {"primer": "one.abc", "bars": 6},
    "varying": {"primer": "one.abc", "vary": 0.5},
    "a voice's model": {"model": "bass-tuned", "bars": 2},
}
ARRANGING_MODES = {"chords found": {}, "chords given": {"chords": "C G Am C"}, "with a bass": {"voices": "bass"}}


def unheeded(call, mode, names, others=OTHER_VALUES):
    def outcome(options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                return call(**options), " ".join(str(each.message) for each in caught)
            except rltuner.RLTunerError as error:
                return error, ""

    usual, _ = outcome(mode)
    assert not isinstance(usual, Exception)
    found = {name: outcome(mode | {name: others[name]}) for name in names}
    return [name for name, (result, said) in found.items() if result == usual and name not in said.replace("-", "_")]


def described(melodies):
    return [(melody.to_json(), melody.instrument, melody.accompaniment, melody.concert_pitch) for melody in melodies]


@pytest.mark.parametrize("mode", COMPOSING_MODES)
def test_compose(mode):
    write("one.abc", BOOK.partition("\nX:2")[0])
    # Whether the ending was left to the model shows only in some melodies, and `test_composing.py` counts those.
    names = [name for name in settings_of(Request) if name != "end_on_tonic"]
    options = {"seed": 0, "count": 2} | COMPOSING_MODES[mode]
    assert not unheeded(lambda **asked: described(rltuner.compose(**asked)), options, names)


@pytest.mark.parametrize("mode", ARRANGING_MODES)
def test_arrange(mode):
    book = write("book.abc", BOOK)
    names = [name for name in settings_of(ArrangingRequest) if name != "seed"]  # one best answer is no fault
    options = {"seed": 0, "tune": 1} | ARRANGING_MODES[mode]
    assert not unheeded(lambda **asked: described(rltuner.arrange(book, **asked)), options, names)


@pytest.mark.parametrize("kind", ["prior", "run", "style", "voice"])
def test_evaluate(kind, prior, trained_once):
    styled = rltuner.Model(planned(style="reel")[1])
    model = {"prior": prior, "run": trained_once, "style": styled, "voice": "bass-tuned"}[kind]

    def figures(**asked):
        return repr(rltuner.evaluate(model, **asked).model)

    assert not unheeded(figures, {"count": 4, "bars": 2}, settings_of(EvaluationRequest))


@pytest.mark.slow
@pytest.mark.parametrize("start", ["scratch", "a model"])
def test_pretrain(start, prior, tmp_path_factory):
    tunes = write_tunes("tunes", walking_tunes(10, bars=4))
    others = {
        "start_from": "song",
        "part": "2",
        "seed": 5,
        "epochs": 1,
        "held_out": 0.3,
        "layers": 1,
        "units": 6,
        "plain_inputs": True,
    }
    others |= {"dropout": 0.5, "weight_decay": 0.9, "learning_rate": 0.001, "batch_steps": 256, "meter": "3/4"}

    def learned(**asked):
        done = rltuner.pretrain(tunes, tmp_path_factory.mktemp("out") / "model.safetensors", progress=False, **asked)
        return weights(rltuner.load(done.file)).tobytes()

    mode = {"epochs": 2} | ({"units": 4} if start == "scratch" else {"start_from": prior})
    names = [name for name in settings_of(PretrainSettings) if name != "patience"]  # test_pretraining.py stops early
    assert not unheeded(learned, mode, names, others)


@pytest.mark.parametrize(
    "flag",
    [
        "--preset classic",
        "--prior song",
        "--voice bass",
        "--part 2",
        "--tune 2",
        "--key Am",
        "--meter 3/4",
        "--chords F",
    ],
)
def test_score(command, flag):
    usual = ["score", write("book.abc", BOOK), "--tune", 1]
    assert command.json(*usual) != command.json(*usual, *flag.split())


@pytest.mark.parametrize("flag", ["--checkpoint 512", "--reward-file step-000000512", "--count 1", "--seed 1"])
def test_restore(command, run, flag):
    def restored(*flags):
        found = command.json("restore", "--dir", run, "--seed", 0, *flags)
        return found["step"], found["history"], [melody["events"] for melody in found["melodies"]]

    assert restored() != restored(*flag.split())
