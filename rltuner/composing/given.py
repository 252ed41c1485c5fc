"""The user's own notes: an opening to continue, or a melody to rework."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rltuner.composing.original import Original
from rltuner.errors import InputError
from rltuner.music.arrays import ByStep
from rltuner.music.events import NO_EVENT, REST, Note, encode
from rltuner.music.tune import Tune
from rltuner.settings.composing import Request


@dataclass(frozen=True)
class Given:
    events: ByStep  # NO_EVENT where the model is to write
    notes: list[Note]  # at their own pitch, and cut to the steps that are kept
    folded: int = 0  # notes outside the model's range

    @classmethod
    def nothing(cls, steps: int) -> "Given":
        return cls(np.full(steps, NO_EVENT), [])

    @property
    def is_free(self) -> ByStep:
        return np.equal(self.events, NO_EVENT)


def parse_numbers(numbers: str | int | Iterable[int], what: str, most: int, least: int = 1) -> list[int]:
    """The numbers in "1-4, 8"."""
    text = str(numbers) if isinstance(numbers, str | int) else ",".join(map(str, numbers))
    chosen: set[int] = set()
    for word in re.findall(r"[^\s,;]+", re.sub(r"\s*[-–—]\s*", "-", text)) or [""]:
        match = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", word)
        if not match or not least <= int(match[1]) <= int(match[2] or match[1]) <= most:
            raise InputError(f'cannot keep {what} {word!r}; choose from {least} to {most}, such as "1-2,{most}"')
        chosen.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(chosen)


def opening_steps(primer: Tune) -> int:
    """How much of a primer is an opening to continue. Closing bars with chords and no notes are left to write."""
    bar, last_note_end = primer.meter.bar_steps, primer.notes[-1].end_step
    bar_line = last_note_end + (primer.pickup_steps - last_note_end) % bar
    has_empty_bars = any(span.start_step >= bar_line for span in primer.harmony)
    return bar_line if has_empty_bars else primer.length_steps


def given_by(original: Original, request: Request, steps: int, shift: int) -> Given:
    primer = original.heard
    is_kept = _kept_steps(original, request, steps) if request.reworks else np.arange(steps) < opening_steps(primer)
    if is_kept.all():
        bars = -(-(steps - primer.pickup_steps) // primer.meter.bar_steps) + bool(primer.pickup_steps)
        raise InputError(
            f"the primer leaves nothing to write in {bars} bars, which count the primer too; ask for more, or keep less"
        )
    stretches = np.flatnonzero(np.diff(is_kept, prepend=False, append=False)).reshape(-1, 2).tolist()
    kept = [
        Note(note.pitch, max(note.start_step, start), min(note.end_step, end) - max(note.start_step, start))
        for start, end in stretches
        for note in primer.notes
        if note.start_step < end and note.end_step > start
    ]
    events, folded = encode(kept, steps, shift)
    struck = {note.start_step for note in kept}
    events[[start for start, _ in stretches if start and start not in struck]] = REST
    return Given(np.where(is_kept, events, NO_EVENT), kept, folded)


def _kept_steps(original: Original, request: Request, steps: int) -> ByStep:
    primer, is_kept = original.heard, np.zeros(steps, dtype=bool)
    if request.keep_bars is not None:
        numbers = set(parse_numbers(request.keep_bars, "bar", max(original.numbers), min(original.numbers)))
        # A pickup is also kept with the bar that it leads into.
        for bar, following in zip(original.bars, [*original.bars[1:], None]):
            if bar.number in numbers or (bar.is_pickup and following and following.number in numbers):
                is_kept[bar.start_step : following.start_step if following else bar.end_step + _to_bar_line(primer)] = (
                    True
                )
        with_ties = is_kept.copy()
        for note in primer.notes:
            with_ties[note.start_step : note.end_step] = is_kept[note.start_step : note.end_step].any()
        is_kept = is_kept if with_ties.all() else with_ties
    if request.keep_notes is not None:
        notes = [note for note in primer.notes if note.start_step < steps]
        for number in parse_numbers(request.keep_notes, "note", len(notes)):
            is_kept[notes[number - 1].start_step : notes[number - 1].end_step] = True
    return is_kept


def _to_bar_line(primer: Tune) -> int:
    return (primer.pickup_steps - primer.length_steps) % primer.meter.bar_steps
