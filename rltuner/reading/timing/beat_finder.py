"""Whether a MIDI file's ticks follow its beat, and the steps that do where they do not.

Note values come in doubles and halves, so onsets are coherent on a whole ladder of rates an octave apart. The ticks
are believed where their own ladder is about as coherent as any.
"""

import dataclasses
import enum
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from rltuner.formats.arrangement import Arrangement, Recording, Symbol
from rltuner.music.events import STEPS_PER_QUARTER, Array
from rltuner.music.source import Played
from rltuner.reading.timing import note_values, pulse
from rltuner.reading.timing.cues import note_table
from rltuner.reading.timing.onsets import BINS_AN_OCTAVE, RATES_HZ, Onsets, audibility, ladder

Clock = Callable[[Array], Array]  # from the file's steps to another time
Item = TypeVar("Item")
_LEAST_MOMENTS = 20
_MOST_SECONDS = 3600
_EXACT_STEPS, _EXACT_SHARE = 0.03, 0.5
_LEAST_PULSE = 1.6  # a ladder's coherence, times the root of the onsets: random timing seldom reaches it
_TICKS_SHARE, _EXACT_TICKS_SHARE, _STEADY_SHARE = 0.75, 0.5, 0.7  # of the best ladder's coherence
_SAME_PLACE = 0.6  # the coherence of a score's long notes at its half bar
_SET_TICKS_SHARE = 0.5
_LEAST_OFFSET_STEPS = 0.2  # less only rounds away
_QUARTER_PLACES = (  # straight, in three, and with swung sixteenths
    {0: 0.45, 1 / 2: 0.29, 1 / 4: 0.08, 3 / 4: 0.1, 1 / 3: 0.01, 2 / 3: 0.02},
    {0: 0.55, 2 / 3: 0.26, 1 / 3: 0.12, 1 / 2: 0.02},
    {0: 0.42, 1 / 2: 0.3, 1 / 3: 0.08, 5 / 6: 0.1, 1 / 6: 0.025, 2 / 3: 0.025},
)
_DEFAULT_QPM = 120


class Ticks(enum.Enum):
    """How a file's ticks stand to its beat."""

    ON_THE_BEAT = enum.auto()
    OFFSET = enum.auto()  # in its tempo, but early or late
    ADRIFT = enum.auto()


class _Timing(NamedTuple):
    """A piece's onsets by one clock."""

    seconds_at: Clock
    onsets: Onsets
    coherence: Array  # at RATES_HZ

    @classmethod
    def of(cls, spans: Array, seconds_at: Clock) -> "_Timing":
        onsets = Onsets.of(*seconds_at(spans).T)
        return cls(seconds_at, onsets, onsets.coherence())

    @property
    def ladders(self) -> Array:
        """[BINS_AN_OCTAVE]: each ladder's coherence, above the usual ladder's."""
        sums = (self.coherence * audibility(RATES_HZ)).reshape(-1, BINS_AN_OCTAVE).sum(axis=0)
        return sums - np.median(sums)

    def near(self, rate_hz: float) -> float:
        """The coherence of this rate's ladder."""
        return float(np.take(self.ladders, ladder(rate_hz)[0] + np.arange(-1, 2), mode="wrap").max())

    def is_steady(self, rate_hz: float) -> bool:
        rates = rate_hz * 2 ** np.round(np.log2(RATES_HZ[ladder(rate_hz)] / rate_hz))
        return bool(self.onsets.steady_coherence(rates) @ audibility(rates) >= _STEADY_SHARE * self.near(rate_hz))

    def rung(self, rungs: Array, share: float) -> float:
        """The slowest of these rates with this share of their greatest coherence."""
        heard = self.coherence[rungs] * (RATES_HZ[rungs] > 0.7)
        return float(RATES_HZ[rungs[np.argmax(heard >= share * heard.max())]])


