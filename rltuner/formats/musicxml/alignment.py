"""Gives each bar one length and one metre in all the parts of a MusicXML score."""

from collections.abc import Iterator
from fractions import Fraction

from rltuner.formats.musicxml.notes import SLACK
from rltuner.formats.musicxml.part import PartReader
from rltuner.music.meter import Meter
from rltuner.music.score import Bar, Time, TimeSignature, Tuplet, exact
from rltuner.notation.values import printable, value_of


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
        length = round(length) if _are_close(length, round(length)) else length
        for reader in column:
            _fit(reader, index, length)
            reader.bars[index].length, reader.bars[index].meter = length, meter


def _are_close(one: Time, other: Time) -> bool:
    return -SLACK <= one - other <= SLACK


def _own_bars(reader: PartReader, index: int) -> Iterator[Bar]:
    return (staff.bars[index] for staff in reader.staves.values() if index in staff.bars)


def _common_meter(column: list[PartReader], index: int) -> Meter | None:
    """The top part's. A part in another metre, such as 6/8 against 2/4, is fitted to the same bar lines."""
    top = next((reader.bars[index] for reader in column if reader.bars[index].meter), None)
    if top is None or top.meter is None:
        return None
    full = top.meter.bar_steps
    for reader in column:
        bar = reader.bars[index]
        if bar.meter and bar.meter.bar_steps != full:
            if bar.length not in (0, full, top.length):
                _scale(reader, index, Fraction(full) / max(bar.meter.bar_steps, bar.length))
            bar.settings = [each for each in bar.settings if not isinstance(each[1], TimeSignature)]
            bar.settings += [each for each in top.settings if isinstance(each[1], TimeSignature)]
        if bar.meter and reader.rest_lengths[index] == bar.meter.bar_steps:
            reader.rest_lengths[index] = full
    return top.meter


def _scale(reader: PartReader, index: int, factor: Fraction) -> None:
    """Its notes keep their values, as tuplets."""
    reader.left_out["metre"] += 1
    reader.bars[index].length = exact(reader.bars[index].length * factor)
    for bar in (reader.bars[index], *_own_bars(reader, index)):
        bar.chords = [chord._replace(start=exact(chord.start * factor)) for chord in bar.chords]
        bar.marks = [mark._replace(start=exact(mark.start * factor)) for mark in bar.marks]
        bar.signs = [(exact(offset * factor), signs) for offset, signs in bar.signs]
        bar.settings = [(exact(offset * factor), setting) for offset, setting in bar.settings]
        for note in bar.notes():
            own = note.tuplet or Tuplet(1, 1, is_shown=False)
            ratio = Fraction(own.actual, own.normal) / factor
            note.start, note.length = exact(note.start * factor), exact(note.length * factor)
            is_plain = ratio == 1 or not (note.length and note.value)
            note.tuplet = None if is_plain else own._replace(actual=ratio.numerator, normal=ratio.denominator)


def _is_split(lengths: list[Time], index: int, full: int) -> bool:
    """Whether a short bar makes a whole one with a neighbour, or with the pickup."""
    others = [lengths[0], lengths[index - 1], *lengths[index + 1 : index + 2]]
    return any(_are_close(lengths[index] + other, full) for other in others)


def _fit(reader: PartReader, index: int, length: Time) -> None:
    """A whole-bar rest lasts the bar. Where another part overfills it, a tie over the bar line still reaches that."""
    own = reader.bars[index].length
    for bar in _own_bars(reader, index) if own != length or reader.rest_lengths[index] else ():
        for layer, notes in bar.layers.items():
            last = notes[-1]
            if not last.value:
                last.length = length
            elif last.length and last.end == own != length and (own > length or any(h.tied_on for h in last.heads)):
                last.length = length - last.start
                last.value = last.value if _are_close(own, length) else value_of(last.length, last.tuplet)
                bar.layers[layer] = [*notes[:-1], *printable(last)] if last.length > 0 else notes[:-1]
