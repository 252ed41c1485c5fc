"""The chords that a melody is written over: a chart's, or the primer's own."""

from rltuner.errors import warn
from rltuner.music.chart import Chart
from rltuner.music.chords import parse_chord
from rltuner.music.harmony import ChordSpan, chord_at, harmony_from_changes
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune


def harmony_of_chart(chart: Chart, meter: Meter, pickup_steps: int, steps: int) -> list[ChordSpan]:
    bars = -(-(steps - pickup_steps) // meter.bar_steps)
    if len(chart.bars) > bars:
        warn(f"the chart has {len(chart.bars)} bars and the melody {bars}, so it is cut; drop --bars to use it all")
    return chart.harmony(meter, pickup_steps, steps)


def harmony_after(primer: Tune, key: Key, steps: int, closes: bool) -> list[ChordSpan]:
    """The primer's chords, and then the same again for as long as is needed, coming home if the melody `closes`."""
    bar, first = primer.meter.bar_steps, primer.pickup_steps
    period = -(-(primer.length_steps - first) // bar) * bar
    starts = {span.start_step for span in primer.harmony} | set(range(first, first + period, bar))
    starts |= {span.end_step for span in primer.harmony if span.end_step < primer.length_steps}
    changes = [(step, chord_at(primer.harmony, step)) for step in sorted(starts)]
    lap = [(step, chord) for step, chord in changes if step >= first]
    for later in range(period, steps - first, period) if period else ():
        changes += [(step + later, chord) for step, chord in lap]
    harmony = harmony_from_changes(changes, steps)
    last_bar = steps - 1 - (steps - 1 - first) % bar
    if closes and last_bar >= first + period and chord_at(harmony, steps - 1).root != key.tonic:
        home = parse_chord(key.tonic_name + ("m" if 3 in key.triad else ""))
        beats = primer.meter.beat_starts
        middle = beats[len(beats) // 2] if len(beats) % 2 == 0 else 0
        arrival = last_bar + middle if last_bar + middle < steps else last_bar
        harmony = harmony_from_changes([*(each for each in changes if each[0] < arrival), (arrival, home)], steps)
    return harmony
