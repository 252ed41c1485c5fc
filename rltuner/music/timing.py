"""When steps sound. A *tick* is a twelfth of a quarter, which holds both sixteenths and triplets."""

from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.tune import Tune, lead_steps

STEP_TICKS = 3
QUARTER_TICKS = STEP_TICKS * STEPS_PER_QUARTER
# Where a beat's four sixteenths fall.
_IN_THREE = (0, 4, 6, 8)
_SWUNG = (0, 4, 8, 10)


class Clock:
    """A tune's steps as ticks from its step 0."""

    def __init__(self, tune: Tune) -> None:
        bar, lead = tune.meter.bar_steps, lead_steps(tune)
        self.triplets = [start for start in tune.triplets if (start + lead) % bar + STEPS_PER_QUARTER <= bar]
        self._end = tune.length_steps
        self._written = _placed(self.triplets, _IN_THREE)
        self._played = _placed(_swung_beats(tune), _SWUNG) | self._written

    def written(self, step: int) -> int:
        """In a score, where swing is not written out."""
        return self._written.get(step, step * STEP_TICKS)

    def swung(self, step: int) -> int:
        """As `played`, for a time that is on the step and in no triplet."""
        return step * STEP_TICKS if step in self._written else self.played(step)

    def played(self, step: int) -> int:
        # Swing would move an end in mid-beat, and a loop would no longer keep time.
        return self.written(step) if step >= self._end else self._played.get(step, step * STEP_TICKS)


def _placed(beats: list[int], ticks: tuple[int, ...]) -> dict[int, int]:
    return {beat + index: beat * STEP_TICKS + tick for beat in beats for index, tick in enumerate(ticks)}


def can_swing(tune: Tune) -> bool:
    return tune.meter.denominator <= STEPS_PER_QUARTER


def _swung_beats(tune: Tune) -> list[int]:
    """Every quarter but those with sixteenths, which are played straight."""
    if not (tune.swing and can_swing(tune)):
        return []
    lines = (tune.notes, *tune.voices.values())
    edges = {step for notes in lines for note in notes for step in (note.start_step, note.end_step)}
    first = -(lead_steps(tune) % STEPS_PER_QUARTER)
    beats = range(first, tune.length_steps, STEPS_PER_QUARTER)
    return [beat for beat in beats if beat + 1 not in edges and beat + 3 not in edges]