def on_the_beat(arrangement: Arrangement) -> tuple[Arrangement, Ticks]:
    """The arrangement in steps that follow its beat, and how the file's own did."""
    return (None if arrangement.bars_are_written else _mended(arrangement)) or (arrangement, Ticks.ON_THE_BEAT)


def _mended(arrangement: Arrangement) -> tuple[Arrangement, Ticks] | None:
    recording = arrangement.recording or Recording()
    notes = note_table(itertools.chain(recording.drums, *(part.notes for part in arrangement.parts)))
    file_qpm = float(
        np.clip(_usual_qpm(recording.tempos, notes[:, 0]) or arrangement.tempo_qpm or _DEFAULT_QPM, 20, 400)
    )
    step_hz = file_qpm * STEPS_PER_QUARTER / 60
    notes = notes[notes[:, 0] < notes[:, 0].min() + _MOST_SECONDS * step_hz]
    spans = notes[:, :2]
    is_exact = _on_multiples(spans[:, 0], 1).mean() >= _EXACT_SHARE
    if _is_score(arrangement, spans, is_exact) or len(Onsets.of(*(spans / step_hz).T).moments) < _LEAST_MOMENTS:
        return None
    if delay := _grace_delay(spans[:, 0]):
        said = f"an opening grace note delays the file by {delay:.2f} of a sixteenth, which was taken back"
        return _retimed(arrangement, lambda steps: steps - delay, arrangement.tempo_qpm, said), Ticks.ON_THE_BEAT

    by_ticks = best = _Timing.of(spans, lambda steps: steps / step_hz)
    if not is_exact and len(recording.tempos) > 1:
        clock = _played_clock(recording.tempos)
        if 0.2 < np.ptp(clock(spans[:, 0])) * step_hz / np.ptp(spans[:, 0]) < 5:
            by_tempo_map = _Timing.of(spans, clock)
            best = by_tempo_map if _TICKS_SHARE * by_tempo_map.ladders.max() > by_ticks.ladders.max() else by_ticks
    most = best.ladders.max()
    if most * len(best.onsets.moments) ** 0.5 < _LEAST_PULSE:
        return None
    enough = (_EXACT_TICKS_SHARE if is_exact else _TICKS_SHARE) * most
    # A tempo that someone set does not keep step with a whole piece by chance, as 120 may with one at 80 or 90.
    is_set = file_qpm != _DEFAULT_QPM or len({qpm for _, qpm in recording.tempos}) > 1

    def keeps_step(rate_hz: float) -> bool:
        return by_ticks.near(rate_hz) >= (_SET_TICKS_SHARE * most if is_set else enough) and by_ticks.is_steady(rate_hz)

    ticks_fit = by_ticks.near(step_hz) >= enough or keeps_step(step_hz)
    thirds_fit = keeps_step(0.75 * step_hz) and _is_in_three(by_ticks, step_hz, notes)
    if (is_exact or _strikes_bar_lines(spans[:, 0], STEPS_PER_QUARTER)) and (ticks_fit or thirds_fit):
        return None
    if thirds_fit or (ticks_fit and by_ticks.is_steady(step_hz)):
        return _without_offset(arrangement, by_ticks.onsets, step_hz)
    if ticks_fit:
        return _tracked(arrangement, by_ticks, ladder(step_hz), file_qpm, keeps_values=True)
    return _tracked(arrangement, best, ladder(RATES_HZ[best.ladders.argmax()]), file_qpm, keeps_values=False)


def _usual_qpm(tempos: list[tuple[float, float]], starts: Array) -> float | None:
    """The tempo at the median note: a map that follows a recording may open far from it."""
    if not tempos:
        return None
    changes, qpms = np.array(tempos).T
    return round(float(np.median(qpms[np.maximum(np.searchsorted(changes, starts, "right") - 1, 0)])), 2)


def _grace_delay(starts: Array) -> float:
    """LilyPond plays a grace note before its beat, except the first, which makes all the rest late."""
    first = starts.min()
    delays = np.unique(starts[(starts > first + 0.1) & (starts < first + 0.5)] - first)
    if not len(delays) or abs(first - round(first)) > 1e-6:
        return 0
    is_kept = np.abs(starts - delays[-1] - np.round(starts - delays[-1])) < 0.01
    return float(delays[-1]) if is_kept.mean() >= _EXACT_SHARE else 0


