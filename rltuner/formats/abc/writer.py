"""Tunes as ABC 2.1.

Each voice is written whole, fields stand on lines of their own and clefs in `V:`, since music21 reads no other way.
"""

import re
from collections.abc import Iterator
from fractions import Fraction

from rltuner.formats.abc.chord_names import abc_symbol, chord_definitions
from rltuner.formats.notation.rhythm import Symbol
from rltuner.formats.notation.score import Score, Staff, one_line, score_of
from rltuner.formats.notation.tempo import metronome_mark
from rltuner.formats.remarks import ABC_DIRECTIVE, remarks_on
from rltuner.music.chords import NO_CHORD
from rltuner.music.timing import can_swing
from rltuner.music.tune import Tune

_ACCIDENTALS = {2: "^^", 1: "^", 0: "=", -1: "_", -2: "__"}
_CLOSING_LINES = {"plain": "|", "double": "||", "repeat": ":|", "final": "|]"}


def abc_text(tune: Tune) -> str:
    score = score_of(tune, cut_at_chords=True)
    beat_steps, a_minute = metronome_mark(tune)
    swing = '"Swing" ' if tune.swing and can_swing(tune) else ""
    lines = ["%abc-2.1", "X:1", f"T:{_escaped(one_line(tune.title)) or 'Melody'}", f"M:{tune.meter}", "L:1/8"]
    lines.append(f"Q:{swing}{Fraction(beat_steps, 16)}={round(a_minute)}")
    # In pieces, since abc2midi warns of a long directive.
    remarks = re.findall(r".{1,110}(?:,(?! )|$)|.{110}", remarks_on(tune, score.music.end, abc_symbol))
    lines += [f"%%{ABC_DIRECTIVE} {piece}" for piece in remarks]
    lines += chord_definitions(span.chord for span in tune.harmony)
    if len(score.staves) > 1:
        lines.append(f"%%score [{' '.join(str(number + 1) for number in range(len(score.staves)))}]")
    lines.append(f"K:{tune.key.tonic_name}{tune.key.mode[:3]}")
    for number, staff in enumerate(score.staves, 1):
        lines += _voice_fields(staff, number, is_alone=len(score.staves) == 1)
        lines += _music_lines(score, staff, is_top=number == 1)
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\\%]|&(?=#?\w+;)", r"\\\g<0>", text)


def _quoted(text: str) -> str:
    return '"' + _escaped(text.replace('"', "'")) + '"'


def _voice_fields(staff: Staff, number: int, is_alone: bool) -> Iterator[str]:
    if not is_alone:
        yield f"V:{number} name={_quoted(staff.name)} clef={staff.clef}"
    elif staff.clef != "treble":
        yield f"V:1 clef={staff.clef}"
    if staff.program or not is_alone:
        yield f"%%MIDI program {staff.program}"


def _music_lines(score: Score, staff: Staff, is_top: bool) -> Iterator[str]:
    switches = _accompaniment_switches(score) if is_top else {}
    starts = [index for index, bar in enumerate(score.bars) if bar.starts_line]
    for first, end in zip(starts, [*starts[1:], len(score.bars)]):
        words: list[str] = []
        for bar, symbols in zip(score.bars[first:end], staff.bars[first:end]):
            # Players of ABC take only capitals for parts.
            is_part = bool(re.match("[A-Z]", bar.label))
            if is_top and is_part:
                yield f"P:{_escaped(bar.label)}"
            if bar.opens_repeat:
                words[-1:] = ["|:"]
            if bar.opens_ending:
                words[-1:] = [f"{words[-1]}{bar.ending}" if words else f"[{bar.ending}"]
            marks = {step: f'"{abc_symbol(chord)}"' for step, chord in bar.chords.items() if is_top}
            if is_top and bar.label and not is_part:
                marks[bar.start] = marks.get(bar.start, "") + _quoted(f"^{bar.label}")
            words += [_bar_text(symbols, marks, switches), _CLOSING_LINES[bar.closing_line]]
        yield " ".join(words).removeprefix("\\\n")


def _accompaniment_switches(score: Score) -> dict[int, str]:
    """A player of ABC strums on through N.C. unless it is told to stop, and then has to be told to start."""
    music, switches = score.music, {}
    first_stop = min((step for step, chord in music.chords.items() if chord == NO_CHORD), default=music.end)
    for bar in score.bars:
        for step, chord in bar.chords.items():
            playings = (step, step + bar.again_after)
            if chord == NO_CHORD:
                switches[step] = "gchordoff"
            elif any(each > first_stop and music.chord_at(each - 1) == NO_CHORD for each in playings):
                switches[step] = "gchordon"
    return switches


def _bar_text(symbols: list[Symbol], marks: dict[int, str], switches: dict[int, str]) -> str:
    text, is_broken = "", False
    for symbol, following in zip(symbols, [*symbols[1:], None]):
        text += " " * (not symbol.beamed_back)
        if symbol.start in switches:
            text += f"\\\n%%MIDI {switches[symbol.start]}\n"
        if symbol.triplet and symbol.triplet[0] == 0:
            text += "(3" if symbol.triplet[1] == 3 else f"(3:2:{symbol.triplet[1]}"
        text += marks.get(symbol.start, "") + _pitch(symbol)
        was_broken, is_broken = is_broken, not is_broken and following is not None and _is_dotted(symbol, following)
        text += ">" if is_broken else "" if was_broken else _length(symbol.value)
        text += "-" * symbol.tied_on
    return text.strip()


def _is_dotted(symbol: Symbol, following: Symbol) -> bool:
    """A dotted eighth and a sixteenth, which are written `A>B`."""
    is_pair = (symbol.value, following.value) == (3, 1) and following.beamed_back
    return is_pair and not (symbol.triplet or symbol.tied_on)


def _pitch(symbol: Symbol) -> str:
    if not symbol.spelling:
        return "z"
    letter, alter, octave = symbol.spelling
    name = letter.lower() + "'" * (octave - 5) if octave >= 5 else letter + "," * (4 - octave)
    # Not every reader carries an accidental through the bar.
    return _ACCIDENTALS[alter] * (symbol.shows_accidental or symbol.is_altered) + name


def _length(sixteenths: int) -> str:
    return {1: "/", 2: "", 3: "3/2"}.get(sixteenths, str(sixteenths // 2))
