"""Chord charts against a score: a chart's bars are the score's, as printed."""

import dataclasses
import itertools
import re
from collections.abc import Sequence

from rltuner.errors import InputError
from rltuner.music.chart import Chart, parse_chart, places_in_bar
from rltuner.music.chords import NO_CHORD, Chord
from rltuner.music.harmony import ChordSpan, harmony_from_changes
from rltuner.music.meter import MAX_BAR_STEPS, Meter
from rltuner.music.moving import shifted, within
from rltuner.music.source import PlayedBar
from rltuner.music.tune import Tune
from rltuner.notation.fitting import bars_of
from rltuner.notation.numbering import first_playings
from rltuner.notation.symbols import Symbols, harmony_of, symbols_of, with_opening

_BARS_A_LINE = 8
_Bar = list[PlayedBar]  # the parts of one bar of a chart


def whole_harmony(tune: Tune) -> list[ChordSpan]:
    """With the chords of any bars before step 0."""
    if not (source := tune.source):
        return tune.harmony
    return shifted(with_opening(source.opening, shifted(tune.harmony, source.origin), source.origin), -source.origin)


def with_harmony(tune: Tune, harmony: Sequence[ChordSpan]) -> Tune:
    """`harmony` may start before step 0."""
    if source := tune.source:
        source = dataclasses.replace(
            source, opening=shifted((span for span in harmony if span.start_step < 0), source.origin)
        )
    return dataclasses.replace(tune, harmony=within(harmony, 0, tune.length_steps), source=source)


def _chart_bars(bars: Sequence[PlayedBar], length_steps: int) -> list[_Bar]:
    """A pickup has no place among them."""
    found: list[_Bar] = []
    for bar in (bar for bar in bars if not bar.is_pickup and bar.start_step < length_steps):
        if found and bar.phase and found[-1][-1].number == bar.number and bar.written > found[-1][-1].written:
            found[-1].append(bar)
        else:
            found.append([bar])
    return found


def _steps(parts: _Bar) -> list[tuple[PlayedBar, int]]:
    return [(part, step) for part in parts for step in range(part.end_step - part.start_step)]


def _places(count: int, parts: _Bar) -> list[int]:
    """A bar that is too long, or too short for so many, is taken for one of its own length."""
    steps, meter = len(_steps(parts)), parts[0].meter
    if count <= meter.bar_steps >= steps and (places := places_in_bar(count, meter))[-1] < steps:
        return places
    return places_in_bar(count, Meter.lasting(min(max(steps, 1), MAX_BAR_STEPS)))


def chart_lines(tune: Tune) -> list[str]:
    """Its harmony as a chart that gives the same harmony back. A slash holds the chord before."""
    bars, length = bars_of(tune), tune.length_steps
    symbols, printed = symbols_of(whole_harmony(tune), bars, length), _chart_bars(first_playings(bars), length)
    if printed:  # N.C. opens it, unless a chord is held into its first bar: from a pickup, or round a repeat
        first = printed[0][0].written
        opened = symbols | {first: tuple(({0: NO_CHORD} | dict(symbols[first])).items())}
        symbols = opened if harmony_of(opened, bars, length) == harmony_of(symbols, bars, length) else symbols
    texts = [_bar_text(parts, symbols) for parts in printed]
    return [f"| {' | '.join(texts[first : first + _BARS_A_LINE])} |" for first in range(0, len(texts), _BARS_A_LINE)]


def _bar_text(parts: _Bar, symbols: Symbols) -> str:
    steps = _steps(parts)[:MAX_BAR_STEPS]
    chords = {
        place: chord for place, (part, step) in enumerate(steps) for at, chord in symbols[part.written] if at == step
    }
    beats = [beat for beat in parts[0].meter.beat_starts if beat < len(steps)]

    def fits(places: list[int]) -> bool:
        """Slashes would mislead unless they count beats, or all the signs last alike."""
        is_even = len({later - place for place, later in itertools.pairwise([*places, len(steps)])}) == 1
        return chords.keys() <= set(places) and (is_even or places == beats or len(places) == max(len(chords), 1))

    counts = (len({0, *chords}), *range(max(len(beats), 1), len(steps) + 1))
    places = next(filter(fits, (_places(count, parts) for count in counts)))
    return " ".join(_typed(chords[place]) if place in chords else "/" for place in places)


