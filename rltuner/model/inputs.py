"""The named features that a network may see before it chooses an event.

NoteRNN files name their features, so a feature's meaning and size never change: a new idea gets a new name.
Each is a category. Those that are themselves events (or NO_EVENT) can also *point*: the network adds a
bonus of its choosing to that event's logit, which is how it repeats an earlier bar.
"""

import itertools
from collections.abc import Callable
from functools import cache, lru_cache, partial

import numpy as np

from rltuner.model import chord_inputs, form_inputs, note_inputs, sequence_inputs, voice_inputs
from rltuner.music.arrays import ByMelodyStep, ByMelodyStepFeature, ByStep
from rltuner.music.context import Context, Contexts
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, NO_EVENT, delayed, latest
from rltuner.music.key import MODES
from rltuner.music.meter import BEAT, DOWNBEAT, Meter

METERS = tuple(map(Meter.parse, "4/4 3/4 2/4 6/8 9/8 12/8 2/2 3/8 3/2 6/4 5/4 7/8 5/8 7/4 4/8 4/2".split()))  # noqa: SIM905
_ECHO_BARS = (1, 2, 4, 8)


def _bar(context: Context, step: ByStep) -> ByStep:
    return (step - context.pickup_steps) // context.frame.meter.bar_steps


def _position(context: Context, step: ByStep) -> ByStep:
    return (step - context.pickup_steps) % context.frame.meter.bar_steps


def _steps_left_in_bar(context: Context, step: ByStep) -> ByStep:
    return np.minimum(context.frame.meter.bar_steps - 1 - _position(context, step), 15)


def _bars_remaining(context: Context, step: ByStep) -> ByStep:
    remaining = np.maximum(_bar(context, np.array(context.frame.steps - 1)) - _bar(context, step), 0)
    return np.where(remaining < 16, remaining, 16 + remaining % 8)


def _meter(context: Context, _: ByStep) -> int:
    return METERS.index(context.frame.meter) + 1 if context.frame.meter in METERS else 0


def _chord(context: Context, step: ByStep) -> ByStep:
    """0 for none, then the major chord and the minor chord on each degree."""
    chords, which = context.chords_by_step(len(step))
    tonic = context.frame.key.tonic
    kinds = [1 + (chord.root - tonic) % 12 + 12 * (3 in chord.intervals) if chord else 0 for chord in chords]
    return np.array(kinds)[which]


# Known from the context alone: name -> (size, value at each step).
PLANNED: dict[str, tuple[int, Callable[[Context, ByStep], ByStep | int]]] = {
    "bar_position": (32, lambda context, step: _position(context, step) % 32),
    "bar_steps_left": (16, _steps_left_in_bar),
    "beat_strength": (5, lambda context, step: context.strength(len(step))),
    "bar_number": (32, lambda context, step: _bar(context, step) % 32),
    "bars_remaining": (24, _bars_remaining),
    "meter": (len(METERS) + 1, _meter),
    "mode": (len(MODES), lambda context, _: list(MODES).index(context.frame.key.mode)),
    "chord": (25, _chord),
}
# An earlier event: name -> (bars, steps) back.
LAGGED = {"event": (0, 1), "event_8_steps_ago": (0, 8), **{f"event_{bars}_bars_ago": (bars, 0) for bars in _ECHO_BARS}}
# Where a repeat of an earlier bar would land next: name -> (bars back, the strength of the beat). A network that
# cannot see this does not lead into the repeat, and then finds it too awkward to play.
COMING = {
    f"coming_{name}_{bars}_bars_ago": (bars, strength)
    for name, strength in (("downbeat", DOWNBEAT), ("beat", BEAT))
    for bars in (2, 4, 8)
}
RUNNING = ("last_pitch", "highest_pitch", "lowest_pitch")
# One bit for each of _ECHO_BARS: whether the last event equalled the one that many bars before it.
ECHO = "echo"
_ECHOED = tuple(f"event_{bars}_bars_ago" for bars in _ECHO_BARS)
SIZES = {
    **{name: size for name, (size, _) in PLANNED.items()},
    **dict.fromkeys([*LAGGED, *RUNNING], EVENT_COUNT + 1),
    ECHO: 2 ** len(_ECHO_BARS),
    **dict.fromkeys(COMING, EVENT_COUNT + 1),
}
ALL_FEATURES = tuple(SIZES)
STYLE_FEATURES = tuple(name for name in SIZES if name != "chord")
POINTING = tuple(name for name in (*LAGGED, *RUNNING) if name != "event")
# A further voice's features join last, so that no melody's network is given them.
PLANNED |= voice_inputs.PLANNED
SIZES |= voice_inputs.AHEAD | voice_inputs.RELATIVE

