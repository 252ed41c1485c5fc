"""What both readers of notation do to the bars that they have read."""

import re
from collections.abc import Sequence

from rltuner.music.meter import Meter
from rltuner.music.score import Bar


def without_empty_bars(bars: Sequence[Bar]) -> list[Bar]:
    """What stands in a bar of no length goes to the next one's start, or after the last to that one's end."""
    kept: list[Bar] = []
    waiting = Bar()
    for bar in bars:
        if not bar.length:
            waiting.signs += [(0, signs) for _, signs in bar.signs]
            waiting.marks += [mark._replace(start=0) for mark in bar.marks]
            waiting.settings += [(0, setting) for _, setting in bar.settings]
            continue
        if waiting.signs or waiting.marks or waiting.settings:
            bar.signs, bar.marks = waiting.signs + bar.signs, waiting.marks + bar.marks
            bar.settings, waiting = waiting.settings + bar.settings, Bar()
        kept.append(bar)
    if kept:
        kept[-1].signs += [(kept[-1].length, signs) for _, signs in waiting.signs]
        kept[-1].marks += [mark._replace(start=kept[-1].length) for mark in waiting.marks]
    return kept


def meter_pairs(text: str) -> list[tuple[str, str]]:
    """The (beats, unit) pairs of a time signature that add up: "2/4+3/8" has two."""
    pairs = re.findall(r"(\d{1,3}(?:\+\d{1,3})*)/(\d{1,3})", {"C": "4/4", "C|": "2/2"}.get(text, text))
    return pairs if all(int(unit) > 0 for _, unit in pairs) else []


def meter_of(text: str) -> Meter | None:
    if not (pairs := meter_pairs(text)):
        return None
    finest = max(int(unit) for _, unit in pairs)
    beats = sum(sum(map(int, count.split("+"))) * finest // int(unit) for count, unit in pairs)
    return Meter.fitting(beats, finest)
