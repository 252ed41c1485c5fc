"""Cutting tunes into stretches of whole bars."""

import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from rltuner.corpus.collection import Entry
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, NO_EVENT, REST, Array, latest
from rltuner.music.frame import Frame
from rltuner.music.key import MODES, Key
from rltuner.music.meter import Meter


@dataclass(frozen=True)
class Strain:
    """Whole bars in one metre, from a bar line, with the tonic on C."""

    events: Array
    meter: Meter
    mode: str
    tune: int  # strains of one tune resemble each other, so splits keep them together
    start_step: int = 0  # among its tune's events

    @property
    def bars(self) -> int:
        return len(self.events) // self.meter.bar_steps

    @property
    def frame(self) -> Frame:
        return Frame(Key.of(0, self.mode), self.meter, len(self.events))

    def cut(self, first_bar: int, bars: int) -> "Strain":
        """These bars; a note tied into the first is struck again."""
        start = first_bar * self.meter.bar_steps
        events = self.events[start : start + bars * self.meter.bar_steps].copy()
        if events[0] < FIRST_PITCH:
            earlier = np.flatnonzero(self.events[: start + 1] != HOLD)
            sounding = self.events[earlier[-1]] if len(earlier) else REST
            events[0] = sounding if sounding != REST else HOLD
        return Strain(events, self.meter, self.mode, self.tune, self.start_step + start)


def passages(entry: Entry, tune: int) -> Iterator[Strain]:
    """A tune's stretches of regular bars, split where it rests for two bars, each without its pickup."""
    sounds = ~np.isin(latest(entry.events[None], entry.events[None] != HOLD)[0], (REST, NO_EVENT))
    for (start, meter), (end, _) in zip(entry.sections, [*entry.sections[1:], (None, None)]):
        if start == entry.sections[0][0] and end is not None and end - start == meter.bar_steps < entry.meter.bar_steps:
            continue  # a pickup, in a short bar of its own
        bar, events, sounding = meter.bar_steps, entry.events[start:end], sounds[start:end]
        if end is None:  # the last bar may be short
            events, sounding = np.append(events, [REST] + [HOLD] * bar), np.append(sounding, [False] * (bar + 1))
        count = len(events) // bar
        section = Strain(events[: count * bar].astype(np.int8), meter, entry.key.mode, tune, start)
        by_bar = sounding[: count * bar].reshape(count, bar)
        active = np.flatnonzero(by_bar.any(axis=1))
        for run in np.split(active, np.flatnonzero(np.diff(active) > 2) + 1) if len(active) else ():
            first = run[0] + (len(run) > 1 and not by_bar[run[0], : (bar + 1) // 2].any())
            yield section.cut(first, run[-1] + 1 - first)


def all_passages(entries: Iterable[Entry]) -> list[Strain]:
    return [passage for tune, entry in enumerate(entries) for passage in passages(entry, tune)]


def distinct(strains: Iterable[Strain]) -> list[Strain]:
    """Without written-out repeats, and without strains that have no note."""
    unique = {(strain.tune, strain.meter, strain.events.tobytes()): strain for strain in strains}
    return [strain for strain in unique.values() if strain.events.max() >= FIRST_PITCH]


def strains_of(whole: Iterable[Strain], bars: int, keep_short: bool = False) -> list[Strain]:
    """Passages cut every `bars` bars from their start."""
    return distinct(
        passage.cut(first, min(bars, passage.bars))
        for passage in whole
        for first in range(0, max(passage.bars - bars + 1, keep_short), bars)
    )


def in_mode(strain: Strain, mode: str) -> Strain:
    """The same scale degrees in another mode."""
    table = np.arange(EVENT_COUNT, dtype=np.int8)
    for old, new in zip(MODES[strain.mode], MODES[mode]):
        table[FIRST_PITCH + old :: 12] += new - old
    return dataclasses.replace(strain, events=table[strain.events], mode=mode)


def in_meter(strain: Strain, meter: Meter) -> Strain:
    """Each bar with beats dropped from its middle, or repeated."""
    cell = 6 if meter.is_compound else 4
    cells = [size for beat in meter.beat_lengths for size in ([beat] if beat <= 6 else [4] * (beat // 4))]
    bars = strain.events.reshape(strain.bars, -1)
    have = max(1, bars.shape[1] // cell)
    columns: list[int] = []
    for index, size in enumerate(cells):
        source = (index if index < len(cells) // 2 else index - len(cells)) % have
        columns += range(source * cell, source * cell + size)
    padded = np.pad(bars, ((0, 0), (0, 6)), constant_values=HOLD)
    return dataclasses.replace(strain, events=padded[:, columns].ravel(), meter=meter)


def by_frame(strains: Iterable[Strain]) -> dict[Frame, Array]:
    """Events as [batch, steps], for each frame."""
    groups: dict[tuple[str, Meter, int], list[Strain]] = {}
    for strain in strains:
        groups.setdefault((strain.mode, strain.meter, len(strain.events)), []).append(strain)
    return {group[0].frame: np.array([strain.events for strain in group], dtype=np.int64) for group in groups.values()}
