"""The one way in for music: any supported file to melodies."""

import re
from collections.abc import Callable
from functools import partial

from rltuner.errors import InputError
from rltuner.files import PathLike, as_path, decode_text, read_limited
from rltuner.formats.abc.book import is_abc, split_tunes
from rltuner.formats.abc.reader import parse_abc
from rltuner.formats.arrangement import Arrangement
from rltuner.formats.midi.reader import is_midi, midi_pieces
from rltuner.formats.musicxml.container import unpack_mxl
from rltuner.formats.musicxml.reader import parse_musicxml
from rltuner.formats.playing_out import arrangement_of
from rltuner.garbage import collection_paused
from rltuner.music.limits import MAX_FILE_BYTES
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune
from rltuner.reading.sources import whole_tune

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")
MUSIC_SUFFIXES = (*MIDI_SUFFIXES, ".abc", ".musicxml", ".xml", ".mxl")
# Either format's own way of naming its encoding. Editors often leave it naming one that the file no longer has.
_DECLARED_ENCODING = re.compile(rb"""(?i)(?:abc-charset[ \t]+|<\?xml[^>]{0,40}encoding=["'])(?!utf)([\w-]{1,30})""")
_XML_DECLARATION = re.compile(r"\A\s*+(<\?xml\s[^>]*>)?")


def pieces(data: bytes, name: str) -> list[Callable[[], Arrangement]]:
    """A parser for each piece in a file. The content decides the format; the name only words the refusal."""
    if data.startswith(b"PK\x03\x04"):
        return [partial(_of_musicxml, unpack_mxl(data))]
    if is_midi(data):
        return midi_pieces(data)
    declared = _DECLARED_ENCODING.search(data[:20_000])
    text = decode_text(data, declared[1].decode()) if declared else decode_text(data)
    if not text.strip():
        raise InputError("empty file; download or export it again")
    if "<score-partwise" in text[:20_000] or "<score-timewise" in text[:20_000]:
        return [partial(_of_musicxml, _XML_DECLARATION.sub("", text, count=1).encode(errors="replace"))]
    if is_abc(text := text.replace("\xa0", " ")):
        if "\0" * 8 in text:
            raise InputError("damaged: part of its text has been replaced by zeros; download or export it again")
        return [partial(_of_abc, tune) for tune in split_tunes(text)]
    found = "a web page" if "<html" in text[:2000].lower() else "something else"
    if name.lower().endswith(".abc"):
        raise InputError("not an ABC file: it has no K: line; add one, such as K:G, before the notes")
    if name.lower().endswith(MIDI_SUFFIXES):
        raise InputError(f"not a MIDI file but {found}; download or export it again")
    raise InputError(f"not a MIDI file, ABC or MusicXML but {found}; export it as one of those")


def _of_musicxml(data: bytes) -> Arrangement:
    return arrangement_of(parse_musicxml(data), data)


def _of_abc(tune: str) -> Arrangement:
    return arrangement_of(parse_abc(tune), tune.encode(errors="replace"))


def tune_readers(
    path: PathLike, part: int | str | None = None, tune: int | None = None, meter: Meter | None = None
) -> list[Callable[[], Tune]]:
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
            with collection_paused():  # it would take a quarter of the time, and find nothing
                return whole_tune(parsers[number - 1](), part, meter)
        except InputError as error:
            raise InputError(f"{as_path(path)}{f', tune {number}' * (len(parsers) > 1)}: {error}") from None

    return [partial(read, number) for number in ([tune] if tune else range(1, len(parsers) + 1))]


def read_tune(
    path: PathLike, part: int | str | None = None, tune: int | None = None, meter: Meter | None = None
) -> Tune:
    readers = tune_readers(path, part, tune, meter)
    found = readers[0]()
    if len(readers) > 1:
        found.changes.append(f"tune 1 of {len(readers)} was read; choose another by its number")
    return found
