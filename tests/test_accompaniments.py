"""Written parts for a piano, a guitar and a bass."""

import itertools
from pathlib import Path

import numpy as np
import pretty_midi
import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st
from made_tunes import melodies

import rltuner
from rltuner.accompanying.guitar import STRINGS, shape_of
from rltuner.accompanying.parts import written_parts
from rltuner.api.melody import tune_of
from rltuner.music.chords import parse_chord
from rltuner.music.harmony import chord_at
from rltuner.music.players import FEELS, PLAYERS, parse_players
from rltuner.notation.fitting import bars_of

BLUES = "F7 | Bb7 | F7 | F7 | Bb7 | Bb7 | F7 | D7 | Gm7 | C7 | F7 C7 | F7"
REPEATED = 'X:1\nM:3/4\nL:1/4\nK:D\nA |: "D"d2 f | "G"g2 B | "A7"c2 e |1 "D"d2 A :|2 "D"d3 ||\n'
REPEATED += '[M:4/4] "G"B2 d2 | "A7"c2 e2 | "D"d4 |]\n'


def staves_of(melody):
    return dict(written_parts(tune_of(melody), bars_of(tune_of(melody))))


def frets_of(pitches):
    """Every way to put them on strings in a row."""
    for first in range(len(STRINGS) - len(pitches) + 1):
        frets = [pitch - string for pitch, string in zip(pitches, STRINGS[first:])]
        yield from [frets] * (min(frets) >= 0)


@pytest.mark.parametrize(
    ("symbol", "frets"),
    [
        ("C", "x32010"),
        ("G", "320003"),
        ("D", "xx0232"),
        ("Am", "x02210"),
        ("E7", "020100"),
        ("Em", "022000"),
        ("A", "x02220"),
    ],
)
def test_a_guitar_has_the_usual_open_chords(symbol, frets):
    assert list(shape_of(parse_chord(symbol))) == [
        string + int(fret) for string, fret in zip(STRINGS, frets) if fret != "x"
    ]


@pytest.mark.parametrize(
    "kind", ["", "m", "7", "m7", "maj7", "dim", "dim7", "aug", "sus4", "6", "9", "13", "m7b5", "7#9", "5", "/E"]
)
def test_a_hand_can_hold_every_chord(kind):
    for root in ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"):
        shape = shape_of(chord := parse_chord(root + kind))
        assert shape[0] % 12 == chord.bass and {pitch % 12 for pitch in shape} <= {*chord.pitch_classes, chord.bass}
        assert any(np.ptp([fret for fret in frets if fret] or [0]) <= 3 for frets in frets_of(shape))


@settings(max_examples=40)
@given(melodies(), st.sampled_from(list(PLAYERS)), st.sampled_from(FEELS))
def test_any_part_lies_under_the_hand_and_its_score_plays_as_its_midi_does(melody, player, feel):
    melody.players = {player: feel}
    for strokes in staves_of(melody).get(player, []):
        assert all(one.start < one.end <= other.start for one, other in itertools.pairwise(strokes))
        for start, _, pitches in strokes:
            chord = chord_at(melody.harmony, start)
            assert (
                len(pitches) == 1
                or not chord.intervals
                or {pitch % 12 for pitch in pitches} <= {*chord.pitch_classes, chord.bass}
            )
            assert player != "piano" or np.ptp(pitches) <= 12
            assert {"piano": 36, "guitar": 40, "picked": 40}.get(player, 28) <= min(pitches)
    if not melody.harmony:
        return
    folder = Path(f"try-{len(list(Path().iterdir()))}")
    played = sorted(each[0] for each in melody.to_json()["players"][player])
    for suffix in ("abc", "musicxml"):
        back = rltuner.read(melody.save(folder / f"part.{suffix}"))
        written = [note.pitch for note in back.source.others]
        voices = [note.pitch for notes in melody.voices.values() for note in notes]
        assert back.notes == melody.notes and sorted(written) == sorted(played + voices)


