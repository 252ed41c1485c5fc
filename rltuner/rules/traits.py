"""Whole-melody statistics that `like` matches, each as a running value whose last step is the statistic."""

import numpy as np

from rltuner.music.events import MIDDLE_C, REST, Array, delayed
from rltuner.music.key import MODES
from rltuner.music.meter import BEAT, DOWNBEAT, EIGHTH, SIXTEENTH
from rltuner.rules import musical, paper
from rltuner.rules.batch import Batch, count_since, extremes, note_before

_INTERVALS = {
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


def running_traits(batch: Batch) -> dict[str, Array]:
    notes, size, bar = batch.is_note, np.abs(batch.interval), batch.meter.bar_steps
    moves = notes & (batch.previous_pitch >= 0)
    bar_ends = batch.step % bar == bar - 1
    same = {bars: musical.same_as(batch, bars) for bars in (1, 2, 4, 8)}
    whole_bars = {bars: bar_ends & (count_since(alike, ~alike) >= bar) for bars, alike in same.items()}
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
        **{name: moves & (size >= least) & (size <= most) for name, (least, most) in _INTERVALS.items()},
        "rises": batch.interval > 0,
        "turns": batch.interval * note_before(batch, batch.interval) < 0,
        "returns": notes & (batch.events == note_before(batch, batch.previous_pitch, -1)),
        "semitones_moved": size,
        "height": (batch.last_pitch - MIDDLE_C) * (batch.last_pitch >= 0) / bar,
        **{f"notes_as_{bars}_bars_ago": notes & alike for bars, alike in same.items()},
        **{f"bars_as_{bars}_bars_ago": whole for bars, whole in whole_bars.items()},
        "notes_as_half_a_bar_ago": notes & (batch.events == delayed(batch.events, max(1, bar // 2))),
        **{f"rule_{rule.__name__}": rule(batch) for rule in _RULES},
    }
    lowest, highest = extremes(batch)
    pitches = np.bitwise_count(np.bitwise_or.accumulate((1 << batch.events) * notes, axis=1))
    running = {name: np.cumsum(values, axis=1, dtype=np.float32) for name, values in counted.items()}
    return running | {"range": highest - lowest, "highest": highest, "pitches_used": pitches}
