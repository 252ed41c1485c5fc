"""What a rule did at a step, in a musician's words."""

from fractions import Fraction

import numpy as np

from rltuner.api.melody import Melody
from rltuner.music.tune import lead_steps
from rltuner.rules.rule import Rule

_INTERVALS = (
    *("repeat", "semitone", "tone", "minor third", "major third", "fourth", "tritone", "fifth"),
    *("minor sixth", "major sixth", "minor seventh", "major seventh", "octave", "over an octave"),
)
# What a built-in rule says when it pays, and when it charges.
_WORDS = {
    "key": ("", "{note} is outside {key}"),
    "tonic": ("the tonic opens the melody, or its last beat is held", ""),
    "penalize_repeating": ("", "{note}, or the silence after it, goes on too long"),
    "autocorrelation": ("", "the line so far is predictable from its last few steps"),
    "motif": ("the last two beats have three or more pitches", ""),
    "repeated_motif": ("the figure ending on {note} has been heard before", ""),
    "preferred_intervals": ("{move} is a favoured move", "{move} is an awkward leap"),
    "leap_up_back": ("{note} comes back from a leap", "{move} is a second leap the same way"),
    "high_low_unique": ("the highest or the lowest note is heard only once", ""),
    "stepwise": ("{move} moves by step", "{move} is not a step"),
    "leap_recovery": ("{note} turns back after a leap", "{note} carries on in a leap's direction"),
    "singable_range": ("", "{note} stretches the range past what a voice can sing"),
    "one_climax": ("{note} is a new peak, late in the melody", "the top note {note} has been used in too many bars"),
    "stable_beats": (
        "{note}, a note of the chord, is on a strong beat",
        "{note} is on a strong beat but not in the chord",
    ),
    "chord_tones": ("{note} fits the bar's chord", "{note} is not in the bar's chord"),
    "on_the_beat": ("", "{note} starts off the beat and is held across it"),
    "motif_echo": ("{note} echoes a figure of a bar or two ago", "{note} repeats the same figure a third time"),
    "rhythm_echo": ("this bar has the rhythm of an earlier one", ""),
    "answer": ("{note} recalls how the last phrase opened", "this phrase ends just as the last did"),
    "cadence": (
        "the melody comes to rest on the tonic, {note}",
        "the last beat has not settled on the tonic: it has {note}",
    ),
    "keep_moving": ("", "the melody is stuck in a loop, a scale or a silence"),
}


class Narrator:
    def __init__(self, melody: Melody) -> None:
        self._melody, self.lead = melody, lead_steps(melody)
        self._starts = np.array([note.start_step for note in melody.notes])

    def _name(self, index: int) -> str:
        return _signs(self._melody.key.note_name(self._melody.notes[index].pitch)) if index >= 0 else "silence"

    def say(self, step: int, words: str) -> str:
        melody, meter = self._melody, self._melody.meter
        bar, place = divmod(step + self.lead, meter.bar_steps)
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
        return f"bar {bar + 1}, beat {beat + 1}{f' + {part}' if part else ''}: {words}"


def _signs(name: str) -> str:
    return name[0] + name[1:].replace("#", "♯").replace("b", "♭")


def rule_words(rule: Rule, measure: float) -> str:
    if said := _WORDS.get(rule.source, ("", ""))[measure < 0]:
        return said
    summary = (rule.function.__doc__ or "").strip().partition("\n")[0]
    return f"{rule.name} {'pays' if rule.weight * measure > 0 else 'charges'} {{note}}" + (
        f" ({summary})" if summary else ""
    )
