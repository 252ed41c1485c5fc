"""Whole-melody statistics that `like` and `stay_real` match, as running values that end on the statistic."""

import itertools

import numpy as np

from rltuner.music.arrays import Array
from rltuner.music.events import EVENT_COUNT, MIDDLE_C, NO_EVENT, REST, delayed
from rltuner.music.key import MODES
from rltuner.music.meter import BEAT, DOWNBEAT, EIGHTH, SIXTEENTH, STRONG_BEAT
from rltuner.rewards.rules import musical, paper
from rltuner.rewards.rules.batch import Batch, count_since, earliest_equal, extremes, note_before

# Runs of format 1 stored their traits without names, in this order.
FORMAT_1_TRAITS = (  # noqa: SIM905
    "notes rests silent_steps notes_on_sixteenths notes_on_eighths notes_on_beats notes_on_downbeats degree_1 "
    "degree_2 degree_3 degree_4 degree_5 degree_6 degree_7 unisons seconds thirds fourths fifths wide_leaps rises "
    "turns returns semitones_moved height notes_as_1_bars_ago notes_as_2_bars_ago notes_as_4_bars_ago "
    "notes_as_8_bars_ago bars_as_1_bars_ago bars_as_2_bars_ago bars_as_4_bars_ago bars_as_8_bars_ago "
    "notes_as_half_a_bar_ago notes_as_a_beat_ago tonics_on_beats octaves semitones odd_leaps leaps_in_a_row "
    "steps_onward new_moves new_beats rule_key rule_stepwise rule_leap_recovery rule_singable_range rule_one_climax "
    "rule_stable_beats rule_on_the_beat rule_motif_echo rule_rhythm_echo rule_answer rule_keep_moving range highest "
    "lowest pitches_used "
).split()
# Most tunes have none of these and a few have many, which a mean and a spread alone do not say.
_RARE = (  # noqa: SIM905
    "notes_on_sixteenths unisons fourths fifths wide_leaps rule_key rule_motif_echo gaps_of_4_steps gaps_of_6_steps "
    "bars_as_2_bars_ago"
).split()
_GAP_STEPS = (1, 3, 4, 6)  # from one note's start to the next one's
_CODE_BASE, _CODE_PRIME = 41, 2**31 - 1
_HELD_STEPS = (2, 3, 4)
_FIGURE_NOTES, _LONG_FIGURE_NOTES = 4, 6
_MIDDLE_OF_RANGE = MIDDLE_C + 5
_CONTOUR_HALF_WAVES = (1, 2, 3, 4)
INTERVALS = {
    "unisons": (0, 0),
    "seconds": (1, 2),
    "thirds": (3, 4),
    "fourths": (5, 5),
    "fifths": (6, 7),
    "wide_leaps": (8, 99),
}
_RULES = (
    *(paper.key, musical.stepwise, musical.leap_recovery, musical.singable_range, musical.one_climax),
    *(musical.stable_beats, musical.on_the_beat, musical.motif_echo, musical.rhythm_echo, musical.answer),
    musical.keep_moving,
)


def _first_time(codes: Array) -> Array:
    return earliest_equal(codes) == np.arange(codes.shape[1])


