"""Sheets: what was asked for in Compose, and the pieces that came of it, one at a time."""

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rltuner.errors import MissingError
from rltuner.studio import folder
from rltuner.studio.folder import HOME, Record
from rltuner.studio.pieces import Piece, open_piece, save_piece

_SHEETS = HOME / "sheets"
_ONLY_SHEET, _ITS_ID = HOME / "sheet.json", "0" * 18  # formats 1 and 2 kept only the last
_MOST_UNFINISHED = 8
_to_come: dict[str, Iterator[Piece]] = {}


@dataclass(frozen=True)
class Sheet:
    fields: Record
    pieces: list[str] = field(default_factory=list)
    id: str = field(default_factory=folder.new_id)

    @property
    def is_unfinished(self) -> bool:
        return self.id in _to_come

    def opened(self) -> list[Piece]:
        """Those that have not been removed."""
        found = []
        for piece_id in self.pieces:
            with contextlib.suppress(MissingError):
                found.append(open_piece(piece_id))
        return found

    def add_next(self) -> None:
        if not (coming := _to_come.pop(self.id, None)) or not (piece := next(coming, None)):
            return
        self.pieces.append(save_piece(piece := dataclasses.replace(piece, sheet=self.id)).id)
        folder.write_record(_file(self.id), {"fields": self.fields, "pieces": self.pieces})
        if piece.place[0] < piece.place[1]:
            _to_come[self.id] = coming


def start_sheet(fields: Record, pieces: Iterator[Piece]) -> Sheet:
    """With its first piece."""
    for oldest in list(_to_come)[:-_MOST_UNFINISHED]:
        del _to_come[oldest]
    _to_come[(sheet := Sheet(fields)).id] = pieces
    sheet.add_next()
    return sheet


def sheet_ids() -> list[str]:
    """Oldest first."""
    return [_ITS_ID] * _ONLY_SHEET.exists() + sorted(
        file.stem for file in folder.inside(_SHEETS).glob("[0-9a-f]*.json")
    )


def open_sheet(sheet_id: str) -> Sheet:
    if not (file := _file(sheet_id)).exists():
        raise MissingError("that sheet is no longer there; compose another")
    return folder.read_record(file, lambda record: Sheet(dict(record["fields"]), list(record["pieces"]), sheet_id))


def forget_empty_sheets(piece_ids: set[str]) -> None:
    """Those with none of these pieces. Their words and titles would outlast what the user has deleted."""
    for sheet_id in sheet_ids():
        if piece_ids.isdisjoint(open_sheet(sheet_id).pieces):
            folder.remove(_file(sheet_id))


def _file(sheet_id: str) -> Path:
    return _ONLY_SHEET if sheet_id == _ITS_ID else folder.record_file(_SHEETS, sheet_id)
