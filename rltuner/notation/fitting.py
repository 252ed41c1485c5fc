"""A tune's source, fitted to the metre, key and length that the tune now has."""

import bisect
import dataclasses
from collections.abc import Sequence
from functools import partial

from rltuner.music.key import Key
from rltuner.music.score import Bar, Score, Signature, Staff, Time, Transposition
from rltuner.music.source import PlayedBar, Source
from rltuner.music.transposition import transposed_fifths
from rltuner.music.tune import Tune, lead_steps
from rltuner.notation import rebarring
from rltuner.notation.clips import with_rests
from rltuner.notation.engraving import plan_of
from rltuner.notation.numbering import played_bars
from rltuner.notation.rhythm import notated
from rltuner.notation.staves import bar_of_notes
from rltuner.notation.timeline import courses, in_force, settings_of


def fitted(tune: Tune) -> Source:
    source = tune.source
    assert source
    heard, line, end = source.heard, source.origin + tune.pickup_steps, source.origin + tune.length_steps
    if tune.meter != heard.meter or (line - heard.first_bar_line) % tune.meter.bar_steps:
        score = rebarring.in_meter(source.score, tune.meter, line - source.bars[0].start)
        timeline = source.timeline and dataclasses.replace(source.timeline, restates_meter=True)
        source = _with_score(
            dataclasses.replace(source, timeline=timeline), score, meter=tune.meter, first_bar_line=line
        )
    if (tune.key.fifths, tune.key.mode) != (heard.key.fifths, heard.key.mode):
        source = _in_key(source, tune.key)
    if end > max(heard.end_step, source.bars[-1].end_step):
        source = _longer(source, end)
    elif end < heard.end_step:
        source = _shorter(source, end)
    return source


def bars_of(tune: Tune) -> list[PlayedBar]:
    """The bars of its score as they are played, in the tune's own steps. Opening bars may lie before step 0."""
    if tune.source is None:
        bars, origin = plan_of(tune).bars, lead_steps(tune)
    else:
        bars, origin = list((source := fitted(tune)).bars), source.origin
    return [bar._replace(start=bar.start - origin) for bar in bars] if origin else bars


def bar_at(bars: Sequence[PlayedBar], step: int) -> PlayedBar:
    return bars[max(0, bisect.bisect_right(bars, step, key=lambda bar: bar.start_step) - 1)]


def bar_count(bars: Sequence[PlayedBar]) -> int:
    """As printed, without a pickup."""
    return len({bar.number for bar in bars if not bar.is_pickup})


def unfolded(source: Source) -> Source:
    score = rebarring.unfolded(source.score)
    said = "its repeats are written out, since their playings now differ"
    return _with_score(source, dataclasses.replace(score, changes=[*score.changes, said]))


def given(score: Score) -> Score:
    """For `Source.make_score`, which has to survive pickling."""
    return score


def _with_score(source: Source, score: Score, **heard: object) -> Source:
    """Played time stays as it is, and so do the keys."""
    old, changed = source.bars, dataclasses.replace(source.heard, **heard)  # type: ignore[arg-type]
    course = courses(score, old[0].start)[score.melody_index]
    bars = played_bars(course, changed.meter, lambda time: bar_at(old, round(time)).key)
    return dataclasses.replace(source, make_score=partial(given, score), bars=bars, heard=changed)


def _in_key(source: Source, key: Key) -> Source:
    """Wherever the key that was found holds. No note moves."""
    was, score = source.heard.key, source.score
    bars = [bar._replace(key=key) if bar.key == was else bar for bar in source.bars]
    is_one_key = len({bar.key for bar in bars}) == 1
    score = dataclasses.replace(
        score, staves=[_signed(staff, was.signed, key.signed, is_one_key) for staff in score.staves]
    )
    heard = dataclasses.replace(source.heard, key=key)
    timeline = source.timeline and dataclasses.replace(source.timeline, restates_key=True)
    return dataclasses.replace(source, make_score=partial(given, score), bars=bars, heard=heard, timeline=timeline)


