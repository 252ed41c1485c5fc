"""Rework: each change gives a new piece that knows its parent, which is all that undo needs."""

import contextlib
import dataclasses
import itertools
from pathlib import Path

from flask import Blueprint, request

from rltuner.api.arranging import arrange
from rltuner.api.melody import Melody, melody_of, read, tune_of
from rltuner.composing.given import parse_numbers
from rltuner.errors import InputError, MissingError
from rltuner.music.accompanied import TOP_DOWN, VOICES
from rltuner.music.players import PLAYERS, parse_players
from rltuner.music.tune import as_whole
from rltuner.notation.clips import GridLine
from rltuner.notation.fitting import bars_of
from rltuner.settings.arranging import is_auto, parse_voices
from rltuner.studio import library
from rltuner.studio.asking import FieldError, Json, about, asked, blaming, whole_number, with_warnings
from rltuner.studio.commands import command_words
from rltuner.studio.editing import notes_of
from rltuner.studio.engraving import piece_json, printed_bars
from rltuner.studio.making import TASTE_FIELDS, ordered, source_of
from rltuner.studio.pieces import Piece, as_source, open_piece, save_piece
from rltuner.studio.uploads import upload_name, uploaded

routes = Blueprint("rework", __name__)
_READING = ("part", "tune", "key", "meter")
_WAYS = 3


@routes.post("/uploads")
@with_warnings
def upload() -> Json:
    chosen = {name: value for name in _READING if (value := request.args.get(name, "").strip())}
    tune = whole_number(chosen, "tune", 1, 100_000) if "tune" in chosen else None
    with blaming(chosen), uploaded() as file:
        found = read(file, part=chosen.get("part"), tune=tune, meter=chosen.get("meter"))
        key = chosen.get("key", found.key)
        if "key" not in chosen and (mode := request.args.get("mode")):
            key = f"{found.key.tonic_name} {mode}"
        melody = melody_of(as_whole(found), key=key)
    return piece_json(save_piece(Piece(melody, Path(upload_name()).stem, f"Opened {upload_name()}")))


@routes.get("/pieces/<piece_id>/workings")
@with_warnings
def workings(piece_id: str) -> Json:
    """The history goes on to `latest`, if that came of this piece. The ways are its last rewritings."""
    piece, found = open_piece(piece_id), library.entries()
    history = library.history(found, request.args.get("latest"))
    history = history if piece_id in history else library.history(found, piece_id)
    ways = [each for each, entry in found.items() if entry.parent == piece_id and entry.place[1] > 1]
    first = max((index for index, each in enumerate(ways) if found[each].place[0] == 1), default=0)
    changed = []
    with contextlib.suppress(MissingError):
        changed = _changed_bars(open_piece(piece.parent).melody, piece.melody) if piece.parent else []
    return {
        "piece": piece_json(piece),
        "bars": printed_bars(tune_of(piece.melody)),
        "changed": changed,
        "history": [{"id": each, "made": found[each].made} for each in history],
        "ways": ways[first:],
    }


def _changed_bars(before: Melody, after: Melody) -> list[int]:
    """In the lines that both have. None where the key has changed, and so all of them."""
    lines = [name for name in TOP_DOWN if notes_of(before, name) and notes_of(after, name) and before.key == after.key]
    old, new = (
        {
            (bar.number, name, *clip)
            for name in lines
            for line in [GridLine(notes_of(melody, name), ())]
            for bar in bars_of(melody)
            for clip in line.clips(bar)
        }
        for melody in (before, after)
    )
    return sorted({note[0] for note in old ^ new})


@routes.post("/pieces/<piece_id>/rewrite")
@with_warnings
def rewrite(piece_id: str) -> Json:
    """Several ways to rewrite some `bars`, to vary the piece, or to keep only its rhythm."""
    fields, piece = asked([*TASTE_FIELDS, "seed", "bars", "vary", "keep_rhythm", "count"]), open_piece(piece_id)
    if "bars" in fields:
        every = {bar.number for bar in bars_of(piece.melody)}
        try:
            chosen = parse_numbers(str(fields.pop("bars")), "bar", max(every), min(every))
        except InputError:
            raise FieldError(
                "bars", f"this piece has bars {min(every)} to {max(every)}; type some, as in 1-2, 4"
            ) from None
        fields |= {"keep_bars": _as_ranges(sorted(kept))} if (kept := every - set(chosen)) else {"vary": 1}
        made = f"Rewrote bar{'s' * (len(chosen) > 1)} {_as_ranges(chosen).replace(',', ', ')}"
    elif fields.keys() & {"vary", "keep_rhythm"}:
        made = "Varied" if "vary" in fields else "New notes, same rhythm"
    else:
        raise FieldError("bars", "no bar is selected; click the bars that you want written anew")
    # Voices that we wrote follow the new notes. The user's own stay, and the new notes fit them.
    following = {"voices": ",".join(piece.added_voices), "accompaniment": ",".join(piece.melody.players)}
    fields |= {name: value for name, value in (following | {"style": piece.source.get("style")}).items() if value}
    order = ordered({"count": _WAYS} | fields, piece.melody)
    ways = [
        piece.child(
            melody_of(melody, concert_pitch=piece.melody.concert_pitch),
            made + f" (way {place})" * (order.count > 1),
            command=order.command,
            place=(place, order.count),
            source=source_of(fields),
        )
        for place, melody in enumerate(order.melodies, 1)
        if melody.notes
    ]
    if not ways:
        raise InputError("the melody came out silent; try again")
    return {"pieces": [piece_json(save_piece(way)) for way in ways]}


