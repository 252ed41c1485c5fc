"""What a request allows at each step, in the model's events."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rltuner.errors import InputError
from rltuner.music.arrays import Array
from rltuner.music.chords import chord_tones
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, MIDI_OFFSET, NO_EVENT, REST
from rltuner.music.frame import Frame
from rltuner.music.key import MODES
from rltuner.music.meter import STRONG_BEAT

_EVENTS = np.arange(EVENT_COUNT)
IS_PITCH = _EVENTS >= FIRST_PITCH
_DEGREES = (_EVENTS - FIRST_PITCH) % 12
_SHARED_WITH_NEW_NOTE = 0.3


@dataclass(frozen=True)
class Palette:
    """The pitches on offer in one bar.

    A model hardly ever plays a note outside its mode, so masking alone could not give a harmonic minor its
    seventh. Instead such a note takes its probability from a neighbour in the mode, and is heard as that one.
    """

    transfer: Array  # [38 played, 38 proposed]; a row of zeros rules its event out
    heard_as: Array  # [38]


def palette(mode: Iterable[int], scale: Iterable[int], exclusive: bool, in_range: Array) -> Palette:
    known, wanted = set(mode), set(scale)
    transfer, heard_as = np.eye(EVENT_COUNT, dtype=np.float32), _EVENTS.copy()
    for degree in sorted(wanted - known):
        neighbours = [step for step in (-1, 1) if (degree + step) % 12 in known]
        step = next((step for step in neighbours if (degree + step) % 12 not in wanted), neighbours[0])
        share = _SHARED_WITH_NEW_NOTE if (degree + step) % 12 in wanted else 1.0
        for event in range(FIRST_PITCH + degree, EVENT_COUNT, 12):
            if FIRST_PITCH <= (donor := event + step) < EVENT_COUNT:
                transfer[event, donor], heard_as[event] = share, donor
                transfer[donor, donor] *= 1 - share
    if exclusive:
        transfer[IS_PITCH & ~np.isin(_DEGREES, list(wanted))] = 0
    transfer[IS_PITCH & ~in_range] = 0
    return Palette(transfer, heard_as)


@dataclass(frozen=True)
class Constraints:
    palettes: list[Palette]  # by bar, repeating
    bar_steps: int
    forced: Array  # [steps]: an event, or NO_EVENT
    may_sound: Array  # [steps, 38]: which pitch may be sounding; column REST for silence
    may_strike: Array  # [steps]

    def palette_at(self, step: int) -> Palette:
        return self.palettes[step // self.bar_steps % len(self.palettes)]

    @property
    def first_demand(self) -> int | None:
        """The first step that should shape free steps before it, if any does."""
        is_free = self.forced == NO_EVENT
        demands = np.where(is_free, ~self.may_sound.all(axis=1), np.cumsum(is_free) > 0)
        return int(demands.argmax()) if demands.any() else None


def constraints_for(
    frame: Frame,
    shift: int,
    forced: Array,
    scale: tuple[int, ...] | None,
    fit_chords: bool,
    pitch_range: tuple[int, int] | None,
) -> Constraints:
    """`frame` is the model's. `scale` is in semitones above its tonic."""
    low, high = pitch_range or (0, 127)
    pitches = _EVENTS + MIDI_OFFSET + shift
    in_range, mode = (low <= pitches) & (pitches <= high), MODES[frame.key.mode]
    chords = [{(tone - frame.key.tonic) % 12 for tone in chord.pitch_classes} for chord in frame.chords * fit_chords]
    palettes = [
        palette(mode, _scale_under(scale or mode, chord), scale is not None, in_range) for chord in chords or [set()]
    ]
    offered = np.array([IS_PITCH & each.transfer.any(axis=1) for each in palettes])
    if not offered.any(axis=1).all():
        raise InputError("every pitch is ruled out: no note of the scale lies in the range; widen one of them")
    offered = offered[np.arange(frame.steps) // frame.meter.bar_steps % len(palettes)]

    may_sound, may_strike = np.ones((frame.steps, EVENT_COUNT), dtype=bool), np.ones(frame.steps, dtype=bool)
    if chords:
        tones = chord_tones(frame.chords, frame.key.tonic, frame.meter.bar_steps, frame.steps)[:, _DEGREES] & IS_PITCH
        strong = frame.meter.strength(frame.steps) >= STRONG_BEAT
        if not (tones & offered).any(axis=1).all():
            raise InputError("one of the chords has no note in the range; widen the range")
        may_sound[strong] = tones[strong]
    may_sound[:, HOLD] = True
    return Constraints(palettes, frame.meter.bar_steps, forced, may_sound, may_strike)


def end_on(constraints: Constraints, frame: Frame, degree: int) -> bool:
    """Require this degree through the last beat, if the last bar offers it."""
    final, last_beat = IS_PITCH & (degree == _DEGREES), frame.steps - frame.meter.beat_lengths[-1]
    if not constraints.palette_at(last_beat).transfer[final].any():
        return False
    constraints.may_sound[last_beat:] = final | (_EVENTS == HOLD)
    constraints.may_sound[-frame.meter.bar_steps :, REST] = False  # after a rest it would sound like a pickup
    constraints.may_strike[last_beat + 1 :] = False
    return True


def _scale_under(scale: tuple[int, ...], chord: set[int]) -> set[int]:
    """A chord's foreign note replaces the one it would clash with: G sharp for G, under E major in A minor."""
    notes = set(scale)
    for foreign in chord - notes:
        # A major chord's third is a raised note; any other foreign note is a lowered one.
        sides = (-1, 1) if {(foreign - 4) % 12, (foreign + 3) % 12} <= chord else (1, -1)
        notes -= set([clash for side in sides if (clash := (foreign + side) % 12) in notes - chord][:1])
    return notes | chord


def allowed_events(constraints: Constraints, step: int, sounding: Array) -> Array:
    """[38, batch], given the event that each melody has sounding (REST for silence)."""
    if constraints.forced[step] != NO_EVENT:
        return np.repeat((constraints.forced[step] == _EVENTS)[:, None], len(sounding), axis=1)
    allowed = np.repeat(constraints.may_sound[step][:, None], len(sounding), axis=1)
    allowed[HOLD] = constraints.may_sound[step][sounding]
    if step and constraints.forced[step - 1] != NO_EVENT:
        allowed[HOLD] &= sounding == REST  # a given note keeps its length
    if not constraints.may_strike[step]:
        allowed[FIRST_PITCH:] &= ~allowed[HOLD]
    return allowed
