"""How ABC's voices lie on staves: the `%%score` directive, read and written."""

import itertools
import re
from collections.abc import Collection, Sequence

from rltuner.music.meter import Meter
from rltuner.music.score import Staff, Time
from rltuner.notation.layout import signs_by_time


def arranged_staves(voices: dict[str, Staff], layout: str, merged: Collection[str]) -> list[Staff]:
    """Joins the staves as the directive has them. Those that stand in another order there are left apart.

    A voice that is `merged` is a further layer of the staff before it.
    """
    order, previous = {identifier: index for index, identifier in enumerate(voices)}, ""
    depth, is_first, groups, group = {"(": 0, "{": 0, "[": 0}, dict[str, bool](), itertools.count(1), 0
    for token in re.findall(r"[(){}\[\]]|[^\s(){}\[\]|*]+", layout[:5000]):
        if token in depth:
            depth[token], is_first[token] = 1, True
            group = next(groups) if token == "[" else group
        elif token in ")}]":
            depth["({["[")}]".index(token)]] = 0
        elif token in voices:
            follows = order[token] == order.get(previous, -2) + 1
            shares, is_braced = (depth[each] and not is_first[each] and follows for each in "({")
            voices[token].join = "shared" if shares else "brace" if is_braced else ""
            voices[token].group, is_first, previous = group * depth["["], dict.fromkeys(depth, False), token
    staves: list[Staff] = []
    for identifier, staff in voices.items():
        if identifier in merged and staff.join == "shared" and _are_alike(staves[-1], staff):
            _add_layer(staves[-1], staff)
        else:
            staves.append(staff)
    return staves


def _are_alike(staff: Staff, other: Staff) -> bool:
    return [bar.length for bar in staff.bars] == [bar.length for bar in other.bars]


def _add_layer(staff: Staff, other: Staff) -> None:
    layer = 1 + max((layer for bar in staff.bars for layer in bar.layers), default=0)
    for bar, more in zip(staff.bars, other.bars):
        if notes := [note for note in more.layers.get(0, []) if note.heads or not note.is_hidden]:
            bar.layers[layer] = notes


def layout_of(staves: Sequence[Staff], identifiers: Sequence[Sequence[str]]) -> str:
    """`identifiers` has each staff's voices."""
    parts: list[tuple[int, list[list[str]]]] = []
    for staff, voices in zip(staves, identifiers):
        if not parts or not staff.join:
            parts.append((staff.group, [list(voices)]))
        elif staff.join == "brace":
            parts[-1][1].append(list(voices))
        else:
            parts[-1][1][-1] += voices

    def wrapped(items: Sequence[str], brackets: str) -> str:
        return brackets[:1] + " ".join(items) + brackets[1:] if len(items) > 1 else items[0]

    groups = itertools.groupby(parts, lambda part: part[0])
    return " ".join(
        wrapped(
            [wrapped([wrapped(shared, "()") for shared in part], "{}") for _, part in members], "[]" if group else ""
        )
        for group, members in groups
    )


def mark_own_repeats(staves: Sequence[Staff]) -> None:
    """A voice that does not keep in step with the first one is played by its own signs."""

    def repeats(staff: Staff) -> set[Time]:
        return {time for time, signs in signs_by_time([staff]).items() if signs.times or signs.ending}

    def pickup(staff: Staff) -> Time:
        return max(0, (staff.bars[0].meter or Meter()).bar_steps - staff.bars[0].length)

    lead = staves[0]
    lead_repeats, lead_length, lead_pickup = repeats(lead), lead.length, pickup(lead)
    bar_steps = (lead.bars[0].meter or Meter()).bar_steps
    for staff in staves[1:]:
        as_long = staff.length == lead_length
        agrees = repeats(staff) <= lead_repeats or (as_long and not lead_repeats)
        fits = as_long or (pickup(staff) == lead_pickup and staff.length < lead_length + bar_steps)
        staff.has_own_repeats = not (agrees and fits)
