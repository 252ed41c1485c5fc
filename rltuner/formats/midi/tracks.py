"""A Standard MIDI File's bytes as tracks of notes and other events, timed in ticks.

Written here because mido, pretty_midi and symusic each refuse or misread files that real tools save:
RIFF wrappers, SMPTE time, odd key signatures, unknown chunks and notes that never end.
"""

import contextlib
import struct
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from rltuner.errors import InputError
from rltuner.files import MEGABYTE, decode_text
from rltuner.formats.arrangement import MAX_MIDI_BYTES, MAX_NOTES, check_size

TEXT, TRACK_NAME, INSTRUMENT_NAME, LYRIC, MARKER, TEMPO, METER, SIGNATURE = 1, 3, 4, 5, 6, 0x51, 0x58, 0x59
_KEPT_METAS = {TEXT, TRACK_NAME, INSTRUMENT_NAME, LYRIC, MARKER, TEMPO, METER, SIGNATURE}
_END_OF_TRACK = 0x2F
_NOTE_OFF, _NOTE_ON, _CONTROL, _PROGRAM, _PRESSURE = 0x8, 0x9, 0xB, 0xC, 0xD
_BANK, _PEDAL = 0, 64
_SILENCERS = {120, 123, 124, 125, 126, 127}  # All Sound Off, All Notes Off, and the mode changes that imply it
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_TRUNCATED = "truncated: the file ends in the middle of its music; download or export it again"


class TickNote(NamedTuple):
    start: int
    end: int
    pitch: int
    velocity: int


class Meta(NamedTuple):
    tick: int
    kind: int
    body: bytes

    @property
    def text(self) -> str:
        return decode_text(self.body[:2000]).strip("\0 \n\t")


@dataclass
class Track:
    """Notes, programs and banks are by channel, from 0."""

    notes: dict[int, list[TickNote]] = field(default_factory=lambda: defaultdict(list))
    metas: list[Meta] = field(default_factory=list)
    programs: dict[int, int] = field(default_factory=dict)
    banks: dict[int, int] = field(default_factory=dict)  # as they stand at the channel's first note
    system_messages: list[bytes] = field(default_factory=list)
    pedals: list[int] = field(default_factory=list)  # where the sustain pedal goes down
    end_tick: int = 0
    mended_bytes: int = 0

    def text(self, kind: int) -> str:
        return next((meta.text for meta in self.metas if meta.kind == kind), "")


class MidiFile(NamedTuple):
    format: int
    division: int
    tracks: list[Track]


def parse_file(data: bytes) -> MidiFile:
    if len(data) > MAX_MIDI_BYTES:
        raise InputError(f"too large for MIDI, over {MAX_MIDI_BYTES // MEGABYTE} MB; export the melody's part alone")
    data = data[data.index(b"MThd") :]
    if len(data) < 14:
        raise InputError(_TRUNCATED)
    header_length, file_format, track_count, division = struct.unpack(">IHHH", data[4:14])
    tracks: list[Track] = []
    note_count = 0
    for chunk, whole in _track_chunks(data, 8 + max(header_length, 6), track_count):
        tracks.append(_parse_track(chunk, whole))
        note_count += sum(map(len, tracks[-1].notes.values()))
        check_size(0, note_count)
    return MidiFile(file_format, division, tracks)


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


def _parse_track(data: bytes, whole: bool) -> Track:
    track = Track()
    channels = _Channels(track)
    position = clock = tick = running = 0
    ended = False
    with contextlib.suppress(IndexError):  # a last event cut short loses nothing before it
        while position < len(data) and not ended and channels.struck <= MAX_NOTES:
            delta, position = _variable_length(data, position)
            # Ableton writes a note that begins before its clip at a negative time, as 32 bits.
            clock += delta - 2**32 if 2**31 <= delta < 2**32 else delta
            tick = max(tick, clock)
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
                if kind in _KEPT_METAS:
                    track.metas.append(Meta(tick, kind, data[position : position + length]))
                position += length
            elif status in (0xF0, 0xF7):
                length, position = _variable_length(data, position)
                track.system_messages.append(data[position : position + length])
                position += length
            elif status > 0xF0:
                position += _SYSTEM_DATA_BYTES.get(status, 0)
            else:
                running, is_short = status, status >> 4 in (_PROGRAM, _PRESSURE)
                channels.hear(tick, status, data[position], 0 if is_short else data[position + 1], is_early=clock < 0)
                position += 1 if is_short else 2
    check_size(0, channels.struck)
    if not whole and not ended:
        raise InputError(_TRUNCATED)
    track.end_tick = tick
    for channel in list(channels.sounding):
        channels.silence(channel, tick, struck_before=tick + 1)
    return track


class _Channels:
    """Follows a track's channel messages, pairing each note's start with its end."""

    def __init__(self, track: Track) -> None:
        self.track, self.struck = track, 0
        # By channel and pitch, each start and velocity in order.
        self.sounding: dict[int, dict[int, deque[tuple[int, int]]]] = {}
        self.pedalled: set[int] = set()
        self.silenced_at: dict[int, int] = {}

    def hear(self, tick: int, status: int, first: int, second: int, is_early: bool) -> None:
        kind, channel = status >> 4, status & 0x0F
        if (first | second) > 127:
            self.track.mended_bytes += (first > 127) + (second > 127)
            first, second = first & 0x7F, min(second, 127)
        if kind == _NOTE_ON and second:
            self.struck += 1
            self.sounding.setdefault(channel, {}).setdefault(first, deque()).append((tick, second))
        elif kind in (_NOTE_ON, _NOTE_OFF):
            if starts := self.sounding.get(channel, {}).get(first):
                start, velocity = starts.popleft()
                if not is_early:
                    self.track.notes[channel].append(TickNote(start, tick, first, velocity))
        elif kind == _PROGRAM:
            self.track.programs.setdefault(channel, first)
        elif kind == _CONTROL:
            self._control(tick, channel, first, second)

    def _control(self, tick: int, channel: int, controller: int, value: int) -> None:
        if controller == _BANK and channel not in self.sounding:
            self.track.banks[channel] = value
        elif controller == _PEDAL and value < 64:
            self.pedalled.discard(channel)
        elif controller == _PEDAL and channel not in self.pedalled:
            self.pedalled.add(channel)
            self.track.pedals.append(tick)
        elif controller in _SILENCERS and self.silenced_at.get(channel) != tick:
            self.silenced_at[channel] = tick
            self.silence(channel, tick, struck_before=tick)  # a reset often shares its tick with a first note

    def silence(self, channel: int, tick: int, struck_before: int) -> None:
        held = self.sounding.get(channel, {})
        for pitch, starts in list(held.items()):
            while starts and starts[0][0] < struck_before:
                start, velocity = starts.popleft()
                self.track.notes[channel].append(TickNote(start, tick, pitch, velocity))
            if not starts:
                del held[pitch]
