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
from rltuner.music.limits import MAX_MIDI_BYTES, MAX_NOTES, check_size

TEXT, RIGHTS, TRACK_NAME, INSTRUMENT_NAME, LYRIC, MARKER = range(1, 7)
TEMPO, METER, SIGNATURE = 0x51, 0x58, 0x59
META, SYSTEM_EXCLUSIVE = 0xFF, 0xF0
_KEPT_METAS = {TEXT, RIGHTS, TRACK_NAME, INSTRUMENT_NAME, LYRIC, MARKER, TEMPO, METER, SIGNATURE}
_END_OF_TRACK = 0x2F
_NOTE_OFF, _NOTE_ON, _CONTROL, _PROGRAM, _PRESSURE = 0x8, 0x9, 0xB, 0xC, 0xD
_BANK, _PEDAL = 0, 64
_SILENCERS = {120, 123, 124, 125, 126, 127}  # All Sound Off, All Notes Off, and the mode changes that imply it
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_LOST_BYTES = 12  # so many zeros in a row are no events, but what a failed download or disk leaves
_ZEROED = "damaged: part of its music has been replaced by zeros; download or export it again"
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


class Event(NamedTuple):
    tick: int
    status: int
    data: bytes  # of a meta event, its kind and then its body


@dataclass
class Track:
    """Notes, programs and banks are by channel, from 0."""

    notes: dict[int, list[TickNote]] = field(default_factory=lambda: defaultdict(list))
    metas: list[Meta] = field(default_factory=list)
    programs: dict[int, int] = field(default_factory=dict)
    banks: dict[int, int] = field(default_factory=dict)  # as they stand at the channel's first note
    system_messages: list[bytes] = field(default_factory=list)
    pedals: list[int] = field(default_factory=list)  # where the sustain pedal goes down
    events: list[Event] | None = None  # all of them, where they were asked for
    end_tick: int = 0
    mended_bytes: int = 0

    def text(self, kind: int) -> str:
        return next((meta.text for meta in self.metas if meta.kind == kind), "")


class MidiFile(NamedTuple):
    format: int
    division: int
    tracks: list[Track]


def parse_file(data: bytes, keeps_events: bool = False) -> MidiFile:
    if len(data) > MAX_MIDI_BYTES:
        raise InputError(f"too large for MIDI, over {MAX_MIDI_BYTES // MEGABYTE} MB; export the melody's part alone")
    data = data[data.index(b"MThd") :]
    if len(data) < 14:
        raise InputError(_TRUNCATED)
    header_length, file_format, track_count, division = struct.unpack(">IHHH", data[4:14])
    tracks: list[Track] = []
    note_count = 0
    for chunk, whole in _track_chunks(data, 8 + max(header_length, 6), track_count):
        tracks.append(_parse_track(chunk, whole, Track(events=[] if keeps_events else None)))
        note_count += sum(map(len, tracks[-1].notes.values()))
        check_size(0, note_count)
    return MidiFile(file_format, division, tracks)


def separate_files(data: bytes) -> list[bytes]:
    """Each track of a file as a file of its own."""
    data = data[data.index(b"MThd") :]
    chunks = _track_chunks(data, 8 + max(int.from_bytes(data[4:8]), 6), 0)
    return [b"MThd\0\0\0\6\0\0\0\1" + data[12:14] + b"MTrk" + len(chunk).to_bytes(4) + chunk for chunk, _ in chunks]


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
        elif found < promised and not any(data[position:]) and len(data) - position > 2 * _LOST_BYTES:
            raise InputError(_ZEROED)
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


def _parse_track(data: bytes, whole: bool, track: Track) -> Track:
    channels, events, zeros = _Channels(track), track.events, bytes(_LOST_BYTES)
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
            elif not status and data.startswith(zeros, position):
                raise InputError(_ZEROED)
            elif running:
                status = running
            else:
                raise InputError("damaged MIDI track: data comes before any event; export the file again")
            if status == META:
                kind = data[position]
                length, position = _variable_length(data, position + 1)
                ended = kind == _END_OF_TRACK
                if kind in _KEPT_METAS:
                    track.metas.append(Meta(tick, kind, data[position : position + length]))
                if events is not None and not ended:
                    events.append(Event(tick, status, bytes([kind]) + data[position : position + length]))
                position += length
            elif status in (SYSTEM_EXCLUSIVE, 0xF7):
                length, position = _variable_length(data, position)
                track.system_messages.append(data[position : position + length])
                if events is not None:
                    events.append(Event(tick, status, track.system_messages[-1]))
                position += length
            elif status > SYSTEM_EXCLUSIVE:
                position += _SYSTEM_DATA_BYTES.get(status, 0)
            else:
                running, is_short = status, status >> 4 in (_PROGRAM, _PRESSURE)
                channels.hear(tick, status, data[position], 0 if is_short else data[position + 1], is_early=clock < 0)
                if events is not None:
                    body = [data[position] & 0x7F] + ([] if is_short else [min(data[position + 1], 127)])
                    events.append(Event(tick, status, bytes(body)))
                position += 1 if is_short else 2
    check_size(0, channels.struck)
    if not whole and not ended:
        raise InputError(_TRUNCATED)
    if not ended and data.endswith(bytes(5)):
        raise InputError(_ZEROED)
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