def test_a_walking_bass_has_a_note_a_beat_and_steps_into_each_root():
    (head,) = rltuner.compose(style="standard", key="F blues", chords=BLUES, bars=12, accompaniment="walking", seed=0)
    line = {start: pitch for pitch, start, _ in head.to_json()["players"]["walking"]}
    assert set(range(0, 11 * 16, 4)) <= set(line) and 28 <= min(line.values()) <= max(line.values()) <= 50
    moves = dict(zip(list(line)[1:], np.abs(np.diff(list(line.values())))))
    for span in head.harmony:
        assert line[span.start_step] % 12 == span.chord.root and moves.get(span.start_step, 1) in (1, 2, 5, 7)
    assert min(moves.values()) > 0 and np.mean(np.array(list(moves.values())) <= 4) > 0.7


def test_a_pop_bass_keeps_to_the_roots_and_a_piano_leads_its_voices():
    (song,) = rltuner.compose(style="song", chords="C G/B Am F", bars=8, accompaniment="piano and bass", seed=0)
    (right, left), (bass,) = staves_of(song).values()
    on_beats = [stroke for stroke in bass if stroke.start % 8 == 0]
    assert len(on_beats) >= 15 and all(
        pitch % 12 == chord_at(song.harmony, start).bass for start, _, (pitch,) in on_beats
    )
    chords = np.array([stroke.pitches for stroke in right if len(stroke.pitches) == 3])
    assert np.abs(np.diff(chords, axis=0)).max() <= 4 and max(each.pitches[-1] for each in left) < chords.min() + 5
    assert right[-1].end == left[-1].end == bass[-1].end == song.length_steps and right[-1].start == bass[-1].start


@pytest.mark.parametrize(
    ("style", "bass", "chords"),
    [("waltz", [0], [4, 8]), ("reel", [0, 8], [4, 12]), ("jig", [0, 6], [4, 10]), ("hymn", [0, 8], [0, 8])],
)
def test_a_piano_plays_its_style_and_marks_the_ends_of_phrases(style, bass, chords):
    (tune,) = rltuner.compose(
        style=style, chords="I I IV IV V V I I", form="AB", bars=16, accompaniment="piano", seed=0
    )
    (right, left), bar = staves_of(tune)["piano"], tune.meter.bar_steps

    def rhythm(number):
        return [[each.start % bar for each in hand if each.start // bar == number] for hand in (left, right)]

    assert rhythm(0) == [bass, chords] and rhythm(7) != rhythm(0)
    assert left[-1].end == tune.length_steps and np.diff(left[-1].pitches) == 12


def test_midi_has_a_track_and_an_instrument_for_each_and_no_other_chords():
    (song,) = rltuner.compose(style="song", bars=8, accompaniment="guitar,piano,bass", seed=0)
    tracks = pretty_midi.PrettyMIDI(str(song.save("song.mid"))).instruments
    assert [(each.name, each.program) for each in tracks] == [
        ("Melody", 0),
        ("Guitar", 25),
        ("Piano", 0),
        ("Electric bass", 33),
    ]
    back = rltuner.read("song.mid")
    assert (back.notes, back.harmony) == (song.notes, song.harmony)
    assert len(pretty_midi.PrettyMIDI(str(back.save("again.mid"))).instruments) == 4


def test_a_users_score_keeps_its_repeats_and_metres_under_a_piano(assert_valid):
    own = rltuner.read(write("own.abc", REPEATED))
    (arranged,) = rltuner.arrange("own.abc", accompaniment="piano, walking bass", transpose="Eb", seed=0)
    back = rltuner.read(arranged.save("out.abc"))
    assert [(pitch - 1, *time) for pitch, *time in back.notes] == own.notes
    assert "%%score 1 {2 3} 4" in (text := Path("out.abc").read_text("utf-8")) and text.count(":|") == 4
    assert_valid(arranged.save("out.musicxml").read_bytes())


def test_a_users_midi_file_gets_the_track():
    rltuner.compose(style="waltz", bars=8, seed=0)[0].to_pretty_midi().write("own.mid")
    (arranged,) = rltuner.arrange("own.mid", accompaniment="picked", seed=0)
    assert [each.name for each in arranged.to_pretty_midi().instruments] == ["Melody", "Picked guitar"]


def test_the_names_of_players():
    assert parse_players("Walking bass & strummed guitar, piano") == ("guitar", "piano", "walking")
    assert parse_players("fingerpicking guitar + bass guitar") == ("picked", "bass")
    for text, cause in (("banjo", "piano"), ("bass,walking", "two basses")):
        with pytest.raises(rltuner.RLTunerError, match=cause):
            rltuner.compose(accompaniment=text)
