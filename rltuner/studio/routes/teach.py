"""Teach: melodies to rate, tuning to the ratings or to dropped tunes, and the blind comparison."""

import math
import secrets

from flask import Blueprint

from rltuner.api.taste import describe_taste, worth_rating
from rltuner.errors import InputError, MissingError, unknown
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.styles import parse_style
from rltuner.reading.reader import tune_readers
from rltuner.runs.directory import RunDirectory
from rltuner.studio import folder
from rltuner.studio.asking import FieldError, Json, about, asked, whole_number, with_warnings
from rltuner.studio.commands import command_line, command_words
from rltuner.studio.engraving import piece_json
from rltuner.studio.job import current_job
from rltuner.studio.making import as_pieces, composed, new_pieces
from rltuner.studio.models import model_flags
from rltuner.studio.pieces import melody_record, open_piece, save_piece
from rltuner.studio.routes.pieces import replayed
from rltuner.studio.routes.runs import MOST_STEPS
from rltuner.studio.tastes import VERDICTS, Lesson, Pair, Taste, taste_names
from rltuner.studio.uploads import upload_name, upload_suffix, uploaded

routes = Blueprint("teach", __name__)
_REQUEST_FIELDS = ("style", "key", "meter", "bars")
_USUAL_BARS, _MOST_BARS = 4, 32  # a rating is quick, and says more, where the melody is short
_LEAST_SECONDS = 6  # but a quick dance needs twice the bars to say anything
_CANDIDATES, _OFFERED = 24, 3
_PAIRS_A_SET = 6  # which was which is told only after a whole set
_RECENT_RATINGS = 200


@routes.get("/tastes")
def tastes() -> Json:
    return {"tastes": taste_names()}


@routes.post("/tastes")
def new_taste() -> Json:
    with about("name"):
        taste = Taste(folder.checked_name(asked(["name"]).get("name", "")))
    taste.set_request(taste.request())
    return {"name": taste.name}


@routes.get("/tastes/<name>")
@with_warnings
def standing(name: str) -> Json:
    taste = Taste(name)
    ratings = taste.ratings()
    more, less = ([each.melody for each in ratings.values() if each.verdict == verdict] for verdict in VERDICTS[:2])
    recent = list(ratings.items())[::-1][:_RECENT_RATINGS]
    return {
        "request": taste.request(),
        "more": len(more),
        "less": len(less),
        "ratings": [{"id": piece_id, "title": each.title, "verdict": each.verdict} for piece_id, each in recent],
        "learned": describe_taste(more, less, pairs=taste.compared()) if more or less else [],
        "tunes": [{"id": tune_id, **record} for tune_id, record in taste.tunes().items()],
        "lessons": [_lesson_json(taste, lesson) for lesson in reversed(taste.lessons())],
        "free_name": taste.free_model_name(),
    }


def _lesson_json(taste: Taste, lesson: Lesson) -> Json:
    votes = [pair.chosen == pair.tuned for pair in taste.pairs(lesson.name).values() if pair.chosen is not None]
    told = votes[: len(votes) - len(votes) % _PAIRS_A_SET]
    by_chance = sum(math.comb(len(told), wins) for wins in range(sum(told), len(told) + 1)) / 2 ** len(told)
    return {
        "name": lesson.name,
        "run": lesson.run,
        "taught_by": lesson.taught_by,
        "command": command_line(command_words(["compose"], model_flags(lesson.run))),
        "compared": len(told),
        "preferred": sum(told),
        "by_chance": by_chance,
    }


@routes.put("/tastes/<name>/request")
@with_warnings
def set_request(name: str) -> Json:
    fields = asked(_REQUEST_FIELDS)
    whole_number(fields, "bars", _USUAL_BARS, _MOST_BARS)
    composed(_phrase(fields))  # refuses what cannot be composed
    Taste(name).set_request(fields)
    return {}


def _allowed(request: Json) -> Json:
    """A taste's file may have been edited."""
    return {name: request[name] for name in _REQUEST_FIELDS if name in request}


def _phrase(request: Json) -> Json:
    """One finished phrase, whichever model writes it."""
    usual: Json = {"bars": _USUAL_BARS, "end_on_tonic": True}
    if "style" in request:
        with about("style"):
            style = parse_style(request["style"])
        seconds = _USUAL_BARS * style.meter.bar_steps / STEPS_PER_QUARTER * 60 / style.tempo_qpm
        usual |= {"form": "A", "bars": _USUAL_BARS * (2 if seconds < _LEAST_SECONDS else 1)}
    return usual | _allowed(request)


