"""A tune as the models hear it: in whole bars of one metre and in one key, whatever its score has.

A short bar is padded, so that every written downbeat is a downbeat. Whatever sounds at its end is held meanwhile.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from rltuner.music.events import STEPS_PER_QUARTER, Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.moving import Timed, within
from rltuner.music.source import PlayedBar
from rltuner.music.transposition import Interval
from rltuner.music.tune import Tune

_LEAST_BARS = 4  # a metre that holds for fewer is heard as odd bars in its neighbours'


def bars_within(bars: Iterable[PlayedBar], length_steps: int) -> list[PlayedBar]:
    """Those that a tune has steps in."""
    return [bar for bar in bars if max(bar.start_step, 0) < min(bar.end_step, length_steps)]


def passages(bars: Sequence[PlayedBar]) -> list[tuple[list[PlayedBar], Meter]]:
    """Stretches in one key and, but for odd bars, one metre."""
    found: list[tuple[list[PlayedBar], Meter]] = []
    for _, in_key in itertools.groupby(bars, lambda bar: bar.key):
        runs = [(list(run), meter) for meter, run in itertools.groupby(in_key, lambda bar: bar.meter)]
        lasting = [meter for run, meter in runs if len(run) >= _LEAST_BARS]
        held = lasting[0] if lasting else max(runs, key=lambda run: sum(bar.length for bar in run[0]))[1]
        meters = [held := meter if len(run) >= _LEAST_BARS else held for run, meter in runs]
        for meter, joined in itertools.groupby(zip(runs, meters), lambda each: each[1]):
            found.append(([bar for (run, _), _ in joined for bar in run], meter))
    return found


class Regular:
    """`tune` is what the models hear of some bars. Past their end, steps go on one for one."""

    def __init__(self, tune: Tune, bars: Sequence[PlayedBar], meter: Meter, key: Key) -> None:
        self.first_step, self.end_step = max(bars[0].start_step, 0), min(bars[-1].end_step, tune.length_steps)
        self.bars: list[PlayedBar] = []  # in its own steps
        size, steps, moves = meter.bar_steps, list[int](), list[int]()
        opening = (_phase(bars[0], size) + self.first_step - bars[0].start_step) % size
        for bar in bars:
            own = range(max(bar.start_step, 0), min(bar.end_step, self.end_step))
            steps += [-1] * ((_phase(bar, size) - opening - len(steps)) % size if steps else 0)
            moves += moves[-1:] * (len(steps) - len(moves))
            self.bars.append(bar._replace(start=len(steps), length=len(own)))
            steps += own
            moves += [(7 * (key.fifths - bar.key.fifths) + 5) % 12 - 5] * len(own)
        self.is_padding = np.array(steps) < 0
        self.is_as_written = not any(moves) and not self.is_padding.any()
        self._moves, self._own_steps = moves, [*np.flatnonzero(~self.is_padding).tolist(), len(steps)]
        self._tunes_steps = (self.first_step + np.cumsum(np.r_[0, ~self.is_padding])).tolist()
        self.tune = dataclasses.replace(
            tune,
            harmony=[self._transposed(span, key) for span in self._forth(tune.harmony)],
            notes=self.heard(tune.notes),
            key=key,
            meter=meter,
            pickup_steps=-opening % size,
            length_steps=len(steps),
            triplets=[
                self._own(beat)
                for beat in tune.triplets
                if self.first_step <= beat <= self.end_step - STEPS_PER_QUARTER
            ],
            form=self._forth(tune.form),
            voices={name: self.heard(notes) for name, notes in tune.voices.items()},
            lyrics=self._sung(tune.lyrics),
            verses=list(map(self._sung, tune.verses)),
            source=None,
        )

    def _sung(self, verse: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
        return [(text, self._own(step)) for text, step in verse if self.first_step <= step < self.end_step]

    def _own(self, step: int) -> int:
        return self._own_steps[step - self.first_step]

    def _forth(self, items: Iterable[Timed]) -> list[Timed]:
        spans = (
            (item, self._own(item.start_step), self._own(item.end_step))
            for item in within(items, self.first_step, self.end_step)
        )
        return [item._replace(start_step=start, length_steps=end - start) for item, start, end in spans]

    def heard(self, notes: Iterable[Note]) -> list[Note]:
        """Any of the tune's notes, in these steps and this key."""
        return [
            note._replace(pitch=min(max(note.pitch + self._move(note.start_step), 0), 127))
            for note in self._forth(notes)
        ]

    def _move(self, step: int) -> int:
        return self._moves[min(step, len(self._moves) - 1)]

    def _transposed(self, span: ChordSpan, key: Key) -> ChordSpan:
        return span._replace(symbol=Interval.under(key.fifths, self._move(span.start_step)).symbol(span.chord))

    def step_back(self, step: int) -> int:
        last = len(self._tunes_steps) - 1
        return self._tunes_steps[min(step, last)] + max(0, step - last)

    def back(self, items: Iterable[Timed]) -> list[Timed]:
        """In the tune's steps. What lies wholly in padding is gone."""
        spans = ((item, self.step_back(item.start_step), self.step_back(item.end_step)) for item in items)
        return [item._replace(start_step=start, length_steps=end - start) for item, start, end in spans if end > start]

    def notes_back(self, notes: Iterable[Note]) -> list[Note]:
        return self.back(
            note._replace(pitch=min(max(note.pitch - self._move(note.start_step), 0), 127)) for note in notes
        )


def _phase(bar: PlayedBar, size: int) -> int:
    """In bars of another size, an upbeat still ends on the bar line."""
    return (round(bar.phase) - bar.meter.bar_steps) % size if bar.phase else 0
