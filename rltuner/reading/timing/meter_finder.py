"""The metre and bar lines that a piece's notes speak for, weighed against what its file says."""

from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np

from rltuner.music.events import Array
from rltuner.music.meter import BEAT, DOWNBEAT, Meter
from rltuner.reading.timing import network
from rltuner.reading.timing.cues import Sounds, cues

_LEAST_STEPS, _LEAST_ONSETS, _MOST_STEPS = 64, 16, 16_000
# A piece repeats itself, so past the first length its evidence grows only as the root, and past the second not at all.
_FRESH_STEPS, _FULL_STEPS = 192, 768
_OPENINGS = (64, 192)  # in steps: these too must prefer other bar lines, or the file's were right until an odd bar
# The log odds by which the notes must prefer another metre to a signature, to 4/4 (also a default), and to none.
_OVER_SIGNATURE, _OVER_COMMON_TIME, _OVER_NOTHING = 18.0, 12.0, 3.0
# The same for other bar lines. Many programs start a pickup on the file's bar line; composers stress the half bar too.
_OVER_BAR_LINE, _OVER_PICKUP, _OVER_SOLO_PICKUP, _OVER_HALF_BAR = 18.0, 14.0, 7.0, 22.0
_CLOSE_ON_BEAT, _CLOSE_OFF_BEAT = 8.0, 30.0  # more, where a held last note would move there from a downbeat
_LEAST_CLOSING_STEPS = 3
# An exported score in several parts is seldom wrong, so only overwhelming evidence overrules it: where it starts on a
# bar line after empty bars, and where both its metre and its bar lines would go.
_OVER_COUNT_IN, _OVER_BOTH = 70.0, 35.0
_OVER_HEMIOLA = 35.0  # for 6/8 over such a score's 3/4
_MISFIT_COST = 0.5  # more for other bar lines in such a score, by how badly they too fit its notes
_PLAIN_STRESS = 1.15  # a downbeat's weight over any other step's, for bars that need no hearing
_PLAYED_SHARE = 0.5  # of those, in a file that was played and not exported from a score
_LENGTH_MARGIN = 0.08  # how much better than no pickup one must put the long notes on strong beats
_SHIFT_COST = 30.0  # of bar lines that start afresh in mid-piece
# Metres that differ only in how many bars are written as one, or in their note values: the notes cannot overrule these.
_FAMILIES = tuple(
    {Meter.parse(name) for name in names.split()}
    for names in ("4/4 2/4 4/2", "6/8 3/8 12/8", "3/4 6/4", "3/4 3/8", "9/8 3/8")
)


def stresses_its_bars(sounds: Sounds, meter: Meter, line: int) -> bool:
    """Whether the notes weigh clearly most on these bar lines, and more on the beats than between them."""
    bar = meter.bar_steps
    starts, ends = sounds.notes[:, :2].T
    weights = np.bincount((np.floor(starts + 0.5).astype(int) - line) % bar, np.minimum(ends - starts, bar), bar)
    is_beat = meter.strength(bar) >= BEAT
    beats_lead = weights[is_beat].min() >= weights[~is_beat].max(initial=0)
    return bool(beats_lead and weights[0] > _PLAIN_STRESS * weights[1:].max(initial=0))


