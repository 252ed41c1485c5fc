"""The one way in for music: any supported file to melodies."""

import codecs
from collections.abc import Callable
from functools import partial

from rltuner.errors import InputError
from rltuner.files import PathLike, as_path, decode_text, read_limited
from rltuner.formats.abc.reader import is_abc, parse_abc, split_tunes
from rltuner.formats.arrangement import MAX_FILE_BYTES, MAX_STEPS, Arrangement
from rltuner.formats.midi.reader import is_midi, midi_pieces
from rltuner.formats.musicxml.reader import parse_musicxml, unpack_mxl
from rltuner.music.events import Note
from rltuner.music.tune import MAX_TEMPO_QPM, MIN_TEMPO_QPM, Tune
from rltuner.reading.bar_finder import heard_sections, main_section, written_sections
from rltuner.reading.key_finder import find_key
from rltuner.reading.melody_line import choose_part, nearest_step, top_line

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


def to_tune(arrangement: Arrangement, wanted_part: int | str | None = None) -> Tune:
    part, described = choose_part(arrangement, wanted_part)
    notes, velocities, changes = top_line(part)
    if not notes:
        raise InputError("no notes in MIDI's range; check the file's octave marks")
    sections = written_sections(arrangement)
    opening, opening_meter = [section for section in sections if section[0] <= notes[0].start_step][-1]
    silence = notes[0].start_step - (notes[0].start_step - opening) % opening_meter.bar_steps
    notes = [Note(pitch, start - silence, length) for pitch, start, length in notes]
    sections = [(0, opening_meter), *((step - silence, meter) for step, meter in sections if step > silence)]
    sections = [section for section in sections if section[0] < notes[-1].end_step]
    if not arrangement.bars_are_written and len(sections) == 1:
        sections = heard_sections(notes, velocities, opening_meter)

    first_line, meter = main_section(sections, notes[-1].end_step)
    pickup = first_line % meter.bar_steps
    if len({meter for step, meter in sections[sections[0][1].bar_steps < meter.bar_steps :]}) > 1:
        changes.append(f"the metre changes; {meter} lasts longest")
    tempo = arrangement.tempo_qpm
    return Tune(
        notes,
        key=arrangement.key or find_key(notes, meter, pickup, arrangement.signature, arrangement.likely_mode),
        meter=meter,
        tempo_qpm=tempo if tempo and MIN_TEMPO_QPM <= tempo <= MAX_TEMPO_QPM else 120.0,
        pickup_steps=pickup,
        length_steps=min(nearest_step(arrangement.length_steps) - silence, MAX_STEPS),
        instrument=part.program,
        title=arrangement.title,
        part=described,
        changes=changes,
        _sections=sections,
    )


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
