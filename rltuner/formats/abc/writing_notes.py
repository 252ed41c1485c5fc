"""Writing the notes of one bar of an ABC voice."""

from collections.abc import Callable, Sequence

from rltuner.formats.abc import writing_fields as fields
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.score import Head, Time, WrittenNote, exact
from rltuner.notation.accidentals import Accidentals
from rltuner.notation.values import tuplet_groups, value_of
from rltuner.progress import one_line

_SHORT = {"staccato": ".", "roll": "~"}


class NoteWriter:
    def __init__(self, unit: Time, slurs: set[int], is_own: bool) -> None:
        """`is_own` is for a score that was read from ABC, whose accidentals need no help."""
        self.accidentals, self.octaves = Accidentals(), 0
        self._unit, self._slurs, self._is_own = unit, slurs, is_own
        self._tied: Sequence[Head] = ()  # the heads of the latest note that have a tie

    def text(self, notes: Sequence[WrittenNote], before: Callable[[WrittenNote], tuple[str, str]]) -> str:
        """`before` gives what stands before a note: any fields, and then its chord symbol and marks."""
        tuplets = {id(group[0]): group for group in tuplet_groups(notes)}
        main = [note for note in notes if not note.grace]
        following = dict(zip(map(id, main), main[1:]))
        text, graces, broken = "", list[WrittenNote](), ""
        mean: Time = 0
        for note in notes:
            if note.grace:
                graces.append(note)
                continue
            after = following.get(id(note))
            text += "" if broken or note.beamed_back or (not note.heads and after and after.beamed_back) else " "
            opening = _tuplet_sign(tuplets[id(note)]) if id(note) in tuplets else ""
            fields_text, marks = before(note)
            text += fields_text + opening + (self._graces(graces) if graces else "") + marks
            # Both notes of a broken rhythm are typed at their mean length.
            typed, broken = (
                (mean, "") if broken else (value_of(note.length, note.tuplet), self._broken(note, after, notes))
            )
            if broken and after:
                typed = mean = exact(note.length + after.length, 2)
            length = fields.length_text(typed, self._unit)
            text += self._opened(note) + self._sound(note, length) + self._closed(note) + broken
            graces = []
        return text + (self._graces(graces) if graces else "")

    def _broken(self, note: WrittenNote, after: WrittenNote | None, notes: Sequence[WrittenNote]) -> str:
        """The sign between a dotted note and a short one, as in `A>B`, where that is the shorter way to type them."""
        if not after or note.tuplet or after.tuplet or note.length + after.length not in (self._unit, 2 * self._unit):
            return ""
        is_plain = len(note.heads) == len(after.heads) == 1 and not note.heads[0].tied_on and not note.slurs_off
        has_graces = any(each.grace and each.start == after.start for each in notes)
        if not is_plain or has_graces or not (after.beamed_back or max(note.value, after.value) >= STEPS_PER_QUARTER):
            return ""
        return ">" if note.length == 3 * after.length else "<" if after.length == 3 * note.length else ""

    def _graces(self, graces: Sequence[WrittenNote]) -> str:
        unit = 2 if len(graces) == 1 else 1
        inner = "".join(
            self._opened(note) * bool(index)
            + self._sound(note, fields.length_text(note.value, unit))
            + self._closed(note)
            for index, note in enumerate(graces)
        )
        return self._opened(graces[0]) + "{" + "/" * (graces[0].grace == "slash") + inner + "}"

    def _opened(self, note: WrittenNote) -> str:
        names = (*note.decorations, *["invisible"] * bool(note.is_hidden and note.heads))
        signs = "".join(_SHORT.get(name) or f"!{one_line(name)}!" for name in sorted(names, key=_SHORT.__contains__))
        return "(" * sum(slur in self._slurs for slur in note.slurs_on) + signs

    def _closed(self, note: WrittenNote) -> str:
        return ")" * sum(slur in self._slurs for slur in note.slurs_off)

    def _sound(self, note: WrittenNote, length: str) -> str:
        if not note.heads:
            return ("x" if note.is_hidden else "z") + length
        is_tied = all(head.tied_on for head in note.heads) and not note.grace
        heads = [
            self._pitch(head, note) + "-" * (head.tied_on and not is_tied and not note.grace) for head in note.heads
        ]
        self._tied = self._tied if note.grace else [head for head in note.heads if head.tied_on]
        return (heads[0] if len(heads) == 1 else f"[{''.join(heads)}]") + length + "-" * is_tied

    def _pitch(self, head: Head, note: WrittenNote) -> str:
        """music21 carries no accidental into a chord or out of one, and not every reader does so for a grace note."""
        is_apart = len(note.heads) > 1 or bool(note.grace)
        is_needed = self.accidentals.is_needed(head, in_any_octave=True) or (
            is_apart and self.accidentals.is_altered(head)
        )
        clashes = any(each.letter == head.letter and each.alter != head.alter for each in note.heads)
        # A tie that leads to another pitch would carry its accidental there.
        clashes |= any(each[1:4:2] == head[1:4:2] and each.alter != head.alter for each in self._tied)
        shows = head.accidental or clashes or (is_needed and not (head.tied_back and self._is_own and not is_apart))
        if shows:
            self.accidentals.show(
                head, is_sure=not (is_apart or head.tied_back) or not self.accidentals.is_altered(head)
            )
        return fields.ACCIDENTALS[head.alter] * shows + fields.note_name(head.letter, head.octave - self.octaves)


def _tuplet_sign(group: Sequence[WrittenNote]) -> str:
    assert group[0].tuplet
    actual, normal = group[0].tuplet[:2]
    return "(3" if (actual, normal, len(group)) == (3, 2, 3) else f"({actual}:{normal}:{len(group)}"
