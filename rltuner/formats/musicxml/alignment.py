"""Gives each bar one length and one metre in all the parts of a MusicXML score."""

from rltuner.formats.arrangement import Symbol
from rltuner.formats.musicxml.part import PartReader
from rltuner.formats.staff import SLACK
from rltuner.music.meter import Meter


def line_up(readers: list[PartReader]) -> None:
    """A bar is as long as its longest part, as a resting part may leave its bars empty."""
    columns: list[list[PartReader]] = [[] for _ in range(max((len(each.bars) for each in readers), default=0))]
    for reader in readers:
        for index in range(len(reader.bars)):
            columns[index].append(reader)
    meters = [_common_meter(column, index) for index, column in enumerate(columns)]
    filled = [max(reader.bars[index].length for reader in column) for index, column in enumerate(columns)]
    for index, (column, meter) in enumerate(zip(columns, meters)):
        full = meter.bar_steps if meter else 0
        rests = [reader.rest_lengths[index] for reader in column]
        length = filled[index] or max(rests) or full
        # Past the pickup, a part that stops early beside a resting one has only left out its closing rest.
        if index and length < full and full in rests and not _is_split(filled, index, full):
            length = full
        length = round(length) if abs(length - round(length)) <= SLACK else length
        for reader in column:
            _hold_ties(reader, index, length)
            reader.bars[index].length, reader.bars[index].meter = length, meter


def _common_meter(column: list[PartReader], index: int) -> Meter | None:
    """The top part's. A part in another metre, such as 6/8 against 2/4, is fitted to the same bar lines."""
    top = next((reader.bars[index] for reader in column if reader.bars[index].meter), None)
    if top is None or top.meter is None:
        return None
    full = top.meter.bar_steps
    for reader in column:
        bar = reader.bars[index]
        if bar.meter and bar.meter.bar_steps != full and bar.length not in (full, top.length):
            _scale(reader, index, full / max(bar.meter.bar_steps, bar.length))
        if bar.meter and reader.rest_lengths[index] == bar.meter.bar_steps:
            reader.rest_lengths[index] = full
    return top.meter


def _scale(reader: PartReader, index: int, factor: float) -> None:
    bar = reader.bars[index]
    bar.length *= factor
    bar.chords = [Symbol(start * factor, text) for start, text in bar.chords]
    bar.signs = [(offset * factor, signs) for offset, signs in bar.signs]
    bar.directions = [(offset * factor, signs) for offset, signs in bar.directions]
    for staff in reader.staves.values():
        if notes := staff.bars.get(index):
            staff.bars[index] = [note._replace(start=note.start * factor, end=note.end * factor) for note in notes]


def _is_split(lengths: list[float], index: int, full: int) -> bool:
    """Whether a short bar makes a whole one with a neighbour, or with the pickup."""
    others = [lengths[0], lengths[index - 1], *lengths[index + 1 : index + 2]]
    return any(abs(lengths[index] + other - full) <= SLACK for other in others)


def _hold_ties(reader: PartReader, index: int, length: float) -> None:
    """Where another part overfills the bar, a tie over the bar line still reaches it."""
    own = reader.bars[index].length
    for staff in reader.staves.values() if own < length - SLACK else ():
        if notes := staff.bars.get(index):
            held = (note._replace(end=length) if note.tied_on and note.end >= own - SLACK else note for note in notes)
            staff.bars[index] = list(held)
