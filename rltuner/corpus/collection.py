"""Many files at once, read in parallel and without duplicates."""

import contextlib
import hashlib
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np

from rltuner.corpus.parse_cache import ParseCache
from rltuner.corpus.sources import Source, walk
from rltuner.errors import InputError, MissingError, a_kind, warn
from rltuner.files import MEGABYTE, PathLike, as_path, named_path
from rltuner.music.events import Array
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.tune import ParsedTune, Section, Tune, encode_tune, lead_steps
from rltuner.parallel import cores
from rltuner.reading.extraction import to_tune
from rltuner.reading.reader import pieces
from rltuner.settings.declare import listed

_CHUNK_FILES, _CHUNK_BYTES = 128, 32 * MEGABYTE
_SERIAL_BELOW_BYTES = 100_000  # starting worker processes would take longer
_LEAST_NOTES = 4
Music = Tune | PathLike | Iterable[Tune | PathLike]


@dataclass(frozen=True)
class Entry:
    """A tune as events, a byte a step, so that a large corpus fits in memory."""

    name: str
    events: Array
    key: Key
    sections: list[tuple[int, Meter]]  # each starts on a bar line
    # As in a Tune, but counted from the first event. Voices and chord symbols are at the file's own pitch.
    triplets: list[int] = field(default_factory=list)
    harmony: list[tuple[str, int, int]] = field(default_factory=list)
    form: list[Section] = field(default_factory=list)
    voices: dict[str, Array] = field(default_factory=dict)  # [notes, 3]: pitch, start_step, length_steps
    title: str = ""
    shift: int = 0  # semitones from the events up to the file's notes
    meter: Meter = field(default_factory=Meter)  # the one that lasts longest
    lyrics: list[tuple[str, int]] = field(default_factory=list)

    @property
    def digest(self) -> bytes:
        """The same for the same tune in any key or file format."""
        sounded = np.flatnonzero(self.events > 1)
        intervals = np.diff(self.events[sounded].astype(np.int64))
        return hashlib.sha256(np.diff(sounded).astype(np.int64).tobytes() + intervals.tobytes()).digest()


@dataclass
class Corpus:
    entries: list[Entry] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # name and reason
    changes: list[tuple[str, str]] = field(default_factory=list)  # name and what reading altered
    cached_files: int = 0


def read_corpus(
    paths: Sequence[PathLike],
    part: int | str | None = None,
    on_files: Callable[[int], None] = lambda count: None,
    meter: Meter | None = None,
    keeps_duplicates: bool = False,
) -> Corpus:
    """Every usable tune under `paths`, in `meter` if given. Raises only if a path is missing or nothing is usable."""
    import joblib

    for path in paths:
        if not named_path(path, "the tunes").exists():
            raise MissingError(f"{path}: no such file or folder; check the path")
    corpus, first_seen, files_read = Corpus(), dict[bytes, str](), 0
    sources = itertools.chain.from_iterable(walk(as_path(path)) for path in paths)
    with contextlib.closing(ParseCache(part, meter)) as cache:
        for chunk in _chunks(sources):
            files = {cache.key(data): (data, name) for name, data in chunk if isinstance(data, bytes)}
            results = cache.get(files)
            corpus.cached_files += len(results)
            new = {key: file for key, file in files.items() if key not in results}
            jobs = cores() if len(new) > 1 and sum(len(data) for data, _ in new.values()) > _SERIAL_BELOW_BYTES else 1
            parsed = joblib.Parallel(jobs)(
                joblib.delayed(_parse)(data, name, part, meter) for data, name in new.values()
            )
            results |= cache.put(dict(zip(new, parsed)))
            for name, data in chunk:
                tunes = results[cache.key(data)] if isinstance(data, bytes) else [{"skipped": data}]
                for number, tune in enumerate(tunes, 1):
                    _add(
                        corpus,
                        f"{name} (tune {number})" if len(tunes) > 1 else name,
                        tune,
                        {} if keeps_duplicates else first_seen,
                    )
            on_files(files_read := files_read + len(chunk))
    if not corpus.entries:
        reasons = "; ".join(f"{PurePath(name).name}: {why.split(';')[0]}" for name, why in corpus.skipped[:5])
        more = f"; and {len(corpus.skipped) - 5} more" if len(corpus.skipped) > 5 else ""
        raise InputError(
            f"no usable melody in {', '.join(map(str, paths))} ({reasons or 'it holds no files'}{more}); "
            "give MIDI, ABC or MusicXML files"
        )
    return corpus