def _on_multiples(steps: Array, unit: int) -> Array:
    return np.abs(steps - unit * np.round(steps / unit)) < _EXACT_STEPS


def _is_score(arrangement: Arrangement, spans: Array, is_exact: bool) -> bool:
    """Whether the file was exported from notation, where tuplets may well be more regular than the beat."""
    meters = {meter for _, meter in arrangement.meters}
    if len(meters) != 1:
        return is_exact and len(meters) > 1
    starts, lengths = spans[:, 0], spans[:, 1] - spans[:, 0]
    longest = starts[lengths >= np.quantile(lengths, 0.95)]
    bar = meters.pop().bar_steps
    # At a wrong tempo, the long notes would come at every place of the file's bars in turn.
    keep_their_place = abs(np.exp(4j * np.pi * longest / bar).mean()) >= _SAME_PLACE
    return _strikes_bar_lines(starts, bar) and (_on_multiples(longest, 2).mean() >= 0.8 or keep_their_place)


def _strikes_bar_lines(starts: Array, bar_steps: int) -> bool:
    struck = np.unique(np.round(starts[_on_multiples(starts, bar_steps)]))
    return len(struck) >= 0.7 * len(np.unique(starts // bar_steps))


def _played_clock(tempos: list[tuple[float, float]]) -> Clock:
    starts, qpms = np.array(tempos).T
    step_seconds = 60 / STEPS_PER_QUARTER / qpms
    elapsed = np.concatenate([[0], (np.diff(starts) * step_seconds[:-1]).cumsum()])

    def seconds_at(steps: Array) -> Array:
        latest = np.maximum(np.searchsorted(starts, steps, "right") - 1, 0)
        return elapsed[latest] + (steps - starts[latest]) * step_seconds[latest]

    return seconds_at


def _is_in_three(timing: _Timing, step_hz: float, notes: Array) -> bool:
    """Whether notes that keep to the ticks' triplets are also grouped in threes, by their lengths or their pitches."""
    third_hz = 0.75 * step_hz
    quickest_hz = third_hz * 2 ** round(np.log2(timing.rung(ladder(third_hz), 0.6) / third_hz))
    threes, twos, fours = timing.onsets.steady_coherence(quickest_hz / np.array([3, 2, 4]))
    if max(threes, twos, fours) > 0.1:
        return bool(threes >= max(twos, fours) / 2)
    times = notes[:, 0] * quickest_hz / step_hz
    times -= np.angle(np.exp(2j * np.pi * times).sum()) / (2 * np.pi)
    struck = 128 * np.round(times) + notes[:, 2]
    in_three, in_four = (
        sum(np.isin(struck + 128 * lag, struck).sum() for lag in lags) for lags in ((6, 12, 24), (8, 16, 32))
    )
    return bool(in_three >= 0.9 * in_four)


def _without_offset(arrangement: Arrangement, onsets: Onsets, step_hz: float) -> tuple[Arrangement, Ticks] | None:
    """Where the notes keep to the ticks' tempo but all lie early or late."""
    quarters = onsets.seconds * step_hz / STEPS_PER_QUARTER
    phases = np.arange(96) / 96
    heard = np.bincount(np.round(quarters * len(phases)).astype(int) % len(phases), onsets.weights, len(phases))
    spread = 0.035
    fits = np.array(
        [pulse.fit_and_miss(phases - phases[:, None], places, spread)[0] @ heard for places in _QUARTER_PLACES]
    )
    kind, phase = divmod(int(fits.argmax()), len(phases))
    misses = pulse.fit_and_miss(quarters - phases[phase], _QUARTER_PLACES[kind], spread)[1]
    offset = (phases[phase] + np.average(misses, weights=onsets.weights)) * STEPS_PER_QUARTER
    late = float(offset - round(offset))
    if abs(late) < _LEAST_OFFSET_STEPS:
        return None
    side = "after" if late > 0 else "before"
    said = f"the beat was guessed to lie {abs(late):.2f} of a sixteenth {side} the file's grid"
    return _retimed(arrangement, lambda steps: steps - late, arrangement.tempo_qpm, said), Ticks.OFFSET


def _tracked(
    arrangement: Arrangement, timing: _Timing, rungs: Array, file_qpm: float, keeps_values: bool
) -> tuple[Arrangement, Ticks] | None:
    onsets = timing.onsets
    times, counts = pulse.follow(onsets, timing.rung(rungs, 0.4))
    heard = np.interp(onsets.moments, times, counts)
    rate_hz = float(np.median(np.diff(counts) / np.diff(times)))
    if keeps_values:
        cycle_steps = min(note_values.CYCLE_STEPS, key=lambda steps: abs(np.log(rate_hz * steps * 15 / file_qpm)))
    else:
        notes = note_table(note for part in arrangement.parts for note in part.notes)
        notes[:, :2] = np.interp(timing.seconds_at(notes[:, :2]), times, counts)
        is_solo, set_qpm = len(onsets.seconds) < 1.2 * len(heard), None if file_qpm == _DEFAULT_QPM else file_qpm
        cycle_steps = note_values.cycle_steps(heard, notes, is_solo, rate_hz, set_qpm)
    # The pulse goes on before the first note and after the last.
    far = 1e7
    times = np.concatenate([[times[0] - far], times, [times[-1] + far]])
    counted = cycle_steps * np.concatenate([[counts[0] - far * rate_hz], counts, [counts[-1] + far * rate_hz]])
    counted -= np.round(np.interp(0, times, counted))

    def steps_at(steps: Array) -> Array:
        return np.interp(timing.seconds_at(steps), times, counted)

    if keeps_values:
        own_steps = onsets.moments * file_qpm * STEPS_PER_QUARTER / 60
        drift = steps_at(own_steps) - own_steps
        if np.mean(np.abs(drift - np.round(np.median(drift))) < 0.3) > 0.95:
            return None
    qpm = round(rate_hz * cycle_steps * 60 / STEPS_PER_QUARTER, 1)
    said = f"the beat was guessed from the notes, at about {qpm:.0f} quarters a minute; the file's tempo does not fit"
    return _retimed(arrangement, steps_at, qpm, said), Ticks.ADRIFT


def _retimed(arrangement: Arrangement, steps_at: Clock, tempo_qpm: float | None, said: str) -> Arrangement:
    def moved(notes: list[Played]) -> list[Played]:
        spans = np.maximum(steps_at(np.array([note[:2] for note in notes]).reshape(-1, 2)), 0).tolist()
        return [Played(start, end, *note[2:]) for (start, end), note in zip(spans, notes)]

    def each_moved(items: Sequence[tuple[float, Item]]) -> list[tuple[float, Item]]:
        times = steps_at(np.array([time for time, _ in items], dtype=float)).tolist()
        return list(zip(times, (item for _, item in items)))

    recording, words = arrangement.recording or Recording(), each_moved(arrangement.parts[0].words)
    steps = np.arange(-1.0, max(note.end for part in arrangement.parts for note in part.notes) + 2)
    return dataclasses.replace(
        arrangement,
        parts=[dataclasses.replace(part, notes=moved(part.notes), words=words) for part in arrangement.parts],
        recording=Recording(
            moved(recording.drums),
            steps_at(np.array(recording.pedals)).tolist(),
            steps=steps_at(steps).tolist(),
            ticks=(steps * recording.ticks[1]).tolist(),
        ),
        harmony=[Symbol(*each) for each in each_moved(arrangement.harmony)],
        keys=[key._replace(start=start) for start, key in each_moved([(key.start, key) for key in arrangement.keys])],
        tempo_qpm=tempo_qpm,
        changes=[*arrangement.changes, said],
    )
