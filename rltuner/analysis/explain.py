"""Where each rule paid or charged in one melody."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rltuner.analysis.narration import Narrator, rule_words
from rltuner.analysis.tables import Table
from rltuner.arranging.contexts import lift_of, sung
from rltuner.arranging.sung_harmony import sung_harmony
from rltuner.corpus.heard_form import parts_heard
from rltuner.corpus.strains import Strain
from rltuner.display import web
from rltuner.display.piano_roll import CHARGED_COLOUR, PAID_COLOUR, SURPRISE_COLOUR, Lane, roll_svg
from rltuner.model.decoding import log_likelihood
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.arrays import ByStep
from rltuner.music.context import Contexts, heard_tune
from rltuner.music.events import HOLD
from rltuner.music.styles import usual_part_bars
from rltuner.music.tune import Tune, encode_tune, first_bar_line, lead_steps
from rltuner.notation.fitting import bars_of
from rltuner.notation.regular import Regular, bars_within
from rltuner.progress import printable
from rltuner.rewards.rule_set import RuleSet

_SURPRISES = 3
_MOST_HEARD_STEPS = 8192  # the prior listens one step at a time


class Mark(NamedTuple):
    step: int
    rule: str
    reward: float
    text: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """A melody, each rule's total, where each paid or charged, and the notes that most surprised the prior."""

    melody: Tune
    rewards: dict[str, float]
    marks: list[Mark]
    surprises: list[Mark]  # `reward` is the note's log-probability
    changes: list[str]
    unpaid: tuple[str, ...] = ()  # rules that the preset only reports, and that are not in the total

    @property
    def total(self) -> float:
        """Of the rules that are paid."""
        return sum(reward for name, reward in self.rewards.items() if name not in self.unpaid)

    def _table(self) -> Table:
        rows = []
        for name, total in self.rewards.items():
            own = [mark for mark in self.marks if mark.rule == name]
            largest = max(own, key=lambda mark: abs(mark.reward)).text if own else ""
            rows.append(
                [
                    f"{name} (not paid)" if name in self.unpaid else name,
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


def explain(
    tune: Tune, rules: RuleSet, prior: NoteRNN, as_composed: list[int] | None = None, style: str | None = None
) -> Explanation:
    """Of the melody; or, where `prior` is a further voice's, of that voice."""
    view = _regular(tune)
    heard, line = view.tune if view else tune, tune
    lead = lead_steps(heard)
    if voice := prior.frame.voice:
        line = dataclasses.replace(tune, notes=tune.voices[voice], voices={})
        context, row = sung(_with_chords(heard), voice, lift_of(heard))
        judged = context
    else:
        context, row = heard_tune(heard, None if view else as_composed)
        harmony = tuple((span.chord, span.start_step + lead, span.length_steps) for span in heard.harmony)
        bar = heard.meter.bar_steps
        first = bar * bool(first_bar_line(heard) and len(row) > bar)
        parts = parts_heard(Strain(row[first:], heard.meter, heard.key.mode, 0), usual_part_bars(style), first)
        judged = dataclasses.replace(
            context, harmony=harmony, style=style, form=parts, pickup_steps=first, loop=tune.loop
        )
    narrator = Narrator(line)

    def own_step(step: int) -> int:
        return view.step_back(step - lead) if view and step >= lead else step - lead

    rules, rewards, marks = rules.for_frame(context.frame), {}, []
    batch = rules.batch(row[None], Contexts.alike(judged, 1))
    for name, rule in rules.rules.items():
        values = rule.measure(batch)[0]
        rewards[name] = float(rule.weight * values.sum()) + 0.0
        for step, value in _by_note(values * bool(rule.weight), row):
            text = narrator.say(own_step(step), rule_words(rule, value))
            marks.append(Mark(own_step(step), name, rule.weight * value, text))
    log_p = log_likelihood(prior, Contexts.alike(context, 1), row[None, :_MOST_HEARD_STEPS])[0]
    struck = (note.start_step + lead for note in (heard.voices[voice] if voice else heard.notes))
    rarest = sorted((float(log_p[step]), own_step(step)) for step in struck if step < len(log_p))[:_SURPRISES]
    surprises = [
        Mark(step, "prior", each, narrator.say(step, f"the prior gave {{note}} 1 chance in {np.exp(-each):,.0f}"))
        for each, step in rarest
    ]
    count = 0 if voice else encode_tune(heard).folded
    folded = [f"{count} notes folded by octaves into the models' range, for scoring only"] if count else []
    unpaid = tuple(name for name, rule in rules.rules.items() if not rule.paid)
    return Explanation(tune, rewards, sorted(marks), surprises, tune.changes + folded, unpaid)


def _by_note(values: ByStep, events: ByStep) -> list[tuple[int, float]]:
    """The steps that have a value. Where it is the same on step after step of a held note, the first has their sum."""
    goes_on = (events == HOLD) & (np.diff(values, prepend=np.nan) == 0)
    firsts = np.flatnonzero(~goes_on)
    return [(step, total) for step, total in zip(firsts.tolist(), np.add.reduceat(values, firsts).tolist()) if total]


def _regular(tune: Tune) -> Regular | None:
    """Rules know one key and whole bars. None where the tune already keeps to that."""
    if tune.source is None:
        return None
    view = Regular(tune, bars_within(bars_of(tune), tune.length_steps), tune.meter, tune.key)
    return None if view.is_as_written else view


def _with_chords(tune: Tune) -> Tune:
    """A part-song that names no chords has those that its voices spell."""
    return tune if tune.harmony else dataclasses.replace(tune, harmony=sung_harmony(tune))
