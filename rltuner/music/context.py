"""What each melody of a batch knows before its first note."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rltuner.music.accompanied import Accompanied
from rltuner.music.arrays import Array, ByMelody, ByMelodyStep, ByStep
from rltuner.music.chords import Chord
from rltuner.music.events import HOLD, decode
from rltuner.music.form import Part, earlier_playing
from rltuner.music.frame import Frame
from rltuner.music.harmony import ChordSpan, bar_by_bar
from rltuner.music.key import SCALES
from rltuner.music.syllables import Sung
from rltuner.music.tune import Section, Tune, encode_tune, lead_steps


@dataclass(frozen=True)
class Context:
    frame: Frame
    primer: int | None = None  # the event that a Magenta network sees before step 0
    # (chord, start_step, length_steps). Where given, it stands for the frame's chord a bar.
    harmony: tuple[tuple[Chord, int, int], ...] = ()
    style: str | None = None
    form: tuple[Part, ...] = ()  # from the first bar line to the end
    pickup_steps: int = 0  # before the first bar line; the frame's steps count them
    loop: bool = False  # the end leads into the start
    accompanied: Accompanied | None = None  # where the frame's line is a further voice
    span: tuple[int, int] | None = None  # the lowest and the highest event that there is room for
    syllables: tuple[Sung, ...] = ()  # one for each note
    repertoire: str | None = None  # what the prior hears where there is no style

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, because each of a model's inputs is cached by its context."""
        return hash(tuple(getattr(self, each.name) for each in dataclasses.fields(self)))

    def tune(self, events: ByStep) -> Tune:
        """What `events` sound like here, in the key's usual register."""
        frame = self.frame
        if self.accompanied:
            return self.accompanied.with_voice(frame.voice, events)
        notes = decode(events, frame.key.shift)
        return Tune(
            notes,
            frame.key,
            frame.meter,
            pickup_steps=self.pickup_steps,
            length_steps=len(events),
            harmony=[ChordSpan(chord.symbol, *time) for chord, *time in self.harmony]
            or bar_by_bar(frame.chords, frame.meter, self.pickup_steps, len(events)),
            form=self.sections(),
            loop=self.loop,
        )

    def sections(self) -> list[Section]:
        """The form as a Tune has it: each section starts with its pickup."""
        starts = [part.start_step - self.pickup_steps for part in self.form]
        ends = [*starts[1:], self.frame.steps]
        return [Section(part.name, start, end - start) for part, start, end in zip(self.form, starts, ends)]

    def in_style(self, style: str) -> "Context":
        return dataclasses.replace(self, style=style)

    @property
    def lead_steps(self) -> int:
        """The silence that fills out the pickup's bar."""
        return -self.pickup_steps % self.frame.meter.bar_steps

    @cached_property
    def in_whole_bars(self) -> "Context":
        """With the pickup's bar and a short last bar filled out, so that step 0 is on a bar line."""
        if not (lead := self.lead_steps):
            return self
        steps = self.frame.steps + lead
        return dataclasses.replace(
            self,
            frame=dataclasses.replace(self.frame, steps=steps + -steps % self.frame.meter.bar_steps),
            harmony=tuple((chord, start + lead, length) for chord, start, length in self.harmony),
            form=tuple(part._replace(start_step=part.start_step + lead) for part in self.form),
            pickup_steps=self.pickup_steps + lead,
        )

    def since_bar_one(self, steps: int) -> ByStep:
        """Each step, counted from the first bar line."""
        return np.arange(steps) - self.pickup_steps

    def strength(self, steps: int) -> ByStep:
        """As `Meter.strength`, with the pickup in its place."""
        meter = self.frame.meter
        return meter.strength(meter.bar_steps)[self.since_bar_one(steps) % meter.bar_steps]

    def chords_by_step(self, steps: int) -> tuple[list[Chord | None], ByStep]:
        """The chords, None for no chord, and which of them sounds at each step."""
        if self.harmony or not self.frame.chords:
            which = np.zeros(steps, dtype=np.int64)
            for number, (_, start, length) in enumerate(self.harmony, 1):
                which[max(start, 0) : max(start + length, 0)] = number
            return [None, *(chord for chord, _, _ in self.harmony)], which
        bar = self.since_bar_one(steps) // self.frame.meter.bar_steps
        return [None, *self.frame.chords], np.where(bar < 0, 0, 1 + bar % len(self.frame.chords))

    def struck_steps(self, steps: int) -> ByStep:
        """Whether a note must start there: at the start, and where a repeat sign may stand."""
        starts = [0, self.pickup_steps] if self.form else []
        for index, part in enumerate(self.form):
            if part.copied_to and (earlier := earlier_playing(self.form, index)):
                starts += [each.start_step + part.copied_from for each in (earlier, part)]
        return np.isin(np.arange(steps), starts)

    def repeated_steps(self, steps: int) -> ByStep:
        """The earlier step that each must repeat, or -1. A bar over other chords than before is written anew.

        In a blues it is not, since a riff is played over all its chords.
        """
        sources = np.full(steps, -1)
        for index, part in enumerate(self.form):
            if earlier := earlier_playing(self.form, index):
                end = min(part.start_step + part.copied_to, steps, self.frame.steps)
                copied = np.arange(part.start_step + part.copied_from, end)
                sources[copied] = np.maximum(copied - part.start_step + earlier.start_step, -1)
        if (self.harmony or self.frame.chords) and self.frame.key.custom_scale != SCALES["blues"]:
            chords, which = self.chords_by_step(steps)
            notes = np.array([sum(1 << tone for tone in chord.pitch_classes) if chord else 0 for chord in chords])[
                which
            ]
            bar = self.since_bar_one(steps) // self.frame.meter.bar_steps
            differs = (sources >= 0) & (notes != notes[sources]) & (notes[sources] != 0)
            sources[np.isin(bar, bar[differs])] = -1
        return sources


