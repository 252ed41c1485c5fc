"""A piece as the page shows and plays it."""

from rltuner.api.melody import Melody, tune_of
from rltuner.display.player import sound_of
from rltuner.display.score import score_lines
from rltuner.display.synth import MAX_SECONDS
from rltuner.formats.notation.score import score_of
from rltuner.music.performance import duration_seconds
from rltuner.music.tune import Tune, first_bar_line
from rltuner.studio.asking import Json
from rltuner.studio.commands import command_line
from rltuner.studio.pieces import Piece, is_starred


def piece_json(piece: Piece) -> Json:
    """All but the score and the sound, which the page asks for a piece at a time."""
    tune = tune_of(piece.melody)
    return {
        "id": piece.id,
        "title": piece.title,
        "about": _about(tune),
        "made": piece.made,
        "parent": piece.parent,
        "starred": is_starred(piece.id),
        "command": command_line(piece.command),
        "place": piece.place,
        "is_replayed": piece.is_replayed,
        "source": piece.source,
        "tempo": tune.tempo_qpm,
        "instrument": tune.instrument,
        "has_chords": bool(tune.harmony),
        "voices": list(tune.voices),
        "part": tune.part,
        "changes": tune.changes,
    }


def engraved(melody: Melody) -> Json:
    tune = tune_of(melody)
    return {"lines": score_lines(tune), "sound": sound_of(tune) if duration_seconds(tune) <= MAX_SECONDS else None}


def bar_of(tune: Tune, step: int) -> int:
    """As it is played, from 1; a pickup is bar 0."""
    return (step - first_bar_line(tune)) // tune.meter.bar_steps + 1


def printed_bars(tune: Tune) -> list[list[int]]:
    """For each bar of the score, the bars that it is played as: two where it is repeated."""
    score = score_of(tune)
    starts = [(max(bar.start - score.music.lead, 0), bar.again_after, bar.start) for bar in score.bars]
    return [
        [bar_of(tune, first), *([bar_of(tune, start - score.music.lead + again)] if again else [])]
        for first, again, start in starts
    ]


def _about(tune: Tune) -> str:
    bars, names = bar_of(tune, tune.length_steps - 1), [section.name for section in tune.form]
    form = "" if len(names) < 2 else ("" if max(map(len, names)) == 1 else " ").join(names)
    tonic, space, mode = str(tune.key).partition(" ")
    key = tonic[0] + tonic[1:].replace("#", "♯").replace("b", "♭") + space + mode
    return " · ".join(filter(None, [key, str(tune.meter), f"{bars} bar{'s' * (bars != 1)}", form]))
