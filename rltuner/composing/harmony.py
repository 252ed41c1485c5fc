"""The chords that a melody is written over: a chart's, or the primer's own."""

import itertools
from collections import Counter
from collections.abc import Sequence

from rltuner.errors import warn
from rltuner.music.chart import Chart
from rltuner.music.chords import Chord, parse_chord
from rltuner.music.harmony import ChordSpan, chord_at, chord_changes, harmony_from_changes
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune


def key_of_chart(chords: Sequence[Chord]) -> Key:
    """The major or minor key with few foreign notes, whose own chord opens, closes or follows its dominant."""
    chords = [chord for chord, _ in itertools.groupby(chords) if chord.intervals]
    keys = (Key.of(tonic, mode) for mode in ("major", "minor") for tonic in range(12))
    return min(keys, key=lambda key: (round(_misfit(chords, key), 6), abs(key.fifths))) if chords else Key()


def _misfit(chords: Sequence[Chord], key: Key) -> float:
    foreign = 0.0
    for chord, times in Counter(chords).items():
        root = (chord.root - key.tonic) % 12
        scale = {*key.scale, 11} if root in (7, 11) else key.scale  # a minor key's dominant has the leading note
        # Sevenths and ninths leave the key more readily than triads do, as in a blues.
        weights = (1 if each in (0, 3, 4, 6, 7) else 0.4 for each in chord.intervals if (root + each) % 12 not in scale)
        foreign += times * sum(weights)
    other_third = 7 - key.triad[1]
    is_home = [
        chord.root == key.tonic and (key.triad[1] in chord.intervals or other_third not in chord.intervals)
        for chord in chords
    ]
    is_dominant = [(chord.root - key.tonic) % 12 == 7 and 4 in chord.intervals for chord in chords]
    leads_to_dominant = [(chord.root - key.tonic) % 12 in (2, 5) for chord in chords]
    arrivals = [index for index, home in enumerate(is_home) if home and is_dominant[index - 1]]
    has_full_cadence = any(leads_to_dominant[(index - 2) % len(chords)] for index in arrivals)
    signs = is_home[0] + 0.9 * is_home[-1] + 0.3 * any(is_home) + 0.5 * bool(arrivals) + 0.6 * has_full_cadence
    return 6 * foreign / len(chords) - signs


def harmony_of_chart(chart: Chart, meter: Meter, pickup_steps: int, steps: int) -> list[ChordSpan]:
    bars = -(-(steps - pickup_steps) // meter.bar_steps)
    if len(chart.bars) > bars:
        warn(f"the chart has {len(chart.bars)} bars and the melody {bars}, so it is cut; drop --bars to use it all")
    return chart.harmony(meter, pickup_steps, steps)


def harmony_after(primer: Tune, key: Key, steps: int, closes: bool) -> list[ChordSpan]:
    """The primer's chords, and then the same again for as long as is needed, coming home if the melody `closes`."""
    bar, first = primer.meter.bar_steps, primer.pickup_steps
    period = -(-(primer.length_steps - first) // bar) * bar
    changes = sorted(chord_changes(primer.harmony, primer.length_steps).items())
    lap = [(first, chord_at(primer.harmony, first)), *((step, chord) for step, chord in changes if step > first)]
    for later in range(period, steps - first, period) if period else ():
        changes += [(step + later, chord) for step, chord in lap]
    harmony = harmony_from_changes(changes, steps)
    last_bar = steps - 1 - (steps - 1 - first) % bar
    if closes and last_bar >= first + period and chord_at(harmony, steps - 1).root != key.tonic:
        cadence = _cadence(chord_at(harmony, steps - 1), key, primer.meter, last_bar, steps)
        cadence = [change for change in cadence if change[0] >= first + period]
        harmony = harmony_from_changes([*(each for each in changes if each[0] < cadence[0][0]), *cadence], steps)
    return harmony


def _cadence(last: Chord, key: Key, meter: Meter, last_bar: int, steps: int) -> list[tuple[int, Chord]]:
    """The tonic's chord in the middle of the last bar; or, where it has none, at its start, with `last` just before."""
    home, beats = parse_chord(key.tonic_name + ("m" if 3 in key.triad else "")), meter.beat_starts
    middle = last_bar + beats[len(beats) // 2]
    if len(beats) % 2 == 0 and middle < steps:
        return [(middle, home)]
    return [(last_bar - meter.beat_lengths[-1], last), (last_bar, home)]
