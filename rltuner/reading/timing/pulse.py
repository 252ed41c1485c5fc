"""Following a pulse whose rate is roughly known, through loose timing and a drifting tempo."""

import numpy as np

from rltuner.music.events import Array
from rltuner.reading.timing.onsets import Onsets

# Where in a cycle of the pulse notes fall, and how often.
PLAIN = {0: 0.6, 1 / 2: 0.22, 1 / 4: 0.04, 3 / 4: 0.06, 1 / 3: 0.015, 2 / 3: 0.025}
_STRAY_SHARE = 0.04
_SPREAD_SECONDS, _LEAST_SPREAD = 0.022, 0.025
_PHASES = 48
_TEMPOS = 1.0125 ** np.arange(-20, 21)  # as multiples of the usual rate
_MOVES = np.array([0, -1, 1, -2, 2])  # from one block to the next, in tempos and in phases
_TEMPO_COST, _PHASE_COST, _PULL = 0.9, 0.6, 5.0  # in log odds, by the square of a move or of the log of the tempo
_BLOCK_SECONDS = 0.9
_SMOOTHING_BLOCKS = 4


def follow(onsets: Onsets, rate_hz: float) -> tuple[Array, Array]:
    """Times in seconds, and the cycles of the pulse counted by then. Whole counts fall on the pulse."""
    block = max(_BLOCK_SECONDS, 2 / rate_hz)
    spread = max(_SPREAD_SECONDS * rate_hz, _LEAST_SPREAD)
    rates, blocks = rate_hz * _TEMPOS, ((onsets.seconds - onsets.seconds[0]) // block).astype(int)
    starts = onsets.seconds[0] + block * np.arange(blocks[-1] + 1)
    tempos, phases = _likeliest_path(_block_fits(onsets, blocks, rates, spread), starts, rates)

    # Each block's count is known but for whole cycles, which the block before it gives.
    at_starts = starts * rates[tempos] + phases / _PHASES
    slips = np.round(at_starts[:-1] + block * rates[tempos[:-1]] - at_starts[1:])
    at_starts += np.concatenate([[0], slips.cumsum()])
    times = np.append(starts, starts[-1] + block)
    counts = np.append(at_starts, at_starts[-1] + block * rates[tempos[-1]])
    return times, _polished(onsets, times, counts, spread)


def fit_and_miss(counts: Array, places: dict[float, float], spread: float) -> tuple[Array, Array]:
    """For notes at these counts: the log odds against random timing, and how far each likely lies past its place."""
    misses = (counts[..., None] - np.array(list(places)) + 0.5) % 1 - 0.5
    densities = np.array(list(places.values())) * np.exp(-((misses / spread) ** 2) / 2) / (spread * np.sqrt(2 * np.pi))
    total = densities.sum(axis=-1) + _STRAY_SHARE
    return np.log(total), (densities * misses).sum(axis=-1) / total


def _block_fits(onsets: Onsets, blocks: Array, rates: Array, spread: float) -> Array:
    """[blocks, tempos, phases]: the log odds of a block's onsets, if the count is time × rate + phase."""
    bins = np.round(np.outer(onsets.seconds, rates) * _PHASES).astype(int) % _PHASES
    cells = (blocks[:, None] * len(rates) + np.arange(len(rates))) * _PHASES + bins
    heard = np.bincount(cells.ravel(), np.repeat(onsets.weights, len(rates)), (blocks[-1] + 1) * len(rates) * _PHASES)
    phases = np.arange(_PHASES)
    fits = fit_and_miss((phases[:, None] + phases) / _PHASES, PLAIN, spread)[0]
    return (heard.reshape(-1, _PHASES) @ fits).reshape(-1, len(rates), _PHASES)


def _likeliest_path(fits: Array, starts: Array, rates: Array) -> tuple[Array, Array]:
    """Each block's tempo and phase, by Viterbi's algorithm."""
    every_phase = np.arange(_PHASES)
    earlier_tempos = np.clip(np.arange(len(rates)) + _MOVES[:, None], 0, len(rates) - 1)
    earlier_phases = (every_phase + _MOVES[:, None]) % _PHASES
    # A change of tempo keeps the count, so it turns the phase.
    turns = np.round(starts[:, None, None] * (rates - rates[earlier_tempos]) * _PHASES).astype(int)
    tempo_costs, phase_costs = _TEMPO_COST * _MOVES[:, None, None] ** 2, _PHASE_COST * _MOVES[:, None] ** 2
    fits = fits - _PULL * np.log(_TEMPOS)[:, None] ** 2
    best, slipped = [fits[0]], []
    for block in range(1, len(fits)):
        slipped.append((best[-1][:, earlier_phases] - phase_costs).max(axis=1))
        changed = slipped[-1][earlier_tempos[..., None], (every_phase + turns[block][..., None]) % _PHASES]
        best.append((changed - tempo_costs).max(axis=0) + fits[block])

    path = [divmod(int(best[-1].argmax()), _PHASES)]
    for block in range(len(fits) - 1, 0, -1):
        tempo, phase = path[-1]
        tempos, phases = earlier_tempos[:, tempo], (phase + turns[block, :, tempo]) % _PHASES
        move = (slipped[block - 1][tempos, phases] - tempo_costs.ravel()).argmax()
        tempo, phases = tempos[move], earlier_phases[:, phases[move]]
        path.append((tempo, phases[(best[block - 1][tempo, phases] - phase_costs.ravel()).argmax()]))
    tempos, phases = np.array(path[::-1]).T
    return tempos, phases


def _polished(onsets: Onsets, times: Array, counts: Array, spread: float) -> Array:
    """The counts moved so that the onsets near each miss their places by nothing, on average."""
    window = np.hanning(2 * _SMOOTHING_BLOCKS + 1)
    nearest = np.round(np.interp(onsets.seconds, times, np.arange(len(times)))).astype(int)

    def nearby(values: Array) -> Array:
        return np.convolve(np.bincount(nearest, values, len(times)), window)[_SMOOTHING_BLOCKS:][: len(times)]

    for _ in range(3):
        misses = fit_and_miss(np.interp(onsets.seconds, times, counts), PLAIN, spread)[1]
        counts = counts - nearby(misses * onsets.weights) / (nearby(onsets.weights) + 1)
    return counts
