"""Which of a melody's notes are held."""

import bisect

from rltuner.music.events import Note
from rltuner.music.expression import FERMATA
from rltuner.music.score import nearest_step
from rltuner.music.tune import Tune
from rltuner.notation.fitting import bars_of, fitted
from rltuner.notation.markings import fermata_times


def fermatas_of(tune: Tune) -> list[Note]:
    """By its markings, and by the score that it was read from."""
    steps = [each.start_step for each in tune.markings if each.name == FERMATA]
    if tune.source and tune.source.timeline is None:
        score = fitted(tune).score
        held = fermata_times(score.staves[score.melody_index])
        steps += [
            bar.start_step + nearest_step(time - bar.written)
            for bar in (bars_of(tune) if held else ())
            for time in held
            if bar.written <= time < bar.written + bar.length
        ]
    starts = [note.start_step for note in tune.notes]
    indices = sorted({bisect.bisect_right(starts, step) - 1 for step in steps})
    return [tune.notes[index] for index in indices if index >= 0]
