"""Tunes as ABC 2.1."""

from rltuner.formats.notation import Symbol, written_bars
from rltuner.music.tune import Tune

_ACCIDENTALS = {2: "^^", 1: "^", 0: "=", -1: "_", -2: "__"}
_BARS_A_LINE = 4


def abc_text(tune: Tune) -> str:
    title = " ".join(tune.title.split()).replace("%", r"\%") or "Melody"
    lines = ["%abc-2.1", "X:1", f"T:{title}", f"M:{tune.meter}", "L:1/8", f"Q:1/4={round(tune.tempo_qpm)}"]
    lines.append(f"K:{tune.key.tonic_name}{tune.key.mode[:3]}")
    bars, line = written_bars(tune), ""
    for number, bar in enumerate(bars, 1 - bars[0].is_pickup):
        chord = f'"{bar.chord}"' if bar.chord else ""
        line += chord + "".join(map(_symbol, bar.symbols)).strip() + (" |]" if bar is bars[-1] else " | ")
        if bar is bars[-1] or (number and number % _BARS_A_LINE == 0):
            lines.append(line.rstrip())
            line = ""
    return "\n".join(lines) + "\n"


def _symbol(symbol: Symbol) -> str:
    name = "z"
    if symbol.spelling:
        letter, alter, octave = symbol.spelling
        name = letter.lower() + "'" * (octave - 5) if octave >= 5 else letter + "," * (4 - octave)
        name = _ACCIDENTALS[alter] * symbol.shows_accidental + name
    length = {1: "/", 2: "", 3: "3/2"}.get(symbol.steps, str(symbol.steps // 2))
    return " " * (not symbol.beamed_back) + name + length + "-" * symbol.tied_on
