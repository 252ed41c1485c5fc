"""Teach: tuning a model to a taste, and comparing it blind with what was there before."""

import contextlib
import math
import secrets

from flask import Blueprint

from rltuner.errors import InputError, MissingError
from rltuner.runs.directory import RunDirectory
from rltuner.shell import quoted
from rltuner.studio import folder
from rltuner.studio.asking import FieldError, Json, about, asked, whole_number, with_warnings
from rltuner.studio.commands import command_words
from rltuner.studio.job import MOST_STEPS, current_job
from rltuner.studio.making import new_pieces, numbered, request_options
from rltuner.studio.models import model_flags, run_json
from rltuner.studio.phrases import allowed, phrase_orders
from rltuner.studio.pieces import melody_record, open_piece, save_piece
from rltuner.studio.tastes import Lesson, Pair, Taste, liked_and_not, rename_lessons

routes = Blueprint("lessons", __name__)
_PAIRS_A_SET = 6  # which was which is told only after a whole set


def lesson_json(taste: Taste, lesson: Lesson) -> Json:
    votes = [pair.chosen == pair.tuned for pair in taste.pairs(lesson.name).values() if pair.chosen is not None]
    told = votes[: len(votes) - len(votes) % _PAIRS_A_SET]
    by_chance = sum(math.comb(len(told), wins) for wins in range(sum(told), len(told) + 1)) / 2 ** len(told)
    return run_json(lesson.run) | {
        "name": lesson.name,
        "run": lesson.run,
        "taught_by": lesson.taught_by,
        "command": quoted(*command_words(["compose"], model_flags(lesson.run))),
        "compared": len(told),
        "preferred": sum(told),
        "by_chance": by_chance,
    }


@routes.post("/tastes/<name>/tune")
@with_warnings
def tune(name: str) -> Json:
    """The settings are made here: the page can name no preset, algorithm, prior or path."""
    taste, fields, job = Taste(name), asked(["name", "by", "steps"]), current_job()
    job.refuse_if_busy()
    steps = whole_number(fields, "steps", 1, MOST_STEPS) if "steps" in fields else None
    with about("name"):
        lesson = Lesson(folder.checked_name(fields.get("name", taste.free_model_name())), "", allowed(taste.request()))
        if not RunDirectory(folder.inside(lesson.directory)).is_unused:
            raise InputError(
                f"there is a model called {lesson.name!r}, which is never overwritten; choose another name"
            )
    if fields.get("by") == "tunes":
        if not (count := sum(record["tunes"] for record in taste.tunes().values())):
            raise FieldError("tunes", "there are no tunes to learn from; drop some MIDI, ABC or MusicXML files")
        lesson = lesson._replace(taught_by=f"{count} tune{'s' * (count != 1)}", request={})
        settings: Json = {"like": taste.like_folder()}
    else:
        more, less = liked_and_not(taste.ratings().values())
        if not (count := len(more) + len(less)):
            raise InputError("there are no ratings to learn from; rate some melodies first")
        compared = taste.compared()
        also = f" and {len(compared)} comparison{'s' * (len(compared) != 1)}" * bool(compared)
        lesson = lesson._replace(taught_by=f"{count} rating{'s' * (count != 1)}{also}")
        settings = {setting: value for setting, value in request_options(lesson.request).items() if setting != "bars"}
        for setting, melodies in (("more_like", more), ("less_like", less)):
            settings |= {setting: list(map(melody_record, melodies))} if melodies else {}
        settings |= {"pairs": [list(map(melody_record, pair)) for pair in compared]} if compared else {}
    rename_lessons(lesson.name, None)  # of an earlier model that had the name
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
    answered = sum(pair.chosen is not None for pair in pairs.values())
    if not (pair_id := next((each for each, pair in pairs.items() if _is_open(pair)), None)):
        pairs[pair_id := folder.new_id()] = _new_pair(lesson, answered)
        taste.save_pair(pair_id, pairs[pair_id])
    return {"id": pair_id, "pieces": pairs[pair_id].pieces, "number": answered % _PAIRS_A_SET + 1, "of": _PAIRS_A_SET}


def _is_open(pair: Pair) -> bool:
    with contextlib.suppress(MissingError):
        return pair.chosen is None and all(map(open_piece, pair.pieces))
    return False


def _new_pair(lesson: Lesson, turn: int) -> Pair:
    orders = phrase_orders(lesson.request)
    order = orders[turn % len(orders)]
    if lesson.is_by_example:  # its tunes decide the style
        order = {"bars": 8, "end_on_tonic": True}
    (after,) = new_pieces(order | {"model": lesson.run}, "Compared blind")
    # Nothing but the notes may tell them apart.
    (before,) = new_pieces(order | {"key": str(after.melody.key), "meter": str(after.melody.meter)}, "Compared blind")
    before = before.with_melody(tempo_qpm=after.melody.tempo_qpm, instrument=after.melody.instrument)
    tuned = secrets.randbelow(2)
    pieces = [save_piece(numbered(piece)) for piece in ([before, after] if tuned else [after, before])]
    return Pair(lesson.name, [each.id for each in pieces], tuned, None, [melody_record(each.melody) for each in pieces])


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
