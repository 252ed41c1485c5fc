"""`score`: where each rule paid or charged in one melody."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rltuner.analysis.narration import Narrator, rule_words
from rltuner.analysis.tables import Table
from rltuner.api.melody import Melody, read
from rltuner.display import web
from rltuner.display.piano_roll import CHARGED_COLOUR, PAID_COLOUR, SURPRISE_COLOUR, Lane, roll_svg
from rltuner.errors import InputError
from rltuner.files import PathLike
from rltuner.loading import load
from rltuner.model.model import Model, log_likelihood
from rltuner.music.events import Array
from rltuner.music.tune import encode_tune
from rltuner.progress import printable
from rltuner.rules.ruleset import Rules, as_rules

_SURPRISES = 3
_MOST_HEARD_STEPS = 8192  # the prior listens one step at a time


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


def score(
    melody: Melody | PathLike,
    preset: Rules | PathLike = "musical",
    *,
    prior: Model | PathLike = "folk",
    key: str | None = None,
    chords: str | None = None,
) -> Scored:
    """Score a melody or a file. `key` overrides the one that was found, and `chords` are one a bar."""
    given = melody if isinstance(melody, Melody) else read(melody)
    if not given.notes:
        raise InputError("the melody is silent, so there is nothing to score; compose another")
    tune = Melody._of(given, file=given.file, key=key or given.key, chords=chords or given.chords)
    encoded, narrator = encode_tune(tune), Narrator(tune)
    events, frame = encoded.events[None], encoded.frame
    if key is None and not narrator.lead and len(given._events or ()) == frame.steps:
        events = np.array([given._events])  # as composed: a second rest in a row is lost in the notes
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
                    narrator.say(own_step, rule_words(rule, float(values[step]))),
                )
            )
    heard = log_likelihood(load(prior).prior, frame, events[:, :_MOST_HEARD_STEPS])[0]
    folded = (
        [f"{encoded.folded} notes folded by octaves into the models' range, for scoring only"] if encoded.folded else []
    )
    return Scored(tune, rewards, sorted(marks), _surprises(tune, narrator, heard), tune.changes + folded)


def _surprises(melody: Melody, narrator: Narrator, heard: Array) -> list[Mark]:
    steps = [note.start_step for note in melody.notes if note.start_step + narrator.lead < len(heard)]
    rarest = sorted((float(heard[step + narrator.lead]), step) for step in steps)[:_SURPRISES]
    return [
        Mark(step, "prior", log_p, narrator.say(step, f"the prior gave {{note}} 1 chance in {np.exp(-log_p):,.0f}"))
        for log_p, step in rarest
    ]
