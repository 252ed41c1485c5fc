"""A tolerant Standard MIDI File parser.

Written here because mido, pretty_midi and symusic each refuse or misread files that real tools save:
RIFF wrappers, SMPTE time, odd key signatures, unknown chunks and notes that never end.
"""

import contextlib
import struct
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from rltuner.errors import InputError
from rltuner.files import MEGABYTE, decode_text
from rltuner.formats.arrangement import MAX_MIDI_BYTES, MAX_NOTES, Arrangement, Part, Played, check_size
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.key import Key
from rltuner.music.meter import Meter

# A key signature knows only major and minor, so our own files name their key in a text event too.
KEY_TEXT = "Key: "
_DRUM_CHANNEL = 9
_TEXT, _TRACK_NAME, _LYRIC, _END_OF_TRACK, _TEMPO, _METER, _SIGNATURE = 0x01, 0x03, 0x05, 0x2F, 0x51, 0x58, 0x59
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_TRUNCATED = "truncated: the file ends in the middle of its music; download or export it again"


@dataclass
class _Track:
    notes: dict[int, list[tuple[int, int, int, int]]] = field(default_factory=lambda: defaultdict(list))
    metas: list[tuple[int, int, bytes]] = field(default_factory=list)
    programs: dict[int, int] = field(default_factory=dict)


def is_midi(data: bytes) -> bool:
    # RIFF and MacBinary wrappers put a header of their own first.
    return data.startswith(b"MThd") or b"MThd\0\0\0" in data[:1024]


def midi_pieces(data: bytes) -> list[Callable[[], Arrangement]]:
    """A parser for each piece. In format 2 each track is one, with its own tempo, key and metre."""
    if data[data.index(b"MThd") + 8 :][:2] == b"\0\2":
        tracks, division = _parse_file(data)
        if len(separate := [track for track in tracks if any(track.notes.values())]) > 1:
            return [partial(_arranged, [track], division) for track in separate]
    return [partial(parse_midi, data)]


def parse_midi(data: bytes) -> Arrangement:
    return _arranged(*_parse_file(data))


def _parse_file(data: bytes) -> tuple[list[_Track], int]:
    """The tracks, and the header's time division."""
    if len(data) > MAX_MIDI_BYTES:
        raise InputError(f"too large for MIDI, over {MAX_MIDI_BYTES // MEGABYTE} MB; export the melody's part alone")
    data = data[data.index(b"MThd") :]
    if len(data) < 14:
        raise InputError(_TRUNCATED)
    header_length, _, track_count, division = struct.unpack(">IHHH", data[4:14])
    tracks: list[_Track] = []
    note_count = 0
    for chunk, whole in _track_chunks(data, 8 + max(header_length, 6), track_count):
        tracks.append(_parse_track(chunk, whole))
        note_count += sum(map(len, tracks[-1].notes.values()))
        check_size(0, note_count)
    return tracks, division


def _arranged(tracks: list[_Track], division: int) -> Arrangement:
    metas = sorted((meta for track in tracks for meta in track.metas), key=lambda meta: meta[0])
    tempos = [(tick, int.from_bytes(body[:3])) for tick, kind, body in metas if kind == _TEMPO and any(body[:3])]
    first_tick = min((note[0] for track in tracks for notes in track.notes.values() for note in notes), default=0)
    opening = [tempo for tick, tempo in tempos if tick <= first_tick] or [tempo for _, tempo in tempos[:1]] or [500_000]
    step_ticks = _quarter_ticks(division, opening[-1]) / STEPS_PER_QUARTER

    arrangement = Arrangement(tempo_qpm=round(60e6 / opening[-1], 2))
    _read_metas(arrangement, metas, step_ticks)
    syllables = _syllable_steps(metas, step_ticks)
    for number, track in enumerate(tracks, 1):
        name = next((_text(body) for _, kind, body in track.metas if kind == _TRACK_NAME), "")
        if number == 1:
            arrangement.title = name
        for channel, notes in sorted(track.notes.items()):
            if channel == _DRUM_CHANNEL:
                arrangement.has_drums = True
                continue
            played = [Played(on / step_ticks, off / step_ticks, pitch, loud) for on, off, pitch, loud in notes]
            onsets = {round(note.start) for note in played}
            sung = len(onsets & syllables) / len(onsets | syllables)
            place = f"track {number}, channel {channel + 1}"
            arrangement.parts.append(Part(name, played, place, sung, program=track.programs.get(channel, 0)))
    return arrangement


def _quarter_ticks(division: int, quarter_microseconds: int) -> float:
    ticks = float(division)
    if division & 0x8000:  # SMPTE: minus the frames a second, then ticks a frame
        frames = 256 - (division >> 8)
        ticks = (29.97 if frames == 29 else frames) * (division & 0xFF) * quarter_microseconds / 1e6
    if not ticks:
        raise InputError("damaged MIDI header: it has no time base; export the file again")
    return ticks


