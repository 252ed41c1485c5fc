"""What a rule is given."""

import dataclasses
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TypeVar

import numpy as np

from rltuner.music.accompanied import ALTO, BASS, SATB, SILENT, TENOR, Accompanied, HeardLine, heard_line, voice_shift
from rltuner.music.arrays import Array, ByMelody, ByMelodyStep, ByStep
from rltuner.music.chords import Chord
from rltuner.music.context import Context, Contexts
from rltuner.music.events import FIRST_PITCH, HOLD, MIDI_OFFSET, NO_EVENT, REST, Note, delayed, latest
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune

Result = TypeVar("Result")


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class Batch:
    """Melodies as events with the tonic on C: 0 holds, 1 rests, and 2-37 strike a pitch, 14 being middle C.

    Arrays are read-only and [batch, steps] unless they say otherwise. Each depends only on the steps up to its
    own, so a rule built from them is causal. `steps` is less than `length` while melodies are unfinished.
    Step 0 is on a bar line: silence fills out the bar of a pickup, and a short last bar is held to its end.
    """

    events: ByMelodyStep
    _contexts: Contexts  # its rows share one frame
    _as_played: tuple[ByMelodyStep, Contexts] | None = None  # where bars had to be filled out

    def __post_init__(self) -> None:
        object.__setattr__(self, "events", _read_only(self.events))

    @property
    def primer(self) -> ByMelody | None:
        """[batch]: the event that a Magenta network saw before step 0."""
        return self._contexts.primers

    @cached_property
    def _frame(self) -> Frame:
        return self._contexts.frame

    @property
    def key(self) -> Key:
        """Has `tonic` (0 is C), `mode`, and `scale` and `triad` in semitones above the tonic."""
        return self._frame.key

    @property
    def meter(self) -> Meter:
        """Has `numerator`, `denominator`, `bar_steps` and `beat_lengths`."""
        return self._frame.meter

    @property
    def length(self) -> int:
        """The planned number of steps."""
        return self._frame.steps

    @property
    def chords(self) -> tuple[Chord, ...]:
        """The chord on each downbeat, repeating; empty where there are none."""
        return self._frame.chords

    @property
    def style(self) -> str | None:
        """Such as "waltz"; None for melodies that have none."""
        return self._contexts.kinds[0].style

    @cached_property
    def step(self) -> ByStep:
        """[steps]: 0, 1, 2, ..."""
        return _read_only(np.arange(self.events.shape[1]))

    @cached_property
    def bar(self) -> ByStep:
        """[steps]: each step's bar, from 0. A pickup lies in bar -1."""
        return _read_only((self.step - self._contexts.kinds[0].pickup_steps) // self.meter.bar_steps)

    @cached_property
    def strength(self) -> ByStep:
        """[steps]: 4 on a downbeat, 3 on another strong beat, 2 on a beat, 1 on an eighth, else 0."""
        return _read_only(self.meter.strength(len(self.step)))

    @cached_property
    def is_note(self) -> ByMelodyStep:
        """Whether a note is struck."""
        return _read_only(self.events >= FIRST_PITCH)

    @cached_property
    def last_pitch(self) -> ByMelodyStep:
        """The latest note's event, this step's included; -1 before the first."""
        return _read_only(latest(self.events, self.is_note))

    @cached_property
    def previous_pitch(self) -> ByMelodyStep:
        """The latest note's event before this step; -1 before the first."""
        return _read_only(delayed(self.last_pitch))

    @cached_property
    def is_sounding(self) -> ByMelodyStep:
        """Whether a note is struck or held."""
        return _read_only(latest(self.events, self.events != HOLD) > REST)

    @cached_property
    def degree(self) -> ByMelodyStep:
        """Semitones (0-11) from the tonic up to the latest note; -1 before the first."""
        return _read_only(np.where(self.last_pitch >= 0, (self.last_pitch - FIRST_PITCH) % 12, NO_EVENT))

    @cached_property
    def interval(self) -> ByMelodyStep:
        """Semitones up from the previous note where one is struck; 0 elsewhere and at the first."""
        return _read_only((self.events - self.previous_pitch) * (self.is_note & (self.previous_pitch >= 0)))

    @cached_property
    def in_chord(self) -> ByMelodyStep:
        """Whether the latest note is in the sounding chord, or with no chord in the tonic's."""
        tones = self._contexts.per_row(self._chord_tones)
        rows = np.arange(len(self.events))[:, None]
        return _read_only(tones[rows, self.step, self.degree] & (self.degree >= 0))

    @property
    def voice(self) -> str:
        """The further voice that the events are, "bass", "alto" or "tenor"; empty for a melody."""
        return self._frame.voice

    @cached_property
    def pitch(self) -> ByMelodyStep:
        """The MIDI pitch that sounds; -1 in a rest."""
        usual = self.key.shift
        shifts = self._contexts.per_row(lambda kind: np.array([kind.accompanied.shift if kind.accompanied else usual]))
        return _read_only(np.where(self.is_sounding, self.last_pitch + MIDI_OFFSET + shifts, SILENT))

    @cached_property
    def melody(self) -> HeardLine:
        """Over a further voice: the melody's `pitch` and `is_note`."""
        return self._heard("melody")

    @cached_property
    def bass(self) -> HeardLine:
        """Under a further voice: the bass's `pitch` and `is_note`. Silent where there is none."""
        return self._heard(BASS)

    @cached_property
    def alto(self) -> HeardLine:
        """The same for the alto, which a tenor hears."""
        return self._heard(ALTO)

    @cached_property
    def tenor(self) -> HeardLine:
        """The same for the tenor, where the piece has one already."""
        return self._heard(TENOR)

    def _heard(self, name: str) -> HeardLine:
        silence, kinds = heard_line([], max(self.length, len(self.step))), self._contexts.kinds
        lines = [getattr(kind.accompanied, name) if kind.accompanied else silence for kind in kinds]
        rows = (np.stack(arrays)[self._contexts.kind_of_row, : len(self.step)] for arrays in zip(*lines))
        return HeardLine(*map(_read_only, rows))

    def _chord_tones(self, context: Context) -> Array:
        """[steps, 12], by degree."""
        chords, which = context.chords_by_step(len(self.step))
        tones = np.zeros((len(chords), 12), dtype=bool)
        for row, chord in zip(tones, chords):
            row[[(tone - self.key.tonic) % 12 for tone in chord.pitch_classes] if chord else list(self.key.triad)] = (
                True
            )
        return tones[which]


class MagentaBatch(Batch):
    """One that the paper's rules read as Magenta's do, with holds and rests swapped."""


def plain_batch(events: ByMelodyStep, frame: Frame) -> Batch:
    """A further voice is heard under scales, up and down. Runs store what rules make of them, so they never change."""
    context = Context(frame)
    if frame.voice:
        frame = dataclasses.replace(frame, voice=TENOR) if frame.voice == SATB else frame
        ladder = [60 + frame.key.shift + degree for degree in frame.key.scale]
        ladder += [ladder[0] + 12, *ladder[:0:-1]]
        melody = [Note(ladder[start // 4 % len(ladder)], start, 4) for start in range(0, frame.steps, 4)]
        bass = [Note(ladder[start // 8 * 3 % len(ladder)] - 19, start, 8) for start in range(0, frame.steps, 8)]
        alto = [note._replace(pitch=note.pitch + 15) for note in bass if frame.voice == TENOR]
        lines = (heard_line(notes, frame.steps) for notes in (melody, [] if frame.voice == BASS else bass, alto, []))
        tune, shift = Tune(melody, frame.key, frame.meter), voice_shift(frame.voice, frame.key.tonic)
        context = Context(frame, accompanied=Accompanied(tune, 0, shift, *lines))
    return Batch(events, Contexts.alike(context, len(events)))


def batch_of(events: ByMelodyStep, contexts: Contexts, kind: type[Batch] = Batch) -> Batch:
    """Of rows that share one frame and pickup. Steps past the frame's end are left out."""
    first = contexts.kinds[0]
    events = events[:, : first.frame.steps]
    if not first.lead_steps:
        return kind(events, contexts)
    barred = dataclasses.replace(contexts, kinds=tuple(each.in_whole_bars for each in contexts.kinds))
    tail = barred.steps - first.lead_steps - events.shape[1] if events.shape[1] == first.frame.steps else 0
    return kind(np.pad(events, ((0, 0), (first.lead_steps, tail)), constant_values=HOLD), barred, (events, contexts))


def as_played(batch: Batch) -> tuple[ByMelodyStep, Contexts]:
    """The events and contexts that a batch was made of."""
    return batch._as_played or (batch.events, contexts_of(batch))  # noqa: SLF001


def on_played_steps(batch: Batch, values: ByMelodyStep) -> ByMelodyStep:
    """`values` without the steps that fill out bars. What fell on those goes to the first or the last step."""
    events, contexts = as_played(batch)
    if not (lead := contexts.kinds[0].lead_steps):
        return values
    return np.add.reduceat(values, np.r_[0, lead + 1 : lead + events.shape[1]], axis=1)


def on_batch_steps(batch: Batch, values: ByMelodyStep) -> ByMelodyStep:
    """`values` of the steps that were played, with 0 on those that fill out bars."""
    events, contexts = as_played(batch)
    lead = contexts.kinds[0].lead_steps
    return np.pad(values[:, : events.shape[1]], ((0, 0), (lead, len(batch.step) - lead - events.shape[1])))


def contexts_of(batch: Batch) -> Contexts:
    return batch._contexts  # noqa: SLF001


def remembered(batch: Batch, name: Hashable, work: Callable[[], Result]) -> Result:
    """For work that several rules, statistics or terms share."""
    memo = vars(batch).setdefault("_remembered", {})
    if name not in memo:
        memo[name] = work()
    result: Result = memo[name]
    return result


def once_a_batch(function: Callable[[Batch], Result]) -> Callable[[Batch], Result]:
    @wraps(function)
    def shared(batch: Batch) -> Result:
        return remembered(batch, function, lambda: function(batch))

    return shared


def count_since(counted: ByMelodyStep, reset: ByMelodyStep) -> ByMelodyStep:
    """At each step, how many of `counted` hold after the latest `reset`."""
    total = np.cumsum(counted, axis=1)
    return total - np.maximum.accumulate(total * reset, axis=1)


def earliest_equal(codes: ByMelodyStep) -> ByMelodyStep:
    """At each step, the first step of its melody with the same code."""
    # Sorting puts equal codes side by side, earliest first.
    order = np.argsort(codes, axis=1, kind="stable")
    ranked = np.take_along_axis(codes, order, axis=1)
    starts_group = np.diff(ranked, axis=1, prepend=ranked[:, :1]) != 0
    leaders = np.maximum.accumulate(np.arange(codes.shape[1]) * starts_group, axis=1)
    earliest = np.empty_like(order)
    np.put_along_axis(earliest, order, np.take_along_axis(order, leaders, axis=1), axis=1)
    return earliest


def increments(running: ByMelodyStep) -> ByMelodyStep:
    """The per-step changes that add up to `running`."""
    return np.diff(running, axis=1, prepend=0)


@once_a_batch
def extremes(batch: Batch) -> tuple[ByMelodyStep, ByMelodyStep]:
    """The lowest and the highest pitch so far; both 0 before the first."""
    highest = np.maximum.accumulate(batch.events * batch.is_note, axis=1)
    return np.minimum(np.minimum.accumulate(np.where(batch.is_note, batch.events, 99), axis=1), highest), highest


def note_before(batch: Batch, values: ByMelodyStep, fill: int = 0) -> ByMelodyStep:
    """At each step, what `values` was at the latest note before it."""
    return np.where(batch.previous_pitch >= 0, delayed(latest(values, batch.is_note)), fill)
