"""What a rule did at a step, in a musician's words."""

from fractions import Fraction

import numpy as np

from rltuner.music.key import LETTER_PITCHES
from rltuner.music.score import nearest_step
from rltuner.music.tune import Tune
from rltuner.notation.fitting import bar_at, bars_of
from rltuner.rewards.rules.built_in import BUILT_IN
from rltuner.rewards.rules.judge import Judge
from rltuner.rewards.rules.rule import Rule

_INTERVALS = (
    *("repeat", "semitone", "tone", "minor third", "major third", "fourth", "tritone", "fifth"),
    *("minor sixth", "major sixth", "minor seventh", "major seventh", "octave", "over an octave"),
)


class Narrator:
    def __init__(self, melody: Tune) -> None:
        self._melody, self._bars = melody, bars_of(melody)
        self._starts = np.array([note.start_step for note in melody.notes])
        self._spelled = _written_names(melody)

    def _name(self, index: int) -> str:
        """Of the note with this index, as its score spells it."""
        if index < 0:
            return "silence"
        pitch, start, _ = self._melody.notes[index]
        bar = bar_at(self._bars, start)
        written = self._spelled.get((nearest_step(bar.written + start - bar.start), pitch))
        return _signs(written or bar.key.note_name(pitch))

    def say(self, step: int, words: str) -> str:
        melody, bar = self._melody, bar_at(self._bars, step)
        meter, place = bar.meter, nearest_step(step - bar.start + bar.phase) % bar.meter.bar_steps
        beat = sum(start <= place for start in meter.beat_starts) - 1
        part = Fraction(place - meter.beat_starts[beat], meter.beat_lengths[beat])
        index = int(np.searchsorted(self._starts, step, "right")) - 1
        move = f"holding {self._name(index)}"
        if index > 0 and self._starts[index] == step:
            size = min(abs(melody.notes[index].pitch - melody.notes[index - 1].pitch), len(_INTERVALS) - 1)
            move = f"{self._name(index - 1)} to {self._name(index)} ({_INTERVALS[size]})"
        tonic, space, mode = str(bar.key).partition(" ")
        for name, text in {"note": self._name(index), "move": move, "key": _signs(tonic) + space + mode}.items():
            words = words.replace(f"{{{name}}}", text)
        return f"bar {bar.number}, beat {beat + 1}{f' + {part}' if part else ''}: {words}"


def _written_names(tune: Tune) -> dict[tuple[int, int], str]:
    """By written step and pitch, for a file's notes that sound as they are written."""
    staves = tune.source.score.staves if tune.source and tune.source.timeline is None else []
    return {
        (nearest_step(start + note.start), head.pitch): head.letter + "#" * head.alter + "b" * -head.alter
        for staff in reversed(staves)
        for start, bar in (staff.timed_bars() if staff.lines else ())
        for note in bar.notes()
        for head in note.heads
        if (LETTER_PITCHES[head.letter] + head.alter - head.pitch) % 12 == 0
    }


def _signs(name: str) -> str:
    return name[0] + name[1:].replace("#", "♯").replace("b", "♭")


def rule_words(rule: Rule, measure: float) -> str:
    shipped = BUILT_IN.get(rule.source)
    if shipped and (said := shipped.charges if measure < 0 else shipped.pays):
        return said
    summary = (rule.function.__doc__ or "").strip().partition("\n")[0]
    subject = "the whole melody" if isinstance(rule, Judge) else "{note}"
    return f"{rule.name} {'pays' if rule.weight * measure > 0 else 'charges'} {subject}" + (
        f" ({summary})" if summary else ""
    )
