"""What a tune's score has to show, in steps from the bar line at or before its step 0."""

import bisect
from collections import defaultdict
from functools import cached_property

from rltuner.music.chords import NO_CHORD, Chord
from rltuner.music.events import STEPS_PER_QUARTER, Note
from rltuner.music.harmony import chord_changes
from rltuner.music.lines import lines_of
from rltuner.music.timing import STEP_TICKS, Clock
from rltuner.music.tune import Tune, first_bar_line, lead_steps


class Grid:
    def __init__(self, tune: Tune) -> None:
        self.lead, self.bar_steps = lead_steps(tune), tune.meter.bar_steps
        self._clock = Clock(tune)
        self.lines = [
            line._replace(notes=[Note(pitch, start + self.lead, length) for pitch, start, length in line.notes])
            for line in lines_of(tune)
        ]
        changes = chord_changes(tune.harmony, tune.length_steps)
        self.chords = {step + self.lead: chord for step, chord in changes.items()}
        self._chord_steps = sorted(self.chords)
        self.triplets = {step + self.lead for step in self._clock.triplets}
        # What else a repeat sign would have to give both times: syllables, and the markings that are under way.
        self._printed: defaultdict[int, list[object]] = defaultdict(list)
        for verse in (tune.lyrics, *tune.verses):
            for text, step in verse:
                self._printed[step + self.lead].append(text)
        for name, start, length in tune.markings:
            for done in range(length):
                self._printed[start + done + self.lead].append((name, done, length))
        self.last = tune.length_steps + self.lead
        self.first = self._first_step() if first_bar_line(tune) and self.last > self.bar_steps else 0
        self.end = self._end_step()

    def _first_step(self) -> int:
        """Where a pickup's writing starts."""
        sounds = [line.notes[0].start_step for line in self.lines if line.notes] + self._chord_steps[:1]
        first = self.lead or min(sounds, default=0)
        while not self.is_even(first):
            first -= 1
        return first if first < self.bar_steps else 0

    def _end_step(self) -> int:
        """Rests fill the last bar, or what the pickup leaves of it."""
        end = max(self.last, 1)
        while end % self.bar_steps not in (0, self.first) or not self.is_even(end):
            end += 1
        return end

    def tick(self, step: int) -> int:
        return self._clock.written(step - self.lead) + self.lead * STEP_TICKS

    def is_even(self, step: int) -> bool:
        """Whether the step falls where it would without triplets."""
        return self.tick(step) == step * STEP_TICKS

    def chord_at(self, step: int) -> Chord:
        index = bisect.bisect_right(self._chord_steps, step)
        return self.chords[self._chord_steps[index - 1]] if index else NO_CHORD

    def next_bar_line(self, step: int) -> int:
        return min(step + -step % self.bar_steps, self.end)

    def can_cut(self, step: int) -> bool:
        """Whether a repeat sign could stand before the step: nothing is held over it, and no triplet is under way."""
        in_triplet = any(step - back in self.triplets for back in range(1, STEPS_PER_QUARTER))
        return not in_triplet and (
            step >= self.end or not any(pitch for pitch, is_new in self._sounds[step] if not is_new)
        )

    def sounds_alike(self, step: int, other: int) -> bool:
        if self._sounds[step] != self._sounds[other] or self._printed.get(step) != self._printed.get(other):
            return False
        moves = any(is_new for _, is_new in self._sounds[step]) or step in self.chords or other in self.chords
        return not moves or self.tick(other) - self.tick(step) == (other - step) * STEP_TICKS

    @cached_property
    def _sounds(self) -> list[tuple[tuple[int, bool], ...]]:
        """For each step and line: the pitch plus 1, or 0 for a rest; and whether it starts there."""
        columns = []
        for line in self.lines:
            column = [(0, False)] * (self.end + 1)
            for pitch, start, length in line.notes:
                column[start : start + length] = [(pitch + 1, True), *[(pitch + 1, False)] * (length - 1)]
                if not self.is_even(start + length):  # only inside a triplet does it matter where a rest starts
                    column[start + length] = (0, True)
            columns.append(column)
        return list(zip(*columns))
