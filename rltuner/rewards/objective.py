"""What a run is paid by, beside the prior: a list of reward terms."""

from collections import Counter
from collections.abc import Mapping
from functools import cache

import numpy as np

from rltuner.discovery import subclasses_in
from rltuner.model.plans import usual_contexts
from rltuner.model.sampling import Samples
from rltuner.music.arrays import ByMelodyStep, NamedArrays
from rltuner.music.context import Contexts
from rltuner.rewards import terms
from rltuner.rewards.rules.batch import Batch
from rltuner.rewards.term import Played, RewardTerm, Task


@cache
def shipped_terms() -> list[type[RewardTerm]]:
    return sorted(subclasses_in(terms, RewardTerm).values(), key=lambda term: term.place)  # type: ignore[type-abstract]


class Objective:
    def __init__(self, task: Task) -> None:
        self._task = task
        self.terms = [term(task) for term in shipped_terms() if term.is_wanted(task)]

    def draw_contexts(self, count: int, rng: np.random.Generator) -> Contexts:
        for term in self.terms:
            if contexts := term.draw_contexts(count, rng):
                return contexts
        return usual_contexts(self._task.frame, count, rng)

    def pay(self, samples: Samples, pace: float) -> tuple[ByMelodyStep, dict[str, float]]:
        """A round's rewards, and the terms' figures for it."""
        reward, figures = np.zeros(samples.events.shape), dict[str, float]()
        for rows, contexts in samples.contexts.by_frame():
            batch = self._task.rules.batch(samples.events[rows], contexts)
            played, share = (
                Played(batch, samples.log_policy[rows], samples.log_prior[rows]),
                len(contexts) / len(reward),
            )
            for term in self.terms:
                term.update(played, share * pace)
                reward[rows] += term.reward(played)
            for name, value in self.figures().items():
                figures[name] = figures.get(name, 0.0) + share * value
        return reward, figures

    def figures(self) -> dict[str, float]:
        return {name: value for term in self.terms for name, value in term.figures().items()}

    def evaluate(self, batch: Batch, rates: Mapping[str, float]) -> dict[str, float]:
        """Figures of the same name, such as the shortfall, are added up."""
        total: Counter[str] = Counter()
        for term in self.terms:
            total.update(term.evaluate(batch, rates))
        return dict(total)

    def state(self) -> NamedArrays:
        return {name: array for term in self.terms for name, array in term.state().items()}

    def load_state(self, state: NamedArrays) -> None:
        for term in self.terms:
            term.load_state(state)
