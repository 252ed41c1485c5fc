"""A user's MIDI file with what is new added to it. Its own events stay where they are."""

import bisect
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from rltuner.formats.midi import messages, tracks
from rltuner.formats.midi.drums import DRUM_CHANNEL
from rltuner.formats.midi.messages import CHANNELS, InFile, Timed, meta
from rltuner.formats.midi.reader import ACCOMPANIMENT_TEXT, CHORD_TEXT, KEY_TEXT
from rltuner.formats.midi.tracks import META, Event, MidiFile, TickNote, Track
from rltuner.music.events import Note
from rltuner.music.players import PLAYERS
from rltuner.music.score import MELODY, Time
from rltuner.music.timing import STEP_TICKS
from rltuner.music.tune import Tune
from rltuner.notation.clips import GridLine
from rltuner.notation.performance import CHORDS, Performance, PlayedPart, Sound
from rltuner.notation.revision import Revision, revision_of

_NOTE_OFF, _NOTE_ON, _PROGRAM = 0x80, 0x90, 0xC0
_SLOWEST = 2**24 - 1  # microseconds a quarter


def can_overdub(tune: Tune) -> bool:
    """To swing, cut or loop a file would move all its notes, so then it is played afresh."""
    source = tune.source
    if source is None or source.timeline is None:
        return False
    return (
        tune.swing == source.heard.swing
        and not tune.loop
        and not source.timeline.is_cut
        and source.origin + tune.length_steps >= source.heard.end_step
    )


def overdubbed(tune: Tune, performance: Performance, one_track: bool) -> bytes:
    revision = revision_of(tune)
    source, timeline, later = revision.source, revision.source.timeline, performance.delay - revision.source.origin
    assert timeline
    file, heard = tracks.parse_file(source.file, keeps_events=True), source.heard

    def in_file(tick: Time) -> int:
        return max(0, round(_between(timeline.steps, timeline.ticks, float(tick) / STEP_TICKS - later)))

    def at_step(time: Time) -> int:
        return in_file(performance.tick(time + later))

    added: list[Timed] = [[] for _ in file.tracks]
    parts: list[PlayedPart] = []
    for name in (name for name in (MELODY, *heard.voices) if revision.heard(name) != revision.lines.get(name, [])):
        index, notes = timeline.lines[name][0], revision.lines.get(name, [])
        # On one channel, a new voice's unison would cut another line's note short.
        if name != MELODY and notes and _sharing(name, revision):
            parts.append(_part_apart(file.tracks[index], name, revision, lambda time: performance.tick(time + later)))
            notes = []
        added[index] += _edit_line(file.tracks[index], name, notes, revision, at_step)
    has_new_chords = revision.harmony != list(heard.harmony) or "chords" not in timeline.lines or bool(tune.players)
    if has_new_chords and "chords" in timeline.lines:
        _silence(file.tracks[timeline.lines["chords"][0]], timeline.lines["chords"][1])
    if has_new_chords:
        _drop(file, tracks.TEXT, CHORD_TEXT, ACCOMPANIMENT_TEXT)
    added[0] += _restated(file, tune, performance, revision, in_file)
    _change_playing(file, tune, revision, added)

    new = [name.capitalize() for name in revision.lines if name != MELODY and name not in heard.voices]
    new += [PLAYERS[name].title for name in tune.players]
    parts += [part for part in performance.parts if part.name in new or (part.name == CHORDS and has_new_chords)]
    more = [messages.part_track(part, channel, in_file) for part, channel in zip(parts, _free_channels(file, parts))]
    if has_new_chords and revision.harmony:
        texts = messages.pattern_text(tune) + messages.chord_texts(tune, performance, in_file)
        more += [] if any(part.name == CHORDS for part in parts) else [messages.named(CHORDS)]
        more[-1] += texts
    own = [_merged(track, new) for track, new in zip(file.tracks, added) if track.events is not None]
    end = max(at_step(revision.end_step), *(track.end_tick for track in file.tracks))
    return messages.file_bytes([*own, *more], end, file.division, one_track)


