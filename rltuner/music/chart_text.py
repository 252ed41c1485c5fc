"""A tune's harmony as a chart that can be edited and given back as `--chords`."""

from rltuner.music.harmony import chord_at
from rltuner.music.tune import Tune, first_bar_line

_BARS_A_LINE = 8


def chart_lines(tune: Tune) -> list[str]:
    """The chord on each beat; one that holds is left out where the bar still reads the same."""
    bars = []
    for line in range(first_bar_line(tune), tune.length_steps, tune.meter.bar_steps):
        steps = (min(line + beat, tune.length_steps - 1) for beat in tune.meter.beat_starts)
        beats = [chord_at(tune.harmony, step).symbol for step in steps]
        half = (len(beats) + 1) // 2
        if len(set(beats[:half])) == 1 and len(set(beats[half:])) <= 1:
            bars.append(" ".join(dict.fromkeys(beats)))
        else:
            bars.append(" ".join("/" if symbol == before else symbol for before, symbol in zip(["", *beats], beats)))
    return [f"| {' | '.join(bars[first : first + _BARS_A_LINE])} |" for first in range(0, len(bars), _BARS_A_LINE)]
