"""What each event would do to a melody, as marks that a steering can give a bonus to.

A fault is rare, so a run sees few of each kind. A mark lets what is learned from those carry over to every pitch and
place. It says nothing of good or bad: its bonus starts at zero, and only the reward moves it. None ever changes.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from rltuner.model.running_inputs import RunningInputs
from rltuner.music.arrays import Array, ByEventMelody, ByMelody
from rltuner.music.cadences import APPROACHES
from rltuner.music.context import Context, Contexts
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, REST, STEPS_PER_QUARTER
from rltuner.music.meter import BEAT

MARKS = (
    *("outside_the_span", "widens_the_range", "range_over_a_twelfth", "range_over_two_octaves"),
    *("foreign", "leaps_from_foreign", "over_a_tenth_one_way", "stays_on_two_pitches"),
    *("closes", "approaches_the_close", "misses_the_close", "denies_the_bar_a_long_note", "goes_on_resting"),
    "stalls",
)
STANDING = "standing"  # a category: whether it would close, the bar has had a long note, and the last one is foreign
_EVENTS = np.arange(EVENT_COUNT, dtype=np.int16)
_IS_PITCH, _DEGREES = _EVENTS >= FIRST_PITCH, (_EVENTS - FIRST_PITCH) % 12
_IS_APPROACH = np.isin(_DEGREES, APPROACHES) & _IS_PITCH
_LONG_RUN, _CLOSING_BARS = 6, 3
_FLAG_BITS = 2 ** np.arange(8)


def _marked(**where: Array) -> Array:
    """The named marks as bits, on pitches only. Events are on the last axis."""
    bits = sum((each * _IS_PITCH).astype(np.int16) << MARKS.index(name) for name, each in where.items())
    return np.asarray(bits, dtype=np.int16)


class _Tables(NamedTuple):
    """Marks [..., events], by the little that each depends on. A pitch is its category, which is 0 for none."""

    foreign: Array  # by the usual degrees, as bits
    widening: Array  # by the lowest pitch and the highest
    moving: Array  # by whether the last pitch is foreign, that pitch, and the one before
    staying: Array  # by a pitch
    closing: Array  # by the flags of `Marks.at`, as bits


@cache
def _tables() -> _Tables:
    second = np.arange(-1, EVENT_COUNT, dtype=np.int16)[:, None]
    first = second[:, None]
    width = (np.maximum(second, _EVENTS) - np.minimum(first, _EVENTS)) * (first >= 0)
    widens = width > second - first
    move, before = (_EVENTS - first) * (first >= 0), (first - second) * (second >= 0)
    is_leap = np.abs(move) > 2
    one_way = move + before * (is_leap & (move * before > 0) & (np.abs(before) > 2))
    return _Tables(
        _marked(foreign=np.arange(2**12, dtype=np.int16)[:, None] >> _DEGREES & 1 == 0),
        _marked(
            widens_the_range=widens,
            range_over_a_twelfth=widens & (width > 19),
            range_over_two_octaves=widens & (width > 24),
        ),
        _marked(over_a_tenth_one_way=np.abs(one_way) > 16, leaps_from_foreign=np.array([0 * is_leap, is_leap])),
        _marked(stays_on_two_pitches=second == _EVENTS),
        _closing_marks(*(np.arange(2 ** len(_FLAG_BITS))[:, None] & bit > 0 for bit in _FLAG_BITS)),
    )


def _closing_marks(*flags: Array) -> Array:
    is_closing, on_beat, is_last_chance, is_approached, closes, has_no_room, is_resting, is_stalled = flags
    would_close = (_DEGREES == 0) & is_closing & on_beat & is_approached
    marks = _marked(
        closes=would_close,
        approaches_the_close=_IS_APPROACH & is_closing & ~closes,
        misses_the_close=~would_close & is_closing & (is_last_chance | (_DEGREES == 0)),
        denies_the_bar_a_long_note=has_no_room,
    )
    marks[:, [HOLD, REST]] = (is_closing & closes) << MARKS.index("closes")
    marks[:, [HOLD, REST]] |= (is_closing & is_last_chance & ~closes) << MARKS.index("misses_the_close")
    marks[:, [HOLD]] |= is_resting << MARKS.index("goes_on_resting") | is_stalled << MARKS.index("stalls")
    return marks


def _planned(context: Context, steps: int) -> Array:
    """[7, steps]: the usual degrees as bits; whether each step is on a beat, in the closing
    bars, on a bar line, late in a part's last bar, and on or past the last beat; and the longest that a note lasts."""
    key, meter, step = context.frame.key, context.frame.meter, np.arange(steps)
    chords, which = context.chords_by_step(steps)
    own = {*key.scale, 10, 11, *((9,) if 3 in key.triad else ())}
    tones = ({(tone - key.tonic) % 12 for tone in chord.pitch_classes} if chord else set() for chord in chords)
    usual = np.array([sum(1 << degree for degree in own | each) for each in tones])[which]
    left, part_ends = context.frame.steps - step, [part.end_step for part in context.form[:-1]]
    is_closing = (left <= _CLOSING_BARS * meter.bar_steps) & (not context.loop)
    starts_bar, next_bar_line = (
        (position := context.since_bar_one(steps) % meter.bar_steps) == 0,
        step - position + meter.bar_steps,
    )
    ends_part = np.isin(next_bar_line, part_ends) & (2 * position >= meter.bar_steps - STEPS_PER_QUARTER)
    beats = np.flatnonzero(context.strength(context.frame.steps) >= BEAT)
    is_last_chance = step >= beats.max(initial=0)
    columns = (usual, context.strength(steps) >= BEAT, is_closing, starts_bar)
    longest = np.where(left > meter.bar_steps, 2 * meter.bar_steps, np.iinfo(np.int16).max)
    return np.array(np.broadcast_arrays(*columns, ends_part, is_last_chance, longest), dtype=np.int16)


