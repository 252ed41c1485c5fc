"""Forms: reading them, planning them, keeping to them, and hearing them in real tunes."""

import dataclasses
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rltuner.corpus.collection import Entry
from rltuner.corpus.families import families, split_places
from rltuner.corpus.heard_context import heard_context
from rltuner.corpus.heard_form import heard_form
from rltuner.corpus.pieces import pieces_of
from rltuner.corpus.strains import Strain
from rltuner.errors import InputError
from rltuner.model import inputs
from rltuner.model.decoding import log_likelihood
from rltuner.model.forms import style_forms
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import plan_piece, usual_form
from rltuner.model.running_inputs import RunningInputs
from rltuner.model.sampling import sample
from rltuner.model.step_lstm import LSTMLayout, StepLSTM
from rltuner.model.triplets import triplets_of
from rltuner.music.cadences import closes, inner_ending
from rltuner.music.chords import parse_chord
from rltuner.music.context import Context, Contexts
from rltuner.music.form import FULL_CADENCE, HALF_CADENCE, RUNS_ON, Part, parse_form
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.styles import STYLES
from rltuner.music.syllables import Sung
from rltuner.pretraining.triplet_head import fit_triplet_head

C, D, E, F, G, A, B = 14, 16, 18, 19, 21, 23, 25
COMMON = Meter()


def rng(seed=0):
    return np.random.default_rng(seed)


def quarters(*pitches):
    return np.array([event for pitch in pitches for event in (pitch, 0, 0, 0)])


def random_bars(bars, seed):
    return quarters(*rng(seed).integers(10, 30, 4 * bars))


def entry(events, title="", **others):
    return Entry(f"{title}.mid", np.array(events, np.int8), Key(), [(0, COMMON)], title=title, **others)


def untrained(features):
    return NoteRNN("untrained", StepLSTM.random(LSTMLayout(features, (), 4, (4,)), rng()), Frame())


@pytest.mark.parametrize("text", ["AABB", "aabb", "A A B B", "a-a-b-b", "A,A,B,B", " AA | BB "])
def test_a_form_is_read_however_it_is_typed(text):
    assert parse_form(text) == ("A", "A", "B", "B")


@pytest.mark.parametrize("text", ["Verse Chorus Verse2", "verse, chorus, verse 2", "VERSE-CHORUS-VERSE2"])
def test_parts_may_have_names(text):
    assert parse_form(text) == ("Verse", "Chorus", "Verse2")


def test_named_parts_that_begin_alike_are_not_one_part():
    plan = plan_piece(Context(Frame(steps=256)), rng(), "Chorus Coda Chorus Pre-chorus")
    assert [(part.name, bool(part.copied_to)) for part in plan.form] == [
        ("Chorus", False),
        ("Coda", False),
        ("Chorus", True),
        ("Prechorus", False),
    ]


@pytest.mark.parametrize("text", ["", "1A", "A?B", "ÄB", "A" * 65])
def test_what_is_no_form_is_refused(text):
    with pytest.raises(InputError, match="form"):
        parse_form(text)


@pytest.mark.parametrize(
    ("style", "bars", "form"),
    [
        ("reel", 32, "AABB"),
        ("reel", 16, "AABB"),
        ("reel", 8, "A"),
        ("reel", 48, "AABBCC"),
        ("standard", 12, "A"),
        (None, 24, "ABA"),
    ],
)
def test_a_length_brings_a_form_that_fits_it(style, bars, form):
    assert "".join(usual_form(style, bars)) == form


def test_more_parts_than_bars_are_refused():
    with pytest.raises(InputError, match="4 parts does not fit in 3 bars"):
        plan_piece(Context(Frame(steps=48)), rng(), "AABB")


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    form=st.lists(st.sampled_from(["A", "B", "A'", "C"]), min_size=1, max_size=4),
    spare_bars=st.integers(0, 5),
    meter=st.sampled_from(["2/4", "3/8", "6/8", "5/8", "1/8"]),
    style=st.sampled_from([None, *STYLES]),
    pickup=st.integers(0, 1),
    loop=st.booleans(),
    chords=st.sampled_from([None, "C G7 Fsus4", "C N.C."]),
)
def test_any_plan_is_whole_and_is_heard_alike_step_by_step(form, spare_bars, meter, style, pickup, loop, chords):
    frame = Frame().changed(meter=meter, bars=len(form) + spare_bars, chords=chords)
    words = tuple(Sung(note % 3, note % 5 % 3, note % 7 == 3) for note in range(spare_bars * 3))
    base = Context(frame, style=style, pickup_steps=pickup, loop=loop, span=(10, 30) if loop else None, syllables=words)
    contexts = Contexts.of([plan_piece(base, rng(seed), "".join(form)) for seed in range(2)])
    sections = contexts[0].sections()
    assert [section.name for section in sections] == form
    assert [section.start_step for section in sections] + [frame.steps] == [0] + [each.end_step for each in sections]
    assert (contexts[0].repeated_steps(frame.steps) < np.arange(frame.steps)).all()

    features, events = inputs.PRIOR_FEATURES, rng().choice([0, 0, 1, 2, C, E, 15, 37], (2, frame.steps))
    whole = inputs.whole_inputs(features, contexts, events)
    assert ((whole >= 0) & (whole < [inputs.SIZES[name] for name in features])).all()
    running = RunningInputs(features, contexts, frame.steps)
    for step, column in enumerate(events.T):
        for name in set(features) - set(inputs.PLANNED):
            assert (
                running.categories[running.names.index(name)].tolist() == whole[:, step, features.index(name)].tolist()
            ), name
        running.hear(column)


