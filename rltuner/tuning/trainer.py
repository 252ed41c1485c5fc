"""Everything that changes during a run, and one round of changing it."""

import contextlib
import dataclasses
import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future

import numpy as np

from rltuner.backend.learner import Learned, Learner
from rltuner.composing.planner import Planner
from rltuner.errors import OwnCodeError, RLTunerError, TrainingError
from rltuner.model.inputs import whole_inputs
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import Prior
from rltuner.model.provenance import Provenance
from rltuner.model.sampling import Samples, sample
from rltuner.model.steering import Steered
from rltuner.music.arrays import ByMelodyStep, NamedArrays
from rltuner.own_code import failure
from rltuner.rewards.objective import Objective
from rltuner.rewards.targets import WEIGHT_PREFIX
from rltuner.rewards.terms.theory import GAVE_WAY
from rltuner.runs.series import Series
from rltuner.settings.tuning import scheduled
from rltuner.tuning.algorithm import Episodes
from rltuner.tuning.choices import OwnAlgorithm
from rltuner.tuning.decisions import Decisions
from rltuner.tuning.history import GrowingHistory
from rltuner.tuning.plan import Plan
from rltuner.tuning.practice import practised
from rltuner.tuning.replay import PADDING, Experience, Replay
from rltuner.tuning.streams import COMPOSING, REPLAYING

_RUNAWAY_GROWTH = 100.0  # of the prior's largest weight
_LEAST_CLOSING = 0.7  # of the plain samples that closed at first, for a model to be held to a cadence when it composes
_RECORDED = ("net_reward", "kl", "taste", "unlikeness")
_CADENCE_GAVE_WAY = GAVE_WAY + "no_cadence"