class Marks:
    def __init__(self, contexts: Contexts, steps: int, heard: RunningInputs) -> None:
        self._heard, self._pitches = heard, heard.rows_of(("lowest_pitch", "highest_pitch", "earlier_pitch"))
        self._planned = np.stack([_planned(kind, steps).T for kind in contexts.kinds], axis=2)
        low, high = np.array([kind.span or (0, EVENT_COUNT) for kind in contexts.kinds]).T[..., None]
        self._outside = _marked(outside_the_span=(low > _EVENTS) | (high < _EVENTS))
        # For each melody: the steps since its last note and since it last sounded; the pitch that it last moved from,
        # and the notes on that and the last; and whether the tonic may follow, it would close, and the bar has rested.
        self._state = np.zeros((8, len(contexts)), dtype=np.int16)

    def move_on(self) -> None:
        """To the coming step. `at` does it too."""
        heard = self._heard
        self._here, self._last = self._planned[heard.step].take(heard.kind_of_row, axis=1), heard.last_pitch - 1
        self._state[-1] *= 1 - self._here[3]

    def at(self) -> tuple[ByEventMelody, ByMelody]:
        """A bit for each of MARKS, and the STANDING."""
        heard, tables = self._heard, _tables()
        self.move_on()
        usual, on_beat, is_closing, _, has_no_room, is_last_chance, longest = self._here
        held, silent, left, run, _, is_approached, closes, has_rested = self._state
        lowest, highest, earlier = heard.categories.take(self._pitches, axis=0)
        last, is_stalled = heard.last_pitch, (held >= longest) & (silent == 0)
        was_foreign = (last > 0) * (~usual >> (self._last - FIRST_PITCH) % 12 & 1)
        flags = (is_closing, on_beat, is_last_chance, is_approached, closes, has_no_room > has_rested)
        marks = tables.closing[_FLAG_BITS @ np.array([*flags, silent >= STEPS_PER_QUARTER, is_stalled])]
        marks |= self._outside[heard.kind_of_row]
        marks |= tables.foreign[usual]
        marks |= tables.widening[lowest, highest]
        marks |= tables.moving[was_foreign, last, earlier]
        if np.count_nonzero(is_long := run >= _LONG_RUN):
            marks |= tables.staying[last * is_long] | tables.staying[(left + 1) * is_long]
        return marks.T, closes + 2 * has_rested + 4 * was_foreign

    def hear(self, events: ByMelody) -> None:
        """After `move_on`."""
        held, silent, left, run, alike, is_approached, closes, has_rested = self._state
        if not np.count_nonzero(events != HOLD):  # as on most steps of a small batch
            self._state[:2] += self._state[:2] > 0
            has_rested |= held >= STEPS_PER_QUARTER
            return
        strikes, on_beat, last = events >= FIRST_PITCH, self._here[1], self._last
        moves, is_tonic = strikes & (events != last), (events - FIRST_PITCH) % 12 == 0
        held = np.where(strikes, 1, held + (held > 0))
        self._state = np.array(
            [
                held,
                np.where(events == REST, silent + 1, (silent + (silent > 0)) * ~strikes),
                np.where(moves, last, left),
                np.where(moves & (events != left), alike, run) + strikes,
                np.where(moves, 0, alike) + strikes,
                np.where(strikes & ~is_tonic, _IS_APPROACH[events], is_approached),
                np.where(strikes, is_tonic & on_beat & is_approached, closes),
                has_rested | (held >= STEPS_PER_QUARTER),
            ],
            dtype=np.int16,
        )

    def select(self, rows: Array) -> None:
        self._state = self._state[:, rows]


_BYTES = np.arange(2 ** len(MARKS), dtype="<u2").view(np.uint8).reshape(-1, 2)
# [a number, MARKS]: its bits.
UNPACKED = np.unpackbits(_BYTES, axis=1, count=len(MARKS), bitorder="little").astype(np.float32)