def _add(corpus: Corpus, name: str, tune: dict[str, Any], first_seen: dict[bytes, str]) -> None:
    if "skipped" in tune:
        corpus.skipped.append((name, tune["skipped"]))
        return
    entry = _entry(name, tune)
    if (digest := entry.digest) in first_seen:
        corpus.skipped.append((name, f"duplicate of {first_seen[digest]}"))
    else:
        first_seen[digest] = name
        corpus.entries.append(entry)
        corpus.changes.extend((name, change) for change in tune["changes"])


def _parse(data: bytes, name: str, part: int | str | None, meter: Meter | None) -> list[dict[str, Any]]:
    try:
        parsers = pieces(data, name)
    except InputError as error:
        return [{"skipped": str(error)}]
    results: list[dict[str, Any]] = []
    for parse in parsers:
        try:
            tune = to_tune(parse(), part, meter)
            if len(tune.notes) < _LEAST_NOTES:
                raise InputError(f"fewer than {_LEAST_NOTES} notes")
        except InputError as error:
            results.append({"skipped": str(error)})
        else:
            results.append(_stored(tune))
    return results


def entries_of(music: Music, keeps_duplicates: bool = False) -> list[Entry]:
    """From tunes, and from files, folders and archives of them."""
    sources = listed(music)
    if odd := [source for source in sources if not isinstance(source, Tune | str | os.PathLike)]:
        raise InputError(f"{a_kind(odd[0])} is no melody; give melodies, or their files or folders")
    entries = [entry_of(source) for source in sources if isinstance(source, Tune)]
    if paths := [source for source in sources if not isinstance(source, Tune)]:
        corpus = read_corpus(paths, keeps_duplicates=keeps_duplicates)
        entries += corpus.entries
        if unread := [f"{name}: {reason}" for name, reason in corpus.skipped if not reason.startswith("duplicate")]:
            warn(f"{len(unread)} of the files could not be used, such as {unread[0]}")
    return entries


def entry_of(tune: Tune) -> Entry:
    return _entry(tune.title, _stored(tune))


def _stored(tune: Tune) -> dict[str, Any]:
    """As the cache keeps it."""
    encoded, lead = encode_tune(tune), lead_steps(tune)
    folded = [f"{encoded.folded} notes folded by octaves into the models' range"] if encoded.folded else []

    sections = tune.meter_sections if isinstance(tune, ParsedTune) else [(-lead, tune.meter)]

    def later(spans: Iterable[tuple[Any, int, int]]) -> list[tuple[Any, int, int]]:
        return [(what, start + lead, length) for what, start, length in spans]

    return {
        "events": encoded.events.astype(np.int8).tobytes().hex(),
        "key": str(tune.key),
        "sections": [(step + lead, str(meter)) for step, meter in sections],
        "triplets": [step + lead for step in tune.triplets],
        "harmony": later(tune.harmony),
        "form": later(tune.form),
        "voices": {name: later(notes) for name, notes in tune.voices.items()},
        "title": tune.title,
        "shift": encoded.shift,
        "meter": str(tune.meter),
        "lyrics": [(text, step + lead) for text, step in tune.lyrics],
        "changes": tune.changes + folded,
    }


def _entry(name: str, stored: dict[str, Any]) -> Entry:
    return Entry(
        name,
        np.frombuffer(bytes.fromhex(stored["events"]), np.int8),
        Key.parse(stored["key"]),
        [(step, Meter.parse(meter)) for step, meter in stored["sections"]],
        stored["triplets"],
        [(symbol, start, length) for symbol, start, length in stored["harmony"]],
        [Section(*section) for section in stored["form"]],
        {name: np.array(notes, np.int32) for name, notes in stored["voices"].items()},
        stored["title"],
        stored["shift"],
        Meter.parse(stored["meter"]),
        [(text, step) for text, step in stored["lyrics"]],
    )


def _chunks(sources: Iterable[Source]) -> Iterator[list[Source]]:
    chunk: list[Source] = []
    for source in sources:
        chunk.append(source)
        if len(chunk) == _CHUNK_FILES or sum(len(data) for _, data in chunk) > _CHUNK_BYTES:
            yield chunk
            chunk = []
    yield chunk
