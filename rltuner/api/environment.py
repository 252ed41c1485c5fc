"""The tuning task one event at a time, for any number of melodies in step."""

from typing import Any

import numpy as np

from rltuner.api.melody import Melody, melody_of
from rltuner.api.model import Model, rnn_of
from rltuner.api.rules import Rules, rule_set_of
from rltuner.api.run import Run
from rltuner.composing.planner import Planner
from rltuner.errors import InputError, warn
from rltuner.files import PathLike
from rltuner.model.decoding import Decoder
from rltuner.model.sampling import with_primers
from rltuner.music.arrays import Array, ByMelody
from rltuner.music.context import Context, Contexts, Written, batched
from rltuner.music.events import EVENT_COUNT
from rltuner.music.frame import Frame
from rltuner.rewards.objective import Objective
from rltuner.rewards.rules.batch import on_played_steps
from rltuner.rewards.statistics import DISTINCT
from rltuner.rewards.terms.theory import Theory
from rltuner.tuning.plan import RunRequest
from rltuner.tuning.planning import new_task

NOT_YET = EVENT_COUNT  # in an observation: a step still to come


class Environment:
    """All its melodies share one context, drawn anew at each reset."""

    def __init__(
        self,
        count: int,
        prior: Model | PathLike | None,
        preset: Rules | PathLike,
        given: dict[str, Any],
        is_whole: bool,
    ) -> None:
        asked, rules = Run.asked(None, None, given), rule_set_of(preset)
        if DISTINCT in rules.targets:
            warn(f"the target {DISTINCT} is left out, since it needs the probabilities of an agent's own policy")
            rules = rules.with_targets({DISTINCT: False})
        opened, named = None if prior is None else rnn_of(prior), rules.common_settings | asked.given
        if not (is_whole or any(name in named for name in ("style", "form", "bars", "chords", "voice"))):
            asked.given["bars"] = (opened.frame if opened else Frame()).bars
        self._task, model, *_ = new_task(RunRequest(asked.given, rules, rated=asked.rated), False, opened)
        self._prior, self._planner, self._objective = model.prior, Planner(model), Objective(self._task)
        self._has_found_weights = any(not isinstance(term, Theory) for term in self._objective.terms)
        self.events = np.full((count, self._planner.most_steps), NOT_YET)
        self._log_prior = np.zeros(self.events.shape)
        self._finished: list[tuple[Written, Array]] = []  # the latest melodies, and their log-probabilities
        self._step = self._steps = 0

    @property
    def is_over(self) -> bool:
        return self._step == self._steps

    @property
    def _context(self) -> Context:
        return self._contexts.kinds[0]

    def reset(self, rng: np.random.Generator) -> dict[str, Any]:
        context = self._planner.contexts(1, rng)[0]
        self.events[:], self._step, self._steps = NOT_YET, 0, context.frame.steps
        self._contexts = with_primers(self._prior, Contexts.alike(context, len(self.events)), rng)
        self._decoder = Decoder(self._prior, self._contexts, self._steps + 1)
        return self._look_ahead()

    def step(self, actions: ByMelody) -> tuple[ByMelody, dict[str, Any]]:
        """Each melody's reward, and what there is to know, as arrays over the melodies."""
        if self.is_over:
            raise InputError("no melody is under way; call reset")
        rules, settings, now = self._task.rules, self._task.settings, self._step
        self.events[:, now] = actions
        self._log_prior[:, now] = self._next_log_prior[np.arange(len(actions)), actions]
        self._step += 1
        batch = rules.batch(self.events[:, : self._step], self._contexts)
        scores, theory = rules.score(batch)
        theory = on_played_steps(batch, theory) * (settings.follow_weights / settings.c)
        reward = settings.prior_weight * self._log_prior[:, now] + theory[:, now]
        if self.is_over and (self._has_found_weights or rules.learning_judges):
            reward += self._beside_the_theory()
        self._decoder.hear(actions)
        paid = {name: on_played_steps(batch, values)[:, now] for name, values in scores.items()}
        return reward, self._look_ahead() | {"rules": paid}

    def _beside_the_theory(self) -> ByMelody:
        """What the other terms pay the finished melodies. They learn from each round's worth, as in training."""
        settings, events, log_prior = self._task.settings, self.events.copy(), self._log_prior[:, : self._steps].copy()
        self._finished += zip(self._contexts.written(events), log_prior)
        if len(self._finished) >= settings.round_melodies:
            contexts, played = batched([melody for melody, _ in self._finished])
            likelihoods = np.array([np.pad(each, (0, contexts.steps - len(each))) for _, each in self._finished])
            self._objective.pay(contexts, played, likelihoods, likelihoods, settings.multiplier_rate)
            self._finished.clear()
        return self._objective.beside_the_theory(self._contexts, events, log_prior)

    def melody(self, row: int) -> Melody:
        events = self.events[row, : self._step]
        return melody_of(self._context.tune(events), events=events.tolist())

    def _look_ahead(self) -> dict[str, Any]:
        self._next_log_prior = self._decoder.outputs().log_policy.T.astype(np.float64)
        steps = np.full(len(self.events), self._steps)
        return {"prior_probabilities": np.exp(self._next_log_prior), "primer": self._contexts.primers, "length": steps}
