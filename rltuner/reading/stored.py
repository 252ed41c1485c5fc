"""A tune's source as plain data: the file itself, and how it was read."""

import base64
import dataclasses
import zlib
from typing import Any

from rltuner.music.harmony import ChordSpan
from rltuner.music.limits import MAX_FILE_BYTES
from rltuner.music.meter import Meter
from rltuner.music.source import Source
from rltuner.reading.reader import pieces
from rltuner.reading.sources import whole_tune


def source_record(source: Source) -> dict[str, Any]:
    data = base64.b64encode(zlib.compress(source.file)).decode()
    return {"data": data, "reading": dict(source.reading), "origin": source.origin, "opening": list(source.opening)}


def source_from(record: dict[str, Any]) -> Source | None:
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(record["data"]), MAX_FILE_BYTES)
    except zlib.error as error:
        raise ValueError(error) from None
    reading = record["reading"]
    meter = Meter.parse(reading["meter"]) if "meter" in reading else None
    source = whole_tune(pieces(data, "")[0](), reading.get("part"), meter).source
    opening = [ChordSpan(str(symbol), int(start), int(length)) for symbol, start, length in record["opening"]]
    return source and dataclasses.replace(source, origin=int(record["origin"]), opening=opening)
