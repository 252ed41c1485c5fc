"""A score for a tune that has none of its own: its form folded into repeats, with labels and line breaks."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.meter import Meter
from rltuner.music.moving import shifted
from rltuner.music.score import (
    Bar,
    ChordSymbol,
    Credit,
    Mark,
    Score,
    Setting,
    Signature,
    Staff,
    Swing,
    Tempo,
    TimeSignature,
    exact,
)
from rltuner.music.signs import Signs
from rltuner.music.source import PlayedBar
from rltuner.music.timing import STEP_TICKS, can_swing
from rltuner.music.tune import Tune
from rltuner.notation.close_score import in_close_score
from rltuner.notation.folding import Passage, fold
from rltuner.notation.grid import Grid
from rltuner.notation.line_breaks import break_lines
from rltuner.notation.markings import set_markings
from rltuner.notation.numbering import played_bars
from rltuner.notation.staves import staff_for
from rltuner.notation.timeline import course_of
from rltuner.notation.words import set_verse

_DOTTED_QUARTER = 6


class Plan(NamedTuple):
    """A tune's bars before its notes are in them. Times count from the bar line at or before its step 0."""

    grid: Grid
    blank: Staff  # with the chord symbols and labels
    bars: list[PlayedBar]


def plan_of(tune: Tune) -> Plan:
    grid = Grid(tune)
    blank = Staff(list(_bars(grid, fold(grid, tune.form), tune.meter)))
    return Plan(grid, blank, played_bars(course_of([blank], start=grid.first), tune.meter, lambda _: tune.key))


def engraved(tune: Tune) -> Score:
    grid, blank, bars = plan_of(tune)
    blank.group = int(len(grid.lines) > 1)
    blank.bars[0].settings += [
        (0, Signature(tune.key.signed.fifths, tune.key.signed.mode, True)),
        (0, TimeSignature(str(tune.meter))),
    ]
    harmony = shifted(tune.harmony, grid.lead)
    staves = [staff_for(line, blank, bars, grid.triplets, harmony) for line in grid.lines]
    for bar, planned in zip(staves[0].bars, blank.bars):
        bar.chords, bar.marks = planned.chords, planned.marks
    opening: list[Setting] = [metronome_mark(tune.tempo_qpm, tune.meter)]
    opening += [Swing(2)] if tune.swing and can_swing(tune) else []
    staves[0].bars[0].settings += [(0, setting) for setting in opening]
    staves[0].shows_name = len(staves) > 1
    for number, verse in enumerate((tune.lyrics, *tune.verses), 1):
        if verse:
            set_verse(staves[0], bars, [(text, step + grid.lead) for text, step in verse], number)
    set_markings(staves, bars, shifted(tune.markings, grid.lead))
    staves = in_close_score(staves)
    break_lines(staves)
    return Score(staves, [Credit("title", tune.title)] if tune.title.strip() else [])


def metronome_mark(qpm: float, meter: Meter) -> Tempo:
    """In dotted quarters where they are the beat and come out whole."""
    beat = counted_beat(meter) if qpm * STEPS_PER_QUARTER / counted_beat(meter) % 1 == 0 else STEPS_PER_QUARTER
    return Tempo(qpm, beat, str(round(qpm * STEPS_PER_QUARTER / beat)))


def counted_beat(meter: Meter) -> int:
    """The steps of the note that a tempo counts."""
    return _DOTTED_QUARTER if set(meter.beat_lengths) == {_DOTTED_QUARTER} else STEPS_PER_QUARTER


def _bars(grid: Grid, passages: list[Passage], meter: Meter) -> Iterator[Bar]:
    is_labelled = sum(bool(passage.label) for passage in passages) > 1
    for passage, following in zip(passages, [*passages[1:], None]):
        lines = range(passage.start + 1 + -(passage.start + 1) % grid.bar_steps, passage.end, grid.bar_steps)
        bars = []
        for start, end in itertools.pairwise([passage.start, *lines, passage.end]):
            chords = [
                ChordSymbol(exact(grid.tick(step) - grid.tick(start), STEP_TICKS), passage.chords[step].symbol)
                for step in range(start, end)
                if step in passage.chords
            ]
            bars.append(Bar(meter, end - start, chords=chords, is_counted=start % grid.bar_steps == 0))
        first, last = bars[0], bars[-1]
        if is_labelled and passage.label:
            first.marks.append(Mark(0, "label", passage.label, "above", Signs(label=passage.label)))
        if passage.ending:
            first.signs.append((0, Signs(ending=frozenset({passage.ending}))))
            last.signs.append((last.length, Signs(bracket_stops=True)))
        elif passage.again_after:
            first.signs.append((0, Signs(opens=True)))
        if passage.closes_repeat:
            last.signs.append((last.length, Signs(times=2)))
        if passage.closes_repeat or following is None:
            last.closing = "light-heavy"
        elif passage.ending or ((following.label or following.again_after) and passage.end > grid.bar_steps):
            last.closing = "light-light"
        yield from bars
