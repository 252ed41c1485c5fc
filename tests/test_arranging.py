import dataclasses
import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, python, tiny_model, tree, weights, write
from hypothesis import given, settings
from made_tunes import melodies

import rltuner
from rltuner.api.model import Model, rnn_of
from rltuner.arranging.repeats import repeated_steps
from rltuner.arranging.sung_harmony import sung_harmony
from rltuner.model import voice_inputs
from rltuner.music.accompanied import heard_line
from rltuner.music.best_path import best_path
from rltuner.music.chords import parse_chord
from rltuner.music.frame import Frame
from rltuner.music.harmony import chord_at
from rltuner.notation.charts import chart_lines

TWINKLE = "M:4/4\nL:1/4\nK:C\nCCGG|AAG2|FFEE|DDC2|GGFF|EED2|GGFF|EED2|CCGG|AAG2|FFEE|DDC2|]"
REEL = """M:4/4\nL:1/8\nK:D\n|:DFAF dFAF|GBdB gBdB|AFDF Adfd|ecAc e2cA|DFAF dFAF|GBdB gBdB|Adfd ecAc|d2f2 d4:|
|:fdAd fafd|gdBd gbgd|fdAd fafd|ecAc e2ag|fdAd fafd|gdBd gbgd|fdAd ecAc|d2f2 d4:|"""
WALTZ = "M:3/4\nL:1/4\nQ:1/4=160\nK:G\nD|G2B|d2B|c2e|d3|c2A|F2A|G2B|A2D|G2B|d2B|c2e|d3|c2A|F2A|G3-|G2|]"


def tune(body, name="tune"):
    return rltuner.read(write(f"{name}.abc", f"X:1\n{body}\n"))


def pitches(melody, voice=None):
    return heard_line(melody.voices[voice] if voice else melody.notes, melody.length_steps).pitch


def roots(melody):
    return [melody.key.note_name(chord.root) for chord in melody.chords]


def test_a_tune_that_spells_its_chords_gets_them_with_or_without_a_style():
    for style in (None, "reel"):
        (reel,) = rltuner.arrange(tune(REEL), style=style, seed=0)
        assert roots(reel)[:8] == list("DGDADGDD")
        assert chord_at(reel.harmony, 104).symbol == "A"
        assert {span.symbol for span in reel.harmony} <= {"D", "G", "A", "Em", "Bm"}
        assert reel.accompaniment == "oom-pah"


def test_seeds_differ_and_repeat_and_each_ends_with_a_cadence():
    twinkle = tune(TWINKLE)
    found = [rltuner.arrange(twinkle, seed=seed)[0].harmony for seed in range(8)]
    assert len(set(map(tuple, found))) > 2
    assert all([span.chord.root for span in harmony[-2:]] == [7, 0] for harmony in found)
    assert rltuner.arrange([tune(WALTZ, "waltz"), twinkle], seed=3)[1].harmony == found[3]