class Hearing:
    """A piece as the bar network hears it."""

    def __init__(self, sounds: Sounds, first_step: int, is_solo: bool, is_played: bool, is_plain: bool = False) -> None:
        """A piece that `is_plain`, or too short to judge, is given the metre and bar lines that are claimed for it."""
        onsets = np.unique(np.floor(sounds.notes[:, 0] + 0.5))
        onsets = onsets[onsets >= first_step]
        self._sounds, self._onsets, self.start, self.is_solo = sounds, onsets.astype(int), int(onsets[0]), is_solo
        self._trust = _PLAYED_SHARE if is_played else 1
        self._is_score = not is_played and not is_solo
        end = min(sounds.notes[:, 1].max(), onsets[-1] + 32)
        self._close = int(onsets[-1]) if end - onsets[-1] > _LEAST_CLOSING_STEPS else None
        self.steps = int(np.clip(round(end - self.start), 1, _MOST_STEPS))
        self.is_in_doubt = not is_plain and self.steps >= _LEAST_STEPS and len(onsets) >= _LEAST_ONSETS
        self.by_bar = cache(self._by_bar)

    @cached_property
    def _units(self) -> Array:
        notes, drums, pedals = self._sounds
        moved = Sounds(notes - [self.start, self.start, 0, 0], drums - [self.start, 0], pedals - self.start)
        return network.hidden(cues(moved, self.steps))

    def _by_bar(self, meter: Meter) -> Array:
        """[bars, phases], with the phases counted from the file's step 0."""
        return np.roll(network.bar_evidence(self._units, meter), self.start, axis=1)

    def odds(self, meter: Meter) -> Array:
        """[phases]: the log odds of bar lines on each."""
        return self.by_bar(meter).sum(axis=0) * min(
            1, (_FRESH_STEPS * min(self.steps, _FULL_STEPS)) ** 0.5 / self.steps
        )

    def meter(self, signed: Meter | None, possible: Iterable[Meter]) -> Meter:
        """The signature, or 4/4 for none, unless one of the `possible` metres fits far better."""
        claimed = signed or Meter()
        # Nobody sets a metre of long notes by mistake, and the notes often suggest quicker bars within it.
        is_long = claimed.denominator <= 2 or claimed == Meter(6, 4)
        if not self.is_in_doubt or is_long or not (known := network.known_as(claimed)):
            return claimed
        family = {known}.union(*(family for family in _FAMILIES if known in family))
        rivals = [meter for meter in possible if meter != known and (signed is None or meter not in family)]
        if not rivals:
            return claimed
        rival = max(rivals, key=lambda meter: self.odds(meter).max())
        if signed is None:
            margin = (
                self.odds(rival).max()
                - self.odds(known).max()
                - (_OVER_COMMON_TIME if rival in family else _OVER_NOTHING)
            )
        else:
            margin = self.odds(rival).max() - max(self.odds(meter).max() for meter in family)
            margin -= self._signature_odds(claimed, rival)
        return rival if margin > 0 else claimed

    def _signature_odds(self, signed: Meter, rival: Meter) -> float:
        if self._is_score and self.odds(rival).argmax() != 0:
            return _OVER_BOTH
        if self._is_score and (signed, rival) == (Meter(3, 4), Meter(6, 8)):
            return _OVER_HEMIOLA
        return _OVER_COMMON_TIME if signed == Meter() else _OVER_SIGNATURE

    def bar_line(self, meter: Meter, line: int, is_claimed: bool) -> int:
        """The step of the first bar line. `line` is one of the file's, which `is_claimed` or is only a default."""
        bar = meter.bar_steps
        if not self.is_in_doubt:
            return line % bar
        if not is_claimed:
            return int((self.odds(meter) + _OVER_NOTHING * (np.arange(bar) == line % bar) / 2).argmax())
        # From here on, phases count from the file's bar line.
        odds, shifts = np.roll(self.odds(meter), -line), np.arange(bar)
        needed = np.full(bar, _OVER_BAR_LINE)
        if (self.start - line) % bar == 0:
            needed[shifts <= bar / 2] = _OVER_SOLO_PICKUP if self.is_solo else _OVER_PICKUP
        needed[(2 * shifts == bar) | ((shifts % 8 == 0) & (meter.denominator <= 2))] = _OVER_HALF_BAR
        if self._is_score:
            needed += _MISFIT_COST * np.maximum(-odds, 0)
            if self.start > line and (self.start - line) % bar == 0:
                needed = np.maximum(needed, _OVER_COUNT_IN)
        for steps in _OPENINGS:
            opening = np.roll(self.by_bar(meter)[: -(-steps // bar)].sum(axis=0), -line)
            needed[opening < opening[0]] = np.inf
        if self.is_solo and (self.start - line) % bar == 0:  # two witnesses need no margin
            needed[_pickup_by_lengths(self._onsets - self.start, self.steps, meter)] = 0
        if self._close is not None and (self._close - line) % bar == 0:
            needed += np.where(meter.strength(bar)[-shifts] < BEAT, _CLOSE_OFF_BEAT, _CLOSE_ON_BEAT)
        needed[0] = 0
        return int(line + (odds - self._trust * needed).argmax()) % bar

    def fresh_starts(self, meter: Meter, line: int) -> list[int]:
        """The first bar line of each stretch of regular bars: an odd bar, or a lost beat, moves all the later ones."""
        if not self.is_in_doubt:
            return [line]
        bar, evidence = meter.bar_steps, self.by_bar(meter)
        best = [evidence[0] - _SHIFT_COST * (np.arange(bar) != line)]
        for row in evidence[1:]:
            best.append(np.maximum(best[-1], best[-1].max() - _SHIFT_COST) + row)
        phase, starts = int(best[-1].argmax()), []
        for index in range(len(best) - 1, 0, -1):
            if best[index - 1][phase] < best[index - 1].max() - _SHIFT_COST:
                step = self.start + index * bar
                starts.append(step + (phase - step) % bar)
                phase = int(best[index - 1].argmax())
        return [phase, *reversed(starts)]


def _pickup_by_lengths(onsets: Array, end_step: int, meter: Meter) -> int:
    bar = meter.bar_steps
    weights = np.clip(np.diff(onsets, append=end_step), 1, bar // 2 + 1) ** 2
    strength = meter.strength(bar) / DOWNBEAT
    fits = [weights @ strength[(onsets - pickup) % bar] / weights.sum() for pickup in range((bar + 1) // 2)]
    best = int(np.argmax(fits))
    return best if fits[best] > fits[0] + _LENGTH_MARGIN else 0
