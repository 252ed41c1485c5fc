"""Rework: each change gives a new piece that knows its parent, which is all that undo needs."""

import contextlib
import itertools
from pathlib import Path

from flask import Blueprint, request

from rltuner.api.arranging import arrange
from rltuner.api.melody import Melody, composed_events, melody_of, read, tune_of
from rltuner.api.scoring import score
from rltuner.errors import InputError, MissingError
from rltuner.music.accompanied import VOICES
from rltuner.music.tune import as_whole
from rltuner.notation.clips import GridLine
from rltuner.notation.fitting import bar_at, bars_of
from rltuner.notation.performance import perform
from rltuner.settings.arranging import parse_voices
from rltuner.studio.asking import FieldError, Json, asked, blaming, whole_number, with_warnings
from rltuner.studio.commands import command_words
from rltuner.studio.engraving import piece_json, printed_bars
from rltuner.studio.making import composed, source_of
from rltuner.studio.pieces import Piece, as_source, open_piece, save_piece
from rltuner.studio.uploads import upload_name, uploaded

routes = Blueprint("rework", __name__)
_LONGEST_HISTORY = 40
_READING = ("part", "tune", "key", "meter")


@routes.post("/uploads")
@with_warnings
def upload() -> Json:
    chosen = {name: value for name in _READING if (value := request.args.get(name, "").strip())}
    tune = whole_number(chosen, "tune", 1, 100_000) if "tune" in chosen else None
    with blaming(chosen), uploaded() as file:
        found = read(file, part=chosen.get("part"), tune=tune, meter=chosen.get("meter"))
        melody = melody_of(as_whole(found), key=chosen.get("key", found.key))
    return piece_json(save_piece(Piece(melody, Path(upload_name()).stem, f"Opened {upload_name()}")))


@routes.get("/pieces/<piece_id>/workings")
@with_warnings
def workings(piece_id: str) -> Json:
    history = [piece := open_piece(piece_id)]
    with contextlib.suppress(MissingError):
        while history[-1].parent and len(history) < _LONGEST_HISTORY:
            history.append(open_piece(history[-1].parent))
    return {
        "piece": piece_json(piece),
        "bars": printed_bars(tune_of(piece.melody)),
        "changed": _changed_bars(history[1].melody, piece.melody) if history[1:] else [],
        "history": [{"id": each.id, "made": each.made} for each in reversed(history)],
    }


def _changed_bars(before: Melody, after: Melody) -> list[int]:
    old, new = (
        {(bar.number, *clip) for bar in bars_of(melody) for clip in GridLine(melody.notes, ()).clips(bar)}
        for melody in (before, after)
    )
    return sorted({note[0] for note in old ^ new})


@routes.get("/pieces/<piece_id>/notes")
@with_warnings
def notes(piece_id: str) -> Json:
    """Each note, with what the rules say from its start to the next one's."""
    melody = open_piece(piece_id).melody
    scored, performance, bars = score(melody), perform(melody), bars_of(melody)
    grid = GridLine(melody.notes, melody.triplets)
    edges = [note.start_step for note in melody.notes] + [melody.length_steps]
    said = [mark._asdict() for mark in scored.marks]
    surprises = {mark.step: mark.text for mark in scored.surprises}
    return {
        "notes": [
            {
                "name": bar_at(bars, start).key.note_name(note.pitch),
                "bar": bar_at(bars, start).number,
                "seconds": round(performance.step_seconds(grid.time(start)), 3),
                "marks": [mark for mark in said if start <= mark["step"] < end],
                "surprise": surprises.get(start),
            }
            for note, (start, end) in zip(melody.notes, itertools.pairwise(edges))
        ]
    }


@routes.post("/pieces/<piece_id>/rewrite")
@with_warnings
def rewrite(piece_id: str) -> Json:
    fields = asked(["model", "style", "seed", "keep_bars", "vary", "keep_rhythm"])
    if "keep_bars" in fields:
        made = f"Kept bars {fields['keep_bars']}"
    elif "vary" in fields:
        made = f"Varied by {fields['vary']}"
    elif "keep_rhythm" in fields:
        made = "New notes, same rhythm"
    else:
        raise FieldError("keep_bars", "no bar is kept; click the bars to keep, and the others are written anew")
    piece = open_piece(piece_id)
    # Voices that we wrote follow the new notes. The user's own stay, and the new notes fit them.
    fields |= {"voices": ",".join(piece.added_voices)} if piece.added_voices else {}
    melodies, command = composed(fields, as_source(piece.melody).as_posix())
    return _child(piece, melodies[0], made, command, source_of(fields), piece.added_voices)


@routes.post("/pieces/<piece_id>/arrange")
@with_warnings
def add_parts(piece_id: str) -> Json:
    fields, piece = asked(["chords", "voices", "seed"]), open_piece(piece_id)
    if not fields.keys() & {"chords", "voices"}:
        raise InputError("there is nothing to add; choose chords, a bass or an alto")
    with blaming(fields):  # our voices follow new chords
        wanted = {*parse_voices(fields.get("voices")), *(piece.added_voices if "chords" in fields else ())}
    written = [voice for voice in VOICES if voice in wanted]
    fields |= {"voices": ",".join(written)} if written else {}
    fields |= {"style": piece.source["style"]} if "style" in piece.source else {}
    file = as_source(piece.melody).as_posix()
    with blaming(fields):
        melodies = arrange(file, **fields)
    added = ["chords"] * ("chords" in fields) + str(fields.get("voices", "")).replace(",", " ").split()
    command = command_words(["arrange", file], fields | {"seed": melodies.seed})
    return _child(
        piece, melodies[0], f"Added {', '.join(added)}", command, piece.source, sorted({*written, *piece.added_voices})
    )


def _child(parent: Piece, melody: Melody, made: str, command: list[str], source: Json, voices: list[str]) -> Json:
    if not melody.notes:
        raise InputError("the melody came out silent; try again")
    melody = melody_of(melody, events=composed_events(melody), part="")  # of the file that it went through
    return piece_json(
        save_piece(Piece(melody, parent.title, made, command, source=source, parent=parent.id, added_voices=voices))
    )