def _as_ranges(numbers: list[int]) -> str:
    runs = ([number for _, number in run] for _, run in itertools.groupby(enumerate(numbers), lambda x: x[1] - x[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


@routes.post("/pieces/<piece_id>/arrange")
@with_warnings
def add_parts(piece_id: str) -> Json:
    """`voices` and `accompaniment` are all that it is to have, or none. What it has of them already stays."""
    fields, piece = asked(["chords", "voices", "accompaniment", "seed"]), open_piece(piece_id)
    melody, ours = piece.melody, piece.added_voices
    with about("voices"):
        voices = parse_voices(str(fields.pop("voices", ",".join(melody.voices))))
    with about("accompaniment"):
        players = parse_players(str(fields.pop("accompaniment", ",".join(melody.players))))
    had, wanted = _titles(melody.voices, melody.players), _titles(voices, players)
    chords = ["new chords" if is_auto(str(fields["chords"])) else "your chords"] if "chords" in fields else []
    added, gone = chords + [each for each in wanted if each not in had], [each for each in had if each not in wanted]
    if not added and not gone:
        raise InputError("nothing would change; tick a voice, an accompaniment or new chords, or untick one")
    made = "; ".join(f"{verb} {', '.join(each)}" for verb, each in (("added", added), ("took out", gone)) if each)
    melody = melody_of(
        melody,
        voices={name: notes for name, notes in melody.voices.items() if name in voices},
        players={name: feel for name, feel in melody.players.items() if name in players},
    )
    written = [name for name in VOICES if name in voices and (name not in melody.voices or (chords and name in ours))]
    fields |= {name: ",".join(each) for name, each in (("voices", written), ("accompaniment", players)) if each}
    fields |= {"style": piece.source["style"]} if "style" in piece.source else {}
    child = _arranged(piece, melody, fields, made.capitalize()) if added else piece.child(melody, made.capitalize())
    return piece_json(save_piece(dataclasses.replace(child, added_voices=sorted({*written, *child.added_voices}))))


def _titles(voices: Json | tuple[str, ...], players: Json | tuple[str, ...]) -> list[str]:
    return [*voices, *(PLAYERS[name].title.lower() for name in players)]


@routes.post("/pieces/<piece_id>/transpose")
@with_warnings
def transpose(piece_id: str) -> Json:
    fields, piece = asked(["transpose", "instrument", "concert_pitch"]), open_piece(piece_id)
    if not fields:
        raise InputError("nothing would change; choose a key or an instrument")
    fields |= {"accompaniment": ",".join(piece.melody.players)} if piece.melody.players else {}
    child = _arranged(piece, piece.melody, fields, "")
    old, new = (f" in {each.melody.key.printed}, no. " for each in (piece, child))  # as the studio titles its own
    child = child.with_melody(title=child.melody.title.replace(old, new))
    made = [f"moved to {child.melody.key.printed}"] * ("transpose" in fields)
    made += [f"written for {fields['instrument']}"] if "instrument" in fields else []
    made += ["at concert pitch"] * bool(child.melody.concert_pitch and "concert_pitch" in fields)
    text = ", ".join(made) or "as written"
    return piece_json(save_piece(dataclasses.replace(child, made=text[0].upper() + text[1:])))


def _arranged(piece: Piece, melody: Melody, fields: Json, made: str) -> Piece:
    with blaming(fields):
        (result,) = melodies = arrange(melody, **fields)
    if not melody.harmony and not fields.keys() & {"chords", "accompaniment"}:
        # The command would add chords, for which nobody has asked.
        return piece.child(melody_of(result, harmony=[], accompaniment=melody.accompaniment), made)
    command = command_words(["arrange", as_source(melody)], fields | {"seed": melodies.seed})
    return piece.child(result, made, command=command)