class Trainer:
    def __init__(self, plan: Plan, model: NoteRNN) -> None:
        self.plan, self.settings, self.step = plan, plan.task.settings, 0
        self.algorithm, self.objective = plan.algorithm(), Objective(plan.task)
        self.history = GrowingHistory(plan.metric)
        self.planner = Planner(model)
        self.replay = Replay(self.algorithm.replay_steps, self.settings.round_melodies, self.planner.usual_steps)
        assert not isinstance(model.network, Prior)
        self.learner = Learner(model.network, self.algorithm, self.settings)
        self.policy = model
        self.next_value = 0.0
        self._largest_reward = 0.0
        self._weight_limit = _RUNAWAY_GROWTH * max(1.0, float(np.abs(model.prior.network.base.flat()).max()))
        self._runs_own_code = bool(plan.task.rules.own_rules)

    def model(self) -> NoteRNN:
        """The policy, with how it came to be."""
        figures = self.objective.figures()
        weights = {
            name.removeprefix(WEIGHT_PREFIX): figures[name] for name in figures if name.startswith(WEIGHT_PREFIX)
        }
        prior, algorithm = self.policy.provenance.prior, str(self.settings.algorithm)
        origin = Provenance(prior, algorithm, self.step, tuning=self.plan.record(weights))
        closes, waived = (self.history.series.get(f"eval_{name}") or [0] for name in ("closes", _CADENCE_GAVE_WAY))
        has_own_endings = bool(closes[-1] < _LEAST_CLOSING * closes[0] or waived[-1])
        return dataclasses.replace(self.policy, provenance=origin, has_own_endings=has_own_endings)

    def round(self, learning: Executor) -> dict[str, float]:
        """Compose and score new melodies while learning from earlier ones. Gives the figures to log.

        The two halves share nothing until both are done, so how their threads interleave changes no result.
        If a user's rule fails, the round is undone.
        """
        began, before = time.perf_counter(), self.learner.state() if self._runs_own_code else None
        update = self._start_learning(learning)
        sampled = time.perf_counter()
        try:
            experience, steps, figures = self._play()
        except OwnCodeError:
            if update and before:
                update.exception()
                self.learner.load_state(before)
            raise
        if update:
            learned = update.result()
            self._take(learned)
            figures |= learned.figures
        self.replay.add(experience)
        self.step += steps
        rules = {f"rule_{name}": figures[f"rules/{name}"] / self.settings.c for name in self.plan.task.rules.rules}
        others = rules | {name: figures[f"train/{name}"] for name in _RECORDED if f"train/{name}" in figures}
        self.history.record(
            "train", self.step, figures["train/prior_likelihood"], figures["train/theory_score"], others
        )
        speed = steps / (time.perf_counter() - began)
        return figures | {"seconds/sampling": sampled - began, "speed/steps_per_second": speed}

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, stream, self.step])

    @contextlib.contextmanager
    def _in_algorithm(self) -> Iterator[None]:
        """An error in a user's algorithm becomes one line that says where."""
        try:
            yield
        except (RLTunerError, MemoryError):
            raise
        except Exception as error:
            if not isinstance(self.settings.algorithm, OwnAlgorithm):
                raise
            raise TrainingError(failure(f"the algorithm {self.settings.algorithm}", error, "mend it")) from error

    def _start_learning(self, learning: Executor) -> Future[Learned] | None:
        settings = self.settings
        if self.replay.steps < max(self.algorithm.warmup_steps, 1):
            return None
        batches = self.replay.sample(settings.round_updates, settings.update_melodies, self._rng(REPLAYING))
        rate = settings.learning_rate * scheduled(1, settings.final_rate_share, self.step, settings)
        return learning.submit(self._learn, batches, rate)

    def _learn(self, batches: Experience, rate: float) -> Learned:
        began = time.perf_counter()
        with self._in_algorithm():
            network, reported = self.learner.update(batches, rate)
        figures = {f"learning/{name}": value for name, value in (reported | {"rate": rate}).items()}
        return Learned(network, figures | {"seconds/learning": time.perf_counter() - began})

    def _play(self) -> tuple[Experience, int, dict[str, float]]:
        settings, rng, began = self.settings, self._rng(COMPOSING), time.perf_counter()
        contexts = practised(self.planner, settings, rng, self.objective.stakes)
        with self._in_algorithm():
            exploration_rate = self.algorithm.exploration_rate(self.step)
            behaviour = self.algorithm.explore(exploration_rate, rng)
            samples = sample(self.policy, contexts, rng, behaviour, with_prior=True, keep_seen=True)
        composed = time.perf_counter()

        # Terms slow down with the policy, or they would outrun it.
        pace = settings.multiplier_rate * scheduled(1, settings.final_rate_share**0.5, self.step, settings)
        reward, figures = self.objective.pay(contexts, samples.events, samples.log_policy, samples.log_prior, pace)
        with self._in_algorithm():
            experience = self._experience(samples, reward)
        largest = settings.reward_scale * float(np.abs(reward).max() - samples.log_prior.min())
        self._largest_reward = max(self._largest_reward, largest)

        entropy, kl = (float(each.mean()) for each in samples.entropy_and_kl())
        steps = int(contexts.lengths.sum())
        log_prior, theory = float(samples.log_prior.sum(dtype=float)) / len(reward), figures["train/theory_score"]
        return (
            experience,
            steps,
            figures
            | {
                "train/net_reward": self.plan.metric.net_reward(theory, kl),
                "train/kl": kl,
                "train/reward": self.plan.metric.objective(log_prior, theory),
                "train/prior_likelihood": log_prior,
                "train/episode_length": steps / len(reward),
                "train/entropy": entropy * len(reward) / steps,
                "train/exploration_rate": exploration_rate,
                "seconds/composing": composed - began,
                "seconds/scoring": time.perf_counter() - composed,
            },
        )

    def _experience(self, samples: Samples, reward: ByMelodyStep) -> Experience:
        """What the algorithm stores, with what it takes to run the network on these melodies again."""
        network = self.policy.network
        has_memory = not isinstance(network, Steered) or network.layout.counts
        decisions = Decisions(samples, keeps_all=has_memory or not self.planner.writes_pieces)
        reward = decisions.credited(reward)
        likelihoods = map(decisions.of, (samples.log_prior, samples.log_policy, samples.value))
        episodes = Episodes(decisions.of(samples.events), reward, *likelihoods)
        stored = {name: np.asarray(values, np.float32) for name, values in self.algorithm.experience(episodes).items()}
        for name, values in stored.items():
            if values.shape[:2] != reward.shape:
                raise ValueError(f"experience gave {name!r} the shape {values.shape}, not {reward.shape}")
        categories = whole_inputs(network.layout.features, samples.contexts, samples.events)
        inputs = {"categories": categories, "events": samples.events.astype(np.int8)}
        if self.policy.adds_prior:
            inputs["prior_table"] = samples.prior_table.transpose(2, 0, 1)
        stored |= samples.seen(decisions.of) | {name: decisions.of(values) for name, values in inputs.items()}
        return stored | ({PADDING: decisions.is_padding} if self.planner.writes_pieces else {})

    def _take(self, learned: Learned) -> None:
        """Go on with the learner's new weights, unless they have run away."""
        loss = learned.figures["learning/loss"]
        largest = max(float(np.abs(weights).max()) for weights in learned.network.weights.values())
        if not (largest < self._weight_limit and abs(loss) < self.algorithm.loss_limit(self._largest_reward)):
            cause = "ran away" if np.isfinite([loss, largest]).all() else "became NaN"
            raise TrainingError(
                f"training {cause} at step {self.step:,} (loss {loss:.3g}, largest weight {largest:.3g}); "
                f"lower the learning rate ({self.settings.learning_rate:g}) or the rules' weights"
            )
        self.policy = dataclasses.replace(self.policy, network=learned.network)
        self.next_value = learned.figures.get("learning/next_value", 0.0)

    def state(self) -> NamedArrays:
        own = {"next_value": np.array(self.next_value), "largest_reward": np.array(self._largest_reward)}
        return own | self.learner.state() | self.objective.state()

    def load(self, step: int, series: Series, state: NamedArrays) -> None:
        self.step, self.history = step, GrowingHistory(self.plan.metric, series)
        self.next_value, self._largest_reward = float(state["next_value"]), float(state["largest_reward"])
        self.learner.load_state(state)
        self.objective.load_state(state)
