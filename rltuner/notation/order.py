"""The order in which written bars are played: repeats, endings, jumps and parts.

A piece is given as its bar lines, each with its signs. Bar `i` lies between lines `i` and `i + 1`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rltuner.music.limits import check_bars
from rltuner.music.signs import DA_CAPO, UNNUMBERED, Signs

MOST_PASSES = 32
_NO_SEGNO = "a dal segno was not followed, as there is no segno before it"


class Turn(NamedTuple):
    """One playing of one bar."""

    bar: int
    strain: int  # the first bar of its repeat, or of the stretch between two repeats
    playing: int  # changes with each pass and each jump
    repeated: bool
    after_jump: bool  # whether this pass is also played after a da capo or dal segno


class Strain(NamedTuple):
    body: range
    endings: list[range]  # one for each pass; empty where it has none


class _Places:
    """Where among the turns each bar is first and last played."""

    def __init__(self, turns: list[Turn], with_repeats: bool) -> None:
        places = [(turn.bar, place) for place, turn in enumerate(turns) if with_repeats or turn.after_jump]
        self.first, self.last = dict(reversed(places)), dict(places)


class _Replay(NamedTuple):
    """Music that is being played again after a jump."""

    jump: Signs
    origin: int  # the jump's line
    last_strain: int
    places: _Places


def playing_order(lines: Sequence[Signs], part_order: str = "") -> tuple[list[Turn], list[str]]:
    """The bars as they are played, and what could not be followed. `part_order` has a letter for each part."""
    changes = []
    if any(max([line.times, *line.ending]) > MOST_PASSES for line in lines):
        changes.append(f"a repeat was cut to {MOST_PASSES} passes")
    whole = range(len(lines) - 1)
    if parts := _ordered_parts(lines, part_order, changes):
        return _with_repeats(lines, parts), changes
    if sum(bool(line.segno) for line in lines) > 1 and not any(line.jump for line in lines):
        changes.append("a second segno was not followed, as no D.S. stands beside it")
    return _with_jumps(lines, _with_repeats(lines, [whole]), changes), changes


def _ordered_parts(lines: Sequence[Signs], order: str, changes: list[str]) -> list[range]:
    starts = [index for index, line in enumerate(lines[:-1]) if line.label]
    letters = "".join(lines[start].label[0] for start in starts)
    if not order or not letters or letters == order:
        return []
    if missing := sorted(set(order) - set(letters)):
        changes.append(f"the order of parts was not followed, as no part is labelled {missing[0]}")
        return []
    spans = list(map(range, starts, [*starts[1:], len(lines) - 1]))
    first_span = dict(zip(reversed(letters), reversed(spans)))
    return [range(starts[0]), *(first_span[letter] for letter in order)]


def _with_repeats(lines: Sequence[Signs], parts: list[range]) -> list[Turn]:
    turns: list[Turn] = []
    for part in parts:
        for body, endings in _strains(lines, part):
            # After a jump only the last pass is played, or the one whose ending holds the way out.
            leaving = [lap for lap, bars in enumerate(endings) if any(_is_exit(lines[bar + 1]) for bar in bars)]
            kept = leaving[-1] if leaving else len(endings) - 1
            always = lines[endings[0].stop or body.stop].always_repeats
            for lap, ending in enumerate(endings):
                check_bars(len(turns) + len(body) + len(ending))
                shared = (body.start, len(turns), len(endings) > 1, always or lap == kept)
                turns += [Turn(bar, *shared) for bar in (*body, *ending)]
    return turns


def repeats_of(lines: Sequence[Signs]) -> list[Strain]:
    return [strain for strain in _strains(lines, range(len(lines) - 1)) if len(strain.endings) > 1]


def _is_exit(line: Signs) -> bool:
    return line.fine or bool(line.to_coda)


def _strains(lines: Sequence[Signs], part: range) -> Iterator[Strain]:
    """The part, cut into its repeats and the stretches between them."""
    done = start = bar = part.start  # `start` is where a repeat would go back to
    opened = False
    unclosed_until = 0
    while bar < part.stop:
        line = lines[bar]
        endings: list[range] = []
        if line.opens:
            start, opened = bar, True
        elif line.double and done > part.start and not opened and not line.ending:
            start = bar
        if line.ending and bar >= unclosed_until and _is_first_ending(lines, bar, part.stop):
            endings, unclosed_until = _endings(lines, bar, part.stop)
        if endings:
            body, bar = range(start, bar), unclosed_until
        elif lines[bar := bar + 1].times:
            body, endings = range(start, bar), [range(0)] * min(lines[bar].times, MOST_PASSES)
        else:
            continue
        if done < start:
            yield Strain(range(done, start), [range(0)])
        yield Strain(body, endings)
        done, start, opened = bar, bar, False
    if done < part.stop:
        yield Strain(range(done, part.stop), [range(0)])


def _is_first_ending(lines: Sequence[Signs], bracket: int, end: int) -> bool:
    """By its number; or, as numbers are often mistyped, by a repeat sign between it and another bracket."""
    if min(lines[bracket].ending) <= 1:
        return True
    stop = next(index for index in range(bracket + 1, end + 1) if index == end or lines[index].ending)
    return stop < end and lines[stop].times > 0 and not lines[bracket].times and _next_sign(lines, bracket, end) == stop


def _endings(lines: Sequence[Signs], first: int, end: int) -> tuple[list[range], int]:
    """The bars of each pass's ending, from the bracket at line `first`, and the line after them all.

    A bracket may be drawn short, so it lasts until its repeat sign or the next bracket.
    """
    passes: dict[int, range] = {}
    start = bracket = first
    while True:
        numbers = lines[bracket].ending
        if numbers == UNNUMBERED or numbers & passes.keys() or not (passes or 1 in numbers):
            numbers = frozenset({max(passes, default=0) + 1})
        stop = _next_sign(lines, bracket, end)
        following = _following_bracket(lines, stop, end, numbers | passes.keys())
        if passes and lines[bracket].opens:  # this ending is the start of the next repeat
            stop, following = bracket, None
        elif passes and following is None and not (lines[stop].times and min(numbers) < max(*numbers, *passes)):
            stop = _last_ending_stop(lines, range(bracket, stop), len(passes[min(passes)]))
        is_only = not passes and following is None
        passes |= dict.fromkeys(numbers, range(start, stop))
        if following is None or len(passes) > MOST_PASSES:
            break
        start, bracket = stop, following
    if is_only and not lines[stop].times:
        return [], stop
    # What follows a lone bracket is the last ending, without its own.
    if is_only and (stop < end or lines[stop].times > max(passes)):
        passes[max(passes) + 1] = range(stop, stop)
    endings = [passes[min(passes)]]
    for number in range(2, min(max(passes), MOST_PASSES) + 1):
        endings.append(passes.get(number, endings[-1]))
    return endings, stop


def _next_sign(lines: Sequence[Signs], start: int, end: int) -> int:
    """The next line with a repeat sign or a bracket. Some programs restate a bracket on each of its bars."""
    for index in range(start + 1, end):
        line = lines[index]
        if line.times or line.opens or (line.ending and line.ending != lines[start].ending):
            return index
    return end


def _following_bracket(lines: Sequence[Signs], stop: int, end: int, taken: frozenset[int]) -> int | None:
    goes_back = lines[stop].times and not lines[stop].opens
    if stop < end and lines[stop].ending and goes_back:
        return stop
    following = _next_sign(lines, stop, end) if goes_back else stop
    numbers = lines[following].ending if following < end else frozenset()
    return following if numbers and numbers != UNNUMBERED and not numbers & taken else None


def _last_ending_stop(lines: Sequence[Signs], room: range, first_ending_bars: int) -> int:
    """Where its bracket or a near double bar closes the last ending; or else it is as long as the first."""
    for index in range(room.start + 1, room.stop + 1):
        line = lines[index]
        if line.bracket_stops or ((line.double or line.opens) and index - room.start <= first_ending_bars + 1):
            return index
    return min(room.stop, room.start + first_ending_bars)


def _with_jumps(lines: Sequence[Signs], turns: list[Turn], changes: list[str]) -> list[Turn]:
    """Each jump is taken once, when its bar has been played for the last time."""
    every_pass, one_pass = _Places(turns, with_repeats=True), _Places(turns, with_repeats=False)
    jumps = {bar + 1 for bar in every_pass.last if lines[bar + 1].jump}
    played: list[Turn] = []
    place = leaps = effort = 0
    replay: _Replay | None = None
    while place < len(turns):
        check_bars(effort := effort + 1)
        turn, here, place = turns[place], place, place + 1
        if replay and turn.strain > replay.last_strain:
            replay = None
        if replay and not (turn.after_jump or replay.jump.repeats_after):
            continue
        played.append(turn._replace(playing=turn.playing + leaps * len(turns)) if leaps else turn)
        line = lines[at := turn.bar + 1]
        may_leave = replay is not None and replay.places.last[turn.bar] == here
        if replay and may_leave and line.to_coda and replay.jump.until != "fine":
            place, replay = every_pass.first.get(_coda(lines, replay.origin, line.to_coda), len(turns)), None
        elif replay and may_leave and line.fine and replay.jump.until != "coda":
            more = max(jumps, default=0) > replay.origin  # a later jump means more music: a second trio, say
            place, replay = every_pass.first[replay.origin] if more else len(turns), None
        elif at in jumps and every_pass.last[turn.bar] == here:
            jumps.remove(at)
            if (target := _segno(lines, at)) is not None:
                replay = _Replay(line, at, turn.strain, every_pass if line.repeats_after else one_pass)
                place = replay.places.first.get(target, every_pass.first[target])
            elif _NO_SEGNO not in changes:
                changes.append(_NO_SEGNO)
        else:
            continue
        leaps, effort = leaps + 1, effort + len(lines)  # finding the target took that long
    return played


def _segno(lines: Sequence[Signs], origin: int) -> int | None:
    name = lines[origin].jump
    if name == DA_CAPO:
        return 0
    segnos = [index for index in range(origin) if lines[index].segno]
    # The sign is often drawn again beside the words, in the jump's own bar.
    return max(segnos, key=lambda index: (lines[index].segno == name, index < origin - 1, index), default=None)


def _coda(lines: Sequence[Signs], origin: int, name: str) -> int:
    """With no sign of its own, the coda is what follows the jump."""
    codas = [index for index in range(origin, len(lines)) if lines[index].coda]
    return min(codas, key=lambda index: lines[index].coda != name, default=origin)
