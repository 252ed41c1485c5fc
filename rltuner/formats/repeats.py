"""Repeat signs that make one format play a score as the other does.

In ABC a closing sign with no opening one may go back to a double bar, and a last ending needs no end.
"""

import dataclasses

from rltuner.music.score import Score, Staff, Time
from rltuner.music.signs import Signs
from rltuner.notation.layout import lay_out
from rltuner.notation.order import playing_order, repeats_of

DOUBLE_LINES = ("light-light", "light-heavy", "heavy-light", "heavy-heavy", "heavy")


def signed_for(score: Score, target: str) -> Score:
    """Its staves have the same bars and signs."""
    if score.format == target or not any(bar.signs for bar in score.staves[0].bars):
        return score
    layout = lay_out(score.staves)
    repeats, added = repeats_of(layout.lines), list[tuple[Time, Signs]]()
    if target == "musicxml":
        stops = {bars.stop for repeat in repeats for bars in repeat.endings if bars}
        added = [(layout.times[stop], Signs(bracket_stops=True)) for stop in stops]
        lines = [line._replace(double=False, bracket_stops=index in stops) for index, line in enumerate(layout.lines)]
    else:
        closings = ["", *(bar.closing for _, bar in layout.bars)]
        lines = [
            line._replace(
                bracket_stops=False, double=bool(line.times or line.opens or line.label or style in DOUBLE_LINES)
            )
            for line, style in zip(layout.lines, closings)
        ]
    if _order(lines, score) != _order(layout.lines, score):
        added += [(layout.times[repeat.body.start], Signs(opens=True)) for repeat in repeats]
    return dataclasses.replace(score, staves=[_with(staff, added) for staff in score.staves]) if added else score


def _order(lines: list[Signs], score: Score) -> list[int]:
    return [turn.bar for turn in playing_order(lines, score.part_order)[0]]


def _with(staff: Staff, added: list[tuple[Time, Signs]]) -> Staff:
    opening, closing = ({time: signs for time, signs in added if signs.opens == opens} for opens in (True, False))
    bars = []
    for start, bar in staff.timed_bars():
        own: list[tuple[Time, Signs]] = [(0, opening[start])] if start in opening else []
        own += [(bar.length, closing[end])] if (end := start + bar.length) in closing else []
        bars.append(dataclasses.replace(bar, signs=[*bar.signs, *own]) if own else bar)
    return dataclasses.replace(staff, bars=bars)
