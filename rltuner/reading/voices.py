"""The bass and alto of a part-song: by their names, or else by their place among lines that could be sung."""

import itertools
import re
import statistics
from collections import Counter

from rltuner.formats.arrangement import Arrangement, Part, Played
from rltuner.reading.melody_line import Line, bottom_line, nearest_step, top_line
from rltuner.reading.part_choice import mean_pitch, role_name

_BASS = re.compile(r"(?<![a-z])(bass?(o|i|e|es|[uv]s)?|bajo|baixo)(?![a-z])")
_ALTO = re.compile(r"(?<![a-z])((contr)?alt(o|os|i|[uv]s)?)(?![a-z])")
_INSTRUMENT = re.compile(
    r"pian|forte|klav|clav|cemb|keyb|org[aeu]|harp|lute|guit|viol|cell|contrab|double|continuo|sax|clar|tromb|flute"
    r"|horn|electric|synth|chord|accomp"
)
_LOWEST_SUNG, _HIGHEST_SUNG, _WIDEST_SUNG = 36, 84, 26
_LOWEST_ALTO_MEAN = 57
_LEAST_TOGETHER = 0.4  # of a voice's onsets fall with the melody's, even in imitation
_MOST_PARTS = 24


def find_voices(arrangement: Arrangement, melody_part: Part, melody: Line) -> dict[str, Line]:
    parts = [part for part in arrangement.parts if part.notes]
    if arrangement.has_drums or len(parts) > _MOST_PARTS:
        return {}
    # A hymn is often set for piano or organ alone; beside a singer, an instrument only accompanies.
    if not _INSTRUMENT.search(_name(melody_part)):
        parts = [part for part in parts if part is melody_part or not _INSTRUMENT.search(_name(part))]
    named = _named_voices([part for part in parts if part is not melody_part], melody_part)
    if len(named) == 2 or (named and len(parts) == 2 and _thickness(melody_part.notes) == 1):
        return named
    placed = _placed_voices(parts, melody_part, melody)
    if placed.get("alto") == named.get("bass"):
        placed.pop("alto", None)
    return dict(sorted((placed | named).items(), reverse=True))


def _name(part: Part) -> str:
    return role_name(part).casefold()  # which also spells out the long s and ß


def _named_voices(others: list[Part], melody_part: Part) -> dict[str, Line]:
    if _BASS.search(_name(melody_part)):  # a bass may have a lower bass, but nothing else, under it
        others = [part for part in others if mean_pitch(part) < mean_pitch(melody_part)]
    voices = {}
    bass = min((part for part in others if _BASS.search(_name(part))), key=mean_pitch, default=None)
    if bass:
        voices["bass"] = bottom_line(bass.notes)
    if altos := [part for part in others if part is not bass and _ALTO.search(_name(part))]:
        voices["alto"] = top_line(max(altos, key=mean_pitch).notes)[0]
    return {name: line for name, line in voices.items() if line}


def _placed_voices(parts: list[Part], melody_part: Part, melody: Line) -> dict[str, Line]:
    if not _is_singable(melody):
        return {}
    lines = []
    for part in parts:
        thickness = _thickness(part.notes)
        if part is not melody_part and thickness <= 2:
            lines.append(top_line(part.notes)[0])
        # One staff may hold all four voices, if it is the only one.
        if thickness == 2 or (thickness <= 4 and len(parts) == 1 and thickness > 1):
            lines.append(bottom_line(part.notes))
        if thickness == 4 and len(parts) == 1:
            lines.append(top_line(list((Counter(part.notes) - Counter(melody)).elements()))[0])
    lines = [line for line in lines if _is_singable(line) and _mean(line) < _mean(melody) and _together(line, melody)]
    if len(lines) < 2:
        return {}
    lines.sort(key=_mean)
    has_alto = len(lines) > 2 or _mean(lines[-1]) >= _LOWEST_ALTO_MEAN
    return {"bass": lines[0]} | ({"alto": lines[-1]} if has_alto else {})


def _thickness(notes: list[Played]) -> int:
    """How many lines a part holds: the most notes that sound together for a third of its time."""
    edges = sorted(edge for note in notes for edge in ((nearest_step(note.start), 1), (nearest_step(note.end), -1)))
    steps: Counter[int] = Counter()
    sounding = 0
    for (step, change), (following, _) in itertools.pairwise(edges):
        sounding += change
        steps[sounding] += following - step
    del steps[0]
    enough, so_far = steps.total() / 3, 0
    for count in sorted(steps, reverse=True):
        if (so_far := so_far + steps[count]) >= enough:
            return count
    return 1


def _mean(line: Line) -> float:
    return statistics.fmean(note.pitch for note in line)


def _is_singable(line: Line) -> bool:
    if not line:
        return False
    pitches = sorted(note.pitch for note in line)
    low, high = pitches[len(pitches) // 50], pitches[-1 - len(pitches) // 50]
    pace = statistics.median(note.end - note.start for note in line)
    return low >= _LOWEST_SUNG and high <= _HIGHEST_SUNG and high - low <= _WIDEST_SUNG and pace > 1.5


def _together(line: Line, melody: Line) -> bool:
    ours, theirs = ({nearest_step(note.start) for note in each} for each in (line, melody))
    return len(ours & theirs) >= _LEAST_TOGETHER * max(len(ours), len(theirs))
