"""How a piece is shaped for listening."""

import numpy as np
import pretty_midi
import pytest
from helpers import write
from hypothesis import given, settings
from made_tunes import melodies

import rltuner
from rltuner import Melody
from rltuner.notation.performance import perform
from rltuner.notation.phrasing import phrased

# Two phrases of four bars at 120, each of fourteen quarters and a half note.
NOTES = [(60 + beat % 5, first + 4 * beat, 8 if beat == 14 else 4) for first in (0, 64) for beat in range(15)]


def heard(melody):
    performance = phrased(melody)
    return np.array(performance.in_seconds(performance.parts[0])).T[1:]


def test_a_phrase_swells_ends_in_a_breath_and_keeps_its_pulse():
    starts, ends, velocities = heard(Melody(NOTES))
    assert starts[:20] == pytest.approx([start / 8 for _, start, _ in NOTES[:20]])
    assert np.flatnonzero(starts[1:] - ends[:-1] > 0.001).tolist() == [14]
    assert starts[15] - ends[14] == pytest.approx(0.14, abs=0.005)
    assert velocities[8] > velocities[4] > velocities[0] == velocities[15]  # all on downbeats


def test_the_end_slows_down_unless_it_is_a_loop_or_a_scrap():
    gaps = np.diff(heard(Melody(NOTES))[0])[-8:]
    assert gaps[0] == pytest.approx(0.5) and 0.65 < gaps[-1] < 0.74 and (np.diff(gaps) >= 0).all()
    assert phrased(Melody(NOTES, loop=True)).duration_seconds == 16
    assert phrased(Melody(NOTES[:8])).duration_seconds == 4


def test_a_fermata_is_held_in_each_playing_and_midi_stays_in_strict_time():
    melody = rltuner.read(write("held.abc", "X:1\nM:2/4\nL:1/4\nQ:1/4=120\nK:C\n|:CHD:|E2|\n"))
    assert heard(melody)[0].tolist() == pytest.approx([0, 0.5, 1.5, 2, 3])
    assert [note.start for note in melody.to_pretty_midi().instruments[0].notes] == pytest.approx([0, 0.5, 1, 1.5, 2])
    marked = Melody(NOTES, markings=[("fermata", 56, 8)])
    assert heard(marked)[0][15] == pytest.approx(9)


def test_a_hairpin_is_played():
    plain, growing = (heard(Melody(NOTES, markings=each))[2] for each in ([], [("crescendo", 0, 32)]))
    assert (np.diff((growing - plain)[:8]) > 0).all()


def test_a_midi_file_is_played_as_it_is():
    (midi := pretty_midi.PrettyMIDI()).instruments.append(piano := pretty_midi.Instrument(0))
    piano.notes = [pretty_midi.Note(90, pitch, start / 8, (start + steps) / 8) for pitch, start, steps in NOTES]
    read = Melody.from_pretty_midi(midi)
    assert (phrased(read).parts, phrased(read).tempos) == (perform(read).parts, perform(read).tempos)


@settings(max_examples=30)
@given(melodies())
def test_every_note_is_still_played_in_its_order(melody):
    strict, shaped = perform(melody), phrased(melody)
    assert strict.duration_seconds <= shaped.duration_seconds + 1e-6
    for before, after in zip(strict.parts, shaped.parts, strict=True):
        assert [each[:2] for each in before.sounds] == [each[:2] for each in after.sounds]
        assert all(start < end and 1 <= velocity <= 127 for _, start, end, velocity in shaped.in_seconds(after))