def _typed(chord: Chord) -> str:
    return chord.plain if re.search(r"[\s,;|:]|-[A-G]|[–—]|^\(", chord.symbol) else chord.symbol


def charted(tune: Tune, text: str) -> list[ChordSpan]:
    """A chart as its `whole_harmony`. It may also leave out silent opening bars, or have the repeats written out."""
    bars, chart = bars_of(tune), parse_chart(text, tune.key, tune.meter)
    # Printed lines that have been pasted into one have two bar lines at each join.
    for each in (
        chart,
        parse_chart(re.sub(r"\|[ \t]+\|(?!:)", "|", text), tune.key, tune.meter) if "| |" in text else chart,
    ):
        if (harmony := laid_over(tune, bars, each)) is not None:
            return harmony
    most = len(_chart_bars(first_playings(bars), tune.length_steps))
    times, spare = divmod(most, len(chart.bars))
    mend = "give a chord for each bar" if spare else f'to repeat it, write "|: ... :| x{times}"'
    as_printed = " as printed" * (len(first_playings(bars)) < len(bars))
    raise InputError(
        f"the chart has {len(chart.bars)} bar{'s' * (len(chart.bars) > 1)} and the melody {most}{as_printed}"
        f"{' after its pickup' * bars[0].is_pickup}; {mend}"
    )


def laid_over(tune: Tune, bars: Sequence[PlayedBar], chart: Chart) -> list[ChordSpan] | None:
    """None where the chart has another length. It may leave out closing bars in which no note is struck."""
    length, own = tune.length_steps, whole_harmony(tune)
    for is_printed in (True, False):
        every = _chart_bars(first_playings(bars) if is_printed else bars, length)
        opening = sum(2 * tune.notes[0].start_step >= parts[0].start_step + parts[-1].end_step for parts in every)
        closing = len(
            list(itertools.takewhile(lambda parts: parts[0].start_step > tune.notes[-1].start_step, reversed(every)))
        )
        for skipped in dict.fromkeys((0, max(opening - 1, 0), opening)):
            if len(every) - closing <= skipped + len(chart.bars) <= len(every):
                chosen = every[skipped : skipped + len(chart.bars)]
                return (_as_printed if is_printed else _as_played)(own, bars, chosen, chart, length)
    return None


def _placed(chosen: Sequence[_Bar], chart: Chart) -> list[tuple[PlayedBar, int, Chord]]:
    placed = [
        (*_steps(parts)[place], chord)
        for parts, chords in zip(chosen, chart.bars)
        for place, chord in zip(_places(len(chords), parts), chords)
        if chord and place < len(_steps(parts))
    ]
    if all(chord == NO_CHORD for *_, chord in placed):
        raise InputError("the chart has no chord; give some, or auto")
    return placed


def _as_printed(
    own: Sequence[ChordSpan], bars: Sequence[PlayedBar], chosen: Sequence[_Bar], chart: Chart, length: int
) -> list[ChordSpan]:
    """The tune's own chords stay where the chart has no bar: over a pickup, and before its first."""
    symbols = symbols_of(own, bars, length)
    symbols |= {bar.written: () for bar in bars if not bar.is_pickup and bar.written >= chosen[0][0].written}
    for bar, step, chord in _placed(chosen, chart):
        symbols[bar.written] += ((step, chord),)
    return harmony_of(symbols, bars, length)


def _as_played(
    own: Sequence[ChordSpan], bars: Sequence[PlayedBar], chosen: Sequence[_Bar], chart: Chart, length: int
) -> list[ChordSpan]:
    origin, first = min(bars[0].start_step, 0), chosen[0][0].start_step
    changes = [(bar.start_step + step - origin, chord) for bar, step, chord in _placed(chosen, chart)]
    return [*within(own, origin, first), *shifted(harmony_from_changes(changes, length - origin), origin)]
