"""The tuning task one event at a time, for any number of melodies in step."""

from typing import Any

import numpy as np

from rltuner.api.melody import Melody, melody_of
from rltuner.api.model import Model, rnn_of
from rltuner.api.rules import Rules, rule_set_of
from rltuner.api.run import Run
from rltuner.errors import InputError, warn
from rltuner.files import PathLike
from rltuner.model.decoding import Decoder
from rltuner.model.plans import usual_contexts
from rltuner.model.sampling import with_primers
from rltuner.music.arrays import Array, ByMelody, ByMelodyStep
from rltuner.music.context import Context, Contexts
from rltuner.music.events import EVENT_COUNT
from rltuner.rewards.objective import Objective
from rltuner.rewards.statistics import DISTINCT
from rltuner.rewards.term import Played
from rltuner.rewards.terms.theory import Theory
from rltuner.tuning.plan import RunRequest
from rltuner.tuning.planning import new_task

NOT_YET = EVENT_COUNT  # in an observation: a step still to come


class Environment:
    def __init__(self, count: int, prior: Model | PathLike, preset: Rules | PathLike, given: dict[str, Any]) -> None:
        asked = Run.asked(None, None, given)
        self._prior, rules = rnn_of(prior), rule_set_of(preset)
        if DISTINCT in rules.targets:
            warn(f"the target {DISTINCT} is left out, since it needs the probabilities of an agent's own policy")
            rules = rules.with_targets({DISTINCT: False})
        self._task = new_task(RunRequest(asked.given, rules, rated=asked.rated), False, self._prior).task
        settings, frame = self._task.settings, self._task.frame
        self._steering = [term for term in Objective(self._task).terms if not isinstance(term, Theory)]
        if self._steering:
            warn(
                "targets, likeness and taste are paid on a melody's last step, by weights that move after "
                f"every {settings.round_melodies} melodies, so the reward changes as an agent learns"
            )
        self.events = np.full((count, frame.steps), NOT_YET)
        self._log_prior = np.zeros(self.events.shape)
        self._finished: list[tuple[Array, Array]] = []  # the latest melodies' events and log-probabilities
        self._unlearned = 0
        self._step = frame.steps

    @property
    def is_over(self) -> bool:
        return self._step == self._task.frame.steps

    def reset(self, rng: np.random.Generator) -> dict[str, Any]:
        frame = self._task.frame
        self.events[:], self._step = NOT_YET, 0
        self._contexts = with_primers(self._prior, usual_contexts(frame, len(self.events), rng), rng)
        self._decoder = Decoder(self._prior, self._contexts, frame.steps + 1)
        return self._look_ahead()

    def step(self, actions: ByMelody) -> tuple[ByMelody, dict[str, Any]]:
        """Each melody's reward, and what there is to know, as arrays over the melodies."""
        if self.is_over:
            raise InputError("no melody is under way; call reset")
        rules, settings, now = self._task.rules, self._task.settings, self._step
        self.events[:, now] = actions
        self._log_prior[:, now] = self._next_log_prior[np.arange(len(actions)), actions]
        self._step += 1
        scores, theory = rules.score(rules.batch(self.events[:, : self._step], self._contexts))
        reward = settings.prior_weight * self._log_prior[:, now] + settings.follow_weights * theory[:, now] / settings.c
        if self.is_over and self._steering:
            reward += self._steered().sum(axis=1)
        self._decoder.hear(actions)
        return reward, self._look_ahead() | {"rules": {name: values[:, now] for name, values in scores.items()}}

    def _steered(self) -> ByMelodyStep:
        """Such terms weigh a melody against others, so it joins the latest round's worth."""
        task, count = self._task, len(self.events)
        self._finished += zip(self.events.copy(), self._log_prior.copy())
        del self._finished[: -max(task.settings.round_melodies, count)]
        events, log_prior = map(np.array, zip(*self._finished))
        played = Played(task.rules.batch(events, Contexts.alike(task.frame, len(events))), log_prior, log_prior)
        self._unlearned += count
        if self._unlearned >= task.settings.round_melodies:
            self._unlearned = 0
            for term in self._steering:
                term.update(played, task.settings.multiplier_rate)
        return np.sum([term.reward(played) for term in self._steering], axis=0)[-count:]

    def melody(self, row: int) -> Melody:
        events = self.events[row, self.events[row] != NOT_YET]
        return melody_of(Context(self._task.frame).tune(events), events=events.tolist())

    def _look_ahead(self) -> dict[str, Any]:
        self._next_log_prior = self._decoder.outputs().log_policy.T.astype(np.float64)
        return {"prior_probabilities": np.exp(self._next_log_prior), "primer": self._contexts.primers}
