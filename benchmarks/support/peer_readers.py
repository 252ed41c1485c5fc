"""What independent readers find in a file: music21 for MusicXML, abc2midi for ABC, symusic for MIDI.

Times are in steps. music21 is slow, so its answers are kept in rltuner's cache folder.
"""

import hashlib
import io
import json
import re
import subprocess
import tempfile
import warnings
import zipfile
from pathlib import Path

import music21
import symusic

from rltuner.corpus.parse_cache import cache_directory

PART = re.compile(rb"(?s)<part id=.*?</part>")
# music21 spends most of its time on these, and none bears on a pitch or on the order of bars.
ENGRAVING = re.compile(rb"(?s)<(lyric|beam|print|credit|defaults|harmony|stem|part-group|slur)\b(?:[^>]*/>|.*?</\1>)")
SIGNS = re.compile(rb"<repeat |<ending |<segno|<coda|(?i:d\. ?[cs]\b|da capo|dal segno)")


def score_of(packed):
    if not zipfile.is_zipfile(io.BytesIO(packed)):
        return packed
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        return archive.read(next(name for name in archive.namelist() if name.endswith("xml") and "META" not in name))


def music21_part(score, number):
    """One part's staves as written bars, and the order in which music21 plays them (None where it gives up)."""
    cached = cache_directory() / "music21" / f"{hashlib.sha256(score).hexdigest()}-{number}-{music21.__version__}.json"
    if not cached.exists():
        cached.parent.mkdir(parents=True, exist_ok=True)
        staves = _staves(score, number)
        answer = {"staves": [_bars(staff) for staff in staves]}
        # Endings and jumps are written over the top part.
        answer["order"] = list(range(len(answer["staves"][0])))
        if SIGNS.search(score):
            answer["order"] = _order((staves if number == 1 else _staves(score, 1))[0])
        cached.write_text(json.dumps(answer))
    return json.loads(cached.read_text())


def _staves(score, number):
    parts = list(PART.finditer(score))
    alone = score[: parts[0].start()] + parts[number - 1][0] + score[parts[-1].end() :]
    alone = ENGRAVING.sub(b"", alone)
    with warnings.catch_warnings(action="ignore"):
        return [
            staff.toSoundingPitch(inPlace=True) or staff
            for staff in music21.converter.parseData(alone, format="musicxml").parts
        ]


def _bars(staff):
    bars = []
    for bar in staff.getElementsByClass("Measure"):
        notes = []
        for event in bar.recurse().notes:
            if isinstance(event, music21.harmony.Harmony) or not event.quarterLength:
                continue
            start = 4 * float(event.getOffsetInHierarchy(bar))
            for note in event.notes if event.isChord else [event]:
                tied_on = note.tie is not None and note.tie.type in ("start", "continue")
                hidden = any(it.hasStyleInformation and it.style.hideObjectOnPrint for it in (note, event))
                if isinstance(note, music21.note.Note):
                    notes.append([start, start + 4 * float(event.quarterLength), note.pitch.midi, tied_on, hidden])
        bars.append({"length": 4 * float(bar.quarterLength), "notes": notes})
    return bars


def _order(staff):
    for index, bar in enumerate(staff.getElementsByClass("Measure")):
        bar.editorial.place = index
        bar.removeByClass(["GeneralNote", "Voice"])  # expanding copies each bar, and notes are slow to copy
    try:
        return [bar.editorial.place for bar in staff.expandRepeats().getElementsByClass("Measure")]
    except music21.exceptions21.Music21Exception:
        return None


def symusic_tracks(data):
    """The (start, end, pitch) of each pitched track's notes."""
    score = symusic.Score.from_midi(data)
    step = score.ticks_per_quarter / 4
    return [
        [(note.start / step, note.end / step, note.pitch) for note in track.notes]
        for track in score.tracks
        if track.notes and not track.is_drum
    ]


def abc2midi_tracks(data):
    """As `symusic_tracks`, without accompaniment, grace notes or lengthened fermatas."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tune.abc").write_bytes(data)
        command = ["abc2midi", "tune.abc", "-o", "tune.mid", "-NGUI", "-NGRA", "-NFER", "-silent"]
        subprocess.run(command, cwd=folder, capture_output=True, check=False)
        if not (played := Path(folder, "tune.mid")).exists():
            return []
        return [_struck_together(track) for track in symusic_tracks(played.read_bytes())]


def _struck_together(notes):
    """abc2midi strikes a chord's notes a few ticks apart."""
    together, latest = [], -1.0
    for start, end, pitch in sorted(notes):
        together.append((together[-1][0] if start - latest < 0.1 else start, end, pitch))
        latest = start
    return together
