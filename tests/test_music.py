import numpy as np
import pytest
from helpers import note_lists
from hypothesis import given
from hypothesis import strategies as st

from rltuner import Melody, Note, RLTunerError
from rltuner.composing.harmony import key_of_chart
from rltuner.music.chords import parse_chords
from rltuner.music.events import decode, encode
from rltuner.music.key import MODES, Key
from rltuner.music.meter import Meter


@given(note_lists(48, 83), st.integers(-20, 20))
def test_events_decode_to_the_notes_that_were_encoded(notes, shift):
    moved = [Note(pitch + shift, start, length) for pitch, start, length in notes]
    events, folded = encode(moved, moved[-1].end_step + 3, shift)
    assert (decode(events, shift), folded) == (moved, 0)


def test_zero_holds_one_rests_and_fourteen_is_middle_c():
    assert decode(np.array([0, 14, 0, 1, 0, 37, 2]), 0) == [(60, 1, 2), (83, 5, 1), (48, 6, 1)]


def test_encoding_folds_by_octaves_and_counts_it():
    events, folded = encode([Note(30, 0, 1), Note(60, 1, 1), Note(100, 2, 1)], 3, 0)
    assert ((events + 46).tolist(), folded) == ([54, 60, 76], 2)


@pytest.mark.parametrize(
    ("text", "name", "fifths"),
    [
        *[(text, "E minor", 1) for text in ("E minor", "em", "Emin", " e  Minor ", "E aeolian", "E-minor")],
        *[(text, "Bb major", -2) for text in ("Bb", "B♭ major", "B flat major", "bb", "BbM")],
        ("b", "B major", 5),
        ("F# dorian", "F# dorian", 4),
        ("G# major", "Ab major", -4),
        ("A harmonic minor", "A harmonic minor", 0),
        *[(text, "A harmonic minor", 0) for text in ("A minor harmonic", "Am (harmonic)")],
        ("A natural minor", "A minor", 0),
        ("A melodic minor", "A melodic minor", 0),
        ("E- major", "Eb major", -3),
        ("b- minor", "Bb minor", -5),
        ("C: C E- G A B", "C: C Eb G A B", -2),
        ("Bblues", "B blues", 2),
        ("C: C D E F F# G A Bb B", "C: C D E F F# G A Bb B", 0),
    ],
)
def test_keys_as_people_write_them(text, name, fifths):
    assert (str(Key.parse(text)), Key.parse(text).fifths) == (name, fifths)


@given(st.integers(-7, 7), st.sampled_from(list(MODES)), st.integers(0, 127))
def test_a_key_parses_back_and_spells_every_pitch(fifths, mode, pitch):
    key = Key(fifths, mode)
    letter, alter, octave = key.spell(pitch)
    assert Key.parse(str(key)) == key
    assert dict(zip("CDEFGAB", MODES["major"]))[letter] + alter + 12 * (octave + 1) == pitch
    assert len({key.spell(key.tonic + degree)[0] for degree in key.scale}) == 7


@given(st.text("ABbCEH#♭ m7/:-,|0149dorsu", max_size=12) | st.text(max_size=8))
def test_any_text_is_parsed_or_refused_in_one_line(text):
    for parse in (Key.parse, Meter.parse, parse_chords, Key().with_scale):
        try:
            assert str(parse(text))
        except RLTunerError as error:
            assert "\n" not in str(error)


def test_beats():
    assert [Meter.parse(text).beat_lengths for text in ("3/4", "6/8", "7/8", "2/2")] == [
        (4, 4, 4),
        (6, 6),
        (4, 4, 6),
        (8, 8),
    ]
    assert np.flatnonzero(Meter().strength(20) >= 3).tolist() == [0, 8, 16]


@pytest.mark.parametrize(
    ("chords", "key"),
    [
        ("Am F C G", "A minor"),
        ("C-G-Am-F", "C major"),
        ("| Dm7 | G7 | Cmaj7 |", "C major"),
        ("Em, Am, B7, Em", "E minor"),
    ],
)
def test_chords_suggest_their_key(chords, key):
    assert str(key_of_chart(parse_chords(chords))) == key


def test_overlapping_notes_are_no_melody():
    with pytest.raises(RLTunerError, match="without overlap"):
        Melody([(60, 0, 4), (62, 2, 4)])