@settings(max_examples=4)
@given(melodies())
def test_any_melody_keeps_its_notes_and_gets_voices_beneath_it(melody):
    (result,) = rltuner.arrange(melody, chords="auto", voices="bass,alto", seed=0)
    for name in ("notes", "key", "meter", "length_steps", "pickup_steps", "triplets", "form", "tempo_qpm"):
        assert getattr(result, name) == getattr(melody, name)
    bars = [(span.start_step - result.pickup_steps) // result.meter.bar_steps for span in result.harmony]
    assert bars and min(bars) >= 0 and np.bincount(bars).max() <= 2
    for upper, lower in ((None, "alto"), (None, "bass"), ("alto", "bass")):
        above, below = pitches(result, upper), pitches(result, lower)
        assert (below >= 0).any() and (above >= below)[above >= 0].all()


def test_repeats_are_arranged_alike_so_the_score_folds():
    reel = tune(REEL)
    assert (repeated_steps(reel)[128:256] == np.arange(128)).all()
    for style in ("reel", "hymn"):
        (result,) = rltuner.arrange(reel, voices="bass,alto", style=style, seed=1)
        assert roots(result)[:8] == roots(result)[8:16]
        assert all((pitches(result, voice)[:128] == pitches(result, voice)[128:256]).all() for voice in result.voices)
        assert result.save(f"{style}.abc").read_text().count(":|") == 6


@pytest.mark.parametrize(("body", "places"), [(REEL, {0, 8}), (WALTZ, {0})])
def test_a_dance_has_a_players_bass(body, places):
    (dance,) = rltuner.arrange(tune(body), voices="bass", seed=0)
    bass, bar = dance.voices["bass"], dance.meter.bar_steps
    regular = [note for note in bass if (note.start_step - dance.pickup_steps) % bar in places]
    assert len(regular) > 0.8 * len(bass)
    assert all(note.pitch % 12 in chord_at(dance.harmony, note.start_step).pitch_classes for note in regular)
    on_root = [pitches(dance, "bass")[span.start_step] % 12 == span.chord.root for span in dance.harmony]
    assert np.mean(on_root) > 0.75


def test_a_hymns_voices_sing_the_chords_without_parallels():
    (hymn,) = rltuner.arrange(tune(TWINKLE), voices="bass,alto", style="hymn", seed=0)
    for voice in hymn.voices:
        rewards = rltuner.score(hymn, voice=voice).rewards
        assert rewards["no_parallels"] == rewards["no_crossing"] == 0 and rewards["keep_singing"] > -2
    assert hymn.voices["bass"][-1].pitch % 12 == 0
    spelled = sung_harmony(hymn)
    assert np.mean([chord_at(hymn.harmony, span.start_step).root == span.chord.root for span in spelled]) > 0.7


def test_given_chords_are_kept_and_a_printed_chart_can_be_given_back():
    chart = "C | F/A C | Dm Am | G7 C | |: C F | C G :| | C | F C | F C | G / / C"
    (charted,) = rltuner.arrange(
        tune(TWINKLE), chords=chart.replace("| |: ", "|: ").replace(":| |", ":|"), voices="bass", seed=0
    )
    assert [span.symbol for span in charted.harmony[:3]] == ["C", "F/A", "C"]
    assert pitches(charted, "bass")[16] % 12 == 9
    assert rltuner.arrange(charted)[0].harmony == charted.harmony
    assert rltuner.arrange(charted, chords="Auto")[0].harmony != charted.harmony
    assert rltuner.arrange(charted, chords="\n".join(chart_lines(charted)))[0].harmony == charted.harmony


def test_a_pickup_takes_no_chord():
    waltz = tune(WALTZ)
    for chords in (None, "G D7 " * 8):
        assert rltuner.arrange(waltz, chords=chords)[0].harmony[0].start_step == waltz.notes[1].start_step


def test_a_low_hummed_tune_gets_a_lower_bass():
    twinkle = tune(TWINKLE)
    hummed = dataclasses.replace(twinkle, notes=[note._replace(pitch=note.pitch - 12) for note in twinkle.notes])
    (duet,) = rltuner.arrange(hummed, voices="bass", style="song", seed=0)
    bass = pitches(duet, "bass")
    assert (bass < pitches(duet)).all() and (bass >= 28).mean() > 0.9


def test_the_command_writes_every_format_and_goes_on_after_a_bad_file(command):
    tune(TWINKLE)
    said = command.json(
        "arrange", "tune.abc", "--voices", "alto,bass", "--format", "mid,abc,musicxml,html", "--seed", 0
    )
    (melody,) = said["melodies"]
    for suffix in ("mid", "abc", "musicxml"):
        again = rltuner.read(f"midi_out/tune-arranged-001.{suffix}").to_json()
        assert all(again[name] == melody[name] for name in ("notes", "harmony", "voices"))
    assert "| C" in command("arrange", "missing.mid", "tune.abc", status=2) and "missing.mid" in command.err
    assert Path("midi_out/tune-arranged-002.mid").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chords": "C F G C C"}, "tune.abc: the chart has 5 bars and the melody 12; give a chord for each bar"),
        ({"chords": "C F G C"}, 'write "|: ... :| x3"'),
        ({"voices": "descant"}, "unknown voice 'descant'"),
        ({"style": "tango"}, "unknown style 'tango'"),
        ({"dir": "folk"}, "folk writes melodies"),
        ({"dir": ["bass", "bass-tuned"]}, "two runs write the bass"),
    ],
)
def test_bad_requests_name_the_mend(options, message):
    tune(TWINKLE)
    with pytest.raises(rltuner.RLTunerError, match=re.escape(message)):
        rltuner.arrange("tune.abc", **options)


def test_melodies_that_cannot_be_arranged():
    low = rltuner.Melody([(36, 0, 4), (40, 4, 4)])
    assert rltuner.arrange(low)[0].harmony
    for melody, message in (
        (low, "goes down to C2, which leaves no room below it; move it up"),
        (rltuner.Melody([]), "silent"),
        (rltuner.Melody([(60, 0, 20_000)]), "too long"),
        ([60, 62], "give a Melody"),
    ):
        with pytest.raises(rltuner.RLTunerError, match=message):
            rltuner.arrange(melody, voices="bass")


def test_compose_arranges_what_it_writes():
    plain, arranged = rltuner.compose(seed=4, bars=4)[0], rltuner.compose(seed=4, bars=4, chords="auto")[0]
    assert arranged.notes == plain.notes and arranged.harmony and not arranged.voices
    trio = rltuner.compose(seed=4, bars=4, chords="Am F C G", voices=["bass", "alto"])[0]
    assert roots(trio) == list("AFCG") and set(trio.voices) == {"bass", "alto"}


def test_arranging_needs_no_tensorflow():
    tune(TWINKLE)
    code = "import rltuner, sys; rltuner.arrange('tune.abc', voices='bass'); print('tensorflow' in sys.modules)"
    assert python("-c", code).stdout.strip() == "False"


