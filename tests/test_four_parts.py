"""Soprano, alto, tenor and bass."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, write

import rltuner
from rltuner.api.melody import tune_of
from rltuner.music.accompanied import heard_line
from rltuner.music.meter import Meter
from rltuner.music.phrases import phrase_ends
from rltuner.music.sonorities import may_carry_a_fourth
from rltuner.notation.transposing import printed_score

OWN = """X:1
T:Evening
M:4/4
L:1/4
K:G
D | G A B G | c B HA B | c d B A | HG3 B | d d c B | A G HF D | E G G F | HG3 |]
w:The day is done, the light is low, the field is still; and one by one the lamps be-gin to climb the hill.
"""
WORDS = [
    "The morning breaks upon the hill,",
    "The shadows flee away;",
    "The little birds are singing still",
    "To greet the coming day.",
]


def lines_of(tune):
    """[steps, 4] pitches, from the soprano down."""
    parts = (tune.notes, *(tune.voices[name] for name in ("alto", "tenor", "bass")))
    return np.column_stack([heard_line(notes, tune.length_steps).pitch for notes in parts]).astype(int)


@pytest.fixture(scope="module")
def hymns():
    return rltuner.compose(style="hymn", bars=8, key="F, G minor, D", voices="satb", count=9, seed=11)


def test_the_part_writing_is_sound(hymns):
    steps = [lines_of(each) for each in hymns]
    beats = np.vstack([own[each.pickup_steps % 4 :: 4] for own, each in zip(steps, hymns)])
    beats = beats[beats[:, 0] >= 0]
    assert (np.diff(beats, axis=1) <= 0).all() and beats.min() >= 36
    assert np.mean([len(set(each % 12)) >= 3 for each in beats]) >= 0.9
    parallel = []
    for own, pair in itertools.product(steps, itertools.combinations(range(4), 2)):
        moves = np.hstack([own[:-1, pair], own[1:, pair]])
        moves = moves[(moves[:, :2] != moves[:, 2:]).all(axis=1) & (moves >= 0).all(axis=1)]
        before, after = (moves[:, 0] - moves[:, 1]) % 12, (moves[:, 2] - moves[:, 3]) % 12
        parallel += list((before == after) & np.isin(after, (0, 7)) & ((moves[:, 0] - moves[:, 2]) % 12 > 0))
    assert np.mean(parallel) <= 0.01
    inner = [np.diff([note.pitch for note in each.voices[name]]) != 0 for each in hymns for name in ("alto", "tenor")]
    assert np.concatenate(inner).mean() >= 0.58


def test_each_phrase_ends_under_a_fermata_on_a_triad_in_root_position(hymns):
    for hymn in hymns:
        steps, held = lines_of(hymn), [step for name, step, _ in hymn.markings if name == "fermata"]
        assert len(held) >= 2 and held[-1] == hymn.notes[-1].start_step
        for chord in steps[held]:
            assert set((chord - chord[-1]) % 12) - {0, 7} in ({3}, {4})
        assert (steps[held[-1], -1] - hymn.key.tonic) % 12 == 0


def test_a_hymn_prints_on_two_staves_and_all_sing_the_words(assert_valid):
    (hymn,) = rltuner.compose(lyrics=WORDS, voices="satb", seed=0)
    for notes in hymn.voices.values():
        assert {step for _, step in hymn.lyrics} <= {note.start_step for note in notes}
    line_ends = [step for text, step in hymn.lyrics if text in ("hill,", "way;", "still", "day.")]
    assert [step for name, step, _ in hymn.markings if name == "fermata"] == line_ends
    assert [staff.join for staff in printed_score(tune_of(hymn)).staves] == ["", "shared", "", "shared"]
    for suffix in ("abc", "musicxml", "mid"):
        back = rltuner.read(hymn.save(f"hymn.{suffix}"))
        assert (back.notes, back.voices, back.lyrics) == (hymn.notes, hymn.voices, hymn.lyrics)
    score = Path("hymn.musicxml").read_text("utf-8")
    assert score.count("<score-part ") == 2 and score.count("<fermata") == 8
    assert_valid(score.encode())


def test_a_users_own_tune_keeps_its_notes_words_and_phrases():
    own = rltuner.read(write("own.abc", OWN))
    (hymn,) = rltuner.arrange("own.abc", voices="SATB", seed=0)
    for suffix in ("abc", "musicxml"):
        back = rltuner.read(hymn.save(f"hymn.{suffix}"))
        assert (back.notes, back.lyrics, back.voices, back.title) == (own.notes, own.lyrics, hymn.voices, "Evening")
    assert "%%score [(1 2) (3 4)]" in Path("hymn.abc").read_text("utf-8")
    held = [own.notes[place].start_step for place in (7, 13, 21, 27)]
    assert [pitch % 12 for pitch in lines_of(hymn)[held, -1]] == [2, 7, 2, 7]


def test_a_tenor_joins_the_voices_that_a_score_has():
    (trio,) = rltuner.arrange(rltuner.read(write("own.abc", OWN)), voices="bass,alto", style="hymn", seed=0)
    (quartet,) = rltuner.arrange(trio.save("trio.musicxml"), voices="tenor", seed=0)
    steps = lines_of(quartet)
    assert trio.voices.items() <= quartet.voices.items() and (np.diff(steps[steps[:, 0] >= 0], axis=1) <= 0).all()


@pytest.mark.parametrize("suffix", ["musicxml", "abc"])
@pytest.mark.parametrize("voice", ["alto", "tenor", "bass"])
def test_a_voice_that_rests_on_a_shared_staff_is_not_read_as_in_unison(voice, suffix):
    (hymn,) = rltuner.compose(style="hymn", bars=8, voices="satb", seed=0)
    hymn.voices[voice] = [note for note in hymn.voices[voice] if note.start_step >= hymn.length_steps // 3]
    assert rltuner.read(hymn.save(f"solo.{suffix}")).voices == hymn.voices


@pytest.mark.parametrize("suffix", ["musicxml", "abc"])
def test_four_voices_that_enter_one_by_one_are_read_back(suffix):
    def entering(pitch, bar, late):
        return [(pitch + 2 * (place % 2), start, 4) for place, start in enumerate(range(16 * bar + late, 124, 4))]

    voices = {"bass": entering(48, 0, 0), "tenor": entering(55, 1, 2), "alto": entering(62, 2, 2)}
    canon = rltuner.Melody(entering(67, 3, 0), "C major", voices=voices)
    back = rltuner.read(canon.save(f"canon.{suffix}"))
    assert (back.notes, back.voices) == (canon.notes, canon.voices)


def test_a_string_quartet_keeps_its_four_staves():
    (piece,) = rltuner.compose(style="hymn", bars=4, voices="satb", instrument="violin", seed=0)
    assert [staff.join for staff in printed_score(tune_of(piece)).staves] == [""] * 4


def test_the_shipped_network_is_measured_as_it_was_tuned():
    assert rltuner.evaluate("satb-tuned", count=6, bars=2).c == 1


def test_one_run_tunes_all_three_voices_and_rules_hear_them_all():
    heard = set()

    def listening(batch):
        heard.update(
            (batch.voice, name) for name in ("bass", "alto", "tenor") if (getattr(batch, name).pitch >= 0).any()
        )
        return batch.is_note

    rules = rltuner.Rules.preset("counterpoint").with_rule(listening, weight=0.1)
    tuner = rltuner.RLTuner("run", voice="satb", preset=rules, **QUICK)
    tuner.train(num_steps=256, progress=False)
    assert heard == {("alto", "bass"), ("tenor", "bass"), ("tenor", "alto")}
    (hymn,) = rltuner.arrange(rltuner.read(write("own.abc", OWN)), dir="run", seed=0)
    assert set(hymn.voices) == {"alto", "tenor", "bass"}


@pytest.mark.parametrize(
    ("bass", "allowed"),
    [
        ((48, 43, 43, 48), True),
        ((48, 50, 52, 53), True),
        ((48, 43, 45, 47), False),
        ((48, 50, 48, 43), False),
        ((48, 55, 43, 48), True),
    ],
)
def test_a_six_four_is_cadential_or_passing(bass, allowed):
    assert may_carry_a_fourth(np.repeat(bass, 4), Meter(4, 4))[4] == allowed


def test_phrases_end_on_long_notes_and_never_inside_a_word():
    notes = [(60 + place % 5, 4 * place, 4) for place in range(6)] + [(67, 24, 8)]
    tune = rltuner.Melody([*notes, *((pitch, start + 32, length) for pitch, start, length in notes)])
    assert [note.start_step for note in phrase_ends(tune)] == [24, 56]
    tune.lyrics = [("a-", 24), ("way", 32)]
    assert 24 not in [note.start_step for note in phrase_ends(tune)]
