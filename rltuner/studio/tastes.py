"""A taste: one listener's ratings and tunes, the models that were tuned to them, and the blind comparisons."""

import contextlib
import hashlib
import itertools
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rltuner.api.melody import Melody
from rltuner.errors import InputError, MissingError
from rltuner.runs.directory import RUNS_HOME, RunDirectory
from rltuner.studio import folder
from rltuner.studio.folder import HOME, Record
from rltuner.studio.models import run_name
from rltuner.studio.pieces import Piece, melody_from, melody_record, open_piece

FIRST_TASTE = "my-taste"
VERDICTS = ("more", "less", "skip")
MAX_TUNES = 100
_TASTES = HOME / "tastes"


class Rating(NamedTuple):
    verdict: str
    title: str
    melody: Melody


class Lesson(NamedTuple):
    """One tuning."""

    name: str  # the run's, under checkpoints/
    taught_by: str  # such as "24 ratings"
    request: Record  # the style, key and so on that it was taught in

    @property
    def directory(self) -> Path:
        return RUNS_HOME / self.name

    @property
    def run(self) -> str:
        return run_name(self.directory)

    @property
    def is_by_example(self) -> bool:
        """Stored lessons say so only in these words."""
        return "tune" in self.taught_by


class Pair(NamedTuple):
    """Two pieces, one from before a lesson and one from after."""

    lesson: str
    pieces: list[str]
    tuned: int  # which of them
    chosen: int | None = None
    melodies: list[Record] | None = None  # copies, so that it outlasts the pieces; formats 1 and 2 had none


def taste_names() -> list[str]:
    """The one that was last set up comes first."""
    files = sorted(folder.inside(_TASTES).glob("*/taste.json"), key=lambda file: -file.lstat().st_mtime)
    return [file.parent.name for file in files] or [FIRST_TASTE]


def rename_lessons(name: str, new_name: str | None) -> None:
    """In every taste, as a model is renamed or gone. Its comparisons still teach, but count for no other model."""
    for taste in map(Taste, taste_names()):
        for lesson_id, lesson in taste.lesson_records().items():
            file = folder.record_file(taste.path / "lessons", lesson_id)
            if lesson.name == name and new_name:
                folder.write_record(file, lesson._replace(name=new_name)._asdict())
            elif lesson.name == name:
                folder.remove(file)
        for pair_id, pair in taste.pairs(name).items():
            taste.save_pair(pair_id, pair._replace(lesson=new_name or ""))


@dataclass(frozen=True)
class Taste:
    name: str

    def __post_init__(self) -> None:
        if folder.checked_name(self.name) != self.name:
            raise InputError(f"{self.name!r} cannot be a name; leave out the spaces around it")

    @property
    def path(self) -> Path:
        return folder.inside(_TASTES / self.name)

    def request(self) -> Record:
        """What kind of melodies it is taught on."""
        file = self.path / "taste.json"
        return folder.read_record(file, lambda record: dict(record["request"])) if file.exists() else {}

    def set_request(self, request: Record) -> None:
        folder.write_record(self.path / "taste.json", {"request": request})

    def ratings(self) -> dict[str, Rating]:
        """By their piece's id, oldest first."""
        return folder.read_records(self.path / "ratings", _rating)

    def rate(self, piece: Piece, verdict: str) -> None:
        self.create()
        record = {"verdict": verdict, "title": piece.title, "melody": melody_record(piece.melody)}
        folder.write_record(folder.record_file(self.path / "ratings", piece.id), record)

    def unrate(self, piece_id: str) -> None:
        folder.remove(folder.record_file(self.path / "ratings", piece_id))

    def tunes(self) -> dict[str, Record]:
        """The files that were dropped: each one's `name`, its `file` here, and how many `tunes` it has."""
        return folder.read_records(self.path / "tunes", lambda record: {key: record[key] for key in _TUNE_KEYS})

    def add_tune(self, name: str, suffix: str, data: bytes, count: int) -> None:
        """The same file twice counts once."""
        tune_id = hashlib.sha256(data).hexdigest()[:18]
        if len(self.tunes().keys() | {tune_id}) > MAX_TUNES:
            raise InputError(f"the studio takes at most {MAX_TUNES} files for a taste; remove some first")
        self.create()
        self.remove_tune(tune_id)
        folder.write_file(self.path / "like" / f"{tune_id}{suffix}", data)
        record = {"name": name, "file": f"{tune_id}{suffix}", "tunes": count}
        folder.write_record(folder.record_file(self.path / "tunes", tune_id), record)

    def remove_tune(self, tune_id: str) -> None:
        folder.remove(folder.record_file(self.path / "tunes", tune_id))
        for file in (self.path / "like").glob(f"{tune_id}.*"):
            folder.remove(file)

    def like_folder(self) -> str:
        return folder.wholly_inside(self.path / "like").as_posix()

    def lesson_records(self) -> dict[str, Lesson]:
        return folder.read_records(self.path / "lessons", lambda record: Lesson(**record))

    def lessons(self) -> list[Lesson]:
        """Those that have a model, oldest first."""
        lessons = self.lesson_records().values()
        runs = {lesson.name: (lesson, RunDirectory(folder.inside(lesson.directory))) for lesson in lessons}
        return [lesson for lesson, run in runs.values() if run.is_run and run.steps()]

    def add_lesson(self, lesson: Lesson) -> None:
        folder.write_record(folder.record_file(self.path / "lessons", folder.new_id()), lesson._asdict())

    def free_model_name(self) -> str:
        names = (f"{self.name[:54]}-{number}" for number in itertools.count(1))
        return next(name for name in names if not (RUNS_HOME / name).exists())

    def pairs(self, lesson: str) -> dict[str, Pair]:
        found = folder.read_records(self.path / "comparisons", lambda record: Pair(**record))
        return {pair_id: pair for pair_id, pair in found.items() if pair.lesson == lesson}

    def compared(self) -> list[tuple[Melody, Melody]]:
        """The one that was preferred and the other, of each answered comparison."""
        compared = []
        for pair in folder.read_records(self.path / "comparisons", lambda record: Pair(**record)).values():
            if pair.chosen is not None:
                with contextlib.suppress(MissingError):
                    both = [*map(melody_from, pair.melodies or ())] or [open_piece(each).melody for each in pair.pieces]
                    compared.append((both[pair.chosen], both[1 - pair.chosen]))
        return compared

    def save_pair(self, pair_id: str, pair: Pair) -> None:
        folder.write_record(folder.record_file(self.path / "comparisons", pair_id), pair._asdict())

    def create(self) -> None:
        if not (self.path / "taste.json").exists():
            self.set_request({})

    def rename(self, other: "Taste") -> None:
        self.create()
        if other.path.exists() and not other.path.samefile(self.path):
            raise InputError(f"there is a taste called {other.name!r} already; choose another name")
        folder.move(self.path, other.path)


def liked_and_not(ratings: Collection[Rating]) -> tuple[list[Melody], list[Melody]]:
    more, less = ([each.melody for each in ratings if each.verdict == verdict] for verdict in VERDICTS[:2])
    return more, less


_TUNE_KEYS = ("name", "file", "tunes")


def _rating(record: Record) -> Rating:
    return Rating(VERDICTS[VERDICTS.index(record["verdict"])], str(record["title"]), melody_from(record["melody"]))
