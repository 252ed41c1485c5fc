"""Which channels of a MIDI file are drums: channel 10, a channel set to a kit, or a track named as one."""

import re

from rltuner.formats.midi.tracks import Track

DRUM_CHANNEL = 9
KICK, SNARE, CLOSED_HAT = 36, 38, 42  # General MIDI's pitches
_GM2_KIT, _GM2_MELODIC, _XG_KITS = 120, 121, (126, 127)
_GS_RESET = re.compile(rb"\x41.\x42\x12\x40\x00\x7f", re.DOTALL)
_XG_RESET = re.compile(rb"\x43.\x4c\x00\x00\x7e", re.DOTALL)
_GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
_XG_PART_MODE = re.compile(rb"\x43.\x4c\x08([\x00-\x0f])\x07(.)", re.DOTALL)
_GS_CHANNELS = (DRUM_CHANNEL, *range(9), *range(10, 16))  # by the number of their block
_KIT_WORDS = r"drums?|drum ?(kit|set)|perc|percussions?|schlagzeug|batterie|bater[ií]a"
_KIT_NAME = re.compile(rf"(?<![a-z])({_KIT_WORDS})(?![a-z])", re.IGNORECASE)
_TUNED = re.compile(r"steel|tuned|pitched|chromatic|melod|organ|lead|synth|drum.{1,5}bass", re.IGNORECASE)
_DRUM_NAMES = {
    KICK: r"kicks?|bass ?drum|bd",
    SNARE: r"snares?|(hand ?)?claps?|rim(shot)?",
    CLOSED_HAT: rf"(hi.?)?hats?|hh|cymbals?|crash|ride|toms?|shakers?|tambourine|congas?|bongos?|cowbell|claves?"
    rf"|triangle|click|metronome|{_KIT_WORDS}",
}
_MOST_PITCHES_OF_ONE_DRUM = 3


def kit_channels(tracks: list[Track]) -> set[int]:
    """The channels that the file as a whole sets to drums."""
    messages = [message for track in tracks for message in track.system_messages]
    kits = {DRUM_CHANNEL}
    for message in messages:
        if found := _GS_RHYTHM_PART.match(message):
            channel = _GS_CHANNELS[found[1][0] & 0x0F]
        elif found := _XG_PART_MODE.match(message):
            channel = found[1][0]
        else:
            continue
        kits = kits | {channel} if found[2][0] else kits - {channel}
    return kits


def kit_banks(tracks: list[Track]) -> tuple[int, ...]:
    """The banks that hold kits. On Roland's GS, XG's two hold ordinary instruments."""
    messages = [message for track in tracks for message in track.system_messages]
    is_gs = any(map(_GS_RESET.match, messages)) and not any(map(_XG_RESET.match, messages))
    return (_GM2_KIT,) if is_gs else (_GM2_KIT, *_XG_KITS)


def is_kit(channel: int, bank: int | None, channels: set[int], banks: tuple[int, ...]) -> bool:
    return bank in banks or (channel in channels and bank != _GM2_MELODIC)


def named_sounds(name: str, pitches: set[int], is_title: bool) -> dict[int, int] | None:
    """For a track that is named as drums and could be them, the drum sound that each of its pitches stands for."""
    if _TUNED.search(name):
        return None
    if len(pitches) <= (1 if is_title else _MOST_PITCHES_OF_ONE_DRUM):
        for sound, words in _DRUM_NAMES.items():
            if re.search(rf"(?<![a-z])({words})(?![a-z])", name, re.IGNORECASE):
                return dict.fromkeys(pitches, sound)
    is_named_kit = _KIT_NAME.fullmatch(name.strip("0123456789 ")) if is_title else _KIT_NAME.search(name)
    return {pitch: pitch for pitch in pitches} if is_named_kit else None