def _track_chunks(data: bytes, position: int, promised: int) -> Iterator[tuple[bytes, bool]]:
    """Each track's bytes, and whether the file holds as many as the track claims."""
    found = 0
    while position + 8 <= len(data):
        end = position + 8 + int.from_bytes(data[position + 4 : position + 8])
        if data[position : position + 4] == b"MTrk":
            found += 1
            yield data[position + 8 : end], end <= len(data)
            position = end
        elif data[position : position + 4].isalnum() and end <= len(data):
            position = end
        elif (position := data.find(b"MTrk", position + 1)) < 0:  # padding between or after the tracks
            break
    # Some writers miscount their tracks, so only a missing one that leaves no music or half a header is a cut.
    if found < promised and (found == 0 or (position >= 0 and data[position : position + 1] == b"M")):
        raise InputError(_TRUNCATED)


def _variable_length(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for offset in range(8):
        byte = data[position + offset]
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            return value, position + offset + 1
    raise InputError("damaged MIDI track: a number in it never ends; export the file again")


def _parse_track(data: bytes, whole: bool) -> _Track:
    track = _Track()
    sounding: dict[tuple[int, int], deque[tuple[int, int]]] = defaultdict(deque)
    position = tick = running = struck = 0
    ended = False
    with contextlib.suppress(IndexError):  # a last event cut short loses nothing before it
        while position < len(data) and not ended and struck <= MAX_NOTES:
            delta, position = _variable_length(data, position)
            tick += delta
            status = data[position]
            if status >= 0x80:
                position += 1
            elif running:
                status = running
            else:
                raise InputError("damaged MIDI track: data comes before any event; export the file again")
            if status == 0xFF:
                kind = data[position]
                length, position = _variable_length(data, position + 1)
                ended = kind == _END_OF_TRACK
                if kind in (_TEXT, _TRACK_NAME, _LYRIC, _TEMPO, _METER, _SIGNATURE):
                    track.metas.append((tick, kind, data[position : position + length]))
                position += length
            elif status in (0xF0, 0xF7):
                length, position = _variable_length(data, position)
                position += length
            elif status > 0xF0:
                position += _SYSTEM_DATA_BYTES.get(status, 0)
            else:
                running, kind, channel = status, status >> 4, status & 0x0F
                if kind == 0xC:
                    track.programs.setdefault(channel, data[position] & 0x7F)
                elif kind in (0x8, 0x9):
                    pitch, velocity = data[position] & 0x7F, data[position + 1]
                    if kind == 0x9 and velocity:
                        struck += 1
                        sounding[channel, pitch].append((tick, min(velocity, 127)))
                    elif sounding[channel, pitch]:
                        start, velocity = sounding[channel, pitch].popleft()
                        track.notes[channel].append((start, tick, pitch, velocity))
                position += 1 if kind in (0xC, 0xD) else 2
    check_size(0, struck)
    if not whole and not ended:
        raise InputError(_TRUNCATED)
    for (channel, pitch), unended in sounding.items():
        for start, velocity in unended:
            track.notes[channel].append((start, tick, pitch, velocity))
    return track


def _read_metas(arrangement: Arrangement, metas: list[tuple[int, int, bytes]], step_ticks: float) -> None:
    for tick, kind, body in metas:
        if kind == _METER and len(body) >= 2:
            if meter := Meter.fitting(body[0], 2 ** body[1]):
                arrangement.meters.append((tick / step_ticks, meter))
        elif kind == _SIGNATURE and len(body) >= 2 and (tick == 0 or arrangement.signature is None):
            fifths = int.from_bytes(body[:1], signed=True)
            if abs(fifths) <= 7:
                arrangement.signature = fifths
                # "Major" is what programs write when nobody chose, and "minor" is also written for dorian.
                arrangement.likely_mode = "minor" if body[1] == 1 else None
        elif kind == _TEXT and body.startswith(KEY_TEXT.encode()):
            with contextlib.suppress(InputError):
                arrangement.key = Key.parse(_text(body).removeprefix(KEY_TEXT))
                arrangement.bars_are_written = True


def _syllable_steps(metas: list[tuple[int, int, bytes]], step_ticks: float) -> set[int]:
    """Where syllables fall: lyric events, or the timed text events of a karaoke file."""
    for wanted in (_LYRIC, _TEXT):
        steps = {round(tick / step_ticks) for tick, kind, body in metas if kind == wanted and body.strip()}
        if len(steps) >= 4:
            return steps
    return set()


def _text(body: bytes) -> str:
    return decode_text(body[:200]).strip("\0 \n\t")