class Written(NamedTuple):
    """One melody as a model sees it."""

    context: Context
    events: ByStep


def batched(melodies: Sequence[Written]) -> tuple["Contexts", ByMelodyStep]:
    """Shorter ones are filled out with holds."""
    contexts = Contexts.of([melody.context for melody in melodies])
    events = np.full((len(melodies), contexts.steps), HOLD)
    for row, melody in zip(events, melodies):
        row[: len(melody.events)] = melody.events
    return contexts, events


def heard_tune(tune: Tune, as_composed: Sequence[int] | None = None) -> tuple[Context, ByStep]:
    """A tune's context and events in whole bars. A model's own events say more than its notes, so they are kept."""
    encoded = encode_tune(tune)
    is_whole = as_composed is not None and not lead_steps(tune) and len(as_composed) == encoded.frame.steps
    return Context(encoded.frame), np.array(as_composed) if is_whole else encoded.events


@dataclass(frozen=True, eq=False)
class Contexts:
    """A context for each row of a batch. Rows of different lengths run for as long as the longest.

    Most batches have one or a few kinds of row, so each kind is kept once, without its primer.
    """

    kinds: tuple[Context, ...]
    kind_of_row: ByMelody
    primers: ByMelody | None = None

    @classmethod
    def alike(cls, context: Context | Frame, count: int, primers: ByMelody | None = None) -> "Contexts":
        kind = context if isinstance(context, Context) else Context(context)
        if kind.primer is not None:
            kind, primers = dataclasses.replace(kind, primer=None), np.full(count, kind.primer)
        return cls((kind,), np.zeros(count, dtype=np.int64), primers)

    @classmethod
    def of(cls, rows: Sequence[Context]) -> "Contexts":
        if len({row.primer is None for row in rows}) != 1:
            raise ValueError("all or none of the rows of a batch have a primer")
        numbers: dict[Context, int] = {}
        kind_of_row = [numbers.setdefault(dataclasses.replace(row, primer=None), len(numbers)) for row in rows]
        primers = None if rows[0].primer is None else np.array([row.primer for row in rows])
        return cls(tuple(numbers), np.array(kind_of_row), primers)

    def __len__(self) -> int:
        return len(self.kind_of_row)

    def __getitem__(self, row: int) -> Context:
        kind: Context = self.kinds[self.kind_of_row[row]]
        return kind if self.primers is None else dataclasses.replace(kind, primer=int(self.primers[row]))

    @property
    def steps(self) -> int:
        return max(kind.frame.steps for kind in self.kinds)

    @property
    def lengths(self) -> ByMelody:
        """Each row's steps."""
        return np.array([kind.frame.steps for kind in self.kinds])[self.kind_of_row]

    @property
    def frame(self) -> Frame:
        """Of rows that share one, such as those that `by_frame` gives."""
        (frame,) = {kind.frame for kind in self.kinds}
        return frame

    def written(self, events: ByMelodyStep) -> list[Written]:
        """Each row, cut to its own length."""
        return [Written(self[row], events[row, :steps]) for row, steps in enumerate(self.lengths)]

    def select(self, rows: Array) -> "Contexts":
        used, kind_of_row = np.unique(self.kind_of_row[rows], return_inverse=True)
        primers = None if self.primers is None else self.primers[rows]
        return Contexts(tuple(self.kinds[number] for number in used), kind_of_row, primers)

    def by_frame(self) -> Iterator[tuple[Array | slice, "Contexts"]]:
        """The rows that share each frame and pickup, and their contexts."""
        numbers: dict[tuple[Frame, int], int] = {}
        groups = np.array([numbers.setdefault((kind.frame, kind.pickup_steps), len(numbers)) for kind in self.kinds])
        if len(numbers) == 1:
            yield slice(None), self
            return
        for number in numbers.values():
            rows = np.flatnonzero(groups[self.kind_of_row] == number)
            yield rows, self.select(rows)

    def per_row(self, of_kind: Callable[[Context], Array]) -> Array:
        """[batch, ...], from an array that is worked out once for each kind. Do not write to it."""
        if len(self.kinds) == 1:
            only = of_kind(self.kinds[0])
            return only[None] if len(self) == 1 else np.broadcast_to(only, (len(self), *only.shape))
        return np.stack([of_kind(kind) for kind in self.kinds])[self.kind_of_row]
