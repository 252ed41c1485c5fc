"""Teach: tastes, the melodies to rate, and the tunes to learn from."""

import itertools

from flask import Blueprint

from rltuner.api.taste import describe_taste, worth_rating
from rltuner.errors import InputError, unknown
from rltuner.reading.reader import tune_readers
from rltuner.studio import folder
from rltuner.studio.asking import Json, about, asked, whole_number, with_warnings
from rltuner.studio.engraving import piece_json
from rltuner.studio.job import current_job
from rltuner.studio.making import new_pieces, numbered
from rltuner.studio.models import FINISHED, run_json
from rltuner.studio.phrases import MOST_BARS, REQUEST_FIELDS, phrase_orders
from rltuner.studio.pieces import open_piece, save_piece
from rltuner.studio.routes.lessons import lesson_json
from rltuner.studio.routes.pieces import replayed
from rltuner.studio.tastes import VERDICTS, Taste, liked_and_not, taste_names
from rltuner.studio.uploads import upload_name, upload_suffix, uploaded

routes = Blueprint("teach", __name__)
_CANDIDATES, _OFFERED = 24, 3
_RECENT_RATINGS = 200
_FEWEST_TO_TELL = 6  # of fewer ratings, anything would look like a pattern


@routes.get("/tastes")
def tastes() -> Json:
    return {"tastes": taste_names()}


@routes.post("/tastes")
def new_taste() -> Json:
    with about("name"):
        (taste := Taste(folder.checked_name(asked(["name"]).get("name", "")))).create()
    return {"name": taste.name}


@routes.patch("/tastes/<name>")
@with_warnings
def rename_taste(name: str) -> Json:
    current_job().refuse_if_busy(taste=name)
    with about("name"):
        Taste(name).rename(renamed := Taste(folder.checked_name(asked(["name"]).get("name", ""))))
    return {"name": renamed.name}


@routes.delete("/tastes/<name>")
@with_warnings
def remove_taste(name: str) -> Json:
    """Its models stay."""
    current_job().refuse_if_busy(taste=name)
    folder.set_aside(Taste(name).path)
    return {}


@routes.get("/tastes/<name>")
@with_warnings
def standing(name: str) -> Json:
    ratings = (taste := Taste(name)).ratings()
    (more, less), recent = liked_and_not(ratings.values()), list(ratings.items())[::-1][:_RECENT_RATINGS]
    return {
        "request": taste.request(),
        "more": len(more),
        "less": len(less),
        "ratings": [{"id": piece_id, "title": each.title, "verdict": each.verdict} for piece_id, each in recent],
        "learned": describe_taste(more, less, pairs=taste.compared())
        if len(more) + len(less) >= _FEWEST_TO_TELL
        else [],
        "tunes": [{"id": tune_id, **record} for tune_id, record in taste.tunes().items()],
        "lessons": [lesson_json(taste, lesson) for lesson in reversed(taste.lessons())],
        "free_name": taste.free_model_name(),
    }


@routes.patch("/tastes/<name>/request")
@with_warnings
def change_request(name: str) -> Json:
    """Only the fields that are sent change, so that one tab cannot undo what another has chosen."""
    taste = Taste(name)
    changed = taste.request() | asked(REQUEST_FIELDS, may_be_empty=REQUEST_FIELDS)
    request = {field: value for field, value in changed.items() if str(value).strip()}
    whole_number(request, "bars", 1, MOST_BARS)
    next(new_pieces(phrase_orders(request)[0], ""))  # refuses what cannot be composed
    taste.set_request(request)
    return {}


@routes.post("/tastes/<name>/offers")
@with_warnings
def offers(name: str) -> Json:
    """The styles take turns. Half are drawn from the newest tuned model, so that a second round refines the first."""
    taste, fields = Taste(name), asked(["instrument", "turn"])
    ratings = taste.ratings().values()
    orders, turn = phrase_orders(taste.request()), whole_number(fields, "turn", len(ratings), 10**9, least=0)
    orders = [orders[(turn + each) % len(orders)] for each in range(min(_OFFERED, len(orders)))]
    tuned = [lesson.run for lesson in taste.lessons() if run_json(lesson.run)["state"] == FINISHED][-1:]
    models = [{}, *({"model": run} for run in tuned)]
    count = min(_CANDIDATES // len(orders) // len(models), _CANDIDATES // 2)
    drawn = [
        (place, piece)
        for (place, order), model in itertools.product(enumerate(orders), models)
        for piece in new_pieces(order | model | {"count": count}, "Offered to rate")
    ]
    melodies = [piece.melody for _, piece in drawn]
    ranked = worth_rating(melodies, *liked_and_not(ratings), len(drawn), pairs=taste.compared())
    if not ranked:
        raise InputError("these melodies are too short to rate; ask for more bars")
    pieces = []
    for place in range(len(orders)):
        best = [drawn[index][1] for index in ranked if drawn[index][0] == place][: _OFFERED // len(orders)]
        pieces += [save_piece(replayed(numbered(piece), fields)) for piece in best]
    return {"pieces": list(map(piece_json, pieces))}


@routes.put("/tastes/<name>/ratings/<piece_id>")
def rate(name: str, piece_id: str) -> Json:
    if (verdict := asked(["verdict"]).get("verdict")) not in VERDICTS:
        raise unknown("verdict", verdict, VERDICTS)
    Taste(name).rate(open_piece(piece_id), str(verdict))
    current_job().warm_up()  # whoever rates will soon tune
    return {}


@routes.delete("/tastes/<name>/ratings/<piece_id>")
def unrate(name: str, piece_id: str) -> Json:
    Taste(name).unrate(piece_id)
    return {}


@routes.post("/tastes/<name>/tunes")
@with_warnings
def add_tune(name: str) -> Json:
    taste = Taste(name)
    with uploaded() as file:
        readers = tune_readers(file)
        readers[0]()  # refuses a file that holds no melody
        taste.add_tune(upload_name(), upload_suffix(), file.read_bytes(), len(readers))
    current_job().warm_up()
    return {}


@routes.delete("/tastes/<name>/tunes/<tune_id>")
def remove_tune(name: str, tune_id: str) -> Json:
    Taste(name).remove_tune(tune_id)
    return {}
