"""A MIDI file in another key. Its drums, its timing and all its other events stay."""

import contextlib

from rltuner.errors import InputError
from rltuner.formats.midi import messages, tracks
from rltuner.formats.midi.reader import CHORD_TEXT, KEY_TEXT, parse_midi
from rltuner.formats.midi.tracks import META, Event
from rltuner.music.chords import parse_chord
from rltuner.music.key import Key
from rltuner.music.transposition import Interval

_OF_A_PITCH = (0x80, 0x90, 0xA0)  # off, on and aftertouch


def transposed_midi(data: bytes, interval: Interval) -> bytes:
    file = tracks.parse_file(data, keeps_events=True)
    pitched = {(part.index, channel) for part in parse_midi(data).parts for channel in part.channels}

    def moved(index: int, event: Event) -> Event:
        if event.status == META:
            return event._replace(data=event.data[:1] + _meta(event.data[0], event.data[1:], interval))
        if event.status & 0xF0 in _OF_A_PITCH and (index, event.status & 0x0F) in pitched:
            return event._replace(data=bytes([min(max(event.data[0] + interval.semitones, 0), 127)]) + event.data[1:])
        return event

    for index, track in enumerate(file.tracks):
        track.events = [moved(index, event) for event in track.events or []]
    own, end = [list(messages.own_messages(track)) for track in file.tracks], max(each.end_tick for each in file.tracks)
    return messages.file_bytes(own, end, file.division, one_track=False)


def _meta(kind: int, body: bytes, interval: Interval) -> bytes:
    if kind == tracks.SIGNATURE and body and abs(fifths := int.from_bytes(body[:1], signed=True)) <= 7:
        return interval.key(Key(fifths)).fifths.to_bytes(signed=True) + body[1:]
    text = tracks.Meta(0, kind, body).text if kind == tracks.TEXT else ""
    with contextlib.suppress(InputError):
        if text.startswith(KEY_TEXT):
            return f"{KEY_TEXT}{interval.key(Key.parse(text.removeprefix(KEY_TEXT)))}".encode()
        if text.startswith(CHORD_TEXT):
            return f"{CHORD_TEXT}{interval.symbol(parse_chord(text.removeprefix(CHORD_TEXT)))}".encode()
    return body
