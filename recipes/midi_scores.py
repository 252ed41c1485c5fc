"""The corpora's MIDI files with known bar lines, in a tuning half and a reporting half, and MIDI made from them."""

import struct
import tarfile
import zlib
from typing import NamedTuple

import numpy as np

from rltuner.formats.midi.reader import parse_midi
from rltuner.music.meter import Meter
from rltuner.reading.bar_finder import accented_sections, written_sections
from rltuner.reading.melody_line import on_steps, top_line
from rltuner.reading.part_choice import choose_part

ARCHIVES = ("cre", "bach", "openpsalm", "partsongs", "polish", "mutopia")
DRUMS = "Drums"
_STEP_TICKS = 120


class Score(NamedTuple):
    """Step 0 is on a bar line."""

    name: str
    parts: dict[str, np.ndarray]  # [notes, 4]: start, end, pitch, velocity. The melody comes first.
    meter: Meter
    tempo_qpm: float
    pedals: np.ndarray = np.zeros(0)

    @property
    def melody(self):
        return next(iter(self.parts.values()))

    @property
    def first_step(self):
        return min(notes[:, 0].min() for notes in self.parts.values())

    def retimed(self, change):
        parts = {name: np.column_stack([change(notes[:, :2]), notes[:, 2:]]) for name, notes in self.parts.items()}
        return self._replace(parts=parts, pedals=change(self.pedals))

    def kept(self, is_kept):
        """With the notes whose starts pass the test."""
        parts = {name: kept for name, notes in self.parts.items() if len(kept := notes[is_kept(notes[:, 0])])}
        return self._replace(parts=parts, pedals=self.pedals[is_kept(self.pedals)])

    def unaccented(self):
        parts = {name: np.column_stack([notes[:, :3], np.full(len(notes), 80)]) for name, notes in self.parts.items()}
        return self._replace(parts=parts)


def midi_files(corpora, archive):
    with tarfile.open(corpora / f"{archive}.tar.gz") as files:
        yield from ((file.name, files.extractfile(file).read()) for file in files if file.name.endswith(".mid"))


def scores(corpora, archive):
    """(is in the reporting half, score) for each file in one metre. A tune's opening picks its half, in any archive."""
    for name, data in midi_files(corpora, archive):
        arrangement = parse_midi(data)
        sections, melody = written_sections(arrangement), choose_part(arrangement, None)[0]
        line = top_line(melody.notes)[0]
        if archive == "cre":
            sections = accented_sections(on_steps(line), [note.velocity for note in line], sections[0][1])
        if len(sections) != 1 or len(line) < 24:
            continue
        first_line, meter = sections[0]
        parts = [melody, *(part for part in arrangement.parts if part.notes and part is not melody)]
        tables = {
            f"Part {number}" if number else "Melody": np.array([note[:4] for note in part.notes], dtype=float)
            for number, part in enumerate(parts)
        }
        lead = -first_line % meter.bar_steps - (archive == "cre") / _STEP_TICKS  # its notes are a tick late
        score = Score(name, tables, meter, arrangement.tempo_qpm).retimed(lambda steps, lead=lead: steps + lead)
        opening = np.diff([note.pitch for note in line[:9]]).astype(np.int8)
        yield zlib.crc32(opening.tobytes()) % 2 == 1, score


def midi_bytes(score, signature, tempos):
    """A file with this signature, or None, and these (step, quarters a minute)."""
    conductor = [(step, b"\xff\x51\3" + round(60e6 / qpm).to_bytes(3)) for step, qpm in tempos]
    if signature:
        conductor.append(
            (0, bytes([0xFF, 0x58, 4, signature.numerator, signature.denominator.bit_length() - 1, 24, 8]))
        )
    conductor += [
        (step + late, bytes([0xB0, 64, down])) for step in score.pedals for late, down in ((-0.1, 0), (0, 127))
    ]
    tracks = [conductor]
    for name, notes in score.parts.items():
        status = 0x99 if name == DRUMS else 0x90
        events = [(0, b"\xff\3" + bytes([len(name)]) + name.encode())]
        events += [(max(end, start + 0.05), bytes([status, int(pitch), 0])) for start, end, pitch, _ in notes.tolist()]
        events += [(start, bytes([status, int(pitch), int(loud)])) for start, _, pitch, loud in notes.tolist()]
        tracks.append(events)
    return b"MThd" + struct.pack(">IHHH", 6, 1, len(tracks), 4 * _STEP_TICKS) + b"".join(map(_track, tracks))


def _track(events):
    chunks, now = [], 0
    ticks = [(max(0, round(step * _STEP_TICKS)), message) for step, message in events]
    for tick, message in sorted(ticks, key=lambda event: event[0]):
        delta, now = tick - now, tick
        chunks += [bytes([delta >> shift & 0x7F | 0x80]) for shift in (21, 14, 7) if delta >> shift]
        chunks += [bytes([delta & 0x7F]), message]
    body = b"".join(chunks) + b"\0\xff\x2f\0"
    return b"MTrk" + struct.pack(">I", len(body)) + body
