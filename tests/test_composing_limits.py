"""Exercises, ranges and loops. An untrained model is the hardest case: it would break every limit if it could."""

import itertools
import wave

import numpy as np
import pytest
from helpers import tiny_model
from hypothesis import given, settings
from hypothesis import strategies as st

import rltuner
from rltuner import Melody, RLTunerError, RLTunerWarning, compose
from rltuner.composing import outlines
from rltuner.composing.constraints import EVENTS, SEMITONES_APART, Constraint, Solver
from rltuner.composing.options import parse_lengths
from rltuner.composing.particles import Particles
from rltuner.music.events import HOLD, NO_EVENT, REST, decode
from rltuner.music.instruments import playable_range

WILD = tiny_model()
PITCHES = (10, 12, 15)


def reached_from(changes):
    """The last pitch before the closing run of one pitch. A rest breaks the run."""
    before = list(itertools.dropwhile(lambda event: event == changes[-1], reversed(changes)))
    return next((event for event in before if event != REST), None)


def leaps(melody):
    notes = melody.notes + melody.notes[:1] * melody.loop
    return [abs(later.pitch - earlier.pitch) for earlier, later in itertools.pairwise(notes)]


@settings(max_examples=20)
@given(
    st.none() | st.sets(st.integers(1, 4), min_size=1),
    st.integers(0, 5),
    st.booleans(),
    st.sampled_from(PITCHES),
    st.integers(0, 5),
    st.sets(st.integers(0, 4), min_size=2),
)
def test_the_sampler_may_play_exactly_the_melodies_that_keep_the_limits(lengths, leap, loops, final, struck, closing):
    steps, is_near = 5, leap >= SEMITONES_APART
    constraint = Constraint(
        may_sound=np.isin(EVENTS, (REST, *PITCHES)),
        may_hold=np.arange(steps) != struck,
        may_follow=is_near,
        may_join=is_near | (not loops),
        may_end=final == EVENTS,
        may_arrive=~np.isin(EVENTS, (PITCHES[struck % 3], final))[:, None],
        may_close=np.isin(range(steps), list(closing)),
        lengths=lengths and {length: np.array(True) for length in lengths},
    )

    def keeps(events):
        notes, changes = decode(np.array(events), -46), [REST, *(event for event in events if event != HOLD)]
        pitches = [note.pitch for note in notes + notes[:1] * loops]
        return (
            notes
            and (REST, REST) not in itertools.pairwise(changes)
            and notes[-1].pitch == final
            and (notes[-1].end_step < steps or notes[-1].start_step in closing)
            and (notes[-1].end_step < steps or reached_from(changes) not in (PITCHES[struck % 3], final))
            and all(note.length_steps in (lengths or range(6)) for note in notes)
            and not any(note.start_step < struck < note.end_step for note in notes)
            and all(abs(later - earlier) <= leap for earlier, later in itertools.pairwise(pitches))
        )

    particles = Particles(solver := Solver(constraint, np.full(steps, NO_EVENT)), 1)
    for _ in range(steps * solver.is_possible):
        allowed = particles.allowed()
        assert allowed.any(axis=0).all()  # no dead end
        events, rows = np.nonzero(allowed)
        particles.select(rows)
        particles.play(events)
    found = set(map(tuple, particles.events.T.tolist())) if solver.is_possible else set()
    assert found == set(filter(keeps, itertools.product((HOLD, REST, *PITCHES), repeat=steps)))


@pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
@settings(max_examples=20)
@given(
    st.sampled_from([(4, 8), (2, 4), (1, 3, 4), (2, 6), (2,), (4, 12)]),
    st.integers(2, 7),
    st.fixed_dictionaries(
        {"meter": st.sampled_from(["4/4", "3/4", "6/8"])},
        optional={
            "form": st.sampled_from(["AABB", "ABAC"]),
            "style": st.just("hornpipe"),
            "pickup": st.just(True),
            "loop": st.just(True),
            "chords": st.just("D G | A7"),
            "density": st.sampled_from(["sparse", "busy"]),
            "scale": st.just("major pentatonic"),
            "best_of": st.just(2),
        },
    ),
)
def test_limits_hold_for_every_note_in_any_combination(lengths, leap, more):
    (melody,) = compose(WILD, seed=leap, key="D", bars=4, range="C#4-B4", lengths=lengths, max_leap=leap, **more)
    assert {note.length_steps for note in melody.notes} <= set(lengths) and not melody.triplets
    assert all(61 <= note.pitch <= 71 for note in melody.notes) and max(leaps(melody)) <= leap
    assert bool(melody.pickup_steps) == ("pickup" in more)


