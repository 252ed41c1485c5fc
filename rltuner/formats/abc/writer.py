"""A score as ABC 2.1: its header, and its voices one after another.

Each voice is written whole, and its clef stands in `V:`, since music21 reads no other way.
"""

import dataclasses
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from rltuner.formats.abc import names
from rltuner.formats.abc import writing_fields as fields
from rltuner.formats.abc.chord_names import abc_symbol, chord_definitions
from rltuner.formats.abc.staves import layout_of
from rltuner.formats.abc.text import escaped
from rltuner.formats.abc.writing_music import VoiceWriter
from rltuner.formats.musicxml.names import markup_name
from rltuner.formats.remarks import ABC_DIRECTIVE, remarks_on
from rltuner.formats.repeats import signed_for
from rltuner.music.chords import parse_chord
from rltuner.music.meter import Meter
from rltuner.music.score import (
    MELODY,
    Clef,
    Markup,
    Score,
    Setting,
    Signature,
    Staff,
    Swing,
    Tempo,
    TimeSignature,
    Transposition,
)
from rltuner.music.tune import Tune
from rltuner.notation.directions import pace_words
from rltuner.notation.line_breaks import line_starts
from rltuner.notation.rebarring import side_by_side, with_own_notes
from rltuner.notation.rhythm import beam
from rltuner.notation.slurs import whole_slurs
from rltuner.notation.transposing import printed_score
from rltuner.progress import counted, one_line

_VERSION = "%abc-2.1"


def abc_text(tune: Tune) -> str:
    score = printed_score(tune)
    melody = score.melody_index, score.staves[score.melody_index].lines.get(MELODY), len(score.staves)
    return score_text(score, remarks_on(tune, score, abc_symbol, melody))


def abc_book(tunes: Sequence[Tune]) -> str:
    bodies = (abc_text(tune).removeprefix(f"{_VERSION}\nX:1") for tune in tunes)
    return f"{_VERSION}\n\n" + "\n".join(f"X:{number}{body}" for number, body in enumerate(bodies, 1))


def score_text(score: Score, remarks: str = "") -> str:
    score = _prepared(score)
    layers = [sorted({0, *(layer for bar in staff.bars for layer in bar.layers)}) for staff in score.staves]
    numbers = itertools.count(1)
    identifiers = [[str(next(numbers)) for _ in each] for each in layers]
    opening = _opening(score)
    lines = [*_header(score, opening, remarks)]
    if len(layers) > 1 or len(layers[0]) > 1:
        lines.append(f"%%score {layout_of(score.staves, identifiers)}")
    lines.append(f"K:{fields.key_text(opening.get(Signature))}")
    voices = [
        (identifier, VoiceWriter(score, staff, layer, opening))
        for staff, own, voices in zip(score.staves, layers, identifiers)
        for layer, identifier in zip(own, voices)
    ]
    for first, end in _sections(score):
        for identifier, voice in voices:
            lines += voice.label(first) if identifier == "1" and len(voices) > 1 and score.part_order else []
            lines += [f"V:{identifier}"] if first else voice.fields(identifier, is_alone=len(voices) == 1)
            lines += voice.music(first, end, has_labels=len(voices) == 1 or not score.part_order)
    return "\n".join([*lines, *_closing(score)]) + "\n"


def _prepared(score: Score) -> Score:
    """Another format's bars are put side by side, and broken into lines if they have none."""
    if score.format != "abc":
        score = signed_for(side_by_side(score), "abc")
        if not any(note.beamed_back or note.syllables for staff in score.staves for note in staff.notes()):
            score = dataclasses.replace(score, staves=list(map(_beamed, score.staves)))
    if any(bar.starts_line for bar in score.staves[0].bars[1:]) or (
        score.format == "abc" and len(score.staves[0].bars) < 9
    ):
        return score
    starts = line_starts(score.staves)
    staves = [
        dataclasses.replace(
            staff, bars=[dataclasses.replace(bar, starts_line=index in starts) for index, bar in enumerate(staff.bars)]
        )
        for staff in score.staves
    ]
    return dataclasses.replace(score, staves=staves)


def _beamed(staff: Staff) -> Staff:
    """A file with no beams at all leaves them to the program that shows it."""
    bars = [with_own_notes(bar) for bar in staff.bars]
    for index, bar in enumerate(bars):
        meter = bar.meter or Meter()
        for notes in bar.layers.values():
            beam(notes, meter, 0 if index else -bar.length % meter.bar_steps)
    return dataclasses.replace(staff, bars=bars)


def _opening(score: Score) -> dict[type, Setting]:
    """What the header sets: the first staff's key and metre, and any staff's opening tempo."""
    found = [[each for time, each in staff.bars[0].settings if not time] for staff in score.staves]
    paces = [each for settings in reversed(found) for each in settings if isinstance(each, Tempo | Swing)]
    return {type(each): each for each in (*paces, *found[0]) if not isinstance(each, Clef | Transposition | Markup)}


