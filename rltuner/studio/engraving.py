"""A piece as the page shows and plays it."""

from rltuner.api.melody import Melody, tune_of
from rltuner.display.player import sound_of
from rltuner.display.score import score_lines
from rltuner.display.synth import MAX_SECONDS
from rltuner.display.tunebook import about
from rltuner.formats.musicxml.writer import prepared
from rltuner.music.tune import Tune
from rltuner.notation.numbering import bar_numbers
from rltuner.notation.performance import duration_seconds
from rltuner.notation.revision import score_of
from rltuner.notation.timeline import course_of
from rltuner.studio.asking import Json
from rltuner.studio.commands import command_line
from rltuner.studio.pieces import Piece, is_starred


def piece_json(piece: Piece) -> Json:
    """All but the score and the sound, which the page asks for a piece at a time."""
    tune = tune_of(piece.melody)
    return {
        "id": piece.id,
        "title": piece.title,
        "about": about(tune),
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


def printed_bars(tune: Tune) -> list[int]:
    """The number of each bar that the score shows. The parts of a split bar share one."""
    score = prepared(score_of(tune))
    staff = score.staves[score.melody_index]
    numbers = bar_numbers(course_of([staff], score.part_order))
    return [numbers[start] for start, _ in staff.timed_bars()]
