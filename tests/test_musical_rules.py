import numpy as np
import pytest
from helpers import walking_tunes, write

import rltuner
from rltuner import Melody, Rules
from rltuner.api.melody import melody_of
from rltuner.music.meter import Meter
from rltuner.reading.primer import parse_typed

MUSICAL = Rules.preset("musical")
TUNE = "C4 E4 G4:6 F4:2 E4 D4 C4:8 D4 E4 F4 A4 G4:16 C4 E4 G4:6 F4:2 E4 G4 C5:8 A4 F4 D4 B3 C4:16"


def events(text):
    return melody_of(parse_typed(text, Meter())).events


def measured(rule, text, **context):
    values = Rules().with_rule(rule).measure([events(text)], **context)[rule][0]
    return {int(step): values[step] for step in np.flatnonzero(values)}


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("key", "C4 F#4 G4", {4: -1}),
        ("leap_recovery", "C4 A4 G4 C4 A3", {8: 0.5, 16: -1}),
        ("singable_range", "C4 G5 A5 G5", {8: -1}),
        ("stable_beats", "C4 D4 D4 E4", {0: 1, 8: -0.5}),
        ("on_the_beat", "C4:2 D4:4 E4:2 F4:6 G4:2", {4: -1}),
        ("motif_echo", "C4 D4 E4 G4 D4 E4 F#4 A4", {24: 1, 28: 1}),
        ("rhythm_echo", "C4:6 D4:2 E4:8 G4:6 F4:2 E4:8 C4:8 C4:8", {31: 1}),
        ("cadence", "E4 D4 D4 C4", dict.fromkeys(range(12, 16), 0.25)),
        ("cadence", "E4 D4 C4 D4", dict.fromkeys(range(12, 16), -0.25)),
        ("answer", "C4:8 E4:8 G4:16 C4:8 E4:8 D4:16", {32: 1, 40: 1}),
        ("one_climax", "C4:16 E4:16 A4:16 C4:16", {32: 1}),
    ],
)
def test_rules_by_hand(rule, text, expected):
    assert measured(rule, text) == expected


def test_steps_pay_and_leaps_cost():
    values = measured("stepwise", "C4 D4 B4")
    assert values[4] > 0 > values[8]


def test_chord_tones_follow_the_bars():
    assert measured("chord_tones", "C4:8 E4:8 C4:8 D4:8", chords="C G") == {0: 0.25, 8: 0.25, 16: -1, 24: 0.25}


def test_long_notes_and_rests_are_no_faults():
    scores = MUSICAL.score([events("C4:16 r:16 E4:16 C4:16")])
    quick = MUSICAL.score([events("C4 E4 C4")])
    assert scores.pop("stepwise").sum() == quick["stepwise"].sum(), "its two thirds cost the same at any length"
    assert min(values.min() for values in scores.values()) == 0


@pytest.mark.parametrize("pace", [1, 2, 4])
@pytest.mark.parametrize(
    "notes", [[14, 16, 18, 16], [14, 18, 21, 18], [14, 16, 18, 19, 21, 23, 25, 26, 25, 23, 21, 19, 18, 16], [14], [0]]
)
def test_loops_scales_and_silence_score_below_a_tune(notes, pace):
    mechanical = np.resize(np.ravel([[note] + [0] * (pace - 1) for note in notes]), 128)
    totals = sum(MUSICAL.score([events(TUNE), mechanical]).values()).sum(axis=1)
    assert totals[0] > 0 > totals[1]


def test_a_score_says_why_in_a_musicians_words():
    file = write("tune.abc", "X:1\nM:4/4\nL:1/4\nK:Cmaj\nCDEF|GAGE|C^FGE|C4|")
    scored = rltuner.score(file)
    assert [(mark.step, mark.text) for mark in scored.marks if mark.rule == "key"] == [
        (36, "bar 3, beat 2: F♯ is outside C major")
    ]
    assert scored.total == pytest.approx(sum(mark.reward for mark in scored.marks if mark.rule not in scored.unpaid))
    assert [mark.step for mark in scored.marks if mark.rule == "cadence"] == [60]  # not on each of its four steps
    assert scored.surprises[0].step == 36
    assert "F♯ is outside C major" in scored._repr_html_()


def test_a_score_is_the_same_in_any_key_and_leaves_the_notes_alone():
    notes = walking_tunes(1)[0]
    moved = [(pitch + 15, start, length) for pitch, start, length in notes]
    high = rltuner.score(Melody(moved, "Eb major"))
    assert high.rewards == rltuner.score(Melody(notes)).rewards
    assert high.melody.notes == moved


def charged(scored, rule):
    return [mark.text for mark in scored.marks if mark.rule == rule and mark.reward < 0]


def test_a_note_is_judged_by_the_chord_that_sounds():
    notes = [(60, 0, 8), (62, 8, 8), (69, 16, 8), (64, 24, 8)]
    melody = rltuner.Melody(notes, harmony=[("C", 0, 8), ("G", 8, 8), ("Am", 16, 8), ("F", 24, 8)])
    assert charged(rltuner.score(melody), "chord_tones") == ["bar 2, beat 3: E is not in the chord"]


def test_each_passage_of_a_score_is_judged_in_its_own_key_and_bars():
    music = "X:1\nM:4/4\nL:1/4\nK:C\nCDEF|GFE|C4|E2G2|C4|\nK:E\nEFGA|B2=c2|E4|]"
    scored = rltuner.score(write("two-keys.abc", music))
    assert charged(scored, "key") == ["bar 7, beat 3: C is outside E major"] and not charged(scored, "on_the_beat")
