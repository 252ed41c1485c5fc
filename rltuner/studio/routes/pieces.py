"""What any piece offers: its score and sound, another title, tempo or instrument, a star, and its files."""

import dataclasses

from flask import Blueprint, Response, request

from rltuner.api.outputs import output_formats, parse_formats
from rltuner.display.tunebook import tunebook_page
from rltuner.errors import InputError
from rltuner.music.instruments import parse_instrument
from rltuner.progress import printable
from rltuner.studio.asking import FieldError, Json, about, asked, attachment, one_at_a_time, with_warnings
from rltuner.studio.engraving import engraved, piece_json
from rltuner.studio.making import REQUEST
from rltuner.studio.pieces import Piece, open_piece, save_piece, set_star, starred

routes = Blueprint("pieces", __name__)
_LONGEST_TITLE = 200


@routes.get("/pieces/<piece_id>")
@with_warnings
def show(piece_id: str) -> Json:
    piece = open_piece(piece_id, even_if_removed=True)
    return piece_json(piece) | engraved(piece.melody)


@routes.patch("/pieces/<piece_id>")
@with_warnings
def change(piece_id: str) -> Json:
    fields = asked(["tempo", "instrument", "title"], may_be_empty=["title"])
    piece = replayed(open_piece(piece_id), fields)
    if "title" in fields:
        if not 0 < len(title := printable(" ".join(str(fields["title"]).split()))) <= _LONGEST_TITLE:
            raise FieldError("title", f"a title has 1 to {_LONGEST_TITLE} letters; type one, such as Morning Air")
        piece = piece.with_melody(title=title)
    return piece_json(save_piece(piece)) | engraved(piece.melody)


def replayed(piece: Piece, fields: Json) -> Piece:
    """The same notes, at the `tempo`, in quarters, and on the `instrument` that are among the fields."""
    melody = piece.melody
    with about("tempo"):
        result = piece.with_melody(tempo_qpm=REQUEST["tempo"].value_of(fields.get("tempo", melody.tempo_qpm)))
    with about("instrument"):
        result = result.with_melody(instrument=parse_instrument(str(fields.get("instrument", melody.instrument))))
    return dataclasses.replace(result, is_replayed=piece.is_replayed or result.melody != melody)


@routes.route("/stars/<piece_id>", methods=["PUT", "DELETE"])
@with_warnings
def star(piece_id: str) -> Json:
    set_star(open_piece(piece_id), request.method == "PUT")
    return {"starred": request.method == "PUT"}


@routes.get("/stars/tunebook")
def tunebook() -> Response:
    with one_at_a_time():
        if not (pieces := starred()):
            raise InputError("no piece has a star; star some first")
        return attachment(tunebook_page([piece.titled for piece in pieces]))


@routes.get("/pieces/<piece_id>/as/<name>")
def download(piece_id: str, name: str) -> Response:
    wanted = output_formats()[parse_formats(name)[0]]
    with one_at_a_time():
        return attachment(wanted.bytes_of(open_piece(piece_id).titled))
