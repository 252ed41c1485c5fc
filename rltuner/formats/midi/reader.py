"""A Standard MIDI File as an arrangement."""

import contextlib
from collections.abc import Callable
from functools import partial

from rltuner.errors import InputError
from rltuner.formats.arrangement import Arrangement, Recording, StatedKey, Symbol
from rltuner.formats.midi.parts import parts_and_drums
from rltuner.formats.midi.tracks import (
    MARKER,
    METER,
    RIGHTS,
    SIGNATURE,
    TEMPO,
    TEXT,
    TRACK_NAME,
    Meta,
    parse_file,
    separate_files,
)
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.tune import ACCOMPANIMENTS
from rltuner.notation.form import Section
from rltuner.notation.timeline import in_force

# MIDI has no event for a church mode, a chord symbol or a way of playing, so our own files put them in text events.
KEY_TEXT, CHORD_TEXT, ACCOMPANIMENT_TEXT = "Key: ", "Chord: ", "Accompaniment: "
TRIPLET_TEXT, SWING_TEXT, STRAIGHT_TEXT, LOOP_TEXT = "Triplet", "Swing", "Straight", "Loop"
FROM_SCORE_TEXT = "From a score"  # whose opening rests are read as any score's are
CHORDS_TRACK = "Chords"
_DEFAULT_TEMPO = 500_000  # microseconds a quarter


def is_midi(data: bytes) -> bool:
    # RIFF and MacBinary wrappers put a header of their own first.
    return data.startswith(b"MThd") or b"MThd\0\0\0" in data[:1024]


def midi_pieces(data: bytes) -> list[Callable[[], Arrangement]]:
    """A parser for each piece. In format 2 each track is one, with its own tempo, key and metre."""
    if data[data.index(b"MThd") + 8 :][:2] == b"\0\2":
        separate = [each for track, each in zip(parse_file(data).tracks, separate_files(data)) if track.notes]
        if len(separate) > 1:
            return [partial(parse_midi, each) for each in separate]
    return [partial(parse_midi, data)]


def parse_midi(data: bytes) -> Arrangement:
    file = parse_file(data)
    tracks = file.tracks
    metas = sorted((meta for track in tracks for meta in track.metas), key=lambda meta: meta.tick)
    tempos = [(tick, int.from_bytes(body[:3])) for tick, kind, body in metas if kind == TEMPO and any(body[:3])]
    first_tick = min((note.start for track in tracks for notes in track.notes.values() for note in notes), default=0)
    before = [tempo for tick, tempo in tempos if tick <= first_tick]
    opening = before[-1] if before else tempos[0][1] if tempos else _DEFAULT_TEMPO
    step_ticks = _quarter_ticks(file.division, opening) / STEPS_PER_QUARTER

    arrangement = Arrangement(tempo_qpm=round(60e6 / opening, 2), title=tracks[0].text(TRACK_NAME) if tracks else "")
    arrangement.file, arrangement.rights = data, next((meta.text for meta in metas if meta.kind == RIGHTS), "")
    _read_signatures(arrangement, metas, step_ticks)
    _read_chords(arrangement, metas, step_ticks)
    if is_our_own := arrangement.bars_are_written:
        arrangement.length_steps = max(track.end_tick for track in tracks) / step_ticks
        _read_structure(arrangement, metas, step_ticks)
    arrangement.parts, drums = parts_and_drums(file, step_ticks, is_our_own)
    arrangement.has_drums = bool(drums)
    for part in arrangement.parts:
        part.is_accompaniment = bool(arrangement.harmony) and part.name == CHORDS_TRACK
    if arrangement.swings:
        _straighten(arrangement)
    later = [] if file.division & 0x8000 else [(tick, tempo) for tick, tempo in tempos if tick > first_tick]
    arrangement.recording = Recording(
        drums,
        pedals=sorted(tick / step_ticks for track in tracks for tick in track.pedals),
        tempos=[(tick / step_ticks, 60e6 / tempo) for tick, tempo in [(0, opening), *later]],
        steps=(0.0, 1.0),
        ticks=(0.0, step_ticks),
    )
    if mended := sum(track.mended_bytes for track in tracks):
        arrangement.changes.append(f"{mended} data byte{'s' * (mended > 1)} over 127 brought into MIDI's range")
    return arrangement


