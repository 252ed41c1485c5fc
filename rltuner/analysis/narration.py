"""What a rule did at a step, in a musician's words."""

from fractions import Fraction

import numpy as np

from rltuner.music.score import nearest_step
from rltuner.music.tune import Tune, lead_steps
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
        self._melody, self.lead = melody, lead_steps(melody)
        self._bars = bars_of(melody)
        self._starts = np.array([note.start_step for note in melody.notes])

    def _name(self, index: int) -> str:
        return _signs(self._melody.key.note_name(self._melody.notes[index].pitch)) if index >= 0 else "silence"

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
        tonic, space, mode = str(melody.key).partition(" ")
        for name, text in {"note": self._name(index), "move": move, "key": _signs(tonic) + space + mode}.items():
            words = words.replace(f"{{{name}}}", text)
        return f"bar {bar.number}, beat {beat + 1}{f' + {part}' if part else ''}: {words}"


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
