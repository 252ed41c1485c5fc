"""The one way in for music: any supported file to melodies."""

import codecs
from collections.abc import Callable
from functools import partial

from rltuner.errors import InputError
from rltuner.files import PathLike, as_path, decode_text, read_limited
from rltuner.formats.abc.reader import is_abc, parse_abc, split_tunes
from rltuner.formats.arrangement import MAX_FILE_BYTES, Arrangement
from rltuner.formats.midi.reader import is_midi, midi_pieces
from rltuner.formats.musicxml.reader import parse_musicxml, unpack_mxl
from rltuner.music.tune import Tune
from rltuner.reading.extraction import to_tune

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")
MUSIC_SUFFIXES = (*MIDI_SUFFIXES, ".abc", ".musicxml", ".xml", ".mxl")


def pieces(data: bytes, name: str) -> list[Callable[[], Arrangement]]:
    """A parser for each piece in a file. The content decides the format; the name only words the refusal."""
    if not data or (len(data) < 1000 and not decode_text(data).strip()):
        raise InputError("empty file; download or export it again")
    if data.startswith(b"PK\x03\x04"):
        return [partial(parse_musicxml, unpack_mxl(data))]
    if is_midi(data):
        return midi_pieces(data)
    text = decode_text(data)
    if "<score-partwise" in text[:20_000] or "<score-timewise" in text[:20_000]:
        return [partial(parse_musicxml, _well_formed(data, text))]
    if is_abc(text):
        return [partial(parse_abc, tune) for tune in split_tunes(text)]
    found = "a web page" if "<html" in text[:2000].lower() else "something else"
    if name.lower().endswith(".abc"):
        raise InputError("not an ABC file: it has no K: line; add one, such as K:G, before the notes")
    if name.lower().endswith(MIDI_SUFFIXES):
        raise InputError(f"not a MIDI file but {found}; download or export it again")
    raise InputError(f"not a MIDI file, ABC or MusicXML but {found}; export it as one of those")


def _well_formed(data: bytes, text: str) -> bytes:
    """The XML as UTF-8 with no declaration, which editors often leave naming an encoding that it no longer has."""
    head, closed, rest = text.lstrip().partition("?>")
    if not (closed and head.startswith("<?xml")):
        return text.lstrip().encode()
    declared = head.replace("'", '"').partition('encoding="')[2].partition('"')[0]
    try:
        is_legacy = not codecs.lookup(declared).name.startswith("utf") and text.encode() != data
        return (data.decode(declared).partition("?>")[2] if is_legacy else rest).encode()
    except (LookupError, ValueError):
        return rest.encode()


def tune_readers(path: PathLike, part: int | str | None = None, tune: int | None = None) -> list[Callable[[], Tune]]:
    """A reader for each tune of a file, or for the one asked for, so that one bad tune need not lose the rest."""
    data = read_limited(path, MAX_FILE_BYTES)
    try:
        parsers = pieces(data, as_path(path).name)
        if tune is not None and not 1 <= tune <= len(parsers):
            raise InputError(f"no tune {tune}; choose from 1 to {len(parsers)}")
    except InputError as error:
        raise InputError(f"{as_path(path)}: {error}") from None

    def read(number: int) -> Tune:
        try:
            return to_tune(parsers[number - 1](), part)
        except InputError as error:
            raise InputError(f"{as_path(path)}{f', tune {number}' * (len(parsers) > 1)}: {error}") from None

    return [partial(read, number) for number in ([tune] if tune else range(1, len(parsers) + 1))]


def read_tune(path: PathLike, part: int | str | None = None, tune: int | None = None) -> Tune:
    readers = tune_readers(path, part, tune)
    found = readers[0]()
    if len(readers) > 1:
        found.changes.append(f"tune 1 of {len(readers)} was read; choose another by its number")
    return found