PLANNED |= form_inputs.PLANNED | chord_inputs.PLANNED | note_inputs.PLANNED
SIZES |= note_inputs.COUNTED
_EARLIER = form_inputs.EARLIER | sequence_inputs.EARLIER | sequence_inputs.EARLIER_PITCHES
DERIVED = chord_inputs.DERIVED | sequence_inputs.DERIVED | note_inputs.DERIVED
# A bit for each feature that is watched: whether it foretold the last event.
ECHOES = {ECHO: _ECHOED, "sequence_echo": (*sequence_inputs.DERIVED, "event_in_earlier_playing")}
SIZES |= {name: size for name, (size, *_) in (PLANNED | DERIVED).items()} | dict.fromkeys(_EARLIER, EVENT_COUNT + 1)
SIZES |= {name: 2 ** len(watched) for name, watched in ECHOES.items()}
# What the prior hears, and which of those features point.
PRIOR_POINTERS = (
    *_ECHOED,
    *RUNNING,
    "earlier_pitch",
    "event_in_earlier_playing",
    *sequence_inputs.DERIVED,
    *chord_inputs.POINTING,
)
PRIOR_FEATURES = tuple(
    dict.fromkeys(
        (
            *("event", "bar_position", "bar_steps_left", "beat_strength", "bar_number", "meter", "mode"),
            *form_inputs.FEATURES,
            *chord_inputs.FEATURES,
            *note_inputs.FEATURES,
            *PRIOR_POINTERS,
            *ECHOES,
        )
    )
)
_SEEING_THE_END = ("chord_steps_left", "next_chord", "repeating")


def offsets(features: tuple[str, ...]) -> dict[str, int]:
    """Each feature's first row in the embedding."""
    return dict(zip(features, itertools.accumulate((SIZES[name] for name in features), initial=0)))


@lru_cache(maxsize=4096)
def planned(name: str, steps: int, context: Context) -> ByStep:
    values = np.full(steps, PLANNED[name][1](context, np.arange(steps)), dtype=np.int16)
    if name in _SEEING_THE_END and steps > context.frame.steps:  # a longer batch must not change what a row hears
        values[: context.frame.steps] = planned(name, context.frame.steps, context)
    return values


def sources_of(name: str, steps: int, context: Context) -> ByStep:
    """The earlier step whose event the feature is; negative where there is none."""
    if name in _EARLIER:
        return _EARLIER[name](context, steps)
    now, meter = np.arange(steps), context.frame.meter
    if name in LAGGED:
        bars, back = LAGGED[name]
        return now - bars * meter.bar_steps - back
    bars, strength = COMING[name]
    beats = np.flatnonzero(context.strength(steps + meter.bar_steps) >= strength)
    return beats[np.searchsorted(beats, now, "right")] - bars * meter.bar_steps


def looks_back(name: str) -> bool:
    return name in LAGGED or name in COMING or name in _EARLIER


def needs_of(name: str) -> tuple[str, ...]:
    if name in voice_inputs.RELATIVE or name in sequence_inputs.EARLIER_PITCHES or name in note_inputs.COUNTED:
        return ("last_pitch",)
    return DERIVED[name].needs if name in DERIVED else ECHOES.get(name, ())


@cache
def with_needs(features: tuple[str, ...]) -> tuple[str, ...]:
    """Each once, and after those that it is made from."""
    return tuple(dict.fromkeys(each for name in features for each in (*with_needs(needs_of(name)), name)))


def _earlier(name: str, contexts: Contexts, categories: ByMelodyStep) -> ByMelodyStep:
    """The categories at the steps that a feature looks back to; 0 where there is none."""
    if len(contexts.kinds) == 1:
        sources = sources_of(name, categories.shape[1], contexts.kinds[0])
        return categories[:, np.maximum(sources, 0)] * (sources >= 0)
    sources = contexts.per_row(partial(sources_of, name, categories.shape[1]))
    return np.take_along_axis(categories, np.maximum(sources, 0), axis=1) * (sources >= 0)


def _whole(name: str, contexts: Contexts, events: ByMelodyStep, known: dict[str, ByMelodyStep]) -> ByMelodyStep:
    if name in PLANNED:
        return contexts.per_row(partial(planned, name, events.shape[1]))
    if name in note_inputs.COUNTED:
        if name not in known:
            known |= note_inputs.whole_counts(contexts, events)
        return known[name]
    if name in DERIVED:
        return DERIVED[name].value(*(known[need] for need in needs_of(name)))
    if name in ECHOES:
        return delayed(np.sum([(events + 1 == known[each]) << bit for bit, each in enumerate(ECHOES[name])], 0), fill=0)
    if looks_back(name):
        return _earlier(name, contexts, known["last_pitch"] if needs_of(name) else events + 1)
    if name in voice_inputs.RELATIVE:
        table = np.stack([voice_inputs.relative(name, kind) for kind in contexts.kinds])
        return table[contexts.kind_of_row[:, None], np.arange(events.shape[1]), known["last_pitch"]]
    is_pitch = events >= FIRST_PITCH
    if name == "last_pitch":
        return 1 + delayed(latest(events, is_pitch))
    if name == "highest_pitch":
        return 1 + delayed(np.maximum.accumulate(np.where(is_pitch, events, NO_EVENT), axis=1))
    lowest = np.minimum.accumulate(np.where(is_pitch, events, EVENT_COUNT), axis=1)
    return 1 + delayed(np.where(lowest < EVENT_COUNT, lowest, NO_EVENT))


def whole_inputs(features: tuple[str, ...], contexts: Contexts, events: ByMelodyStep) -> ByMelodyStepFeature:
    """Each feature's category before each of `events`."""
    inputs = np.empty((*events.shape, len(features)), dtype=np.int8)
    events, known = events.astype(np.int8), dict[str, ByMelodyStep]()
    for name in with_needs(features):
        known[name] = _whole(name, contexts, events, known)
    for column, name in enumerate(features):
        inputs[..., column] = known[name]
        if name == "event" and contexts.primers is not None:
            inputs[:, 0, column] = 1 + contexts.primers
    return inputs
