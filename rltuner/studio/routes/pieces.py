"""What any piece offers: its score and sound, another tempo or instrument, a star, and its files."""

import dataclasses

from flask import Blueprint, Response, request

from rltuner.api.melody import composed_events, melody_of, tune_of
from rltuner.api.outputs import output_formats, parse_formats
from rltuner.display.tunebook import tunebook_page
from rltuner.errors import InputError
from rltuner.music.instruments import parse_instrument
from rltuner.settings.declare import converted
from rltuner.studio.asking import Json, about, asked, one_at_a_time, with_warnings
from rltuner.studio.engraving import engraved, piece_json
from rltuner.studio.pieces import Piece, open_piece, save_piece, set_star, starred

routes = Blueprint("pieces", __name__)


@routes.get("/pieces/<piece_id>")
@with_warnings
def show(piece_id: str) -> Json:
    piece = open_piece(piece_id)
    return piece_json(piece) | engraved(piece.melody)


@routes.patch("/pieces/<piece_id>")
@with_warnings
def change(piece_id: str) -> Json:
    piece = save_piece(replayed(open_piece(piece_id), asked(["tempo", "instrument"])))
    return piece_json(piece) | engraved(piece.melody)


def replayed(piece: Piece, fields: Json) -> Piece:
    """The same notes, at the `tempo` and on the `instrument` that are among the fields."""
    melody, events = piece.melody, composed_events(piece.melody)
    with about("tempo"):
        tempo_qpm = converted("tempo", fields.get("tempo", melody.tempo_qpm), float)
        melody = melody_of(melody, events=events, tempo_qpm=tempo_qpm)
    with about("instrument"):
        program = parse_instrument(str(fields.get("instrument", melody.instrument)))
        melody = melody_of(melody, events=events, instrument=program)
    return dataclasses.replace(piece, melody=melody, is_replayed=piece.is_replayed or melody != piece.melody)


@routes.route("/stars/<piece_id>", methods=["PUT", "DELETE"])
def star(piece_id: str) -> Json:
    set_star(open_piece(piece_id), request.method == "PUT")
    return {"starred": request.method == "PUT"}


@routes.get("/stars")
@with_warnings
def stars() -> Json:
    return {"pieces": [piece_json(piece) for piece in starred()]}


@routes.get("/stars/tunebook")
def tunebook() -> Response:
    with one_at_a_time():
        if not (pieces := starred()):
            raise InputError("no piece has a star; star some first")
        page = tunebook_page([tune_of(melody_of(piece.melody, title=piece.title)) for piece in pieces])
    return _download(page)


@routes.get("/pieces/<piece_id>/as/<name>")
def download(piece_id: str, name: str) -> Response:
    piece, wanted = open_piece(piece_id), output_formats()[parse_formats(name)[0]]
    with one_at_a_time():
        data = wanted.bytes_of(tune_of(piece.melody))
    return _download(data)


def _download(data: bytes) -> Response:
    """The page names the file."""
    return Response(data, mimetype="application/octet-stream", headers={"Content-Disposition": "attachment"})
