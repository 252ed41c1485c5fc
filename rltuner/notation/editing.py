"""Changing one line of a staff, and no more of it than the new notes need."""

import bisect
import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.harmony import ChordSpan
from rltuner.music.key import LETTER_PITCHES, signature_alters
from rltuner.music.score import Bar, Head, Staff, Time, Transposition, WrittenNote
from rltuner.music.source import PlayedBar
from rltuner.music.transposition import transposed_fifths
from rltuner.notation.clips import GridLine, with_rests
from rltuner.notation.numbering import playings
from rltuner.notation.rebarring import with_own_notes
from rltuner.notation.rhythm import Span, notated
from rltuner.notation.timeline import in_force, settings_of
from rltuner.notation.values import cut
from rltuner.notation.words import lay_under

_LETTERS = list(LETTER_PITCHES)
_HELD = ("fermata", "invertedfermata", "breath")  # these belong to a note's end


class _Change(NamedTuple):
    """One bar of the line as it was and as it is to be, counted from the staff's bar line."""

    bar: PlayedBar
    start: Time
    old: list[Span]
    new: list[Span]
    triplets: list[Time]
    fifths: int  # as written


def with_line(
    staff: Staff, name: str, bars: Sequence[PlayedBar], old: GridLine, new: GridLine, harmony: Sequence[ChordSpan]
) -> tuple[Staff, int]:
    """The staff with one of its `lines` changed from `old` to `new`, and how many syllables were left with no note."""
    edited, starts, lost = list(staff.bars), [start for start, _ in staff.timed_bars()], 0
    transpositions = settings_of(staff, Transposition)
    for written, played in playings(bars).items():
        if written >= starts[-1] + edited[-1].length or all(old.clips(bar) == new.clips(bar) for bar in played):
            continue
        index = bisect.bisect_right(starts, written) - 1
        later, (semitones,) = written - starts[index], in_force(transpositions, written, Transposition(0))
        before, after = (
            [(start + later, end + later, heads) for start, end, heads in line.spans(each, harmony, semitones)]
            for line, each in ((old, played[:1]), (new, played))
        )
        beats = [beat + later for beat in new.beats(played[0])]
        change = _Change(played[0], later, before, after, beats, transposed_fifths(played[0].key.fifths, -semitones))
        edited[index], layer = _apart(edited[index], staff, name, before)
        edited[index].layers[layer], unsung = _changed(edited[index].layers[layer], change)
        lost += unsung
    return dataclasses.replace(staff, bars=edited), lost


def _apart(bar: Bar, staff: Staff, name: str, old: Sequence[Span]) -> tuple[Bar, int]:
    """A copy of the bar in which the line has a layer to itself, and that layer."""
    layers = with_own_notes(bar).layers
    is_top = name == next(iter(staff.lines))

    def matches(layer: int) -> tuple[int, int]:
        pitches = [(note.start, head.pitch) for note in layers[layer] for head in note.heads]
        found = sum(
            any(-1 < at - start < 1 and pitch == heads[0].pitch for at, pitch in pitches) for start, _, heads in old
        )
        return found, -layer if is_top else layer

    own = staff.lines[name]
    layer = max(layers, key=matches, default=0) if own is None else own
    notes = layers.setdefault(layer, [])
    # Two lines in one layer are in unison wherever a note has one head.
    is_shared = own is None and len(staff.lines) > 1 and len(layers) == 1
    if is_shared or any(len(note.heads) > 1 for note in notes):
        spare = max(max(each.layers, default=0) for each in (bar, *staff.bars[:1])) + 1
        upper, lower = zip(*(_split(note, is_top, is_shared) for note in notes)) if notes else ((), ())
        layers[layer], layers[spare] = ([note for note in each if note] for each in (upper, lower))
        layer = layer if is_top else spare
    return dataclasses.replace(bar, layers=layers), layer


def _split(note: WrittenNote, is_top: bool, is_shared: bool) -> tuple[WrittenNote | None, WrittenNote | None]:
    """Its upper and its lower heads, of which the line has one. Words and marks stay with the upper."""
    heads = sorted(note.heads)
    parting = len(heads) - 1 if is_top else 1
    upper, lower = (heads, heads) if len(heads) < 2 else (heads[parting:], heads[:parting])
    bare = dataclasses.replace(note, syllables=(), decorations=(), slurs_on=(), slurs_off=(), markup=())
    pair = (
        dataclasses.replace(note, heads=tuple(upper), stem=""),
        dataclasses.replace(bare, heads=tuple(lower), stem=""),
    )
    return pair if is_shared or len(heads) > 1 else (note, None) if is_top else (None, note)


def _changed(notes: list[WrittenNote], change: _Change) -> tuple[list[WrittenNote], int]:
    first, last = change.start, change.start + change.bar.length
    for edge in (first, last):
        notes = [each for note in notes for each in (cut(note, edge) if note.start < edge < note.end else (note,))]
    edges, lost = _seams(notes, change), 0
    result = [note for note in notes if note.start < first]
    for start, end in itertools.pairwise(edges):
        written = [note for note in notes if start <= note.start < end]
        old, new = ([span for span in spans if start <= span[0] < end] for spans in (change.old, change.new))
        if [span[:2] for span in old] == [span[:2] for span in new] and any(note.heads for note in written) == bool(
            old
        ):
            result += [_repitched(note, old, new, change.fifths) for note in written]
            continue
        phase = change.bar.phase - change.start
        fresh = notated(with_rests(new, start, end), change.bar.meter, phase, change.triplets)
        lost += lay_under(fresh, [(note.start, syllable) for note in written for syllable in note.syllables])
        _extend_melismas(fresh)
        result += _with_marks(fresh, written)
    result += [note for note in notes if note.start >= last]
    _mend_beams(result, {id(note) for note in notes}, change)
    return result, lost


