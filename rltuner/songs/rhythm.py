"""The rhythm of a line of words.

A line's syllables are a Markov chain over the steps: each lasts as the model's own notes do at that place in the bar,
and is weighted for putting stress on the beat. A forward pass says how well the line suits each number of bars, and a
pass back draws one rhythm exactly.
"""

import dataclasses
import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rltuner.music.arrays import Array, ByMelodyStep
from rltuner.music.events import FIRST_PITCH
from rltuner.music.meter import BEAT, EIGHTH, STRONG_BEAT, Meter
from rltuner.music.syllables import STRESSED
from rltuner.songs.sections import Line

MOST_LINE_BARS = 16
_PLAIN_LENGTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24)
_SHARPNESS, _UNSEEN = 1.25, 0.04  # the second is the share of lengths that the model did not play
_AGAINST_A_WORD, _AGAINST_THE_LINE, _ON_THE_BEAT, _LONG_AND_WEAK = 13.0, 1.0, 0.6, 0.7
_NO_BREATH, _HELD_A_BAR, _WEAK_END, _WEAK_AND_TIED = 20.0, 6.0, 2.0, 4.0
_TIED_FROM_MID_BAR, _USED_BEFORE, _HURRIED = 3.0, 0.9, 0.2
_TILTS = {"sparse": 1.2, "busy": -1.2}


@dataclass(frozen=True, eq=False)
class Slots:
    """The syllables of one line, in all its verses together."""

    accents: Array  # [slots]
    costs: Array  # [slots - 1, 3]: where the next slot's place in the bar is weaker, as strong, and stronger
    of_verses: list[list[int]]  # for each verse, the slot of each syllable

    def __len__(self) -> int:
        return len(self.accents)


def slots_of(verses: Sequence[Line]) -> Slots:
    """There are as many as the longest verse has syllables. A shorter one holds some of its own over two."""
    longest = max(verses, key=len)
    accents, costs = np.zeros(len(longest)), np.zeros((len(longest) - 1, 3))
    of_verses = [_aligned(line, longest) for line in verses]
    for line, slots in zip(verses, of_verses):
        accents[slots] += [each.accent / len(verses) for each in line]
        for (one, other), (slot, following) in zip(itertools.pairwise(line), itertools.pairwise(slots)):
            is_one_word = one.text.endswith("-") or not one.text
            is_clear = is_one_word and (one.stress == STRESSED) != (other.stress == STRESSED)
            falls = one.stress == STRESSED if is_clear else one.accent > other.accent
            wrong = (
                _AGAINST_A_WORD * np.array([0, 1, 1])
                if is_clear
                else _AGAINST_THE_LINE * abs(one.accent - other.accent) * np.array([0, 0.5, 1])
            )
            costs[slot] += (wrong if falls else wrong[::-1]) * (following == slot + 1) / np.sqrt(len(verses))
    return Slots(accents, costs, of_verses)


def _aligned(line: Line, longest: Line) -> list[int]:
    """The first syllable has the first slot, and the others lie where their stress agrees best."""
    spare = len(longest) - len(line)
    agreement = np.array(
        [
            [each.accent * longest[place + late].accent + 0.01 * late for late in range(spare + 1)]
            for place, each in enumerate(line)
        ]
    )
    agreement[0, 1:] = -np.inf
    for place in range(1, len(line)):
        agreement[place] += np.maximum.accumulate(agreement[place - 1])
    lates = [spare]
    for totals in agreement[::-1]:
        lates.append(int(totals[: lates[-1] + 1].argmax()))
    return [place + late for place, late in enumerate(lates[:0:-1])]


