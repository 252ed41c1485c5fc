"""Note values: which lengths one symbol can show, and how a note is cut into tied ones."""

import dataclasses
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from rltuner.music.score import Time, Tuplet, WrittenNote, exact

_NAMES = ("maxima", "long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th", "256th")
TYPES: dict[str, Time] = {name: exact(128, 2**index) for index, name in enumerate((*_NAMES, "512th", "1024th"))}
_MOST_DOTS = 4


def dotted(value: Time, dots: int) -> Time:
    return exact(value * (2 ** (dots + 1) - 1), 2**dots)


_SHOWN = {dotted(value, dots): (name, dots) for name, value in TYPES.items() for dots in range(_MOST_DOTS + 1)}
_PLAIN = sorted((dotted(value, dots) for value in TYPES.values() for dots in (0, 1)), reverse=True)


def type_and_dots(value: Time) -> tuple[str, int] | None:
    return _SHOWN.get(value)


def value_of(length: Time, tuplet: Tuplet | None) -> Time:
    return exact(length * tuplet.actual, tuplet.normal) if tuplet else length


def cut(note: WrittenNote, time: Time) -> tuple[WrittenNote, WrittenNote]:
    """The note as two that are tied at a time within it. Its words and marks stay on the first."""
    before, after, tuplet = time - note.start, note.end - time, note.tuplet
    first = dataclasses.replace(
        note,
        length=before,
        value=value_of(before, tuplet),
        heads=tuple(head._replace(tied_on=True) for head in note.heads),
        tuplet=tuplet and tuplet._replace(stops=False),
        slurs_off=(),
    )
    second = WrittenNote(
        time,
        after,
        value_of(after, tuplet),
        tuple(head._replace(tied_back=True, accidental=False) for head in note.heads),
        tuplet and tuplet._replace(starts=False),
        stem=note.stem,
        slurs_off=note.slurs_off,
        kind=note.kind,
        is_hidden=note.is_hidden,
        is_small=note.is_small,
        staff_shift=note.staff_shift,
    )
    return first, second


def printable(note: WrittenNote) -> list[WrittenNote]:
    """The note as tied ones that each have a value. A length such as two thirds of a quarter becomes a tuplet."""
    if not note.value or not note.length or note.value in _SHOWN:
        return [note]
    if (odd := _odd_part(Fraction(note.value).denominator)) > 1:
        own = note.tuplet or Tuplet(1, 1)
        ratio = Fraction(own.actual * odd, own.normal * 2 ** (odd.bit_length() - 1))
        tuplet = own._replace(actual=ratio.numerator, normal=ratio.denominator) if ratio != 1 else None
        note = dataclasses.replace(note, tuplet=tuplet, value=value_of(note.length, tuplet))
    notes, tuplet, heads = list[WrittenNote](), note.tuplet or Tuplet(1, 1), note.heads
    while note.value not in _SHOWN and (value := _longest_within(note.value)):
        first, note = cut(note, note.start + exact(value * tuplet.normal, tuplet.actual))
        if not note.length:  # what was left has been rounded away
            return [*notes, dataclasses.replace(first, heads=heads)]
        notes.append(first)
    return [*notes, note]


def tuplet_groups(notes: Iterable[WrittenNote]) -> list[list[WrittenNote]]:
    """The tuplets among one layer's notes. Where none is marked, one ends as soon as it fills a plain length."""
    groups: list[list[WrittenNote]] = []
    is_open = False
    for note in (note for note in notes if not note.grace):
        if not note.tuplet:
            is_open = False
            continue
        opening = groups[-1][0].tuplet if is_open else None
        if opening and opening[:2] == note.tuplet[:2] and not note.tuplet.starts and groups[-1][-1].end == note.start:
            groups[-1].append(note)
        else:
            groups.append([note])
        first, group = groups[-1][0], groups[-1]
        is_full = len(group) > 1 and exact(sum(each.value for each in group), note.tuplet.actual) in TYPES.values()
        is_open = not note.tuplet.stops and (bool(first.tuplet and first.tuplet.starts) or not is_full)
    return groups


def _odd_part(number: int) -> int:
    return number // (number & -number)


@lru_cache(maxsize=1024)
def _longest_within(value: Time) -> Time:
    return next((each for each in _PLAIN if each < value and each <= 2 * TYPES["whole"]), 0)
