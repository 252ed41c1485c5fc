"""Finding the beat, the metre and the bar lines of MIDI files that do not give them."""

import numpy as np
import pytest
from helpers import SCALE, meta, midi, track, write
from hypothesis import given, settings
from hypothesis import strategies as st

import rltuner
from rltuner.corpus.collection import read_corpus

TRIADS = [
    (48, 52, 55),
    (45, 48, 52),
    (41, 45, 48),
    (43, 47, 50),
    (48, 52, 55),
    (50, 53, 57),
    (43, 47, 50),
    (48, 52, 55),
]
RHYTHMS = {
    "4/4": [(0, 6, 8, 12), (0, 4, 6, 8, 14), (0, 4, 8, 10, 12), (0, 12)],
    "3/4": [(0, 4, 8), (0, 6, 8), (0, 4, 8, 10), (0, 8)],
    "6/8": [(0, 4, 6, 10), (0, 2, 4, 6), (0, 4, 6, 8, 10), (0, 6)],
}
STROKES = {"4/4": (4, 8, 12), "3/4": (4, 8), "6/8": (6,)}


def song(meter, bars=24):
    """A melody and its accompaniment, from a bar line."""
    rng, bar, melody, chords = np.random.default_rng(0), 16 if meter == "4/4" else 12, [], []
    for number in range(bars):
        triad, first = TRIADS[number % 8], number * bar
        rhythm = RHYTHMS[meter][number % 4] if number < bars - 1 else (0,)
        for start, end in zip(rhythm, [*rhythm[1:], bar]):
            melody.append((int(rng.choice(triad)) + 24, first + start, end - start))
        chords.append((triad[0] - 12, first, bar))
        chords += [(pitch, first + step, 3) for step in STROKES[meter] * (number < bars - 1) for pitch in triad[1:]]
    return melody, chords


def signature(meter):
    top, bottom = map(int, meter.split("/"))
    return meta(0x58, bytes([top, bottom.bit_length() - 1, 24, 8]))


def tempo(qpm):
    return meta(0x51, round(60e6 / qpm).to_bytes(3))


def file(parts, meter=None, clock=lambda step: step, loose=0.0, extra=()):
    rng = np.random.default_rng(1)

    def played(notes):
        starts = [max(0, clock(start + rng.normal(0, loose))) for _, start, _ in notes]
        return [(pitch, at, max(0.1, clock(start + length) - at)) for (pitch, start, length), at in zip(notes, starts)]

    conductor = track(extra=[*([(0, signature(meter))] if meter else []), *extra])
    return write("song.mid", midi(conductor, *(track(played(notes)) for notes in parts)))


def from_first_bar_line(melody):
    return [(pitch, start - melody.pickup_steps) for pitch, start, _ in melody.notes]


def onsets(notes):
    return [note[:2] for note in notes]


def guesses(melody):
    return [change for change in melody.changes if "guessed" in change]


@pytest.mark.parametrize("meter", RHYTHMS)
@pytest.mark.parametrize("loose", [0, 0.1])
def test_a_right_file_is_left_alone(meter, loose):
    parts = song(meter)
    melody = rltuner.read(file(parts, meter, loose=loose))
    assert (onsets(melody.notes), str(melody.meter), melody.pickup_steps) == (onsets(parts[0]), meter, 0)
    assert not guesses(melody)


@pytest.mark.parametrize(
    ("meter", "signed"),
    [
        ("3/4", None),
        ("6/8", None),
        ("4/4", "1/4"),
        ("3/4", "1/4"),
        ("3/4", "4/4"),
        ("6/8", "4/4"),
        ("4/4", "3/4"),
        ("6/8", "3/4"),
    ],
)
def test_a_missing_or_false_signature_is_guessed_and_the_guess_is_told(meter, signed):
    parts = song(meter)
    melody = rltuner.read(file(parts, signed))
    assert (melody.notes, str(melody.meter), melody.pickup_steps) == (parts[0], meter, 0)
    assert len(guesses(melody)) == 1 and meter in guesses(melody)[0]


@pytest.mark.parametrize("meter", RHYTHMS)
@pytest.mark.parametrize("shift", [0.5, 1, 4, 6.3, 21.6])
def test_bar_lines_that_are_not_at_tick_zero_are_found(meter, shift):
    parts = song(meter)
    melody = rltuner.read(file(parts, meter, lambda step: step + shift))
    assert (melody.notes, str(melody.meter), melody.pickup_steps) == (parts[0], meter, 0)
    assert guesses(melody)