@dataclass(frozen=True, eq=False)
class Rhythms:
    """How long a syllable lasts, by where it starts."""

    meter: Meter
    log_chances: Array  # [steps of a bar, lengths from 0]
    unit: int  # the usual length
    shortest: int

    @classmethod
    def heard(
        cls,
        events: ByMelodyStep,
        meter: Meter,
        shortest: int,
        lengths: Collection[int] | None,
        density: str | None,
        is_hymn: bool,
    ) -> "Rhythms":
        """From a model's samples, which start on a bar line. `lengths` are the only ones allowed."""
        bar, length = meter.bar_steps, np.arange(max(2 * meter.bar_steps, *(lengths or [16])) + 1)
        counts = np.zeros((bar, len(length)))
        for starts in (np.flatnonzero(row >= FIRST_PITCH) for row in events):
            np.add.at(counts, (starts[:-1] % bar, np.minimum(np.diff(starts), length[-1])), 1)
        tilt = np.maximum(length, 1) ** _TILTS.get(density or "", 0.0)
        # With no sixteenth to follow it, a dotted eighth would push the next syllables off the beat.
        plain = [each for each in (*_PLAIN_LENGTHS, bar, 2 * bar) if each >= shortest and (shortest == 1 or each != 3)]
        allowed = np.isin(length, list(lengths or plain))
        unit = max(
            (each for each in length[allowed] if each > 1 or lengths),
            key=lambda each: counts[:, each].sum() * tilt[each] * each**0.5,
        )
        strength = meter.strength(bar + len(length))
        crossed = np.array(
            [np.maximum.accumulate(np.r_[0, 0, strength[start + 1 : start + length[-1]]]) for start in range(bar)]
        )
        ends_on = np.array([strength[start : start + len(length)] for start in range(bar)])
        is_plain = (crossed <= strength[:bar, None]) & ((ends_on >= EIGHTH) | (length <= 3))
        unseen = (
            np.where(is_plain, 1, 0.002)
            * np.where(ends_on >= EIGHTH, 1, 0.1)
            * np.exp(-np.abs(np.log2(np.maximum(length, 1) / unit)))
            * allowed
        )
        seen = counts * allowed
        chances = (
            seen / (seen.sum(axis=1, keepdims=True) + 3) + _UNSEEN * unseen / unseen.sum(axis=1, keepdims=True)
        ) * tilt
        # In mid-line a long note would sound like its end.
        if is_hymn:  # a congregation has a syllable a beat, and a slur for quicker notes
            chances = chances * np.where((length < unit) & (strength[:bar, None] >= BEAT), _HURRIED, 1)
        chances = (chances * np.where(length >= 3 * unit, 0.3, 1)) ** _SHARPNESS
        with np.errstate(divide="ignore"):
            return cls(meter, np.log(chances / chances.sum(axis=1, keepdims=True)), int(unit), int(length[allowed][0]))

    @cached_property
    def mean_length(self) -> float:
        """Of the first few notes from a bar line."""
        chances, steps, notes, place = np.exp(self.log_chances), 0.0, 8, np.eye(self.meter.bar_steps)[0]
        moves = (np.arange(len(chances))[:, None] + np.arange(chances.shape[1])) % len(chances)
        for _ in range(notes):
            steps += place @ chances @ np.arange(chances.shape[1])
            place = np.bincount(moves.ravel(), (place[:, None] * chances).ravel(), len(chances))
        return steps / notes

    @property
    def pickups(self) -> list[int]:
        """The steps by which a line may start before its bar line."""
        beat, half = self.meter.beat_lengths[-1], max(self.meter.bar_steps // 2, 1)
        return sorted({0, *(each for each in (self.unit, 2 * self.unit, 3 * self.unit, min(beat, 4)) if each <= half)})

    def used(self, onsets: Sequence[int]) -> "Rhythms":
        """With these notes likelier from now on, so that a piece keeps to a few figures."""
        bonus = np.zeros(self.log_chances.shape)
        bonus[np.array(onsets[:-1], dtype=int) % self.meter.bar_steps, np.diff(onsets).astype(int)] = _USED_BEFORE
        chances = np.exp(self.log_chances + bonus)
        with np.errstate(divide="ignore"):
            return dataclasses.replace(self, log_chances=np.log(chances / chances.sum(axis=1, keepdims=True)))


class Lattice:
    """All the rhythms of one line that starts so many steps before its bar line. Steps count from that."""

    def __init__(
        self, rhythms: Rhythms, slots: Slots, pickup: int, bars: int, liked: Sequence[int] = (), liking: float = 0
    ) -> None:
        """Onsets among the `liked` ones gain so much."""
        self._rhythms, self._slots, self._pickup = rhythms, slots, pickup
        bar, lengths = rhythms.meter.bar_steps, np.arange(rhythms.log_chances.shape[1])
        self._steps = steps = np.arange(-pickup, bars * bar)
        self._strength = strength = np.array(rhythms.meter.strengths)[steps % bar]
        # [step, length]: where a note of that length started, if the next starts at that step.
        self._before = np.maximum(np.arange(len(steps))[:, None] - lengths, 0)
        self._chances = np.where(
            np.arange(len(steps))[:, None] >= lengths, rhythms.log_chances[steps[self._before] % bar, lengths], -np.inf
        )
        self._change = 1 + np.sign(strength[:, None] - strength[self._before])
        self._too_long = _LONG_AND_WEAK * np.log2(np.maximum(lengths / rhythms.unit, 1))
        is_liked = liking * (np.isin(steps, liked) - 0.5)
        self._reached = [np.where(steps == -pickup, self._placed(0), -np.inf)]
        for slot in range(1, len(slots)):
            self._reached.append(np.logaddexp.reduce(self._moves(slot), axis=1) + self._placed(slot) + is_liked)

    def _placed(self, slot: int) -> Array:
        return np.asarray(
            _ON_THE_BEAT * self._slots.accents[slot] * (np.minimum(self._strength, STRONG_BEAT + 0.5) - BEAT)
        )

    def _moves(self, slot: int, step: int | slice = slice(None)) -> Array:
        is_weak = max(-self._slots.accents[slot - 1], 0)
        costs = self._slots.costs[slot - 1][self._change[step]] + is_weak * self._too_long
        return np.asarray(self._reached[slot - 1][self._before[step]] + self._chances[step] - costs)

    def _ended(self, end: int) -> Array:
        """[steps]: for a last note that starts there, before a line at `end`. It leaves time to breathe."""
        rhythms, bar, room = self._rhythms, self._rhythms.meter.bar_steps, end - self._steps
        usual = (self._steps + self._pickup) / max(len(self._slots) - 1, 1)  # of the line's other notes
        least = max(min(2 * rhythms.unit, bar), rhythms.meter.beat_lengths[-1], 6 if bar >= 8 else 4)
        breath = np.maximum(least, 1.4 * usual)
        costs = _NO_BREATH * (room < breath) + _HELD_A_BAR * np.maximum(room / max(bar, 16) - 1, 0)
        is_tied_over = self._steps % bar + room > bar
        costs += _TIED_FROM_MID_BAR * (is_tied_over & (self._steps % bar > 0) & (room > bar))
        costs += (self._strength < STRONG_BEAT) * (
            _WEAK_END * (self._slots.accents[-1] >= 0) + _WEAK_AND_TIED * is_tied_over
        )
        is_possible = (
            (self._strength >= BEAT)
            & (room >= max(2 * rhythms.shortest, min(4, bar)))
            & (room <= 3 * bar)
            & (self._steps >= 0)
        )
        return np.asarray(np.where(is_possible, self._reached[-1] - costs, -np.inf))

    def fits(self, next_pickup: int) -> Array:
        """[bars from 0]: the log weight of all its rhythms in so many."""
        bar = self._rhythms.meter.bar_steps
        return np.array(
            [
                np.logaddexp.reduce(self._ended(bars * bar - next_pickup))
                for bars in range((self._steps[-1] + 1) // bar + 1)
            ]
        )

    def drawn(self, end: int, rng: np.random.Generator) -> list[int]:
        """Each slot's step."""

        def one_of(log_weights: Array) -> int:
            return int(np.argmax(log_weights + rng.gumbel(size=len(log_weights))))

        places = [one_of(self._ended(end))]
        for slot in range(len(self._slots) - 1, 0, -1):
            places.append(places[-1] - one_of(self._moves(slot, places[-1])))
        return [place - self._pickup for place in reversed(places)]