def _by_stretch(values: Array, steps: int) -> Array:
    """[batch, stretches, steps], of the stretches that are complete."""
    return values[:, : values.shape[1] // steps * steps].reshape(len(values), -1, steps)


def _at_stretch_ends(batch: Batch, values: Array, steps: int) -> Array:
    placed = np.zeros(batch.events.shape, values.dtype)
    placed[:, steps - 1 :: steps] = values
    return placed


def _first_time_of(batch: Batch, steps: int) -> Array:
    """At the end of each stretch of so many steps: whether no earlier one was the same."""
    powers = [pow(_CODE_BASE, place, _CODE_PRIME) for place in range(steps)]
    return _at_stretch_ends(batch, _first_time(_by_stretch(batch.events, steps) @ powers % _CODE_PRIME), steps)


def _bar_ranges(batch: Batch) -> Array:
    bars = _by_stretch(np.where(batch.last_pitch >= 0, batch.last_pitch, MIDDLE_C), batch.meter.bar_steps)
    return _at_stretch_ends(batch, np.ptp(bars, axis=2), batch.meter.bar_steps)


def _added_up(counted: dict[str, Array], weights: Array | None) -> dict[str, Array]:
    stacked = np.array(list(counted.values()), dtype=np.float32)
    if weights is not None:
        stacked *= weights
    return dict(zip(counted, np.cumsum(stacked, axis=2, out=stacked)))


def running_traits(batch: Batch, weights: Array | None = None) -> dict[str, Array]:
    """`weights` [batch, steps] say how much each step counts."""
    notes, size, bar = batch.is_note, np.abs(batch.interval), batch.meter.bar_steps
    moves = notes & (batch.previous_pitch >= 0)
    bar_ends = batch.step % bar == bar - 1
    same = {bars: musical.same_as(batch, bars) for bars in (1, 2, 4, 8)}
    whole_bars = {bars: bar_ends & (count_since(alike, ~alike) >= bar) for bars, alike in same.items()}
    before, beat = note_before(batch, batch.interval), min(batch.meter.beat_lengths[0], 8)
    beat_codes = sum(delayed(batch.events, back, 0) << 6 * back for back in range(beat)) + 1
    beat_ends = batch.step % beat == beat - 1
    counted = {
        "notes": notes,
        "rests": batch.events == REST,
        "silent_steps": ~batch.is_sounding,
        "notes_on_sixteenths": notes & (batch.strength == SIXTEENTH),
        "notes_on_eighths": notes & (batch.strength == EIGHTH),
        "notes_on_beats": notes & (batch.strength >= BEAT),
        "notes_on_downbeats": notes & (batch.strength == DOWNBEAT),
        **{
            f"degree_{number}": notes & (batch.degree == degree)
            for number, degree in enumerate(MODES[batch.key.mode], 1)
        },
        **{name: moves & (size >= least) & (size <= most) for name, (least, most) in INTERVALS.items()},
        "rises": batch.interval > 0,
        "turns": batch.interval * before < 0,
        "returns": notes & (batch.events == note_before(batch, batch.previous_pitch, -1)),
        "semitones_moved": size,
        "height": (batch.last_pitch - MIDDLE_C) * (batch.last_pitch >= 0) / bar,
        **{f"notes_as_{bars}_bars_ago": notes & alike for bars, alike in same.items()},
        **{f"bars_as_{bars}_bars_ago": whole for bars, whole in whole_bars.items()},
        "notes_as_half_a_bar_ago": notes & (batch.events == delayed(batch.events, max(1, bar // 2))),
        "notes_as_a_beat_ago": notes & (batch.events == delayed(batch.events, batch.meter.beat_lengths[0])),
        "tonics_on_beats": notes & (batch.degree == 0) & (batch.strength >= BEAT),
        "octaves": size == 12,
        "semitones": size == 1,
        "odd_leaps": np.isin(size, (6, 10, 11)) | (size > 12),
        "leaps_in_a_row": (size > 2) & (np.abs(before) > 2),
        "steps_onward": (size <= 2) & (np.abs(before) <= 2) & (batch.interval * before > 0),
        "new_moves": _first_time(moves * (batch.events * EVENT_COUNT + batch.previous_pitch)) & moves,
        "new_beats": _first_time(beat_codes * beat_ends) & beat_ends,
        **{f"rule_{rule.__name__}": rule(batch) for rule in _RULES},
    }
    lowest, highest = extremes(batch)
    pitches = np.bitwise_count(np.bitwise_or.accumulate((1 << batch.events) * notes, axis=1))
    running = _added_up(counted, weights)
    return running | {"range": highest - lowest, "highest": highest, "lowest": lowest, "pitches_used": pitches}


def finer_traits(batch: Batch, running: dict[str, Array], weights: Array | None = None) -> dict[str, Array]:
    """Beside the `running` traits, which runs of format 1 had alone: the reuse of figures, contour and lengths."""
    notes, earlier, figures = batch.is_note, [batch.events], [batch.events]
    for _ in range(_LONG_FIGURE_NOTES - 1):
        earlier.append(note_before(batch, earlier[-1], NO_EVENT))
        figures.append(figures[-1] * (EVENT_COUNT + 1) + earlier[-1] + 1)
    shape = sum(
        (later - first + EVENT_COUNT) << 7 * place
        for place, (later, first) in enumerate(itertools.pairwise(earlier[:_FIGURE_NOTES]))
    )
    height = (batch.last_pitch - _MIDDLE_OF_RANGE) * (batch.last_pitch >= 0)
    held, angle = count_since(~notes, notes), np.pi * (batch.step + 0.5) / batch.length
    gap, bar = delayed(held, fill=0) + 1, batch.meter.bar_steps
    moves, strong = notes & (batch.previous_pitch >= 0), notes & (batch.strength >= STRONG_BEAT)
    counted = {
        **{f"gaps_of_{steps}_steps": moves & (gap == steps) for steps in _GAP_STEPS},
        **{
            f"falling_{name}": (-batch.interval >= INTERVALS[name][0]) & (-batch.interval <= INTERVALS[name][1])
            for name in ("seconds", "thirds")
        },
        **{
            f"strong_degree_{number}": strong & (batch.degree == MODES[batch.key.mode][number - 1])
            for number in (1, 2, 3, 5)
        },
        "new_bars": _first_time_of(batch, bar),
        "new_half_bars": _first_time_of(batch, max(1, bar // 2)),
        "bar_ranges": _bar_ranges(batch) / 4,
        "semitones_from_its_mean": np.abs(height - np.cumsum(height, axis=1) / (batch.step + 1)) / bar,
        "new_figures": _first_time(figures[_FIGURE_NOTES - 1] * notes) & notes,
        "new_long_figures": _first_time(figures[-1] * notes) & notes,
        "new_shapes": _first_time(shape * notes) & notes,  # figures, at whatever pitch
        **{f"notes_held_past_{steps}_steps": batch.is_sounding & (held == steps) for steps in _HELD_STEPS},
        "semitones_from_the_middle": notes * np.abs(height),
        **{f"contour_{waves}": height * np.cos(waves * angle) / batch.meter.bar_steps for waves in _CONTOUR_HALF_WAVES},
    }
    finer = _added_up(counted, weights)
    return finer | {f"root_of_{name}": 2 * np.sqrt(np.abs((running | finer)[name])) for name in _RARE}