def _signed(staff: Staff, was: Key, key: Key, is_one_key: bool) -> Staff:
    transpositions, bars = settings_of(staff, Transposition), []
    for start, bar in staff.timed_bars():
        (semitones,), settings = in_force(transpositions, start, Transposition(0)), list(bar.settings)
        if not start and not any(isinstance(setting, Signature) for _, setting in settings):
            settings.append((0, Signature(None)))
        for index, (time, setting) in enumerate(settings):
            if not isinstance(setting, Signature) or staff.is_drums:
                continue
            if is_one_key or transposed_fifths(setting.fifths or 0, semitones) == was.fifths:
                settings[index] = time, Signature(transposed_fifths(key.fifths, -semitones), key.mode, True)
        bars.append(dataclasses.replace(bar, settings=settings))
    return dataclasses.replace(staff, bars=bars)


def _ends_as_written(source: Source) -> bool:
    last, score = source.bars[-1], source.score
    return not score.part_order and last.written + last.length == score.staves[score.melody_index].length


def _longer(source: Source, end_step: int) -> Source:
    """With bars of rests after its last. A short last bar is filled up first."""
    source = _with_score(source, rebarring.side_by_side(source.score))
    source = source if _ends_as_written(source) else unfolded(source)
    last, room = source.bars[-1], end_step - source.bars[-1].start - source.bars[-1].length
    bar = last.meter.bar_steps
    lacking = min(-(last.phase + last.length) % bar, room)
    is_repeated = any(each.written == last.written for each in source.bars[:-1])
    whole, left = divmod(room - lacking, bar)
    lengths = [length for length in (lacking * is_repeated, *[bar] * whole, left) if length]
    staves = [
        _with_bars(staff, last, lacking * (not is_repeated), lengths, is_repeated) for staff in source.score.staves
    ]
    return _with_score(source, dataclasses.replace(source.score, staves=staves))


def _with_bars(staff: Staff, played: PlayedBar, longer: Time, lengths: Sequence[Time], is_repeated: bool) -> Staff:
    last = staff.bars[-1]
    layers, first = dict(last.layers), min(last.layers, default=0)
    if longer:
        notes = [dataclasses.replace(note, value=note.value or note.length) for note in layers.get(first, [])]
        layers[first] = notes + notated(with_rests([], last.length, last.length + longer), played.meter, played.phase)
    signs = [(time + longer * (time >= last.length), each) for time, each in last.signs]
    closing = last.closing if is_repeated else ""
    bars = [
        *staff.bars[:-1],
        dataclasses.replace(last, length=last.length + longer, layers=layers, signs=signs, closing=closing),
    ]
    for length in lengths:
        bars.append(bar := Bar(last.meter, length))
        bar.layers = {0: bar_of_notes([], bar)}
    bars[-1].closing = "light-heavy"
    # The file's own numbers and line breaks do not go on into the new bars.
    return dataclasses.replace(staff, bars=[dataclasses.replace(bar, starts_line=False) for bar in bars])


def _shorter(source: Source, end_step: int) -> Source:
    source = _with_score(source, rebarring.side_by_side(source.score))
    if len({bar.written for bar in source.bars}) < len(source.bars) or not _ends_as_written(source):
        source = unfolded(source)
    end = max(end_step - source.bars[0].start, 1)
    lines = [line for line in rebarring.bar_lines(source.score.staves[source.score.melody_index]) if line < end]
    staves = [rebarring.recut(staff, [*lines, end]) for staff in source.score.staves]
    for staff in staves:
        staff.bars[-1] = dataclasses.replace(staff.bars[-1], closing="light-heavy")
    source = dataclasses.replace(
        source,
        timeline=source.timeline and dataclasses.replace(source.timeline, is_cut=True),
        make_score=partial(given, source.score),
    )
    return _with_score(source, dataclasses.replace(source.score, staves=staves), end_step=end_step)
