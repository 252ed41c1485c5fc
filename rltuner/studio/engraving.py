"""A piece as the page shows and plays it."""

from rltuner.api.melody import Melody, tune_of
from rltuner.display.player import playable
from rltuner.display.tunebook import about, words_under
from rltuner.formats.musicxml.writer import prepared
from rltuner.music.score import Tempo
from rltuner.music.tune import Tune
from rltuner.notation.engraving import metronome_mark
from rltuner.notation.numbering import bar_numbers
from rltuner.notation.revision import score_of
from rltuner.notation.timeline import course_of, settings_of
from rltuner.shell import quoted
from rltuner.studio.asking import Json
from rltuner.studio.pieces import Piece, is_starred
from rltuner.studio.wording import plainly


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
        "command": quoted(*piece.command),
        "place": piece.place,
        "is_replayed": piece.is_replayed,
        "source": piece.source,
        "tempo": tune.tempo_qpm,
        "instrument": tune.instrument,
        "voices": list(tune.voices),
        "players": list(tune.players),
        "part": tune.part,
        "changes": list(map(plainly, tune.changes)),
    }


def engraved(melody: Melody) -> Json:
    tune = tune_of(melody)
    return playable(tune)._asdict() | {"words": words_under(tune), "beat_steps": _beat_steps(tune)}


def _beat_steps(tune: Tune) -> float:
    """The note that the score's metronome mark counts."""
    marks = (each for staff in (score_of(tune).staves if tune.source else ()) for _, each in settings_of(staff, Tempo))
    return float(next((mark.beat for mark in marks if mark.beat), metronome_mark(tune.tempo_qpm, tune.meter).beat))


def printed_bars(tune: Tune) -> list[int]:
    """The number of each bar that the score shows. The parts of a split bar share one."""
    score = prepared(score_of(tune))
    staff = score.staves[score.melody_index]
    numbers = bar_numbers(course_of([staff], score.part_order))
    return [numbers[start] for start, _ in staff.timed_bars()]
