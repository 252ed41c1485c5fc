"""A score as an arrangement."""

from collections import Counter

from rltuner.formats.arrangement import Arrangement, Part, StatedKey, Symbol
from rltuner.formats.remarks import keeps_opening_rests
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.score import Clef, Score, Signature, Staff, Swing, Tempo, Time, Transposition
from rltuner.music.source import Played
from rltuner.music.transposition import transposed_fifths
from rltuner.notation.form import form_of
from rltuner.notation.symbols import sounding_symbols
from rltuner.notation.timeline import Course, courses, in_force, played_changes, settings_of, sounded
from rltuner.notation.words import first_verse
from rltuner.progress import counted

NOT_PLAYED = "that no repeat or jump leads to dropped"
_UNPLAYED = {"cue": "written as cues", "slash": "written as slashes", "hidden": "hidden in the score"}


def arrangement_of(score: Score, file: bytes) -> Arrangement:
    """The first staff gives the piece its metres and form."""
    arrangement = Arrangement(title=score.title, bars_are_written=True, file=file, score=score)
    if not score.staves:
        return arrangement
    arrangement.courses = courses(score)
    arrangement.keeps_opening_rests = keeps_opening_rests(score.remarks)
    layout, turns, starts, stretches, changes = lead = arrangement.courses[0]
    arrangement.meters, arrangement.length_steps = _meters(lead), float(starts[-1])
    arrangement.form, arrangement.form_is_named = (
        form_of(layout, turns, starts),
        any(line.label for line in layout.lines),
    )
    unplayed = len(layout.bars) - len({turn.bar for turn in turns})
    arrangement.changes = [*changes, *counted(unplayed, "bar", NOT_PLAYED), *score.changes]
    _add_parts(arrangement, score)
    chords: dict[Time, str] = {}
    for staff, course in zip(score.staves, arrangement.courses):
        chords = dict(played_changes(sounding_symbols(staff), course.stretches)) | chords
    arrangement.harmony = [Symbol(float(start), text) for start, text in sorted(chords.items())]
    tempos = [each for staff in score.staves[::-1] for each in settings_of(staff, Tempo)]
    swings = [each for staff in score.staves[::-1] for each in settings_of(staff, Swing)]
    arrangement.tempo_qpm = next(
        (tempo.qpm for _, tempo in played_changes([each for each in tempos if each[1].qpm], stretches)), None
    )
    arrangement.swings = [(float(time), swing.steps == 2) for time, swing in played_changes(swings, stretches)]
    pitched = (part.index for part in sorted(arrangement.parts, key=lambda part: part.index) if part.notes)
    found = (_keys(score.staves[index], arrangement.courses[index]) for index in pitched)
    arrangement.keys = next(filter(None, found), [])
    return arrangement


def _meters(course: Course) -> list[tuple[float, Meter]]:
    """Where the bar lines start afresh."""
    meters: list[tuple[float, Meter]] = []
    for index, (turn, time) in enumerate(zip(course.turns, course.starts)):
        start, bar = course.layout.bars[turn.bar]
        if bar.meter and not index:
            meters.append((0.0, bar.meter))
        elif bar.meter:
            is_whole = bar.length == bar.meter.bar_steps and course.layout.times[turn.bar] == start
            origin, meter = meters[-1] if meters else (0.0, None)
            if bar.meter != meter or (is_whole and round(time - origin) % bar.meter.bar_steps):
                meters.append((float(time), bar.meter))
    return meters


def _add_parts(arrangement: Arrangement, score: Score) -> None:
    """Each staff is a part. MusicXML's lower staves come last, so that the score's parts keep their numbers."""
    tallies = [_tally(staff) for staff in score.staves]
    has_printed = any(tally[""] for tally in tallies)
    so_far = 0
    for index, (staff, course, tally) in enumerate(zip(score.staves, arrangement.courses, tallies)):
        arrangement.has_drums |= staff.is_drums or bool(tally["drum"])
        if staff.is_drums:
            continue
        sounds = sounded(staff, course.stretches, not has_printed, so_far)
        so_far += len(sounds)
        notes = [Played(float(start), float(end), pitch, 0, layer) for start, end, pitch, layer, _ in sounds]
        part = Part(staff.name, notes, staff.place, program=staff.program, grace_notes=tally["grace"], index=index)
        if tally["sung"]:
            part.sung = min(1.0, tally["sung"] / max(tally["struck"], 1))
            part.words = [(float(time), syllable) for time, syllable in first_verse(staff, course.stretches)]
        for kind, why in _UNPLAYED.items():
            part.changes += counted(tally[kind] if has_printed or kind != "hidden" else 0, "note", f"{why} dropped")
        part.is_filler = (
            2
            * sum(
                note.length for bar in staff.bars for note in bar.layers.get(0, ()) if note.is_hidden and not note.heads
            )
            > staff.length
        )
        part.prints_all_rests = _prints_all_rests(staff)
        clefs = settings_of(staff, Clef)[:1]
        part.typed_above = sum(12 * clef.octave for _, clef in clefs if clef.is_typed_high)
        arrangement.parts.append(part)
    if score.format == "musicxml":
        arrangement.parts.sort(key=lambda part: bool(score.staves[part.index].join))


def _prints_all_rests(staff: Staff) -> bool:
    layers = {layer for bar in staff.bars for layer in bar.layers}
    return len(layers) > 1 and all(
        sum(note.length for note in bar.layers.get(layer, ()) if not note.is_hidden) >= bar.length
        for bar in staff.bars
        for layer in layers
    )


def _tally(staff: Staff) -> Counter[str]:
    """Its heads by their kinds, with "" for those that are played; and its struck notes, and those that are sung."""
    tally = dict.fromkeys(("", "grace", "hidden", "cue", "slash", "drum", "struck", "sung"), 0)
    for note in staff.notes():
        if note.heads:
            tally["grace" if note.grace else note.kind or ("hidden" if note.is_hidden else "")] += len(note.heads)
            tally["struck"] += not (note.grace or note.heads[0].tied_back)
            tally["sung"] += bool(note.syllables)
    return Counter(tally)


def _keys(staff: Staff, course: Course) -> list[StatedKey]:
    transpositions, stated = settings_of(staff, Transposition), []
    for time, signature in settings_of(staff, Signature):
        if signature.fifths is not None:
            fifths = transposed_fifths(signature.fifths, in_force(transpositions, time, Transposition(0)).semitones)
            # "K:G" is also written for E minor or A dorian, so a bare letter is believed only if the notes agree.
            key = Key(fifths, signature.mode) if signature.is_stated else None
            stated.append((time, StatedKey(0.0, fifths, key, "major" if signature.mode == "major" else None)))
    return [each._replace(start=float(time)) for time, each in played_changes(stated, course.stretches)]