def _extend_melismas(notes: Sequence[WrittenNote]) -> None:
    """A word's last syllable gets a line where it is now sung to further notes."""
    for note, following in itertools.pairwise(notes):
        if following.heads and not following.syllables:
            note.syllables = tuple(each._replace(extends=not each.goes_on) for each in note.syllables)


def _seams(notes: Sequence[WrittenNote], change: _Change) -> list[Time]:
    """Where the old writing and the new line both have a break, outside any tuplet."""
    first, last = change.start, change.start + change.bar.length
    inside = {note.start for note in notes if note.tuplet and not note.tuplet.starts}
    closed = [(start, end) for start, end, _ in (*change.old, *change.new)]
    closed += [(beat, beat + STEPS_PER_QUARTER) for beat in change.triplets]
    breaks = {time for note in notes for time in (note.start, note.end) if first < time < last} - inside
    seams = (time for time in breaks if not (time - first) % 1 and not any(low < time < high for low, high in closed))
    return [first, *sorted(seams), last]


def _repitched(note: WrittenNote, old: Sequence[Span], new: Sequence[Span], fifths: int) -> WrittenNote:
    """Notes too quick for the grid, and grace notes, move along the scale with the note that they lie in."""
    if not note.heads:
        return note
    index = max(0, bisect.bisect_right(old, note.start, key=lambda span: span[0]) - 1)
    (start, end, (was,)), (_, _, (now,)), head = old[index], new[index], note.heads[0]
    if was.pitch != now.pitch:
        octave, letter = divmod(_line(head) + _line(now) - _line(was), 7)
        spelled = (
            now[1:4]
            if head.pitch == was.pitch
            else (_LETTERS[letter], signature_alters(fifths)[_LETTERS[letter]], octave)
        )
        pitch = head.pitch + _written_pitch(*spelled) - _written_pitch(*head[1:4])
        head = Head(pitch, *spelled, head.tied_on, head.tied_back, shape=head.shape)
    if note.length and note.start == start and was.tied_back != now.tied_back:
        head = head._replace(tied_back=now.tied_back)
    if note.length and note.end == end and was.tied_on != now.tied_on:
        head = head._replace(tied_on=now.tied_on)
    if head != note.heads[0]:
        note.heads, note.stem = (head,), ""
    return note


def _line(head: Head) -> int:
    return 7 * head.octave + _LETTERS.index(head.letter)


def _written_pitch(letter: str, alter: int, octave: int) -> int:
    return 12 * octave + LETTER_PITCHES[letter] + alter


def _with_marks(fresh: list[WrittenNote], written: Sequence[WrittenNote]) -> list[WrittenNote]:
    """The new notes, with the slurs, marks and grace notes of those that they replace."""
    notes, graces = [note for note in fresh if note.heads], []
    for was in written if notes else ():
        opening = notes[max(0, bisect.bisect_right(notes, was.start, key=lambda note: note.start) - 1)]
        closing = notes[max(0, bisect.bisect_left(notes, was.end, key=lambda note: note.start) - 1)]
        if was.grace:
            main = next((note for note in written if note.start == was.start and note.length and note.heads), None)
            if main and (opening.start, opening.heads[0].pitch) == (main.start, main.heads[0].pitch):
                graces.append(was)
            continue
        opening.slurs_on, closing.slurs_off = opening.slurs_on + was.slurs_on, closing.slurs_off + was.slurs_off
        closing.decorations += tuple(name for name in was.decorations if name in _HELD)
        if opening.start == was.start and was.heads:
            opening.decorations += tuple(name for name in was.decorations if name not in _HELD)
        for note in notes:
            note.velocity = was.velocity if was.heads and was.start <= note.start else note.velocity
    for note in notes:  # a slur whose notes have become one
        both = set(note.slurs_on) & set(note.slurs_off)
        note.slurs_on, note.slurs_off = (tuple(set(slurs) - both) for slurs in (note.slurs_on, note.slurs_off))
        note.decorations = tuple(dict.fromkeys(note.decorations))
    return sorted([*graces, *fresh], key=lambda note: (note.start, not note.grace))


def _mend_beams(notes: Sequence[WrittenNote], kept: set[int], change: _Change) -> None:
    """Where new notes meet old ones, they are beamed together if they share a beat and not a syllable each."""
    meter, main = change.bar.meter, [note for note in notes if not note.grace]
    for earlier, note in itertools.pairwise(main):
        if (id(earlier) in kept and id(note) in kept) or (note.beamed_back and id(note) not in kept):
            continue
        is_short = all(
            each.heads and 0 < each.value < STEPS_PER_QUARTER and not each.tuplet for each in (earlier, note)
        )
        is_on_beat = (note.start - change.start + change.bar.phase) % meter.bar_steps in meter.beat_starts
        was_beamed = note.beamed_back and id(note) in kept
        note.beamed_back = is_short and (was_beamed or not (is_on_beat or note.syllables))