def test_a_bridge_leads_on_and_the_last_part_closes_unless_it_loops():
    base = Context(Frame(steps=512), style="standard")
    plans = [plan_piece(base, rng(seed), "AABA") for seed in range(20)]
    assert {(plan.form[2].ending, plan.form[3].ending) for plan in plans} == {(HALF_CADENCE, FULL_CADENCE)}
    assert plan_piece(dataclasses.replace(base, loop=True), rng()).form[3].ending == HALF_CADENCE


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_every_real_form_makes_a_whole_plan_whose_immediate_repeats_are_exact(style):
    forms = [form for form in dict.fromkeys(style_forms(style.name)) if form.meter == style.meter]
    assert len(forms) >= 15
    for form in forms:
        bar = form.meter.bar_steps
        base = Context(Frame(meter=form.meter, steps=form.bars * bar), style=style.name, pickup_steps=form.pickup_steps)
        plan = plan_piece(base, rng(), forms=(form,))
        sources = plan.repeated_steps(base.frame.steps)
        assert plan.form[-1].end_step == base.frame.steps + form.pickup_steps and plan.form[-1].ending == FULL_CADENCE
        assert (sources < np.arange(len(sources))).all() and sources[-1] == -1
        for first, second in itertools.pairwise(plan.form):
            if (first.name, first.length_steps) == (second.name, second.length_steps):
                assert second.copied_to >= second.length_steps - 2 * bar


def test_a_model_that_knows_no_form_is_kept_to_it_with_its_pickups():
    parts = (Part("A", 2, 16), Part("B", 18, 16), Part("A", 34, 16, copied_from=-2, copied_to=8))
    contexts, model = Contexts.alike(Context(Frame(steps=48), form=parts, pickup_steps=2), 30), untrained(("event",))
    drawn = sample(model, contexts, rng())
    assert (drawn.events[:, 32:42] == drawn.events[:, :10]).all()
    assert (drawn.events[:, 42:] != drawn.events[:, 10:16]).any(axis=1).all()
    assert (drawn.events[:, [0, 2, 32]] > 1).all()
    np.testing.assert_allclose(log_likelihood(model, contexts, drawn.events), drawn.log_policy, atol=1e-6)
    np.testing.assert_allclose(drawn.log_policy[:, 32:42], 0, atol=1e-6)


def test_a_bar_over_other_chords_is_written_anew():
    parts = (Part("A", 0, 32), Part("A", 32, 32, copied_to=32))
    sources = Context(Frame().changed(bars=4, chords="C G C F"), form=parts).repeated_steps(64)
    assert sources.tolist() == [-1] * 32 + list(range(16)) + [-1] * 16


def heard(name, context, events):
    return (inputs.whole_inputs((name,), Contexts.alike(context, 1), np.array([events]))[0, :, 0] - 1).tolist()


def test_the_end_of_a_loop_hears_the_downbeat_that_it_leads_to():
    context = Context(Frame(steps=64), form=(Part("A", 0, 64),), loop=True)
    events = np.concatenate([quarters(G), random_bars(4, 0)[4:]])
    assert heard("coming_part_downbeat", context, events) == [-1] * 32 + [G] * 32
    assert set(heard("coming_part_downbeat", dataclasses.replace(context, loop=False), events)) == {-1}


def test_a_figure_is_foreseen_a_step_higher():
    events = quarters(C, E, G, F, D, F, A, G)
    assert heard("move_as_a_bar_ago", Context(Frame(steps=32)), events)[20::4] == [F, A, G]


