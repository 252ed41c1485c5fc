"""A MIDI file's tracks and channels as parts and drums."""

import itertools
import statistics

from rltuner.formats.arrangement import Part
from rltuner.formats.midi import drums
from rltuner.formats.midi.tracks import INSTRUMENT_NAME, TRACK_NAME, MidiFile, TickNote, Track
from rltuner.formats.midi.words import words_of
from rltuner.music.source import Played

# Our own format 0 files have one track, so their channels say what each part is.
_OWN_PARTS = {0: "Melody", 1: "Chords", 2: "Bass", 3: "Alto", 4: "Tenor"}
_MOST_CLASHES = 0.1  # of a channel's notes, for it to be of one line with the others
_WIDEST_USUAL_LEAP = 9  # semitones from one channel of a line to the next


def parts_and_drums(file: MidiFile, step_ticks: float, is_our_own: bool) -> tuple[list[Part], list[Played]]:
    words = [(tick / step_ticks, syllable) for tick, syllable in words_of(file.tracks, is_our_own)]
    syllables = {round(time) for time, _ in words}
    kit_channels, kit_banks = drums.kit_channels(file.tracks), drums.kit_banks(file.tracks)
    # A track may set up a channel that another plays.
    set_up = {
        channel: bank for track in file.tracks for channel, bank in track.banks.items() if channel not in track.notes
    }
    parts: list[Part] = []
    hits: list[Played] = []
    title = file.tracks[0].text(TRACK_NAME) if file.tracks else ""
    for number, track in enumerate(file.tracks, 1):
        name = track.text(TRACK_NAME)
        is_title = number == 1 or (name != "" and name == title)
        kits = {
            channel
            for channel in track.notes
            if drums.is_kit(channel, track.banks.get(channel, set_up.get(channel)), kit_channels, kit_banks)
        }
        groups = [[channel] for channel in sorted(track.notes)] if is_our_own else _lines(track, kits)
        for channels in groups:
            notes = [_played(note, step_ticks) for channel in channels for note in track.notes[channel]]
            if kits.issuperset(channels):
                hits += notes
            elif len(groups) == 1 and not is_our_own and (sounds := _named_drums(track, notes, is_title)):
                hits += [note._replace(pitch=sounds[note.pitch]) for note in notes]
            else:
                onsets = {round(note.start) for note in notes}
                shared = len(onsets & syllables)
                part = Part(name, notes, _place(number, channels), shared / (len(onsets) + len(syllables) - shared))
                part.program, part.name_is_title = track.programs.get(channels[0], 0), is_title
                part.index, part.channels, part.words = number - 1, channels, words
                if is_our_own and len(file.tracks) == 1:
                    part.name, part.name_is_title = _OWN_PARTS.get(channels[0], ""), False
                parts.append(part)
    return parts, hits


def _named_drums(track: Track, notes: list[Played], is_title: bool) -> dict[int, int] | None:
    pitches = {note.pitch for note in notes}
    by_track = drums.named_sounds(track.text(TRACK_NAME)[:200], pitches, is_title)
    return by_track or drums.named_sounds(track.text(INSTRUMENT_NAME)[:200], pitches, is_title=False)


def _place(track_number: int, channels: list[int]) -> str:
    numbers = ", ".join(str(channel + 1) for channel in sorted(channels))
    return f"track {track_number}, channel{'s' * (len(channels) > 1)} {numbers}"


def _played(note: TickNote, step_ticks: float) -> Played:
    """In steps. Notation programs end each note a tick early, which must not pass for a player's release."""
    end = note.end / step_ticks
    early_ticks = (round(end) - end) * step_ticks
    if step_ticks >= 6 and 0 < early_ticks <= max(1, step_ticks / 60) + 1e-6:
        end = round(end)
    return Played(note.start / step_ticks, end, note.pitch, note.velocity)


def _lines(track: Track, kits: set[int]) -> list[list[int]]:
    """The track's channels, with those that take turns at one line together: a channel a string, or a note (MPE)."""
    pitched = sorted(set(track.notes) - kits)
    if drums.DRUM_CHANNEL in kits and {drums.DRUM_CHANNEL - 1, drums.DRUM_CHANNEL + 1} <= set(pitched):
        # A line that takes each channel in turn passes through the drums' too.
        for group in _grouped(track, sorted([*pitched, drums.DRUM_CHANNEL])):
            if {drums.DRUM_CHANNEL - 1, drums.DRUM_CHANNEL, drums.DRUM_CHANNEL + 1} <= set(group):
                rest = _grouped(track, [channel for channel in pitched if channel not in group])
                return sorted([group, *rest, *([kit] for kit in kits - set(group))])
    return sorted([*_grouped(track, pitched), *([kit] for kit in kits)])


def _grouped(track: Track, channels: list[int]) -> list[list[int]]:
    if len(channels) < 2:
        return [channels] if channels else []
    groups: list[tuple[list[int], list[TickNote]]] = []
    for channel in channels:
        notes = sorted(track.notes[channel])
        for members, line in groups:
            programs = {track.programs.get(each, track.programs.get(members[0], 0)) for each in (members[0], channel)}
            if len(programs) == 1 and _take_turns(line, notes):
                members.append(channel)
                line[:] = sorted(line + notes)
                break
        else:
            groups.append(([channel], notes))
    lines = [members for members, _ in groups if _is_smooth(track, members)]
    return lines + [[channel] for channel in channels if not any(channel in members for members in lines)]


def _take_turns(line: list[TickNote], notes: list[TickNote]) -> bool:
    """Whether the two together still sound one note at a time, but for legato."""
    pairs = itertools.pairwise(sorted(line + notes))
    clashes = sum(first.end - second.start > 0.5 * min(_ticks(first), _ticks(second)) for first, second in pairs)
    return clashes <= _MOST_CLASHES * min(len(line), len(notes))


def _ticks(note: TickNote) -> int:
    return note.end - note.start


def _is_smooth(track: Track, channels: list[int]) -> bool:
    """Whether the line moves from channel to channel as a melody does, and not as a bass and its chords."""
    line = sorted((note, channel) for channel in channels for note in track.notes[channel])
    leaps = [abs(note.pitch - last.pitch) for (last, was), (note, now) in itertools.pairwise(line) if was != now]
    return not leaps or statistics.median(leaps) <= _WIDEST_USUAL_LEAP
