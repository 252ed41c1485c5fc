"""The library: finding, removing and putting back."""

import itertools

from flask import Blueprint, request

from rltuner.studio import folder, library
from rltuner.studio.asking import Json, whole_number, with_warnings
from rltuner.studio.sheets import forget_empty_sheets

routes = Blueprint("library", __name__)
_USUAL_COUNT = 50


@routes.get("/library")
@with_warnings
def shelf() -> Json:
    """The newest `count` that match `search`, of one `shelf`, of the starred or the removed, or of all."""
    wanted, count = request.args.get("shelf", ""), whole_number(request.args, "count", _USUAL_COUNT, 1_000_000)
    found = library.listed(library.entries(is_removed=wanted == "removed"), request.args.get("search", ""))
    shown = {
        piece_id: entry
        for piece_id, entry in found.items()
        if wanted in ("", "removed", entry.shelf) or (wanted == "starred" and entry.starred)
    }
    return {
        "total": len(shown),
        "pieces": [
            {name: getattr(entry, name) for name in ("title", "about", "made", "sheet", "starred")}
            | {"id": piece_id, "seconds": folder.made_at(piece_id)}
            for piece_id, entry in itertools.islice(shown.items(), count)
        ],
    }


@routes.delete("/pieces/<piece_id>")
@with_warnings
def remove(piece_id: str) -> Json:
    library.remove(piece_id)
    return {}


@routes.post("/pieces/<piece_id>/put-back")
@with_warnings
def put_back(piece_id: str) -> Json:
    library.put_back(piece_id)
    return {}


@routes.delete("/removed")
@with_warnings
def empty_the_bin() -> Json:
    folder.empty_the_bin()
    forget_empty_sheets(set(library.entries()))
    return {}
