"""Why a melody got its score, in a musician's words."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from rltuner.analysis.evaluation import Table
from rltuner.errors import InputError
from rltuner.files import PathLike
from rltuner.formats import web
from rltuner.formats.melody import Melody, read
from rltuner.formats.piano_roll import CHARGED_COLOUR, PAID_COLOUR, SURPRISE_COLOUR, Lane, roll_svg
from rltuner.loading import load
from rltuner.model.model import Model, log_likelihood
from rltuner.music.events import Array
from rltuner.music.tune import encode_tune, lead_steps
from rltuner.progress import printable
from rltuner.rules.rule import Rule
from rltuner.rules.ruleset import Rules, as_rules

_SURPRISES = 3
_MOST_HEARD_STEPS = 8192  # the prior listens one step at a time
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


class Mark(NamedTuple):
    step: int
    rule: str
    reward: float
    text: str


@dataclass(frozen=True, repr=False)
class Scored:
    """A melody, each rule's total, where each paid or charged, and the notes that most surprised the prior."""

    melody: Melody
    rewards: dict[str, float]
    marks: list[Mark]
    surprises: list[Mark]  # `reward` is the note's log-probability
    changes: list[str]

    @property
    def total(self) -> float:
        return sum(self.rewards.values())

    def to_json(self) -> dict[str, Any]:
        marks = {name: [mark._asdict() for mark in getattr(self, name)] for name in ("marks", "surprises")}
        return self.melody.to_json() | {"changes": self.changes, "rewards": self.rewards, "total": self.total, **marks}

    def _table(self) -> Table:
        rows = []
        for name, total in self.rewards.items():
            own = [mark for mark in self.marks if mark.rule == name]
            largest = max(own, key=lambda mark: abs(mark.reward)).text if own else ""
            rows.append(
                [
                    name,
                    f"{total:z.2f}",
                    *(str(sum(sign * mark.reward > 0 for mark in own)) for sign in (1, -1)),
                    largest,
                ]
            )
        return Table(
            ["Rule", "Reward", "Paid", "Charged", "For example"], [*rows, ["total", f"{self.total:z.2f}", "", "", ""]]
        )

    def _lines(self) -> list[str]:
        melody = self.melody
        facts = [web.caption(melody), *([f"part {melody.part}"] if melody.part else [])]
        facts += [f"a pickup of {melody.pickup_steps} steps"] if melody.pickup_steps else []
        return ["; ".join(facts), *(f"Changed: {change}" for change in self.changes)]

    def __repr__(self) -> str:
        surprises = (f"Surprise: {mark.text}" for mark in self.surprises)
        return "\n".join([*map(printable, self._lines()), "", self._table().text(), "", *surprises])

    def _repr_html_(self) -> str:
        def lane(label: str, marks: list[Mark], colour: str = "") -> Lane:
            return Lane(
                label,
                [
                    (m.step, colour or (PAID_COLOUR if m.reward > 0 else CHARGED_COLOUR), f"{m.text} ({m.reward:+.2f})")
                    for m in marks
                ],
            )

        lanes = [lane(name, [mark for mark in self.marks if mark.rule == name]) for name in self.rewards]
        roll = roll_svg(self.melody, [*lanes, lane("surprises the prior", self.surprises, SURPRISE_COLOUR)])
        every = web.table(
            ["Where and why", "Rule", "Reward"], ([mark.text, mark.rule, f"{mark.reward:+.2f}"] for mark in self.marks)
        )
        parts = [*(web.tag("div", line) for line in self._lines()), web.Html(roll), web.player(self.melody)]
        parts += [
            web.tag("p", "Green marks paid, red ones charged; point at one for its reason."),
            web.table(*self._table()),
        ]
        parts += [web.tag("div", f"Surprise: {mark.text}") for mark in self.surprises]
        return str(web.tag("div", *parts, web.tag("details", web.tag("summary", "Every mark"), every)))


class _Narrator:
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


def _words(rule: Rule, measure: float) -> str:
    if said := _WORDS.get(rule.source, ("", ""))[measure < 0]:
        return said
    summary = (rule.function.__doc__ or "").strip().partition("\n")[0]
    return f"{rule.name} {'pays' if rule.weight * measure > 0 else 'charges'} {{note}}" + (
        f" ({summary})" if summary else ""
    )


def score(
    melody: Melody | PathLike,
    preset: Rules | PathLike = "musical",
    *,
    prior: Model | PathLike = "folk",
    key: str | None = None,
    chords: str | None = None,
) -> Scored:
    """Score a melody or a file. `key` overrides the one that was found, and `chords` are one a bar."""
    tune = Melody._of(melody, melody.file) if isinstance(melody, Melody) else read(melody)
    if not tune.notes:
        raise InputError("the melody is silent, so there is nothing to score; compose another")
    tune.key, tune.chords = key or tune.key, chords or tune.chords  # type: ignore[assignment]
    tune.__post_init__()
    encoded, narrator = encode_tune(tune), _Narrator(tune)
    events, frame = encoded.events[None], encoded.frame
    if isinstance(melody, Melody) and key is None and not narrator.lead and len(melody._events or ()) == frame.steps:
        events = np.array([melody._events])  # as composed: a second rest in a row is lost in the notes
    rules = as_rules(preset)._for_frame(frame)
    batch, rewards, marks = rules._batch(events, frame), {}, []
    for name, rule in rules._preset.rules.items():
        values = rule.measure(batch)[0]
        rewards[name] = float(rule.weight * values.sum()) + 0.0
        for step in np.flatnonzero(values * rule.weight).tolist():
            own_step = step - narrator.lead
            marks.append(
                Mark(
                    own_step,
                    name,
                    float(rule.weight * values[step]),
                    narrator.say(own_step, _words(rule, float(values[step]))),
                )
            )
    heard = log_likelihood(load(prior).prior, frame, events[:, :_MOST_HEARD_STEPS])[0]
    folded = (
        [f"{encoded.folded} notes folded by octaves into the models' range, for scoring only"] if encoded.folded else []
    )
    return Scored(tune, rewards, sorted(marks), _surprises(tune, narrator, heard), tune.changes + folded)


def _surprises(melody: Melody, narrator: _Narrator, heard: Array) -> list[Mark]:
    steps = [note.start_step for note in melody.notes if note.start_step + narrator.lead < len(heard)]
    rarest = sorted((float(heard[step + narrator.lead]), step) for step in steps)[:_SURPRISES]
    return [
        Mark(step, "prior", log_p, narrator.say(step, f"the prior gave {{note}} 1 chance in {np.exp(-log_p):,.0f}"))
        for log_p, step in rarest
    ]