@routes.post("/tastes/<name>/offers")
@with_warnings
def offers(name: str) -> Json:
    """Drawn from the untuned model and the newest tuned one, so that a second round refines the first."""
    taste, playing = Taste(name), asked(["tempo", "instrument"])
    request = _phrase(taste.request())
    sources = [request, *(request | {"model": lesson.run} for lesson in taste.lessons()[-1:])]
    orders = [source | {"count": _CANDIDATES // len(sources)} for source in sources]
    candidates = [piece for order in orders for piece in as_pieces(*composed(order), order)]
    best = worth_rating([piece.melody for piece in candidates], *taste.rated(), _OFFERED, pairs=taste.compared())
    return {"pieces": [piece_json(save_piece(replayed(candidates[index], playing))) for index in best]}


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


@routes.post("/tastes/<name>/tune")
@with_warnings
def tune(name: str) -> Json:
    """The settings are made here: the page can name no preset, algorithm, prior or path."""
    taste, fields, job = Taste(name), asked(["name", "by", "steps"]), current_job()
    job.refuse_if_busy()
    steps = whole_number(fields, "steps", 1, MOST_STEPS) if "steps" in fields else None
    with about("name"):
        model_name = folder.checked_name(fields.get("name", taste.free_model_name()))
        lesson = Lesson(model_name, "", _allowed(taste.request()))
        if not RunDirectory(folder.inside(lesson.directory)).is_unused:
            raise InputError(f"{lesson.directory} exists and is never overwritten; choose another name")
    if fields.get("by") == "tunes":
        if not (count := sum(record["tunes"] for record in taste.tunes().values())):
            raise FieldError("tunes", "there are no tunes to learn from; drop some MIDI, ABC or MusicXML files")
        lesson = lesson._replace(taught_by=f"{count} tune{'s' * (count != 1)}", request={})
        settings: Json = {"like": taste.like_folder()}
    else:
        more, less = taste.rated()
        if not (count := len(more) + len(less)):
            raise InputError("there are no ratings to learn from; rate some melodies first")
        compared = taste.compared()
        also = f" and {len(compared)} comparison{'s' * (len(compared) != 1)}" * bool(compared)
        lesson = lesson._replace(taught_by=f"{count} rating{'s' * (count != 1)}{also}")
        settings = {setting: value for setting, value in lesson.request.items() if setting != "bars"}
        for setting, melodies in (("more_like", more), ("less_like", less)):
            settings |= {setting: list(map(melody_record, melodies))} if melodies else {}
        settings |= {"pairs": [list(map(melody_record, pair)) for pair in compared]} if compared else {}
    taste.add_lesson(lesson)
    order = {"directory": str(lesson.directory), "steps": steps, "resume": False, "settings": settings}
    job.start(order, run=lesson.run, title=lesson.name, taste=name)
    return job.status


@routes.post("/tastes/<name>/pairs")
@with_warnings
def next_pair(name: str) -> Json:
    """The pair that is still open, or a new one."""
    taste = Taste(name)
    lesson = _lesson(taste, asked(["lesson"]).get("lesson"))
    pairs = taste.pairs(lesson.name)
    if not (waiting := [pair_id for pair_id, pair in pairs.items() if pair.chosen is None]):
        waiting = [folder.new_id()]
        pairs[waiting[0]] = _new_pair(lesson)
        taste.save_pair(waiting[0], pairs[waiting[0]])
    number = (len(pairs) - len(waiting)) % _PAIRS_A_SET + 1
    return {"id": waiting[0], "pieces": pairs[waiting[0]].pieces, "number": number, "of": _PAIRS_A_SET}


def _new_pair(lesson: Lesson) -> Pair:
    request = _phrase(lesson.request)
    (after,) = new_pieces(request | {"model": lesson.run})
    # Nothing but the notes may tell them apart.
    alike = {"key": str(after.melody.key), "meter": str(after.melody.meter), "tempo": after.melody.tempo_qpm}
    (before,) = new_pieces(request | alike)
    tuned = secrets.randbelow(2)
    return Pair(lesson.name, [before.id, after.id] if tuned else [after.id, before.id], tuned)


@routes.put("/tastes/<name>/pairs/<pair_id>")
@with_warnings
def choose(name: str, pair_id: str) -> Json:
    taste, fields = Taste(name), asked(["lesson", "chosen"])
    if not (pair := taste.pairs(_lesson(taste, fields.get("lesson")).name).get(pair_id)):
        raise MissingError("that comparison is no longer there; start another")
    if pair.chosen is None:  # or another tab has answered
        taste.save_pair(pair_id, pair._replace(chosen=whole_number(fields, "chosen", -1, 1, least=0)))
    return {}


def _lesson(taste: Taste, name: object) -> Lesson:
    for lesson in taste.lessons():
        if lesson.name == name:
            return lesson
    raise MissingError(f"{taste.name} has no model {name!r}; tune one first")
