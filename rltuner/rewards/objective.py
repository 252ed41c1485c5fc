"""What a run is paid by, beside the prior: a list of reward terms."""

import dataclasses
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from rltuner.discovery import subclasses_in
from rltuner.music.arrays import ByMelody, ByMelodyStep, NamedArrays
from rltuner.music.context import Contexts
from rltuner.music.styles import STYLES
from rltuner.rewards import terms
from rltuner.rewards.rules.batch import Batch, on_batch_steps, on_played_steps
from rltuner.rewards.rules.judge import Judge
from rltuner.rewards.term import Played, RewardTerm, Task
from rltuner.rewards.terms.theory import Theory

_MEMORY = 0.8  # of a style's wishes, from one time that it is played to the next


@cache
def shipped_terms() -> list[type[RewardTerm]]:
    return sorted(subclasses_in(terms, RewardTerm).values(), key=lambda term: term.place)  # type: ignore[type-abstract]


class Objective:
    def __init__(self, task: Task) -> None:
        self._task = task
        self.terms = [term(task) for term in shipped_terms() if term.is_wanted(task)]
        self._learners: list[RewardTerm | Judge] = [*self.terms, *task.rules.learning_judges]
        self._wishes = np.zeros((2, len(STYLES)))  # lately, by style: their squared deviations, and the pieces seen

    @property
    def stakes(self) -> dict[str, float]:
        """Of each style that was played: the standard deviation of what the user's wishes paid a piece."""
        return {style: math.sqrt(total / seen) for style, (total, seen) in zip(STYLES, self._wishes.T) if seen}

    def pay(
        self, contexts: Contexts, events: ByMelodyStep, log_policy: ByMelodyStep, log_prior: ByMelodyStep, pace: float
    ) -> tuple[ByMelodyStep, dict[str, float]]:
        """A round's rewards, and the terms' figures for it. The terms and any judges that learn move on by it."""
        rules, reward, figures = self._task.rules, np.zeros(events.shape), dict[str, float]()
        groups = [(rows, rules.batch(events[rows], alike)) for rows, alike in contexts.by_frame()]
        # Users' code runs first, so that if it fails no term has moved, and the run can be saved as it was.
        for _, batch in groups:
            rules.score(batch)
        for judge in rules.learning_judges:
            judge.learn([batch for _, batch in groups])
        for rows, batch in groups:
            share, paid = len(batch.events) / len(events), np.zeros(batch.events.shape)
            by_policy, by_prior = (on_batch_steps(batch, each[rows]) for each in (log_policy, log_prior))
            played = Played(batch, by_policy, by_prior, share, np.zeros(len(paid)))
            for term in self.terms:
                term.update(played, share * pace)
                paid += (own := term.reward(played))
                played = dataclasses.replace(played, wished=played.wished + term.wished(played, own))
            if batch.style in STYLES:
                lately = self._wishes[:, list(STYLES).index(batch.style)]
                lately[:] = _MEMORY * lately + (played.wished.var() * len(paid), len(paid) - 1)
            as_played = on_played_steps(batch, paid)
            reward[rows, : as_played.shape[1]] = as_played
            for name, value in self.figures().items():
                figures[name] = figures.get(name, 0.0) + share * value
        return reward, figures

    def beside_the_theory(self, contexts: Contexts, events: ByMelodyStep, log_prior: ByMelodyStep) -> ByMelody:
        """Each melody's total from the terms other than the rules, as they stand. The rows share one frame."""
        batch, nothing = self._task.rules.batch(events, contexts), np.zeros(len(events))
        played = Played(batch, by_prior := on_batch_steps(batch, log_prior), by_prior, 0.0, nothing)
        return sum((term.reward(played).sum(axis=1) for term in self.terms if not isinstance(term, Theory)), nothing)

    def figures(self) -> dict[str, float]:
        return {name: value for term in self.terms for name, value in term.figures().items()}

    def evaluate(self, batches: Sequence[Batch], rates: Mapping[str, float]) -> dict[str, float]:
        """Figures of the same name, such as the shortfall, are added up."""
        total: Counter[str] = Counter()
        for term in self.terms:
            total.update(term.evaluate(batches, rates))
        return dict(total)

    def state(self) -> NamedArrays:
        learned = {name: array for each in self._learners for name, array in each.state().items()}
        return learned | {"wishes_by_style": self._wishes}

    def load_state(self, state: NamedArrays) -> None:
        self._wishes = state.get("wishes_by_style", self._wishes).copy()
        for each in self._learners:
            each.load_state(state)