def test_twenty_exercises_are_twenty_different_singable_ones():
    exercises = compose(count=20, seed=0, range="C4-G4", max_leap=4, lengths="quarter,half")
    assert len({tuple(each.notes) for each in exercises}) == 20
    for each in exercises:
        assert {note.length_steps for note in each.notes} == {4, 8} and each.notes[-1] == (60, 120, 8)
        assert sum(note.length_steps for note in each.notes) == 128
        assert all(note.start_step // 16 == (note.end_step - 1) // 16 for note in each.notes)
        assert len({note.pitch for note in each.notes} & {60, 62, 64, 65, 67}) >= 4
        assert len({tuple(each.events[start : start + 16]) for start in range(0, 128, 16)}) >= 4
    moves = np.concatenate([leaps(each) for each in exercises])
    assert np.isin(moves, (1, 2)).mean() > 0.5 and (moves == 0).mean() < 0.25
    assert (
        np.mean([note[1:] == (note.start_step // 16 * 16 + 4, 8) for each in exercises for note in each.notes]) < 0.03
    )


def test_too_little_room_for_different_exercises_is_said():
    with pytest.warns(RLTunerWarning, match="2 of 3 melodies are not new"):
        assert len(compose(WILD, count=3, seed=0, bars=1, range="C4-C4", lengths="whole")) == 3


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("4,8", (4, 8)),
        ("Quarter, half", (4, 8)),
        ("quarter notes and halves", (4, 8)),
        ("crotchet;minim;semibreve", (4, 8, 16)),
        ("dotted-quarter eighths", (2, 6)),
        ("dotted half, quarter.", (6, 12)),
        ("[1/4, 1/8, 16th]", (1, 2, 4)),
    ],
)
def test_lengths_by_number_or_name(text, steps):
    assert parse_lengths(text) == steps


@pytest.mark.parametrize("text", ["", "0", "-4", "1.5", "quater", "dotted-sixteenth", "1/32", "9" * 5000, "²"])
def test_what_is_no_length_is_refused(text):
    with pytest.raises(RLTunerError, match=r"length|last"):
        parse_lengths(text)


@pytest.mark.parametrize(
    ("asked", "named", "blameless"),
    [
        ({"lengths": "16", "meter": "3/4", "bars": 1, "range": "C4-C5"}, ["--lengths 16", "1 bar of 3/4"], "--range"),
        ({"range": "D4-A4", "end_on_tonic": True, "max_leap": 2}, ["--range D4-A4", "--end-on-tonic"], "--max-leap"),
        ({"range": "F4-F4", "scale": "pentatonic", "lengths": "4"}, ["--range F4-F4", "pentatonic"], "--lengths"),
        ({"primer": "C4:2 D4:6 E4:8", "keep_rhythm": True, "lengths": "4"}, ["--keep-rhythm", "--lengths 4"], "range"),
        ({"primer": "C4 D4", "range": "C5-G5", "max_leap": 2}, ["--range C5-G5", "--max-leap 2", "primer"], "tonic"),
        (
            {"primer": "C4:16 D4:16 C6:16", "keep_bars": "1,3", "max_leap": 2, "lengths": "8"},
            ["leap", "lengths"],
            "range",
        ),
        ({"lengths": "whole", "pickup": True}, ["--lengths whole", "--pickup"], "range"),
    ],
)
def test_a_request_that_cannot_be_met_names_what_conflicts(asked, named, blameless):
    with pytest.raises(RLTunerError) as refusal:
        compose(WILD, **asked)
    assert all(name in str(refusal.value) for name in named) and blameless not in str(refusal.value)


@pytest.mark.parametrize(
    "asked", [{"instrument": "tuba"}, {"instrument": "flute", "key": "G"}, {"instrument": "78", "chords": "C G"}]
)
def test_an_instrument_can_play_every_note(asked):
    for melody in compose(count=10, seed=0, bars=4, **asked):
        low, high = playable_range(melody.instrument)
        assert all(low <= note.pitch <= high for note in melody.notes)


def test_a_named_model_writes_within_the_instruments_range():
    tubas = compose("folk-tuned", seed=0, count=8, bars=4, instrument="tuba")
    low, high = playable_range(tubas[0].instrument)
    assert all(low <= note.pitch <= high for melody in tubas for note in melody.notes)
    assert all(38 <= note.pitch <= 57 for note in compose(WILD, seed=0, bars=2, instrument="timpani")[0].notes)


def test_density_orders_the_number_of_notes():
    sparse, normal, busy = (
        np.mean([len(each.notes) for each in compose(count=6, seed=0, bars=4, density=name)])
        for name in ("sparse", "normal", "busy")
    )
    assert 0.4 < sparse / normal < 0.8 and 1.15 < busy / normal < 1.7


@pytest.mark.parametrize("more", [{}, {"pickup": True, "swing": True, "chords": "Am F | C G"}])
def test_a_loop_leads_into_its_start_and_its_wav_is_exact(more):
    loops = compose(count=4, seed=0, bars=4, loop=True, **more)
    for each in loops:
        assert each.loop and 1 <= leaps(each)[-1] <= 7
        assert (each.notes[0].start_step, each.notes[-1].end_step, each.length_steps) == (0, 64, 64)
    with wave.open(str(loops[0].save("loop.wav"))) as sound:
        assert sound.getnframes() == 8 * sound.getframerate()


def test_a_primer_that_breaks_a_limit_stays_and_the_new_notes_obey():
    primer = Melody([(60, 0, 2), (72, 2, 6)])
    with pytest.warns(RLTunerWarning, match="conflict with --lengths 4 and --max-leap 2"):
        (melody,) = compose(WILD, seed=0, primer=primer, bars=2, max_leap=2, lengths=[4])
    assert melody.notes[:2] == primer.notes and max(leaps(melody)[1:]) <= 2
    assert {note.length_steps for note in melody.notes[2:]} == {4}


@settings(max_examples=20)
@given(st.lists(st.integers(0, 79), max_size=4), st.integers(0, 12), st.booleans())
def test_the_solver_gives_the_same_table_when_it_passes_over_like_steps(marks, leap, loops):
    step = np.arange(80)
    constraint = Constraint(
        may_sound=(EVENTS < 20) | (step[:, None] < max(marks, default=0)),
        may_hold=~np.isin(step, marks),
        may_follow=leap >= SEMITONES_APART,
        may_join=(SEMITONES_APART < 3) | (not loops),
        may_end=EVENTS == 14,
        may_close=step > 70,
    )

    class EveryStep(Solver):
        def _first_alike_steps(self):
            return step

    given = np.full(80, NO_EVENT)
    np.testing.assert_array_equal(Solver(constraint, given).latest_end, EveryStep(constraint, given).latest_end)


def test_solvers_stand_side_by_side_only_under_one_rule_of_arrival():
    def solver(steps, **rules):
        return Solver(Constraint(may_end=EVENTS == 14, **rules), np.full(steps, NO_EVENT))

    assert solver(8).can_stand_beside(solver(16))
    assert not solver(8).can_stand_beside(solver(16, may_arrive=(EVENTS == 16)[:, None]))


def test_far_too_many_pieces_are_refused_before_they_are_all_planned(monkeypatch):
    planned, real = [], outlines.drawn_outline
    monkeypatch.setattr(outlines, "drawn_outline", lambda *asked: planned.append(1) or real(*asked))
    with pytest.raises(rltuner.RLTunerError, match="ask for fewer"):
        rltuner.compose(count=400_000, seed=0)
    assert 0 < len(planned) <= 1000