@pytest.mark.parametrize(
    ("symbol", "third", "colour", "clash"),
    [("C", E, -1, E - 1), ("Csus4", F, -1, E), ("C7", E, B - 1, E - 1), ("C6", E, A, E - 1), ("Dm7", F, C, F + 1)],
)
def test_each_note_of_a_chord_points_to_its_nearest_pitch(symbol, third, colour, clash):
    context = Context(Frame(steps=4), harmony=((parse_chord(symbol), 0, 4),))
    roles = ("third", "colour", "clash_with_third")
    assert [heard(f"nearest_chord_{role}", context, quarters(F))[1] for role in roles] == [third, colour, clash]


def test_endings_are_told_apart():
    assert inner_ending(quarters(E, D, D, D, C, 0, 0, G), COMMON) == FULL_CADENCE  # the last quarter is a pickup
    assert inner_ending(quarters(C, D, E, F, G, 0, 0, C), COMMON) == HALF_CADENCE
    assert inner_ending(np.array([C, 0, E, 0] * 4), COMMON) == RUNS_ON
    assert closes(quarters(E, D, C, 0), COMMON)
    assert not closes(quarters(E, F, C, 0), COMMON)
    assert not closes(quarters(C, D, E, 0), COMMON)
    assert not closes(np.array([*quarters(E, E, D), D, 0, C, 0]), COMMON)


def test_the_form_of_a_real_tune_is_heard_with_its_pickup_and_own_endings():
    first, second = random_bars(8, 1), random_bars(8, 2)
    second[64:] = first[64:]  # as many tunes do, B ends as A did
    last = np.concatenate([second[:-16], quarters(E, D, C, 0)])
    (piece,) = pieces_of(entry(np.concatenate([quarters(0, 0, 0, G), first, first, second, last])), 0)
    context, events = heard_context(piece)
    assert (context.pickup_steps, len(events), events[0]) == (4, 512, G)
    assert [(part.name, part.start_step, part.copied_to) for part in context.form] == [
        ("A", 4, 0),
        ("A", 132, 128),
        ("B", 260, 0),
        ("B", 388, 112),
    ]
    assert context.form[-1].ending == FULL_CADENCE


def test_parts_of_an_odd_length_are_found_by_their_repeats():
    first, second = random_bars(10, 1), random_bars(14, 2)
    strain = Strain(np.concatenate([first, first, second, second]), COMMON, "major", 0)
    assert heard_form(strain, 8) == [("A", 0, 10), ("A", 10, 10), ("B", 20, 14), ("B", 34, 14)]


def test_versions_of_a_tune_stay_on_one_side_of_a_split():
    tune = random_bars(8, 1)
    moved_and_slower = np.repeat(np.where(tune > 1, tune + 3, 0), 2) * np.tile([1, 0], len(tune))
    entries = [
        entry(tune, "Old Hundredth"),
        entry(np.concatenate([moved_and_slower, random_bars(2, 5)]), "Doxology"),
        entry(random_bars(8, 2), "doxology, The"),
        entry(random_bars(8, 3), "Another"),
    ]
    assert families(entries).tolist() == [0, 0, 0, 1]
    assert len(set(split_places(entries)[:3])) == 1
    assert split_places(entries[::-1]).tolist() == split_places(entries)[::-1].tolist()


def test_the_head_learns_which_rhythms_are_triplets_in_each_style():
    events = np.tile([C, D, 0, E, C, 0, 0, E, C, 0, D, 0, C, 0, 0, 0], 8)
    (reel,) = pieces_of(entry(events, triplets=list(range(0, 128, 16))), 0, "reel")
    (song,) = pieces_of(entry(events), 1, "song")
    model = dataclasses.replace(untrained(("event",)), triplet_head=fit_triplet_head([reel, song]))
    frame = Frame(steps=16)
    assert triplets_of(model, Context(frame, style="reel"), events[:16]) == [0]
    assert triplets_of(model, Context(frame, style="song"), events[:16]) == []
    assert triplets_of(model, Context(frame, style="reel", pickup_steps=2), np.roll(events[:16], 2)) == [2]
    assert triplets_of(model, Context(frame.changed(meter="6/8"), style="reel"), events[:12]) == []
    assert fit_triplet_head([song]) is None


def test_a_single_reel_is_heard_in_parts_of_four_bars():
    first, second = random_bars(4, 1), random_bars(4, 2)
    (piece,) = pieces_of(entry(np.concatenate([first, first, second, second])), 0, "reel")
    assert [(part.name, part.length_steps) for part in heard_context(piece)[0].form] == [(name, 64) for name in "AABB"]


def test_a_pickup_of_three_beats_is_no_bar():
    (piece,) = pieces_of(entry(np.concatenate([quarters(0, G, A, B), random_bars(8, 1)])), 0)
    assert (len(piece.pickup), piece.strain.bars, piece.is_whole) == (12, 8, True)