def _between(known: Sequence[float], wanted: Sequence[float], time: float) -> float:
    """Time runs evenly between the moments that are known, and beyond them."""
    index = min(max(bisect.bisect_right(known, time), 1), len(known) - 1)
    slope = (wanted[index] - wanted[index - 1]) / max(known[index] - known[index - 1], 1e-9)
    return wanted[index - 1] + (time - known[index - 1]) * slope


def _sharing(name: str, revision: Revision) -> list[str]:
    """The other lines on its track and channels."""
    places = revision.source.timeline.lines if revision.source.timeline else {}
    return [each for each in revision.lines if each != name and places.get(each) == places[name]]


def _part_apart(track: Track, name: str, revision: Revision, tick: Callable[[Time], Time]) -> PlayedPart:
    """A voice for a track of its own, with the sound of the one that it leaves."""
    assert revision.source.timeline
    channel, line = revision.source.timeline.lines[name][1][0], GridLine(revision.lines[name], revision.triplets)
    velocity = statistics.median_low(note.velocity for note in track.notes[channel])
    spans = ((note.pitch, tick(line.time(note.start_step)), tick(line.time(note.end_step))) for note in line.notes)
    return PlayedPart(name.capitalize(), track.programs.get(channel, 0), [Sound(*span, velocity) for span in spans])


def _edit_line(track: Track, name: str, new: Sequence[Note], revision: Revision, at_step: InFile) -> Timed:
    """Takes out the notes that have changed, and gives the new ones. One that keeps its rhythm keeps its timing."""
    timeline = revision.source.timeline
    assert timeline
    grid, was = GridLine(new, revision.triplets), GridLine(revision.heard(name) or [], revision.source.heard.triplets)
    before, after = ({(line.time(n.start_step), line.time(n.end_step)): n for n in line.notes} for line in (was, grid))
    played = sorted((note, channel) for channel in timeline.lines[name][1] for note in track.notes[channel])
    starts = [_between(timeline.ticks, timeline.steps, note.start) for note, _ in played]
    unisons = {note[:2] for each in _sharing(name, revision) for note in _staying(each, revision)}
    timed: Timed = []
    gone: list[tuple[TickNote, int]] = []
    for (start, end), note in before.items():
        if after.get((start, end)) == note:
            continue
        inside = played[bisect.bisect_left(starts, start - 0.6) : bisect.bisect_left(starts, end - 0.6)]
        alike = [each for each in inside if each[0].pitch == note.pitch]
        if not alike:
            continue
        alike = [each for each in alike if _sounds_with(each[0], alike[0][0]) or _sounds_with(alike[0][0], each[0])]
        own = (max if name == MELODY else min)(alike, key=lambda each: each[0].end)  # of a unison, as it was read
        gone += [own] * (note[:2] not in unisons or len(alike) > 1)
        if name == MELODY:  # notes too quick for the grid go with the one that they lie in
            gone += [each for each in inside if not _sounds_with(each[0], own[0]) and each[0].end <= at_step(end + 1)]
        if (start, end) in after:
            timed += messages.note_messages(own[1], after.pop((start, end)).pitch, own[0].velocity, *own[0][:2])
    _remove(track, gone)
    for (start, end), note in after.items():
        if before.get((start, end)) != note:
            like, channel = played[max(0, bisect.bisect_right(starts, start + 0.6) - 1)]
            timed += messages.note_messages(channel, note.pitch, like.velocity, at_step(start), at_step(end))
    return timed


def _staying(name: str, revision: Revision) -> set[Note]:
    """A line's notes that stay in its track. A voice that has changed leaves a shared one altogether."""
    old, new = revision.heard(name) or [], revision.lines[name]
    return set(old) & set(new) if name == MELODY or old == new else set()


def _sounds_with(note: TickNote, other: TickNote) -> bool:
    return min(note.end, other.end) - max(note.start, other.start) > (note.end - note.start) / 2


def _is_note(event: Event) -> bool:
    return event.status & 0xF0 in (_NOTE_OFF, _NOTE_ON)