def _quarter_ticks(division: int, quarter_microseconds: int) -> float:
    ticks = float(division)
    if division & 0x8000:  # SMPTE: minus the frames a second, then ticks a frame
        frames = 256 - (division >> 8)
        ticks = (29.97 if frames == 29 else frames) * (division & 0xFF) * quarter_microseconds / 1e6
    if not ticks:
        raise InputError("damaged MIDI header: it has no time base; export the file again")
    return ticks


def _read_signatures(arrangement: Arrangement, metas: list[Meta], step_ticks: float) -> None:
    signed, named = dict[int, StatedKey](), dict[int, StatedKey]()
    for meta in metas:
        tick, kind, body = meta
        if kind == METER and len(body) >= 2:
            if meter := Meter.fitting(body[0], 2 ** body[1]):
                arrangement.meters.append((tick / step_ticks, meter))
        elif kind == SIGNATURE and len(body) >= 2 and abs(fifths := int.from_bytes(body[:1], signed=True)) <= 7:
            # "Major" is what programs write when nobody chose, and "minor" is also written for dorian.
            signed[tick] = StatedKey(tick / step_ticks, fifths, None, "minor" if body[1] == 1 else None)
        elif kind == TEXT and body.startswith(KEY_TEXT.encode()):
            with contextlib.suppress(InputError):
                key = Key.parse(meta.text.removeprefix(KEY_TEXT))
                named[tick] = StatedKey(tick / step_ticks, key.fifths, key)
    arrangement.keys, arrangement.bars_are_written = list((named or signed).values()), bool(named)


def _read_chords(arrangement: Arrangement, metas: list[Meta], step_ticks: float) -> None:
    """In our own files, and in those that we have added to."""
    for meta in metas:
        if meta.kind == TEXT and meta.body.startswith(CHORD_TEXT.encode()):
            arrangement.harmony.append(Symbol(meta.tick / step_ticks, meta.text.removeprefix(CHORD_TEXT)))
        elif meta.kind == TEXT and meta.body.startswith(ACCOMPANIMENT_TEXT.encode()):
            pattern = meta.text.removeprefix(ACCOMPANIMENT_TEXT)
            arrangement.accompaniment = pattern if pattern in ACCOMPANIMENTS else "auto"


def _read_structure(arrangement: Arrangement, metas: list[Meta], step_ticks: float) -> None:
    """Our own files' texts and markers. A marker starts a section, and an empty one only ends the last."""
    texts = [(meta.tick / step_ticks, meta.text) for meta in metas if meta.kind == TEXT]
    arrangement.triplets = [step for step, text in texts if text == TRIPLET_TEXT]
    arrangement.swings = [(step, text == SWING_TEXT) for step, text in texts if text in (SWING_TEXT, STRAIGHT_TEXT)]
    arrangement.loop = any(text == LOOP_TEXT for _, text in texts)
    arrangement.keeps_opening_rests = all(text != FROM_SCORE_TEXT for _, text in texts)
    marks = [(meta.tick / step_ticks, meta.text) for meta in metas if meta.kind == MARKER]
    ends = [*(start for start, _ in marks[1:]), arrangement.length_steps]
    arrangement.form = [Section(name, start, end) for (start, name), end in zip(marks, ends) if name and end > start]


def _straighten(arrangement: Arrangement) -> None:
    """Swung eighths back where they are written: two thirds of a beat to its middle, except in a triplet."""
    late_triplets = {round(beat) + 2 for beat in arrangement.triplets}

    def straight(time: float) -> float:
        is_swung = abs(time % 1 - 2 / 3) < 0.05 and int(time) not in late_triplets
        return int(time) if is_swung and in_force(arrangement.swings, time, False) else time

    for part in arrangement.parts:
        part.notes = [note._replace(start=straight(note.start), end=straight(note.end)) for note in part.notes]
        part.words = [(straight(time), syllable) for time, syllable in part.words]
