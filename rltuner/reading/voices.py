"""The alto, tenor and bass of a part-song: by their names, or else by their place among lines that could be sung."""

import dataclasses
import itertools
import re
import statistics
from collections import Counter
from typing import NamedTuple

from rltuner.formats.arrangement import Arrangement, Part
from rltuner.music.accompanied import TOP_DOWN
from rltuner.music.score import nearest_step
from rltuner.music.source import Played
from rltuner.reading.melody_line import Line, bottom_line, full_voices, top_line
from rltuner.reading.part_choice import mean_pitch, role_name

_BASS = re.compile(r"(?<![a-z])(bass?(o|i|e|es|[uv]s)?|bajo|baixo)(?![a-z])")
_TENOR = re.compile(r"(?<![a-z])(t[eé]nor(e|i|s|es)?|taille)(?![a-z])")
_ALTO = re.compile(r"(?<![a-z])((contr)?alt(o|os|i|[uv]s)?)(?![a-z])")
_INSTRUMENT = re.compile(
    r"pian|forte|klav|clav|cemb|keyb|org[aeu]|harp|lute|guit|viol|cell|contrab|double|continuo|sax|clar|tromb|flute"
    r"|horn|electric|synth|chord|accomp"
)
_LOWEST_SUNG, _HIGHEST_SUNG, _WIDEST_SUNG = 36, 84, 26
_LOWEST_ALTO_MEAN = 57
_LEAST_TOGETHER = 0.4  # of a voice's onsets fall with the melody's, even in imitation
_MOST_PARTS = 24


class Voice(NamedTuple):
    line: Line
    part: Part
    layer: int | None  # of its staff, where it keeps to one


class _Strand(NamedTuple):
    """A part, or one of the voices that run through it."""

    part: Part
    layer: int | None

    def voice(self, line: Line) -> Voice:
        return Voice([note._replace(pitch=note.pitch - self.part.typed_above) for note in line], *self)


def find_voices(arrangement: Arrangement, melody_part: Part, melody: Line) -> dict[str, Voice]:
    """From the bass up."""
    parts = [part for part in arrangement.parts if part.notes and not part.is_accompaniment]
    if arrangement.has_drums or len(parts) > _MOST_PARTS:
        return {}
    # A hymn is often set for piano or organ alone; beside a singer, an instrument only accompanies.
    if not _INSTRUMENT.search(_name(melody_part)):
        parts = [part for part in parts if part is melody_part or not _INSTRUMENT.search(_name(part))]
    strands = [strand for part in parts for strand in _strands(part)]
    own = (each for each in strands if each.part.place == melody_part.place and each.layer in (None, melody[0].voice))
    lead = next(own, _Strand(melody_part, None))
    others = [strand for strand in strands if strand is not lead]
    named = _named_voices(others, lead.part)
    are_lines = all(_thickness(each.part.notes) == 1 for each in strands)
    is_all_named = len(named) == len(others) and are_lines
    placed = {} if len(named) == 3 or is_all_named else _placed_voices(others, lead, melody)
    if len(placed) < 3 and are_lines and not named and len(others) == 3 and _is_close_score(arrangement, lead):
        placed = {name: each.voice(top_line(each.part.notes)[0]) for name, each in zip(TOP_DOWN[1:], others)}
    lines = [voice.line for voice in named.values()]
    found = {name: voice for name, voice in placed.items() if voice.line not in lines} | named
    return {name: found[name] for name in ("bass", "tenor", "alto") if name in found}


def _is_close_score(arrangement: Arrangement, lead: _Strand) -> bool:
    """Two voices on each of two staves are the four of a choir, however far they range and however they imitate."""
    joins = [staff.join for staff in arrangement.score.staves] if arrangement.score else []
    return joins == ["", "shared"] * 2 and lead.part.index == 0


def _strands(part: Part) -> list[_Strand]:
    voices = full_voices(part.notes, part.prints_all_rests).items()
    return [_Strand(dataclasses.replace(part, notes=notes), layer) for layer, notes in voices] or [_Strand(part, None)]


def _name(part: Part) -> str:
    return role_name(part).casefold()  # which also spells out the long s and ß


def _named_voices(others: list[_Strand], melody_part: Part) -> dict[str, Voice]:
    if _BASS.search(_name(melody_part)):  # a bass may have a lower bass, but nothing else, under it
        others = [each for each in others if mean_pitch(each.part) < mean_pitch(melody_part)]
    others, voices = sorted(others, key=lambda each: mean_pitch(each.part)), {}
    for name, pattern, place in (("bass", _BASS, 0), ("alto", _ALTO, -1), ("tenor", _TENOR, -1)):
        if found := [each for each in others if pattern.search(_name(each.part))]:
            notes = found[place].part.notes
            voices[name] = found[place].voice(bottom_line(notes) if name == "bass" else top_line(notes)[0])
            others = [each for each in others if each is not found[place]]
    return {name: voice for name, voice in voices.items() if voice.line}


def _placed_voices(others: list[_Strand], lead: _Strand, melody: Line) -> dict[str, Voice]:
    if not _is_singable(melody):
        return {}
    voices = []
    for strand in (lead, *others):
        notes = strand.part.notes
        thickness = _thickness(notes)
        if strand is not lead and thickness <= 2:
            voices.append(strand.voice(top_line(notes)[0]))
        # One staff may hold all four voices, if it is the only one.
        if thickness == 2 or (1 < thickness <= 4 and not others):
            voices.append(strand.voice(bottom_line(notes)))
        if thickness == 4 and not others:
            inner = list((Counter(notes) - Counter(melody) - Counter(voices[-1].line)).elements())
            voices += [strand.voice(top_line(inner)[0]), strand.voice(bottom_line(inner))]
    voices = [each for each in voices if _is_singable(each.line) and _together(each.line, melody)]
    voices = sorted((each for each in voices if _mean(each.line) < _mean(melody)), key=lambda each: _mean(each.line))
    if len(voices) == 2:
        return {"bass": voices[0], "alto" if _mean(voices[1].line) >= _LOWEST_ALTO_MEAN else "tenor": voices[1]}
    return (
        {"bass": voices[0], "tenor": voices[len(voices) // 2 - (len(voices) == 4)], "alto": voices[-1]}
        if voices[2:]
        else {}
    )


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
