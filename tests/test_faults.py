"""What a teacher would mark, on melodies small enough to work by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rltuner
from rltuner.music.cadences import closes
from rltuner.music.context import Context, Contexts
from rltuner.music.form import FULL_CADENCE, HALF_CADENCE, Part
from rltuner.music.frame import Frame
from rltuner.music.meter import Meter
from rltuner.rewards.rules import faults
from rltuner.rewards.rules.batch import batch_of, on_played_steps

NAMES = {"r": 1, "G,": 9, "B,": 13, "C": 14, "C#": 15, "D": 16, "E": 18, "F": 19, "F#": 20, "G": 21, "A": 23, "B": 25}
NAMES |= {"c": 26, "e": 30, "f": 31, "g": 33, "a": 35}


def events_of(text):
    """Quarters, unless ":N" gives the sixteenths."""
    notes = (each.partition(":") for each in text.split())
    return [event for name, _, steps in notes for event in [NAMES[name]] + [0] * (int(steps or 4) - 1)]


def charged(rule, text, style=None, meter="4/4", **context):
    events = np.array([events_of(text)])
    frame = Frame(meter=Meter.parse(meter), steps=events.shape[1], style=style)
    batch = batch_of(events, Contexts.alike(Context(frame, style=style, **context), 1))
    return np.flatnonzero(on_played_steps(batch, rule(batch))[0]).tolist()


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("E D C:8", []),
        ("E B, C C", []),
        ("E D E:8", [15]),
        ("G F C:8", [15]),  # the fourth leads nowhere
        ("E D:6 C:6", [15]),  # off the beat
        ("E E D:7 C:1", [15]),
    ],
)
def test_no_cadence(text, steps):
    assert charged(faults.no_cadence, text) == steps


def test_a_loop_needs_no_cadence_and_a_pickup_shortens_the_last_bar():
    assert charged(faults.no_cadence, "E D E:8", loop=True) == []
    assert charged(faults.no_cadence, "G:2 E D C:2 D:2 C:2", meter="2/4", pickup_steps=2) == []


@given(st.lists(st.sampled_from([0, 0, 0, 0, 0, 1, 13, 14, 14, 16, 19, 26]), min_size=24, max_size=24))
def test_the_rule_and_the_composer_agree_on_what_closes(events):
    meter = Meter(3, 4)
    batch = batch_of(np.array([events]), Contexts.alike(Frame(meter=meter, steps=24), 1))
    assert (faults.no_cadence(batch).sum() == 0) == closes(np.array(events), meter)


@pytest.mark.parametrize(
    ("rule", "text", "style", "steps"),
    [
        (faults.dead_bar, "C r:16 D E C", None, [19]),
        (faults.dead_bar, "C r:12 D:16", None, []),
        (faults.dead_bar, "C:36 D E F G:16", None, [32]),
        (faults.dead_bar, "D:8 C:40", None, []),  # a long last note
        (faults.drone, "C:2 " * 7 + "D:2", None, []),
        (faults.drone, "C:2 " * 8, None, [14]),
        (faults.drone, "C:2 D:2 " * 6 + "E:8", None, [22]),
        (faults.drone, "C:2 D:2 E:2 D:2 " * 4, None, []),
        (faults.out_of_range, "C G c a", "hymn", [12]),
        (faults.out_of_range, "C G c a", "reel", []),
        (faults.awkward_leap, "C B c:8", "song", [4]),
        (faults.awkward_leap, "C G f:8", "song", [8]),
        (faults.awkward_leap, "C G f:8", "jig", []),
        (faults.awkward_leap, "C:8 f:8", "song", []),  # after a long note
        (faults.stray_note, "E F# G:8", "song", []),
        (faults.stray_note, "E F# C:8", "song", [8]),
        (faults.stray_note, "E F# C:8", "standard", []),
    ],
)
def test_a_fault_is_charged_where_it_becomes_certain(rule, text, style, steps):
    assert charged(rule, text, style) == steps


def test_a_note_outside_the_instruments_span_is_out_of_range():
    assert charged(faults.out_of_range, "C G, C c", span=(14, 25)) == [4, 12]


@pytest.mark.parametrize(
    ("first", "steps"), [("E F G:8", []), ("E G F:8", [15]), ("E G F#:8", [15]), ("E:2 F:2 " * 4, [15])]
)
def test_a_weak_phrase_end(first, steps):
    form = (Part("A", 0, 16, HALF_CADENCE), Part("B", 16, 16, FULL_CADENCE))
    assert charged(faults.weak_phrase_end, f"{first} E D C:8", form=form) == steps


@pytest.mark.parametrize(("bridge", "steps"), [("E D C D", [31]), ("E D C F", []), ("E E E E", [])])
def test_a_bridge_must_leave(bridge, steps):
    form = tuple(Part(letter, 16 * at, 16, HALF_CADENCE) for at, letter in enumerate("ABA"))
    assert charged(faults.timid_bridge, f"C D E D {bridge} C D E C", form=form) == steps


@pytest.mark.parametrize("rule", faults.FAULTS)
def test_no_fault_looks_ahead(rule):
    rltuner.check_rule(rule)


def test_the_shipped_tuning_halves_the_priors_faults_and_closes_unaided():
    found = rltuner.evaluate("melody-tuned", count=130, seed=3)
    assert found.model["faults"].value < found.prior["faults"].value / 2
    assert found.model["closes"].value > 0.93 > found.prior["closes"].value


@pytest.mark.parametrize("asked", [{"bars": 8}, {"meter": "3/4", "key": "A minor"}, {"chords": "Am F C G"}])
def test_the_shipped_tuning_is_sound_in_lines_that_it_never_practised(asked):
    scored = rltuner.score(rltuner.compose(count=24, seed=1, **asked))
    assert sum(each.rewards["drone"] < 0 for each in scored) <= 2
