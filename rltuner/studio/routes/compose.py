"""Compose: what can be chosen, and the sheet of pieces."""

import contextlib

from flask import Blueprint
from pretty_midi.constants import INSTRUMENT_MAP

from rltuner.api.outputs import output_formats
from rltuner.errors import MissingError, RLTunerError, warn
from rltuner.model.shipped import SHIPPED_NAMES
from rltuner.music.instruments import family
from rltuner.music.key import SCALES
from rltuner.music.styles import STYLES
from rltuner.studio import folder
from rltuner.studio.asking import Json, asked, whole_number, with_warnings
from rltuner.studio.engraving import piece_json
from rltuner.studio.making import REQUEST, new_pieces
from rltuner.studio.models import run_names
from rltuner.studio.pieces import open_piece
from rltuner.studio.uploads import MAX_UPLOAD_BYTES, TOO_LARGE

routes = Blueprint("compose", __name__)
_SHEET = folder.HOME / "sheet.json"
_USUAL_COUNT, _MOST_COUNT = 4, 12


@routes.get("/choices")
def choices() -> Json:
    return {
        "settings": [
            {"name": name, "kind": each.kind.__name__, "default": each.default, "help": each.help}
            | {"choices": list(each.choices or ())}
            for name, each in REQUEST.items()
        ],
        "styles": list(STYLES),
        "scales": list(SCALES),
        "instruments": [[name, family(program)] for program, name in enumerate(INSTRUMENT_MAP)],
        "formats": [[name, each.suffix] for name, each in output_formats().items()],
        "upload": {"most_bytes": MAX_UPLOAD_BYTES, "too_large": TOO_LARGE},
    }


@routes.get("/models")
def models() -> Json:
    return {"shipped": list(SHIPPED_NAMES), "runs": run_names()}


@routes.post("/sheet")
@with_warnings
def compose_sheet() -> Json:
    fields = asked([*REQUEST, "model"])
    pieces = new_pieces(fields | {"count": whole_number(fields, "count", _USUAL_COUNT, _MOST_COUNT)})
    folder.write_record(_SHEET, {"fields": fields, "pieces": [piece.id for piece in pieces]})
    return {"fields": fields, "pieces": [piece_json(piece) for piece in pieces]}


@routes.get("/sheet")
@with_warnings
def last_sheet() -> Json:
    fields: Json = {}
    pieces = []
    try:
        with contextlib.suppress(MissingError):
            fields, ids = folder.read_record(_SHEET, lambda record: (dict(record["fields"]), list(record["pieces"])))
            pieces = [piece_json(open_piece(piece_id)) for piece_id in ids]
    except RLTunerError as error:
        warn(str(error))
    return {"fields": fields, "pieces": pieces}
