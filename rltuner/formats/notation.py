"""A tune as it is written down: bars of note values, with ties, accidentals and beams. Shared by MusicXML and ABC."""

from collections.abc import Iterator
from dataclasses import dataclass

from rltuner.music.chords import Chord
from rltuner.music.key import signature_alters
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune, barred

_VALUES = (24, 16, 12, 8, 6, 4, 3, 2, 1)


@dataclass
class Symbol:
    start: int  # steps into the bar
    steps: int
    spelling: tuple[str, int, int] | None  # letter, alteration and octave; None for a rest
    shows_accidental: bool = False
    tied_back: bool = False
    tied_on: bool = False
    beamed_back: bool = False


@dataclass
class WrittenBar:
    symbols: list[Symbol]
    chord: Chord | None
    is_pickup: bool = False


def written_bars(tune: Tune) -> list[WrittenBar]:
    notes, frame = barred(tune)
    size = tune.meter.bar_steps
    bars = [WrittenBar([], tune.chords[bar % len(tune.chords)] if tune.chords else None) for bar in range(frame.bars)]
    spans: list[tuple[int | None, int, int]] = []
    for note in notes:
        spans += [(None, spans[-1][2] if spans else 0, note.start_step), (note.pitch, note.start_step, note.end_step)]
    spans.append((None, spans[-1][2] if spans else 0, frame.steps))
    for pitch, start, end in spans:
        for first, steps in _note_values(start, end, tune.meter):
            symbol = Symbol(first % size, steps, None if pitch is None else tune.key.spell(pitch))
            symbol.tied_back, symbol.tied_on = (
                pitch is not None and first > start,
                pitch is not None and first + steps < end,
            )
            bars[first // size].symbols.append(symbol)
    if len(bars) > 1 and notes and size / 2 <= notes[0].start_step < size:
        bars[0].symbols = [symbol for symbol in bars[0].symbols if symbol.start >= notes[0].start_step]
        bars[0].is_pickup = True
    for bar in bars:
        _mark_accidentals(bar.symbols, tune.key.fifths)
        _beam(bar.symbols, tune.meter)
    return bars


def _note_values(start: int, end: int, meter: Meter) -> Iterator[tuple[int, int]]:
    """Values that fill the span, split at bar lines and wherever one would hide a beat."""
    lines = (*meter.beat_starts, meter.bar_steps)
    simple = not any(length % 3 == 0 for length in meter.beat_lengths)
    while start < end:
        place = start % meter.bar_steps
        next_beat = next(line for line in lines if line > place)
        for value in _VALUES:
            stop = place + value
            within_beat = stop <= next_beat and (value != 8 or not simple or place % 4 == 0)
            whole_beats = place in lines and (stop in lines or (simple and value == 6))
            # In simple time a quarter, or a dotted one, may sit on an off-beat eighth inside a half bar.
            leaning = simple and place % 2 == 0 and value in (4, 6) and place // 8 == (stop - 1) // 8
            if value <= end - start and stop <= meter.bar_steps and (within_beat or whole_beats or leaning):
                break
        yield start, value
        start += value


def _mark_accidentals(symbols: list[Symbol], fifths: int) -> None:
    """Readers differ on whether an accidental reaches other octaves, so once a letter is in doubt it is marked."""
    signature = signature_alters(fifths)
    shown: dict[str, tuple[str, int, int] | None] = {}
    for symbol in symbols:
        if symbol.spelling:
            letter, alter, _ = symbol.spelling
            symbol.shows_accidental = (
                shown[letter] != symbol.spelling if letter in shown else alter != signature[letter]
            )
            if symbol.shows_accidental:
                shown[letter] = None if symbol.tied_back else symbol.spelling


def _beam(symbols: list[Symbol], meter: Meter) -> None:
    in_fours = meter == Meter(4, 4) and all(symbol.steps % 2 == 0 for symbol in symbols)
    breaks = (0, 8) if in_fours else meter.beat_starts
    for earlier, symbol in zip(symbols, symbols[1:]):  # noqa: RUF007
        short = all(each.spelling and each.steps < 4 for each in (earlier, symbol))
        symbol.beamed_back = short and symbol.start not in breaks
