"""The counterpoint rules and statistics on cases that can be worked on paper, and what a voice hears."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from music21.pitch import Pitch
from music21.voiceLeading import VoiceLeadingQuartet

import rltuner
from rltuner.arranging.contexts import sung, voice_context
from rltuner.model import inputs, voice_inputs
from rltuner.model.running_inputs import RunningInputs
from rltuner.music.accompanied import RANGES, voice_shift
from rltuner.music.context import Contexts
from rltuner.music.events import HIGHEST_MIDI, LOWEST_MIDI, MIDI_OFFSET
from rltuner.music.key import parse_pitch
from rltuner.music.meter import Meter
from rltuner.reading.primer import parse_typed
from rltuner.rewards.presets import shipped_preset
from rltuner.rewards.rules import probes
from rltuner.rewards.statistics import VOICE_STATISTICS, totals

RULES = shipped_preset("counterpoint")
SOPRANO, BASS, CHART = "E4 F4 G4 E4 D4 D4 C4:8", "C3 A2 G2 C3 G2 G2 C3:8", "C F C C | G C"


def piece(melody, chords=(), key="C major", **voices):
    lines = {name: parse_typed(text, Meter()).notes for name, text in {"melody": melody, **voices}.items()}
    return rltuner.Melody(lines.pop("melody"), key, chords=chords, voices=lines)


def batch_of(tune, voice="bass"):
    context, events = sung(tune, voice)
    return RULES.batch(events[None], Contexts.alike(context, 1))


def marks(rule, tune, voice="bass"):
    values = RULES.rules[rule].measure(batch_of(tune, voice))[0]
    return {int(step): values[step] for step in np.flatnonzero(values)}


@pytest.mark.parametrize(
    ("rule", "melody", "bass", "chords", "expected"),
    [
        ("no_parallels", "G4 A4", "C3 D3", (), {4: -1}),
        ("no_parallels", "C4 D4", "C3 D3", (), {4: -1}),
        ("no_parallels", "G4 C5", "G3 C3", (), {4: -1}),
        ("no_parallels", "G4 r A4", "C3 r D3", (), {8: -1}),
        ("no_parallels", "G4 G4 G4 E4 F4", "C3 C3 C2 C3 D3", (), {}),
        ("no_hidden_parallels", "E4 A4", "C3 D3", (), {4: -1}),
        ("no_hidden_parallels", "G4 A4", "C3:2 E3:2 D3", (), {4: -1}),
        ("no_hidden_parallels", "B4 C5", "G2 C3", (), {}),
        ("no_crossing", "C4 G3", "A3:8", (), {4: -1}),
        ("prepared_dissonance", "E4:16", "C3 F3 E3 D3", (), {4: -1}),
        ("prepared_dissonance", "E4 F4", "C3 G2", "C G7 / / |", {}),
        ("resolved_dissonance", "E4:16", "C3 D3 G2 C3", (), {8: -1}),
        ("resolved_dissonance", "E4:16", "C3 D3 E3 C3", (), {}),
        ("consonance", "E4 F4 G4:2 A4:2 B4", "C3:16", (), {4: -1, 12: -1}),
        ("on_the_chord", "E4:16 D4:16", "D3:4 C3:12 D3:16", "C G", {0: -1, 16: -0.5}),
        ("on_the_chord", "E4:16", "G2:16", "C/G", {}),
        ("close_spacing", "A4 C5", "E2:8", (), {4: -1}),
        ("voice_range", "G4 G4", "E2 C#2", (), {4: -1}),
        ("singable_leaps", "G4:16", "F2 B2 C3 C4", (), {4: -1}),
        ("voice_cadence", "D4:8 C4:8", "G2:8 C3:8", "G C |", {}),
        ("voice_cadence", "D4:8 C4:8", "B2:8 C3:8", "G C |", {8: -0.2, 15: -0.2}),
        ("voice_cadence", "D4:8 C4:8", "G2:8 E2:8", "G C |", {8: -0.5, 15: -0.5}),
        ("keep_singing", "C4 r C4:1", "C3", (), {8: -0.25}),
        ("no_drone", "C4 D4 E4 F4 G4 A4 B4 C5", "C3 C3 C3 C3 C3:16", (), {24: -1, 28: -1}),
        ("no_doubling", "E4 F4 G4 A4 B4 C5", "C3 D3 E3 F3 G3 A3", (), {20: -0.5}),
        ("contrary_motion", "E4 F4 G4 G4", "C3 A2 B2 C3", (), {4: 1, 8: -1}),
        ("keep_pace", "E4 F4:2 G4:2", "C3:8", (), {4: -1}),
    ],
)
def test_a_rule_marks_the_step_of_the_fault(rule, melody, bass, chords, expected):
    assert marks(rule, piece(melody, chords, bass=bass)) == pytest.approx(expected)


def test_an_alto_is_heard_against_both_neighbours():
    assert marks("no_parallels", piece("E5 F5", alto="G4 A4", bass="C3 D3"), "alto") == {4: -1}
    assert marks("no_crossing", piece("E4 E4", alto="G4 G3", bass="C3 C4"), "alto") == {0: -1, 4: -1}
    assert marks("full_chords", piece("C5:16", "C", alto="G4:16", bass="C3:16"), "alto") == {0: -1}
    assert not marks("consonance", piece("C5", alto="G4", bass="E3"), "alto")
    assert marks("consonance", piece("C5", alto="G4"), "alto") == {0: -1}


@pytest.mark.parametrize("cheat", ["C3:32", "C3 C3 C3 C3 C3 C3 C3:8", "r:31 C3:1", "E3 F3 G3 E3 D3 D3 C3:8"])
def test_a_drone_silence_and_doubling_lose_to_a_plain_bass(cheat):
    def total(bass):
        return rltuner.score(piece(SOPRANO, CHART, bass=bass), voice="bass").total

    assert total(cheat) < total("C3 A2 E2 C3 G2 G2 C3:8") - 3


@pytest.mark.parametrize("voice", ["bass", "alto"])
def test_every_rule_is_causal_and_scores_each_row_alone(voice):
    frame = voice_context(piece(SOPRANO), voice).frame.changed(chords="C G")
    for rule in RULES.rules.values():
        probes.check(rule, frame)
    assert len(RULES.rules) == 20


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["C", "D", "E", "G", "A"]), min_size=4, max_size=4), st.integers(2, 3))
def test_parallels_are_those_that_music21_finds(letters, octave):
    names = [f"{letter}{number}" for letter, number in zip(letters, (5, 5, 3, octave))]
    quartet = VoiceLeadingQuartet(*map(Pitch, names))
    moves = letters[2] != letters[3]  # an octave's leap is the same note to us
    ours = marks("no_parallels", piece(" ".join(names[:2]), bass=" ".join(names[2:])))
    assert bool(ours) == (moves and (quartet.parallelFifth() or quartet.parallelUnisonOrOctave()))


def test_the_statistics_of_two_bars():
    batch = batch_of(piece("E4 F4 G4 A4 D4 C4 C4:8", bass="C3 A2 C3 D3 G2 D4 C3:8"))
    found = {name: totals(each.parts(batch), (1, 32))[:, 0].tolist() for name, each in VOICE_STATISTICS.items()}
    assert found == {
        "consonant_beats": [7, 8],
        "parallels": [2, 5],
        "contrary_moves": [2, 5],
        "crossings": [1, 7],
        "notes_a_bar": [7, 2],
        "compass": [19, 1],
    }


def test_score_explains_a_voice_note_by_note():
    scored = rltuner.score(piece("G4 A4 B4 C5", bass="C3 D3 G2 C3"), "counterpoint")
    assert [mark.text for mark in scored.marks if mark.rule == "no_parallels"] == [
        "bar 1, beat 2: C to D (tone) makes parallel fifths or octaves"
    ]
    with pytest.raises(rltuner.RLTunerError, match="has no alto to score; write one with arrange"):
        rltuner.score(piece(SOPRANO, bass=BASS), voice="alto")


@pytest.mark.parametrize("voice", RANGES)
def test_a_voices_events_hold_its_range_in_every_key(voice):
    for tonic in range(12):
        shift = voice_shift(voice, tonic)
        assert shift % 12 == tonic
        assert LOWEST_MIDI + shift <= RANGES[voice][0] and RANGES[voice][1] <= HIGHEST_MIDI + shift


@settings(max_examples=8)
@given(st.lists(st.integers(0, 37), min_size=32, max_size=32))
def test_step_by_step_voice_inputs_equal_whole_ones(events):
    tunes = piece(SOPRANO, CHART, bass=BASS), piece("r:6 A5:2 C2:3 G#4:21", key="F# minor")
    contexts, rows = Contexts.of([voice_context(tune, "alto") for tune in tunes]), np.array([events, events[::-1]])
    features = voice_inputs.FEATURES
    whole, running = inputs.whole_inputs(features, contexts, rows), RunningInputs(features, contexts, 32)
    assert ((whole >= 0) & (whole < [inputs.SIZES[name] for name in features])).all()
    for step in range(32):
        for name in voice_inputs.RELATIVE:
            assert (running.categories[running.names.index(name)] == whole[:, step, features.index(name)]).all(), name
        running.hear(rows[:, step])


def test_the_inputs_point_at_parallels_and_at_the_chord():
    context, events = sung(piece("A4 B4", "D Em / / |", "D major", bass="D3 G2"), "bass")
    names = ("parallel_to_melody", "antiparallel_to_melody", "nearest_third")
    pointed = inputs.whole_inputs(names, Contexts.alike(context, 1), events[None])[0, 4].astype(int) - 1
    assert (pointed + MIDI_OFFSET + context.accompanied.shift).tolist() == list(map(parse_pitch, ("E3", "E2", "G3")))
