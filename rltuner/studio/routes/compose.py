"""Compose: the tastes to write with, and the sheets."""

import contextlib

from flask import Blueprint, Response, request

from rltuner.api.outputs import output_formats, parse_formats
from rltuner.errors import InputError, MissingError, RLTunerError, warn
from rltuner.model.shipped import SHIPPED_NAMES
from rltuner.studio.asking import Json, asked, attachment, one_at_a_time, with_warnings
from rltuner.studio.engraving import piece_json
from rltuner.studio.making import REQUEST, TASTE_FIELDS, is_a_set, new_pieces
from rltuner.studio.models import run_json, run_names
from rltuner.studio.pieces import COMPOSED
from rltuner.studio.sheets import Sheet, open_sheet, sheet_ids, start_sheet

routes = Blueprint("compose", __name__)
_USUAL_COUNT = 4


@routes.get("/models")
def models() -> Json:
    return {"shipped": list(SHIPPED_NAMES), "runs": list(map(run_json, run_names()))}


@routes.post("/sheets")
@with_warnings
def compose_sheet() -> Json:
    """It has only its first piece, so that the page can show that while the others are arranged."""
    fields = asked([*REQUEST, *TASTE_FIELDS, "mode"])
    count = {} if is_a_set(fields) else {"count": _USUAL_COUNT}
    return _sheet_json(start_sheet(fields, new_pieces(count | fields, "Composed", COMPOSED)))


@routes.post("/sheets/<sheet_id>/next")
@with_warnings
def next_piece(sheet_id: str) -> Json:
    """The sheet's pieces after the `last` that the page has, since another tab may have had one meanwhile."""
    (sheet := open_sheet(sheet_id)).add_next()
    if (last := request.args.get("last")) in sheet.pieces:
        del sheet.pieces[: sheet.pieces.index(last) + 1]
    return _sheet_json(sheet)


@routes.get("/sheets/<sheet_id>")
@with_warnings
def show_sheet(sheet_id: str) -> Json:
    return _sheet_json(open_sheet(sheet_id))


@routes.get("/sheet")
@with_warnings
def last_sheet() -> Json:
    try:
        with contextlib.suppress(IndexError, MissingError):
            return _sheet_json(open_sheet(sheet_ids()[-1]))
    except RLTunerError as error:
        warn(str(error))
    return {"id": None, "fields": {}, "pieces": []}


def _sheet_json(sheet: Sheet) -> Json:
    ids = [None, *sheet_ids(), None]
    return {
        "id": sheet.id,
        "fields": sheet.fields,
        "pieces": list(map(piece_json, sheet.opened())),
        "is_unfinished": sheet.is_unfinished,
        "earlier": ids[ids.index(sheet.id) - 1],
        "later": ids[ids.index(sheet.id) + 1],
    }


@routes.get("/sheets/<sheet_id>/as/<name>")
def download_sheet(sheet_id: str, name: str) -> Response:
    if not (write := output_formats()[parse_formats(name)[0]].together(is_set=True)):
        raise InputError("that kind of file holds only one piece; download each from its card")
    with one_at_a_time():
        if not (pieces := open_sheet(sheet_id).opened()):
            raise InputError("this sheet has no pieces now; compose another")
        return attachment(write([piece.titled for piece in pieces]))