def test_the_best_path_is_the_best_of_all():
    rng = np.random.default_rng(0)
    fits, moves = rng.normal(size=(5, 3)), rng.normal(size=(4, 3, 3))

    def total(path):
        return fits[range(5), path].sum() + moves[range(4), path[:-1], path[1:]].sum()

    assert tuple(best_path(fits, moves)) == max(itertools.product(range(3), repeat=5), key=total)


def tenths(batch):
    """A rule that sees both voices."""
    return batch.is_note & (batch.melody.pitch - batch.pitch == 16)


def test_a_voice_is_tuned_resumed_evaluated_and_used(command):
    tiny = rnn_of(tiny_model(features=voice_inputs.FEATURES))
    Model(dataclasses.replace(tiny, frame=Frame(steps=32, voice="bass"))).save("tiny.safetensors")
    rules = rltuner.Rules.preset("counterpoint").with_rule(tenths).with_target("parallels", at_most=0.01)
    asked = QUICK | {"prior": "tiny.safetensors", "preset": rules, "meter": "4/4", "key": "C"}
    whole, halves = rltuner.RLTuner("whole", **asked), rltuner.RLTuner("halves", **asked)
    whole.train(1024, progress=False)
    halves.train(512, progress=False)
    halves = rltuner.RLTuner("halves", preset=rules)
    halves.train(1024, resume=True, progress=False)
    assert (weights(whole.model) == weights(halves.model)).all()
    assert whole.settings["voice"] == "bass" and "eval_rate_parallels" in whole.history
    figures = whole.evaluate(count=8).model
    assert figures["rule:tenths"].value > 0 and 0 < figures["consonant_beats"].value < 1

    before, twinkle = tree("whole"), tune(TWINKLE)
    own, shipped = rltuner.arrange(twinkle, dir="whole", seed=0)[0], rltuner.arrange(twinkle, voices="bass", seed=0)[0]
    assert own.harmony == shipped.harmony and own.voices["bass"] != shipped.voices["bass"]
    assert command.json("restore", "--dir", "whole", "--count", 1)["melodies"][0]["voices"]["bass"]
    assert tree("whole") == before


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"voice": "bass", "prior": "folk"}, "folk writes melodies, not the bass"),
        ({"voice": "bass", "start_from": "alto-tuned"}, "writes the alto, not the bass"),
        ({"voice": "alto", "like": "."}, "is for melodies, not the alto"),
    ],
)
def test_a_voices_run_refuses_what_is_for_melodies(asked, message):
    with pytest.raises(rltuner.RLTunerError, match=message):
        rltuner.RLTuner("run", **asked).train(progress=False)
    assert not Path("run").exists()


@pytest.mark.parametrize("style", [None, "jig", "hymn"])
def test_voices_keep_to_the_melodys_leap_and_scale(style):
    asked = {"key": "D major pentatonic", "max_leap": 4, "style": style, "bars": 8}
    (trio,) = rltuner.compose(voices="bass,alto", seed=0, **asked)
    for notes in trio.voices.values():
        assert sum(note.length_steps for note in notes) > trio.length_steps / 2
        assert {note.pitch % 12 for note in notes} <= {2, 4, 6, 9, 11}
        assert all(abs(one.pitch - other.pitch) <= 4 for one, other in itertools.pairwise(notes))


def test_a_duet_keeps_to_the_range_and_ends_on_a_third_a_sixth_or_a_unison():
    duets = rltuner.compose(voices="alto", range="C4-G5", bars=4, count=6, seed=0)
    duets += rltuner.compose(voices="alto", style="song", form="A", bars=4, count=6, seed=0)
    assert all(60 <= note.pitch <= 79 for duet in duets[:6] for note in duet.voices["alto"])
    for duet in duets:
        upper, lower = duet.notes[-1], duet.voices["alto"][-1]
        assert lower.end_step > upper.start_step and (upper.pitch - lower.pitch) % 12 in (0, 3, 4, 8, 9)


def test_a_standards_chords_name_a_sixth_or_a_major_seventh_that_the_melody_dwells_on():
    pieces = rltuner.compose(style="standard", chords="auto", count=12, seed=11)
    named = [(span, each) for each in pieces for span in each.harmony if span.symbol.endswith(("6", "maj7"))]
    assert len({id(each) for _, each in named}) >= 4
    for (symbol, start, length), melody in named:
        sung = {note.pitch % 12 for note in melody.notes if note.start_step < start + length and note.end_step > start}
        assert parse_chord(symbol).pitch_classes[-1] in sung


@pytest.mark.parametrize(("bars", "is_shown"), [(4, False), (104, True)])
def test_a_long_arrangement_shows_its_progress(command, bars, is_shown):
    rltuner.Melody([(72 + 2 * (bar % 2), 8 * bar, 8) for bar in range(bars)], meter="2/4").save("long.mid")
    command("arrange", "long.mid", "--voices", "bass,alto")
    assert ("Arranging: 0%" in command.err and "Arranging: 100%" in command.err) == is_shown