def _remove(track: Track, notes: Iterable[tuple[TickNote, int]]) -> None:
    wanted = Counter(
        (tick, channel, note.pitch, is_on)
        for note, channel in notes
        for tick, is_on in ((note.start, True), (note.end, False))
    )
    kept = []
    for event in track.events or []:
        key = (
            (event.tick, event.status & 0x0F, event.data[0], event.status >= _NOTE_ON and event.data[1] > 0)
            if _is_note(event)
            else None
        )
        if key and wanted[key]:
            wanted[key] -= 1
        else:
            kept.append(event)
    track.events = kept


def _silence(track: Track, channels: Sequence[int]) -> None:
    """A track that played on no other channel goes altogether."""
    kept = [event for event in track.events or [] if event.status >= 0xF0 or event.status & 0x0F not in channels]
    track.events = kept if set(track.notes) - set(channels) else None


def _drop(file: MidiFile, kind: int, *starts: str) -> None:
    prefixes = tuple(bytes([kind]) + start.encode() for start in starts or [""])
    for track in file.tracks:
        if track.events:
            track.events = [each for each in track.events if each.status != META or not each.data.startswith(prefixes)]


def _restated(file: MidiFile, tune: Tune, performance: Performance, revision: Revision, in_file: InFile) -> Timed:
    """What the user has named in place of the file's own, which is dropped."""
    source, timeline, timed = revision.source, revision.source.timeline, Timed()
    assert timeline
    if timeline.restates_meter:
        _drop(file, tracks.METER)
        timed += messages.time_signatures(performance, in_file)
    if timeline.restates_key:
        is_ours = any(each.body.startswith(KEY_TEXT.encode()) for track in file.tracks for each in track.metas)
        _drop(file, tracks.SIGNATURE)
        _drop(file, tracks.TEXT, KEY_TEXT)
        for index, (tick, key) in enumerate(messages.key_changes(performance)):
            stated = [messages.key_signature(key), *[meta("text", text=f"{KEY_TEXT}{key}")] * is_ours]
            timed += [(in_file(tick) if index else 0, message) for message in stated]
    if tune.title != source.heard.title:
        _drop(file._replace(tracks=file.tracks[:1]), tracks.TRACK_NAME)
        timed += messages.named(tune.title)
    if [(text, step + source.origin) for text, step in tune.lyrics] != list(source.heard.lyrics):
        _drop(file, tracks.LYRIC)
        timed += messages.lyrics(performance, in_file)
    return timed


def _change_playing(file: MidiFile, tune: Tune, revision: Revision, added: list[Timed]) -> None:
    """Its tempos keep their proportions."""
    from mido import Message

    heard, timeline = revision.source.heard, revision.source.timeline
    assert timeline
    index, channels = timeline.lines[MELODY]
    if tune.instrument != heard.instrument:
        for track in (track for track in file.tracks if track.events):
            track.events = [each for each in track.events or [] if each.status - _PROGRAM not in channels]
        added[index][:0] = [(0, Message("program_change", channel=each, program=tune.instrument)) for each in channels]
    if tune.tempo_qpm != heard.tempo_qpm:
        tempos = {0: 500_000} | {
            each.tick: int.from_bytes(each.body[:3])
            for track in file.tracks
            for each in track.metas
            if each.kind == tracks.TEMPO
        }
        _drop(file, tracks.TEMPO)
        for tick, tempo in tempos.items():
            added[0].append(
                (tick, meta("set_tempo", tempo=max(1, min(round(tempo * heard.tempo_qpm / tune.tempo_qpm), _SLOWEST))))
            )


def _free_channels(file: MidiFile, parts: Sequence[PlayedPart]) -> Iterator[int]:
    """Each part's usual one if the file leaves it free. In a file that uses them all, the least used are shared."""
    used = Counter(each.status & 0x0F for track in file.tracks for each in track.events or [] if each.status < 0xF0)
    for part in parts:
        usual = CHANNELS.get(part.name, 0)
        channel = min(
            (each for each in range(16) if each != DRUM_CHANNEL), key=lambda each: (used[each], each != usual)
        )
        used[channel] += len(part.sounds) + 1
        yield channel


def _merged(track: Track, added: Timed) -> Timed:
    """What is new comes first at its tick, except that a note is struck last."""
    struck = [each for each in added if each[1].type == "note_on"]
    others = [each for each in added if each[1].type != "note_on"]
    return [*others, *messages.own_messages(track), *struck]
