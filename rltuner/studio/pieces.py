"""Pieces: melodies that the studio has shown, each with how it was made, and their stars."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass, field

from rltuner.api.melody import Melody, composed_events, melody_of, tune_of
from rltuner.api.outputs import output_formats, parse_formats
from rltuner.errors import InputError, MissingError
from rltuner.music.accompanied import ALTO, BASS
from rltuner.music.tune import Tune
from rltuner.reading.stored import source_from, source_record
from rltuner.studio import folder
from rltuner.studio.folder import HOME, Record

MAX_BARS = 256
MAX_NOTES = 8000
PIECES, STARS, _SOURCES = HOME / "pieces", HOME / "stars", HOME / "sources"
# Where the library puts a piece.
COMPOSED, REWORKED, HEARD = "composed", "reworked", "heard"


@dataclass(frozen=True)
class Piece:
    melody: Melody
    name: str  # what it is called where it has no title
    made: str = ""  # what gave it, in a few words
    command: list[str] = field(default_factory=list)  # empty where no command makes it
    place: tuple[int, int] = (1, 1)  # which of the command's melodies it is, and of how many
    source: Record = field(default_factory=dict)  # the model and style that wrote it, and that rework it
    parent: str | None = None
    is_replayed: bool = False  # its tempo or instrument has changed since the command
    added_voices: list[str] = field(default_factory=list)  # those that are not the user's own
    shelf: str = REWORKED
    sheet: str | None = None  # the id of the one that it was composed on
    id: str = field(default_factory=folder.new_id)

    @property
    def title(self) -> str:
        return self.melody.title.strip() or self.name

    @property
    def titled(self) -> Tune:
        """For files."""
        return dataclasses.replace(
            tune_of(self.melody), title=self.melody.title if self.melody.title.strip() else self.name
        )

    def with_melody(self, **changed: object) -> "Piece":
        return dataclasses.replace(self, melody=melody_of(self.melody, events=composed_events(self.melody), **changed))  # type: ignore[arg-type]

    def child(self, melody: Melody, made: str, **changed: object) -> "Piece":
        """The next step in reworking it."""
        melody = melody_of(melody, events=composed_events(melody), part="", title=self.melody.title)
        voices = [name for name in self.added_voices if name in melody.voices]
        piece = Piece(melody, self.title, made, source=self.source, parent=self.id, added_voices=voices)
        return dataclasses.replace(piece, **changed)  # type: ignore[arg-type]


def melody_record(melody: Melody) -> Record:
    """Without its source."""
    tune = tune_of(melody)
    names = [each.name for each in dataclasses.fields(Tune) if each.name != "source"]
    plain: Record = json.loads(json.dumps({name: getattr(tune, name) for name in names}, default=str))
    return plain | {"events": composed_events(melody)}


def melody_from(record: Record) -> Melody:
    fields = dict(record)
    events = fields.pop("events")
    return melody_of(Tune(**fields), events=events)


def check_size(melody: Melody) -> None:
    bars = -(-(melody.length_steps - melody.pickup_steps) // melody.meter.bar_steps)
    for count, most, what in ((bars, MAX_BARS, "bars"), (len(melody.notes), MAX_NOTES, "notes")):
        if count > most:
            raise InputError(f"the studio shows at most {most:,} {what}, not {count:,}; use a shorter piece")


def save_piece(piece: Piece) -> Piece:
    check_size(piece.melody)
    folder.write_record(folder.record_file(PIECES, piece.id), _record(piece))
    if is_starred(piece.id):
        set_star(piece, True)
    return piece


def open_piece(piece_id: object, even_if_removed: bool = False) -> Piece:
    for directory in (PIECES, STARS, *map(folder.in_bin, (PIECES, STARS) if even_if_removed else ())):
        if (file := folder.record_file(directory, piece_id)).exists():
            return folder.read_record(file, _piece)
    raise MissingError("that piece has been removed; look for it under Removed in the Library")


def is_starred(piece_id: str) -> bool:
    return folder.record_file(STARS, piece_id).exists()


def set_star(piece: Piece, is_on: bool) -> None:
    """A star holds the whole piece, so that the others can be cleared away."""
    if is_on:
        folder.write_record(folder.record_file(STARS, piece.id), _record(piece))
    else:
        folder.write_record(folder.record_file(PIECES, piece.id), _record(piece))
        folder.remove(folder.record_file(STARS, piece.id))


def starred() -> list[Piece]:
    """Newest first."""
    return list(reversed(folder.read_records(STARS, _piece).values()))


def as_source(melody: Melody) -> str:
    """A file that a command can name. It is named by its content, so it never changes under that command.

    It has no written accompaniment, which the command asks for again.
    """
    output = output_formats()[parse_formats(melody.source.format if melody.source else "mid")[0]]
    data = output.bytes_of(dataclasses.replace(tune_of(melody), players={}))
    folder.write_file(file := _SOURCES / f"{hashlib.sha256(data).hexdigest()[:12]}{output.suffix}", data)
    return file.as_posix()


def shelf_of(record: Record) -> str:
    """Formats 1 and 2 did not store it."""
    return str(record.get("shelf") or (COMPOSED if record["made"] == "Composed" else REWORKED))


def _record(piece: Piece) -> Record:
    record = vars(piece) | {"melody": melody_record(piece.melody)}
    return record | {"file": source_record(piece.melody.source)} if piece.melody.source else record


def _piece(record: Record) -> Piece:
    record["melody"], record["place"] = melody_from(record["melody"]), tuple(record["place"])
    if "file" in record:
        record["melody"].source = source_from(record.pop("file"))
    record.setdefault("added_voices", [name for name in record["melody"].voices if name in (BASS, ALTO)])  # format 1
    record["shelf"] = shelf_of(record)
    piece = Piece(**record)
    check_size(piece.melody)
    return piece