def _header(score: Score, opening: dict[type, Setting], remarks: str) -> Iterator[str]:
    yield from (_VERSION, "X:1", f"T:{escaped(one_line(score.title)) or 'Melody'}")
    for credit in score.credits:
        lines = [escaped(line) for line in map(one_line, credit.text.split("\n")) if line]
        if credit.role in ("title", "subtitle", "work"):
            yield from (f"T:{line}" for line in lines if credit.text != score.title)
        elif credit.role not in ("words", "text"):
            letter, prefix = names.field_of(credit)
            yield from (f"{letter}:{escaped(one_line(prefix)) + ' ' * bool(prefix)}{line}" for line in lines)
    if time := opening.get(TimeSignature):
        yield f"M:{fields.meter_text(time)}"
    yield f"L:{fields.fraction(score.abc_unit, 16)}"
    tempo = next((each for each in opening.values() if isinstance(each, Tempo)), None)
    swing = next((each for each in opening.values() if isinstance(each, Swing)), None)
    bar = next(
        (staff.bars[0] for staff in score.staves if (0, swing) in staff.bars[0].settings), score.staves[0].bars[0]
    )
    if pace := fields.tempo_text(tempo, pace_words(bar, 0, tempo, swing)):
        yield f"Q:{pace}"
    if score.part_order:
        yield f"P:{score.part_order}"
    # In pieces, since abc2midi warns of a long directive.
    yield from (f"%%{ABC_DIRECTIVE} {piece}" for piece in re.findall(r".{1,110}(?:,(?! )|$)|.{110}", remarks))
    yield from (f"%%{one_line(directive)}" for directive in score.abc_directives)
    yield from chord_definitions(
        parse_chord(chord.symbol) for each in score.staves for bar in each.bars for chord in bar.chords
    )


def _sections(score: Score) -> list[tuple[int, int | None]]:
    """Players of ABC need all voices of a part together, where the header orders the parts."""
    bars = score.staves[0].bars
    if not score.part_order or any(len(staff.bars) != len(bars) for staff in score.staves):
        return [(0, None)]
    starts = [
        index for index, bar in enumerate(bars) if index and any(m.kind == "label" and not m.start for m in bar.marks)
    ]
    return list(zip([0, *starts], [*starts, None]))


def _closing(score: Score) -> Iterator[str]:
    for role, start in (("words", "W:"), ("text", "%%text ")):
        for credit in (credit for credit in score.credits if credit.role == role):
            yield from ((start + escaped(one_line(line))).rstrip() for line in credit.text.split("\n"))


def abc_losses(score: Score) -> list[str]:
    """What of the score ABC cannot say."""
    lost: Counter[str] = Counter()
    for staff in score.staves:
        lost.update(_lost_in(staff))
    return [line for noun, count in lost.items() for line in counted(count, *noun.split("|"))]


def _lost_in(staff: Staff) -> Iterator[str]:
    """A noun and what follows it, with a bar between, for each thing."""
    layers = {layer for bar in staff.bars for layer in bar.layers}
    sayable = {
        slur for layer in layers for slur in whole_slurs(n for bar in staff.bars for n in bar.layers.get(layer, []))
    }
    yield from ("slur|from one voice to another" for _ in whole_slurs(staff.notes()) - sayable)
    yield from ["tie|from one voice to another"] * _ties_across(staff)
    for bar in staff.bars:
        markups = [mark.text for mark in bar.marks if mark.kind == "markup"]
        markups += [each.text for _, each in bar.settings if isinstance(each, Markup)]
        markups += [chord.markup for chord in bar.chords if chord.markup]
        markups += [each for note in bar.notes() for each in note.markup]
        yield from (f"{markup_name(each)} sign|" for each in markups if 'type="stop"' not in each)
        first = bar.layers.get(0, [])
        for chord in bar.chords:
            if any(note.heads and note.start < chord.start < note.end for note in first):
                yield "chord symbol|in the middle of a note, which is written as two tied ones"
        for note in bar.notes():
            yield from ["note|printed on the other staff"] * bool(note.staff_shift)
            yield from ["small or cue note|"] * bool(note.heads and (note.is_small or note.kind == "cue"))
            yield from ["special note head|"] * (note.kind == "slash" or any(h.shape for h in note.heads))
            yield from (
                ["syllable|under a rest or a grace note"] * len(note.syllables) * (not note.heads or bool(note.grace))
            )
            yield from ["velocity value|from MIDI"] * bool(note.velocity)


def _ties_across(staff: Staff) -> int:
    heads = [
        (start + note.start, start + note.end, layer, head)
        for start, bar in staff.timed_bars()
        for layer, notes in bar.layers.items()
        for note in notes
        for head in note.heads
    ]
    tied = {(end, head.pitch, layer) for _, end, layer, head in heads if head.tied_on}
    anywhere = {each[:2] for each in tied}
    arriving = ((start, head.pitch, layer) for start, _, layer, head in heads if head.tied_back)
    return sum(each[:2] in anywhere and each not in tied for each in arriving)
