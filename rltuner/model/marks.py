"""What each event would do to a melody, as marks that a steering can give a bonus to.

A fault is rare, so a run sees few of each kind. A mark lets what is learned from those carry over to every pitch and
place. It says nothing of good or bad: its bonus starts at zero, and only the reward moves it. None ever changes.
"""

import numpy as np

from rltuner.model import inputs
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
_PITCHES = np.arange(EVENT_COUNT, dtype=np.int16)[:, None]
_IS_PITCH, _DEGREES = _PITCHES >= FIRST_PITCH, (_PITCHES - FIRST_PITCH) % 12
_IS_APPROACH = np.isin(_DEGREES, APPROACHES) & _IS_PITCH
_LONG_RUN, _CLOSING_BARS = 6, 3


def _planned(context: Context, steps: int) -> Array:
    """[9, steps]: the usual degrees as bits, the span's two ends; whether each step is on a beat, in the closing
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
    columns = (usual, *(context.span or (0, EVENT_COUNT)), context.strength(steps) >= BEAT, is_closing, starts_bar)
    longest = np.where(left > meter.bar_steps, 2 * meter.bar_steps, np.iinfo(np.int16).max)
    return np.array(np.broadcast_arrays(*columns, ends_part, is_last_chance, longest), dtype=np.int16)


class Marks:
    def __init__(self, contexts: Contexts, steps: int) -> None:
        self._planned = np.stack([_planned(kind, steps).T for kind in contexts.kinds], axis=2)
        # For each melody: the steps since its last note and since it last sounded; the pitch that it last moved from,
        # and the notes on that and the last; and whether the tonic may follow, it would close, and the bar has rested.
        self._state = np.zeros((8, len(contexts)), dtype=np.int16)

    def move_to(self, heard: inputs.RunningInputs) -> None:
        """To the coming step. `at` does it too."""
        self._here, self._last = self._planned[heard.step][:, heard.kind_of_row], heard.now["last_pitch"] - 1
        self._state[-1] *= 1 - self._here[5]

    def at(self, heard: inputs.RunningInputs) -> tuple[ByEventMelody, ByMelody]:
        """A bit for each of MARKS, and the STANDING."""
        now = heard.now
        self.move_to(heard)
        usual, low, high, on_beat, is_closing, _, has_no_room, is_last_chance, longest = self._here
        last, earlier, lowest, highest = (
            np.array([now[name] for name in ("last_pitch", "earlier_pitch", "lowest_pitch", "highest_pitch")], np.int16)
            - 1
        )
        held, silent, left, run, _, is_approached, closes, has_rested = self._state
        has_begun = last >= 0
        move, before = (_PITCHES - last) * has_begun, (last - earlier) * (earlier >= 0)
        width = (np.maximum(highest, _PITCHES) - np.minimum(lowest, _PITCHES)) * has_begun
        widens, was_foreign = width > highest - lowest, has_begun & (usual >> (last - FIRST_PITCH) % 12 & 1 == 0)
        is_leap = np.abs(move) > 2
        would_close = (_DEGREES == 0) & (is_closing & on_beat & is_approached > 0)
        of_pitches = (
            (low > _PITCHES) | (high < _PITCHES),
            widens,
            widens & (width > 19),
            widens & (width > 24),
            usual >> _DEGREES & 1 == 0,
            is_leap & was_foreign,
            np.abs(move + before * (is_leap & (move * before > 0) & (np.abs(before) > 2))) > 16,
            (run >= _LONG_RUN) & ((move == 0) | (left == _PITCHES)),
            would_close,
            _IS_APPROACH & (is_closing > closes),
            ~would_close & (is_closing > 0) & (is_last_chance | (_DEGREES == 0) > 0),
            np.broadcast_to(has_no_room > has_rested, move.shape),
        )
        marks = np.tensordot(_BITS[: len(of_pitches)], np.array(of_pitches, np.float32), 1).astype(np.int16)
        marks[[HOLD, REST]] = (is_closing & closes) << MARKS.index("closes")
        marks[[HOLD, REST]] |= (is_closing & is_last_chance > closes) << MARKS.index("misses_the_close")
        marks[HOLD] |= (silent >= STEPS_PER_QUARTER) << MARKS.index("goes_on_resting")
        marks[HOLD] |= ((held >= longest) & (silent == 0)) << MARKS.index("stalls")
        return marks, closes + 2 * has_rested + 4 * was_foreign

    def hear(self, events: ByMelody) -> None:
        """After `move_to`."""
        held, silent, left, run, alike, is_approached, closes, has_rested = self._state
        strikes, on_beat, last = events >= FIRST_PITCH, self._here[3], self._last
        moves, is_tonic = strikes & (events != last), (events - FIRST_PITCH) % 12 == 0
        held = np.where(strikes, 1, held + (held > 0))
        self._state = np.array(
            [
                held,
                np.where(events == REST, silent + 1, (silent + (silent > 0)) * ~strikes),
                np.where(moves, last, left),
                np.where(moves & (events != left), alike, run) + strikes,
                np.where(moves, 0, alike) + strikes,
                np.where(strikes & ~is_tonic, _IS_APPROACH[events, 0], is_approached),
                np.where(strikes, is_tonic & on_beat & is_approached, closes),
                has_rested | (held >= STEPS_PER_QUARTER),
            ],
            dtype=np.int16,
        )

    def select(self, rows: Array) -> None:
        self._state = self._state[:, rows]


_BITS = 2 ** np.arange(len(MARKS), dtype=np.float32)
# [a number, MARKS]: its bits.
UNPACKED = (np.arange(2 ** len(MARKS))[:, None] >> np.arange(len(MARKS)) & 1).astype(np.float32)
