"""A piece's notes one by one: what is good or weak about each, and changing it by hand."""

import bisect

from flask import Blueprint

from rltuner.api.melody import Melody, melody_of, tune_of
from rltuner.api.scoring import score
from rltuner.errors import InputError, MissingError
from rltuner.music.accompanied import TOP_DOWN
from rltuner.music.events import Note
from rltuner.music.harmony import chord_at, chord_changes
from rltuner.music.instruments import written_transposition
from rltuner.music.score import MELODY
from rltuner.music.tune import Tune
from rltuner.notation.clips import GridLine
from rltuner.notation.fitting import bar_at, bars_of
from rltuner.notation.numbering import first_playings
from rltuner.notation.phrasing import phrased
from rltuner.studio import editing
from rltuner.studio.asking import Json, about, asked, whole_number, with_warnings
from rltuner.studio.engraving import piece_json
from rltuner.studio.pieces import open_piece, save_piece

routes = Blueprint("editing", __name__)
_CHANGES = ("semitones", "scale_steps", "length", "split", "rest", "chord", "syllable")
_LONGEST_SYLLABLE = 60


@routes.get("/pieces/<piece_id>/notes")
@with_warnings
def notes(piece_id: str) -> Json:
    """The notes of each line as they are printed, so once for all their playings."""
    tune = tune_of(open_piece(piece_id).melody)
    performance, bars, grid = phrased(tune), bars_of(tune), GridLine([], tune.triplets)
    printed, chords = set(first_playings(bars)), chord_changes(tune.harmony, tune.length_steps)
    verses = [{step: text for text, step in verse} for verse in (tune.lyrics, *tune.verses)]

    def described(note: Note) -> Json:
        bar = bar_at(bars, note.start_step)
        return {
            "name": bar.key.pitch_name(note.pitch),
            "bar": bar.number,
            "step": note.start_step,
            "length": note.length_steps,
            "seconds": round(performance.step_seconds(grid.time(note.start_step)), 3),
            "chord": str(chords.get(note.start_step, "")),
            "sounding_chord": str(chord_at(tune.harmony, note.start_step)),
            "syllables": [verse.get(note.start_step, "") for verse in verses],
        }

    lines = {name: editing.notes_of(tune, name) for name in TOP_DOWN}
    return {
        "lines": [
            {"name": name, "notes": [described(note) for note in own if bar_at(bars, note.start_step) in printed]}
            for name, own in lines.items()
            if own
        ],
        "is_transposed": bool(written_transposition(tune.instrument) % 12) and not tune.concert_pitch,
    }


@routes.get("/pieces/<piece_id>/remarks/<line>")
@with_warnings
def remarks(piece_id: str, line: str) -> Json:
    """By each note's step, what the rules say from its start to the next note's."""
    melody = open_piece(piece_id).melody
    if not (starts := [note.start_step for note in editing.notes_of(melody, line)]):
        raise MissingError(f"this piece has no {line[:20]}; choose a note on its score")
    scored, found = score(melody, voice=None if line == MELODY else line), dict[int, list[Json]]()
    for mark in scored.marks:
        if index := bisect.bisect_right(starts, mark.step):
            found.setdefault(starts[index - 1], []).append(mark._asdict() | {"text": mark.text.partition(": ")[2]})
    return {"marks": found, "surprises": [mark.step for mark in scored.surprises]}


@routes.post("/pieces/<piece_id>/edit")
@with_warnings
def edit(piece_id: str) -> Json:
    """One change to the note of `line` that starts at `step`. An empty chord or syllable takes it away."""
    fields, piece = asked(["line", "step", "verse", *_CHANGES], may_be_empty=_CHANGES[-2:]), open_piece(piece_id)
    tune, line = tune_of(piece.melody), str(fields.get("line", MELODY))
    step = whole_number(fields, "step", -1, tune.length_steps, least=0)
    if not (note := next((each for each in editing.notes_of(tune, line) if each.start_step == step), None)):
        raise MissingError("that note is no longer there; choose one on the score")
    if not (change := next((name for name in _CHANGES if name in fields), None)):
        raise InputError("no change was asked for; reload the page")
    with about(change):
        edited = _edited(tune, line, note, change, fields)
    if edited == tune:
        return piece_json(piece)
    what, bar = change if change in _CHANGES[-2:] else "note", bar_at(bars_of(tune), step).number
    made = f"Changed a {what} in {f'bar {bar}' if bar else 'the upbeat'}"
    melody: Melody = melody_of(edited, changes=[])
    # A voice that the user has touched is theirs, and is not written anew unasked.
    ours = [name for name in piece.added_voices if name != line or what != "note"]
    return piece_json(save_piece(piece.child(melody, made, added_voices=ours)))


def _edited(tune: Tune, line: str, note: Note, change: str, fields: Json) -> Tune:
    match change:
        case "semitones":
            return editing.moved_by(tune, line, note, whole_number(fields, change, 0, 24, least=-24))
        case "scale_steps":
            semitones = editing.by_steps_of_the_scale(tune, note, whole_number(fields, change, 0, 7, least=-7))
            return editing.moved_by(tune, line, note, semitones)
        case "length":
            return editing.lasting(tune, line, note, whole_number(fields, change, 1, 128))
        case "split":
            return editing.split(tune, line, note)
        case "rest":
            return editing.silenced(tune, line, note)
        case "chord":
            return editing.with_chord(tune, note.start_step, str(fields[change]).strip())
    if len(text := " ".join(str(fields[change]).split())) > _LONGEST_SYLLABLE:
        raise InputError(f"a syllable has at most {_LONGEST_SYLLABLE} letters; give each note its own")
    return editing.with_syllable(tune, note.start_step, whole_number(fields, "verse", 1, 1 + len(tune.verses)), text)
