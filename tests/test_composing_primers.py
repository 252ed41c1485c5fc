"""Primers: their pickups and chords, the forms that they come in, and variations on them."""

import dataclasses

import numpy as np
import pytest
from helpers import tiny_model

import rltuner
from rltuner import Melodies, Melody, RLTunerError, RLTunerWarning, compose
from rltuner.music.meter import Meter
from rltuner.reading.primer import parse_typed

WILD = tiny_model()
ODE = "E4 E F G G F E D C C D E E:6 D:2 D:8 E E F G G F E D C C D E D:6 C:2 C:8"
TUNE = Melody(parse_typed(ODE, Meter()).notes)
WITH_PICKUP = Melody(parse_typed("G3 C4 D E:8 F E D:8 E G D:8 C:12", Meter()).notes, pickup_steps=4, chords="C F G C")


def sounding(melody):
    pitches = np.zeros(melody.length_steps)
    for pitch, start, length in melody.notes:
        pitches[start : start + length] = pitch
    return pitches


def in_bar(melody, number):
    return [note for note in melody.notes if (note.start_step - melody.pickup_steps) // 16 + 1 == number]


@pytest.mark.parametrize("primer", ["G3 | C4 D4 E4:8", "r:12 G3 C4 D4 E4:8"])
def test_a_pickup_takes_no_chord_and_eight_bars_follow_it(primer):
    (melody,) = compose(WILD, seed=0, primer=primer, chords="C F G Am")
    first = melody.notes[1].start_step
    assert melody.harmony[:2] == [("C", first, 16), ("F", first + 16, 16)]
    assert melody.length_steps == len(melody.events) == first + 128


def test_bars_beside_a_primer_count_its_pickups_bar():
    assert compose(WILD, seed=0, primer="G3 | C4 D4 E4:8", bars=4)[0].length_steps == 4 + 3 * 16


def test_bars_are_numbered_as_in_the_score():
    (melody,) = compose(WILD, seed=0, primer=WITH_PICKUP, keep_bars="1,3")
    assert [in_bar(melody, bar) == in_bar(WITH_PICKUP, bar) for bar in range(5)] == [True, True, False, True, False]
    assert (melody.length_steps, melody.harmony) == (64, WITH_PICKUP.harmony)
    assert compose(WILD, seed=0, primer=WITH_PICKUP, keep_bars="0")[0].notes[0] == WITH_PICKUP.notes[0]


@pytest.mark.parametrize("suffix", ["mid", "abc", "musicxml"])
def test_a_primers_chords_are_kept_and_go_on(suffix):
    (melody,) = compose(WILD, seed=0, primer=WITH_PICKUP.save(f"mine.{suffix}"))
    assert [span.symbol for span in melody.harmony] == list("CFGCCFGC") and melody.harmony[4].start_step == 68


def test_a_primers_chords_are_followed_and_come_home():
    primer = Melody([(69, 0, 16), (68, 16, 16)], "A minor", chords="Am E")
    melodies = compose(count=4, seed=0, primer=primer)
    under_e = np.concatenate([sounding(each).reshape(8, 16)[[3, 5]].ravel() for each in melodies]) % 12
    assert np.isin(under_e, (4, 8, 11)).mean() > 0.6
    assert all(
        each.harmony[-2:] == [("E", 112, 8), ("Am", 120, 8)] and each.notes[-1].pitch % 12 == 9 for each in melodies
    )


def test_a_waltzs_last_chord_moves_up_to_lead_home():
    primer = Melody([(67, 0, 12), (72, 12, 12), (69, 24, 12)], "G major", "3/4", chords="G C D")
    assert compose(WILD, seed=0, primer=primer, bars=6)[0].harmony[-3:] == [("C", 48, 8), ("D", 56, 4), ("G", 60, 12)]


def test_a_slow_opening_goes_on_at_its_own_pace():
    melodies = compose(count=4, seed=0, primer=Melody(TUNE.notes[:15]), bars=12)
    assert 0.75 < np.mean([len(each.notes) - 15 for each in melodies]) / 30 < 1.25


def test_bars_that_have_only_chords_are_filled_in():
    primer = Melody([(60, 0, 8), (64, 8, 8)], chords="C F G C", length_steps=64)
    (melody,) = compose(WILD, seed=0, primer=primer)
    assert (melody.length_steps, melody.harmony) == (64, primer.harmony) and in_bar(melody, 2)


def test_only_the_continuation_has_its_own_chords_and_metre():
    (melody,) = compose(WILD, seed=0, primer="C4:16", chords="C F G", bars=3, continuation_only=True)
    assert melody.harmony == [("F", 0, 16), ("G", 16, 16)] and [str(chord) for chord in melody.chords[:2]] == ["F", "G"]
    (melody,) = compose(seed=0, primer="G4", bars=1, continuation_only=True)
    assert {str(rltuner.read(melody.save(f"rest.{suffix}")).meter) for suffix in ("mid", "abc", "musicxml")} == {"4/4"}


@pytest.mark.parametrize(
    ("primer", "notes"),
    [
        ([60, 62], [(60, 0, 4), (62, 4, 4)]),
        (np.array([60, 62]), [(60, 0, 4), (62, 4, 4)]),
        (("C4", "D4:2"), [(60, 0, 4), (62, 4, 2)]),
        ([(60, 0, 2), (64, 4, 2)], [(60, 0, 2), (64, 4, 2)]),
        ("[60, -2, 67, -2]", [(60, 0, 2), (67, 2, 2)]),
        ([60, -1, 67, -2], [(60, 0, 1), (67, 2, 2)]),
        ([14, 0, 1, 16], [(60, 0, 2), (62, 3, 1)]),
        (Melodies([Melody([(65, 0, 4)])]), [(65, 0, 4)]),
    ],
)
def test_a_primer_may_be_a_list_or_events(primer, notes):
    assert compose(WILD, seed=0, bars=1, primer=primer)[0].notes[: len(notes)] == notes


def test_an_empty_list_is_no_primer_and_of_several_melodies_the_first_is_used():
    assert (
        compose(WILD, seed=0, bars=1, primer=[])
        == compose(WILD, seed=0, bars=1, primer="[]")
        == compose(WILD, seed=0, bars=1)
    )
    with pytest.warns(RLTunerWarning, match="only the first"):
        assert compose(WILD, seed=0, bars=1, primer=[Melody([(65, 0, 4)]), TUNE])[0].notes[0] == (65, 0, 4)


@pytest.mark.parametrize("primer", [[1.5], [(60, 0)], [None], [300], "[60, -2, C4]", [-2, -2], object()])
def test_what_is_no_primer_is_refused(primer):
    with pytest.raises(RLTunerError):
        compose(WILD, primer=primer)


def test_a_run_is_named_as_on_the_command_line(run):
    assert compose(dir=run, seed=0) == compose(run, seed=0)
    assert compose(dir=run, checkpoint=512, seed=0) == compose(next(run.glob("*512.safetensors")), seed=0)
    with pytest.raises(RLTunerError, match="keep one"):
        compose("folk", dir=run)


def test_kept_bars_always_come_with_something_new():
    for melody in compose(count=10, seed=0, primer=TUNE, keep_bars="1-5,7-8"):
        assert [in_bar(melody, bar) == in_bar(TUNE, bar) for bar in range(1, 9)] == [bar != 6 for bar in range(1, 9)]
    assert compose(temperature=0, primer=TUNE, keep_bars="1-5,7-8")[0].notes != TUNE.notes


def test_variations_go_from_an_ornament_to_a_cousin():
    def kept(amount):
        melodies = compose(count=3, seed=0, primer=TUNE, vary=amount)
        assert len({tuple(each.notes) for each in [*melodies, TUNE]}) == 4
        assert all(each.notes[-1] == TUNE.notes[-1] and each.length_steps == 128 for each in melodies)
        assert np.mean([np.abs(sounding(each) - sounding(TUNE))[sounding(each) > 0].mean() for each in melodies]) < 4
        return np.mean([sounding(each) == sounding(TUNE) for each in melodies])

    light, middle, far = map(kept, (0.1, 0.5, 1))
    assert light > 0.88 and light - 0.1 > middle > far + 0.1 and far < 0.5
    assert compose(WILD, primer=TUNE, vary=0)[0].notes == TUNE.notes


def test_a_variation_adds_nothing_after_a_tune_that_stops_in_mid_bar():
    assert compose(WILD, seed=0, primer="C4 D4 E4 F4 G4", vary=0.5)[0].notes[-1] == (67, 16, 4)


def test_a_variation_keeps_the_tunes_repeats_and_obeys_limits():
    (melody,) = compose(WILD, seed=0, primer=TUNE, vary=0.6, range="C4-G4")
    assert melody.events[:48] == melody.events[64:112] and {note.pitch for note in melody.notes} <= set(range(60, 68))


def test_keep_rhythm_changes_only_pitches():
    notes = [(55, 0, 4), (60, 4, 1), (62, 5, 2), (64, 7, 1), (65, 10, 14), (64, 24, 2), (60, 28, 2)]
    primer = Melody(notes, pickup_steps=4, triplets=[4], length_steps=32, form=[("A", 0, 32)])
    for more in ({}, {"keep_bars": 1}, {"vary": 0.3}):
        (melody,) = compose(WILD, seed=0, primer=primer, keep_rhythm=True, **more)
        assert [note[1:] for note in melody.notes] == [note[1:] for note in notes] and melody.notes != notes
        assert dataclasses.replace(melody, notes=notes) == primer
