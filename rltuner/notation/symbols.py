"""A harmony as chord symbols in a score's bars, and those symbols as they are played."""

import bisect
import dataclasses
from collections.abc import Iterable, Mapping, Sequence

from rltuner.music.chords import NO_CHORD, Chord, chord_or_none, parse_chord
from rltuner.music.harmony import ChordSpan, chord_at, chord_changes, harmony_from_changes
from rltuner.music.moving import within
from rltuner.music.score import ChordSymbol, Score, Signature, Staff, Time, Transposition, nearest_step
from rltuner.music.source import PlayedBar
from rltuner.music.transposition import Interval
from rltuner.notation.clips import GridLine
from rltuner.notation.numbering import first_playings
from rltuner.notation.timeline import Stretch, in_force, played_changes, settings_of

Symbols = dict[Time, tuple[tuple[int, Chord], ...]]  # by each bar's written time: the steps into it, and the chords


def sounding_symbols(staff: Staff) -> list[tuple[Time, str]]:
    """By written time, without the alternatives."""
    symbols = [
        (start + chord.start, chord.symbol)
        for start, bar in staff.timed_bars()
        for chord in bar.chords
        if not chord.is_alternative
    ]
    if not symbols or not (transpositions := settings_of(staff, Transposition)):
        return symbols
    signatures = settings_of(staff, Signature)

    def sounding(time: Time, symbol: str) -> str:
        fifths, (semitones,) = (
            in_force(signatures, time, Signature(0)).fifths,
            in_force(transpositions, time, Transposition(0)),
        )
        return Interval.under(fifths or 0, semitones).symbol(parse_chord(symbol))

    return [(time, sounding(time, symbol)) for time, symbol in symbols]


def harmony_on_steps(changes: Iterable[tuple[Time | float, str]], end_step: int) -> list[ChordSpan]:
    chords = ((nearest_step(time), chord_or_none(symbol)) for time, symbol in changes)
    return harmony_from_changes([(step, chord) for step, chord in chords if chord], end_step)


def with_opening(opening: Sequence[ChordSpan], harmony: Sequence[ChordSpan], origin: int) -> list[ChordSpan]:
    """A tune's harmony after the chords of the bars before it, of which the last may be held into it."""
    held = opening[-1] if opening and opening[-1].end_step > origin else None
    if held and harmony and harmony[0][:2] == (held.symbol, origin):
        return [*opening[:-1], held._replace(length_steps=harmony[0].end_step - held.start_step), *harmony[1:]]
    return [*within(opening, 0, origin), *harmony]


def symbols_of(harmony: Sequence[ChordSpan], bars: Sequence[PlayedBar], end_step: int) -> Symbols:
    """What each bar has in its first playing; and N.C. where a repeat goes back to before the first chord."""
    by_step = chord_changes(harmony, end_step)
    changes = sorted(by_step.items())
    symbols: Symbols = {}
    for bar in first_playings(bars):
        first, last = (bisect.bisect_left(changes, (step,)) for step in (bar.start_step, bar.end_step))
        symbols[bar.written] = tuple((step - bar.start_step, chord) for step, chord in changes[first:last])
    chordless = {bar.written for bar in bars if harmony and bar.start_step < harmony[0].start_step}
    for bar in bars:
        if bar.written in chordless and by_step.get(bar.start_step) == NO_CHORD:
            symbols[bar.written] = tuple(({0: NO_CHORD} | dict(symbols[bar.written])).items())
    return symbols


def harmony_of(symbols: Symbols, bars: Sequence[PlayedBar], end_step: int) -> list[ChordSpan]:
    """The symbols as they are played, by the rules that reading has."""
    written = [(time + step, chord.symbol) for time, chords in symbols.items() for step, chord in chords]
    stretches = [Stretch(bar.written, bar.written + bar.length, bar.start - bar.written) for bar in bars]
    origin = min(0, bars[0].start_step)  # a harmony has no steps below 0
    changes = [(time - origin, symbol) for time, symbol in played_changes(written, stretches)]
    return [span._replace(start_step=span.start_step + origin) for span in harmony_on_steps(changes, end_step - origin)]


def can_be_printed(harmony: Sequence[ChordSpan], bars: Sequence[PlayedBar], end_step: int) -> bool:
    """Whether one set of symbols gives every playing of these bars its chords."""
    printed = harmony_of(symbols_of(harmony, bars, end_step), bars, end_step)
    steps = {step for span in (*harmony, *printed) for step in (span.start_step, span.end_step)}
    return all(chord_at(harmony, step) == chord_at(printed, step) for step in steps)


def with_symbols(score: Score, bars: Sequence[PlayedBar], symbols: Symbols, grid: GridLine) -> Score:
    """The score with other symbols in those bars that `symbols` has. They stand where the old ones did."""
    holder = next((index for index, staff in enumerate(score.staves) if any(bar.chords for bar in staff.bars)), None)
    holder = score.melody_index if holder is None else holder
    changed = {bar.written: bar for bar in first_playings(bars) if bar.written in symbols}
    staves = [
        _staff_with(staff, changed, symbols if index == holder else {}, grid)
        for index, staff in enumerate(score.staves)
    ]
    return dataclasses.replace(score, staves=staves)


def _staff_with(staff: Staff, changed: Mapping[Time, PlayedBar], symbols: Symbols, grid: GridLine) -> Staff:
    if not symbols and not any(bar.chords for bar in staff.bars):
        return staff
    times, transpositions, bars = sorted(changed), settings_of(staff, Transposition), []
    for start, bar in staff.timed_bars():
        chords = bar.chords
        for time in times[bisect.bisect_left(times, start) : bisect.bisect_left(times, start + bar.length)]:
            played, (semitones,) = changed[time], in_force(transpositions, time, Transposition(0))
            chords = [chord for chord in chords if not 0 <= start + chord.start - time < played.length]
            for step, chord in symbols.get(time, ()):
                offset = time - start + grid.time(played.start_step + step) - played.start_step
                symbol = Interval.under(played.key.fifths, -semitones).symbol(chord)
                chords += [ChordSymbol(offset, symbol)] if offset < bar.length else []
        bars.append(bar if chords is bar.chords else dataclasses.replace(bar, chords=sorted(chords)))
    return dataclasses.replace(staff, bars=bars)