@pytest.mark.parametrize("meter", RHYTHMS)
@pytest.mark.parametrize("qpm", [80, 96, 107])
@pytest.mark.parametrize("loose", [0, 0.1])
def test_playing_that_ignores_the_click_gets_its_own_tempo(meter, qpm, loose):
    parts = song(meter)
    melody = rltuner.read(file(parts, "1/4", lambda step: (step + 3) * 120 / qpm, loose))
    assert (from_first_bar_line(melody), str(melody.meter)) == (onsets(parts[0]), meter)
    assert melody.tempo_qpm == pytest.approx(qpm, rel=0.02) and "beat was guessed" in guesses(melody)[0]


@pytest.mark.parametrize(("qpm", "stated"), [(56, 57), (150, 146)])
def test_a_stated_tempo_that_nearly_fits_gives_the_note_values(qpm, stated):
    parts = song("4/4")
    melody = rltuner.read(file(parts, "1/4", lambda step: (step + 3) * stated / qpm, 0.05, [(0, tempo(stated))]))
    assert from_first_bar_line(melody) == onsets(parts[0]) and melody.tempo_qpm == pytest.approx(qpm, rel=0.02)


@pytest.mark.parametrize(("chord_notes", "qpm"), [(16, 63), (4, 126)])
def test_how_long_the_chords_last_tells_a_ballad_from_a_quick_song(chord_notes, qpm):
    triads = [TRIADS[step // chord_notes % 8] for step in range(384)]
    melody = [(triad[step % 3] + 24, step, 1) for step, triad in enumerate(triads)]
    chords = [(pitch, step, chord_notes) for step in range(0, 384, chord_notes) for pitch in triads[step]]
    chords += [(pitch - 12, step, length) for pitch, step, length in chords]
    read = rltuner.read(file([melody, chords], "1/4", lambda step: (step + 3) * 120 / 63, 0.03))
    assert read.tempo_qpm == pytest.approx(qpm, rel=0.02)


def test_an_opening_grace_note_that_delays_the_file_is_no_reason_to_guess():
    melody, chords = ([(pitch, start + 0.45, length) for pitch, start, length in notes] for notes in song("3/4"))
    read = rltuner.read(file([[(90, 0, 0.45), *melody], chords], "3/4"))
    assert onsets(read.notes) == onsets(song("3/4")[0]) and not guesses(read)
    assert any("opening grace note" in change for change in read.changes)


def test_quintuplets_in_a_score_are_not_taken_for_its_beat():
    line = [(72 + (0, 2, 4, 7, 5)[index % 5], 1.6 * index, 1.6) for index in range(200)]
    bass = [(TRIADS[half // 2 % 8][0], 8 * half + 4.8, 8) for half in range(39)]
    melody = rltuner.read(file([line, bass], "4/4", extra=[(0, tempo(60))]))
    assert melody.tempo_qpm == 60 and not any("beat was guessed" in change for change in melody.changes)


def test_a_file_that_plainly_stresses_its_own_bars_is_not_put_to_the_network(monkeypatch):
    monkeypatch.setattr("rltuner.reading.timing.network.hidden", lambda cues: pytest.fail("the network was asked"))
    assert str(rltuner.read(file(song("3/4"), "3/4")).meter) == "3/4"


def test_a_tempo_that_sways_is_followed():
    parts = song("4/4")
    melody = rltuner.read(file(parts, None, lambda step: 1.3 * (step + 2 * np.sin(step / 30)), loose=0.08))
    assert from_first_bar_line(melody) == onsets(parts[0])


def test_a_tempo_map_may_follow_the_beat_or_have_nothing_to_do_with_it():
    parts, qpms = song("4/4"), [100, 61, 133, 78, 150, 90] * 4
    changes = [(32 * index, tempo(qpm)) for index, qpm in enumerate(qpms)]
    steps_at_100 = np.cumsum([0] + [32 * 100 / qpm for qpm in qpms])
    for clock in (lambda step: step + 2.4, lambda step: np.interp(step, steps_at_100, 32 * np.arange(len(qpms) + 1))):
        assert from_first_bar_line(rltuner.read(file(parts, "1/4", clock, 0.08, changes))) == onsets(parts[0])


def test_drums_place_the_bar_lines_of_a_line_that_does_not():
    line = [(72 + step // 2 % 5, 4 + step, 2) for step in range(0, 256, 2)]
    beat = [(0, 36), (4, 38), (8, 36), (10, 36), (12, 38)]
    drums = [(sound, 4 + 16 * bar + step, 1) for bar in range(16) for step, sound in beat + [(0, 49)] * (bar % 4 == 0)]
    melody = rltuner.read(write("band.mid", midi(track(line, [(0, signature("1/4"))]), track(drums, channel=9))))
    assert (str(melody.meter), from_first_bar_line(melody)[0]) == ("4/4", (72, 0))


def test_triplets_and_swing_are_not_taken_for_another_tempo():
    parts = song("4/4")
    melody = rltuner.read(
        file(parts, "4/4", lambda step: step // 4 * 4 + np.interp(step % 4, [0, 2, 4], [0, 8 / 3, 4]), 0.04)
    )
    assert not guesses(melody) and melody.triplets[:2] == [4, 20]


def test_a_pickup_at_tick_zero_stays_put_but_syncopation_is_no_pickup():
    notes = [(67, 0, 4), *((pitch, start + 4, length) for pitch, start, length in song("4/4")[0])]
    melody = rltuner.read(file([notes], "4/4"))
    assert (melody.notes, melody.pickup_steps) == (notes, 4) and "step 4" in guesses(melody)[0]
    figure = [(0, 0, 3), (0, 3, 3), (7, 6, 8), (5, 14, 2)]
    pushed = [
        (60 + root + rise, 16 * bar + start, length)
        for bar, root in enumerate([0, 0, 5, 5, 2, 7, 7])
        for rise, start, length in figure
    ]
    assert rltuner.read(file([[*pushed, (60, 112, 16)]], "4/4")).pickup_steps == 0


def test_an_odd_bar_starts_the_bars_afresh_in_a_corpus():
    parts = [[*notes, *((pitch, start + 264, length) for pitch, start, length in notes)] for notes in song("4/4", 16)]
    (entry,) = read_corpus([file(parts, "1/4")]).entries
    first = int(np.flatnonzero(entry.events > 1)[0])
    assert [(step - first) % 16 for step, _ in entry.sections] == [0, 8]


def test_a_few_notes_are_never_second_guessed():
    melody = rltuner.read(file([SCALE], "1/4"))
    assert (melody.notes, str(melody.meter), melody.pickup_steps) == (SCALE, "4/4", 0)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 127), st.floats(0, 12), st.floats(0, 40)), min_size=15, max_size=60),
    st.sampled_from([None, "1/4", "4/4", "7/16", "5/2"]),
    st.sampled_from([None, "3/4", "1/16", "11/8"]),
    st.lists(st.tuples(st.floats(0, 400), st.floats(4, 2000)), max_size=3),
)
def test_any_timing_gives_a_melody_in_the_metre_asked_for(shapes, signed, asked, tempos):
    starts = np.cumsum([gap for _, gap, _ in shapes])
    notes = [(pitch, start, length) for (pitch, _, length), start in zip(shapes, starts)]
    melody = rltuner.read(file([notes], signed, extra=[(step, tempo(qpm)) for step, qpm in tempos]), meter=asked)
    assert melody.notes and 0 <= melody.pickup_steps < melody.meter.bar_steps
    assert asked in (None, str(melody.meter))


def test_a_metre_that_is_given_overrides_the_file_and_the_guess(command):
    parts = song("3/4")
    path = file(parts, "4/4", lambda step: step + 4)
    melody = rltuner.read(path, meter="6/8")
    assert (str(melody.meter), melody.notes) == (
        "6/8",
        parts[0],
    ) and "read in 6/8 as asked, not in 4/4" in melody.changes
    assert command.json("score", path, "--meter", "4/4")["files"][0]["meter"] == "4/4"
    assert "not a metre" in command.refuses("score", path, "--meter", "waltz")


def test_a_score_in_another_metre_keeps_its_first_downbeat():
    melody = rltuner.read(write("tune.abc", 'X:1\nM:4/4\nL:1/4\nK:C\nG|"C"c2e"G"d-|dB"C"c2|'), meter="3/4")
    assert (str(melody.meter), melody.notes[:2], melody.pickup_steps) == ("3/4", [(67, 8, 4), (72, 12, 8)], 0)
    assert melody.harmony[0][:2] == ("C", 12)
