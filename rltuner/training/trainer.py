"""Everything that changes during a run, and one round of changing it."""

import dataclasses
import time
from array import array
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import Executor

import numpy as np

from rltuner.analysis.measuring import RULE_PREFIX, Measured, measure
from rltuner.composing.objective import Objective
from rltuner.composing.sampling import sample
from rltuner.errors import TrainingError
from rltuner.model.model import Model
from rltuner.music.events import Array
from rltuner.music.frame import Frame
from rltuner.runs.series import SURELY_MET, empty_series
from rltuner.training.bounds import Bounds
from rltuner.training.experience import experience_of, exploration_at, exploring, scheduled
from rltuner.training.learner import Learned, Learner
from rltuner.training.likeness import Likeness
from rltuner.training.plan import Plan
from rltuner.training.replay import Experience, Replay

# Random streams are keyed by the seed, one of these, and the step: there is no generator state to save.
_COMPOSING, _REPLAYING, _EVALUATING, _CONFIRMING = range(4)
_CONFIRMING_STEPS = 320_000
_CONFIRMING_WIDTHS = 1.3  # of the 95% interval: two and a half standard errors
_RUNAWAY_FACTOR = 100.0
_EVALUATED = ("entropy", "distance", "distinct", "difference", "rests_and_holds")


class Trainer:
    def __init__(self, plan: Plan, model: Model) -> None:
        self.plan, self.settings, self.step = plan, plan.settings, 0
        settings = plan.settings
        self.series: dict[str, array[float]] = defaultdict(
            lambda: array("d"), {name: array("d") for name in empty_series()}
        )
        self.replay = Replay(1 if settings.algorithm == "ppo" else settings.replay_steps, settings.round_melodies)
        self._model = model
        self._learner = Learner(model._network, settings)
        self._objective = Objective(plan.rules, settings.c, settings.prior_weight)
        self._bounds = Bounds(plan.rules)
        self._likeness = Likeness(plan.likeness) if plan.likeness else None
        self._next_value = 0.0
        self._largest_reward = 0.0
        assert model._prior is not None
        self._weight_limit = _RUNAWAY_FACTOR * max(1.0, float(np.abs(model._prior.flat()).max()))

    def model(self) -> Model:
        info = {
            "prior": self._model._info["prior"],
            "run_id": self.plan.id,
            "step": self.step,
            "algorithm": self.settings.algorithm,
            "settings": dataclasses.asdict(self.settings),
            "rules": self.plan.rules._to_json(),
            "target_weights": self._bounds.weights,
        }
        return dataclasses.replace(self._model, _info=info)

    def round(self, learning: Executor) -> dict[str, float]:
        """Compose and score new melodies while learning from earlier ones. Gives the figures to log.

        The two halves share nothing until both are done, so how their threads interleave changes no result.
        """
        settings, began = self.settings, time.perf_counter()
        update = None
        if self.replay.steps >= (1 if settings.algorithm == "ppo" else max(settings.warmup_steps, 1)):
            batches = self.replay.sample(settings.round_updates, settings.update_melodies, self._rng(_REPLAYING))
            rate = settings.learning_rate * scheduled(1, settings.final_rate_share, self.step, settings)
            update = learning.submit(self._learn, batches, rate)
        sampled = time.perf_counter()
        experience, figures = self._play()
        if update:
            learned, seconds = update.result()
            self._take(learned)
            figures |= {
                "learning/loss": learned.loss,
                "learning/rate": rate,
                "learning/next_value": learned.next_value,
                "seconds/learning": seconds,
            }
        self.replay.add(experience)
        self.step += experience["events"].size
        self._record_training(figures)
        speed = experience["events"].size / (time.perf_counter() - began)
        return figures | {"seconds/sampling": sampled - began, "speed/steps_per_second": speed}

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, stream, self.step])

    def _learn(self, batches: Experience, rate: float) -> tuple[Learned, float]:
        began = time.perf_counter()
        return self._learner.update(batches, rate), time.perf_counter() - began

    def _frame(self, rng: np.random.Generator) -> Frame:
        own, settings = self.plan.frame, self.settings
        if self._likeness is None or settings.key or settings.scale or settings.chords:
            return own
        return self._likeness.draw_frame(rng)

    def _play(self) -> tuple[Experience, dict[str, float]]:
        settings, rng, began = self.settings, self._rng(_COMPOSING), time.perf_counter()
        frame, amount = self._frame(rng), exploration_at(self.step, settings)
        samples = sample(
            self._model, frame, settings.round_melodies, rng, exploring(amount, settings, rng), with_prior=True
        )
        composed = time.perf_counter()

        batch = self.plan.rules._batch(samples.events, frame, samples.primer)
        scores, theory = self._objective.rule_rewards(batch)
        # Multipliers slow down with the policy, or they would outrun it.
        pace = settings.multiplier_rate * scheduled(1, settings.final_rate_share**0.5, self.step, settings)
        bonus = theory * (settings.follow_weights / settings.c) + self._bounds.reward(batch, samples, pace)
        if self._likeness:
            bonus += self._likeness.reward(batch, pace)
        experience = experience_of(samples, bonus, self._model, settings)
        self._largest_reward = max(
            self._largest_reward, settings.reward_scale * float(np.abs(bonus).max() - samples.log_prior.min())
        )

        count, (entropy, distance) = len(theory), samples.entropy_and_distance()
        log_prior, theory_sum = float(samples.log_prior.sum(dtype=float)) / count, float(theory.sum()) / count
        figures = {
            "train/reward": self._objective.total(log_prior, theory_sum),
            "train/theory_score": theory_sum,
            "train/prior_likelihood": log_prior,
            "train/episode_length": frame.steps,
            "train/entropy": float(entropy.mean()),
            "train/distance_from_prior": float(distance.mean()),
            "train/exploration_rate": amount,
            **{f"rules/{name}": float(values.sum()) / count for name, values in scores.items()},
            **{f"target_weights/{name}": weight for name, weight in self._bounds.weights.items()},
        }
        return experience, figures | {
            "seconds/composing": composed - began,
            "seconds/scoring": time.perf_counter() - composed,
        }

    def _take(self, learned: Learned) -> None:
        """Go on with the learner's new weights, unless they have run away."""
        network, loss, self._next_value = learned
        largest = max(float(np.abs(weights).max()) for weights in network.weights.values())
        if not (
            largest < self._weight_limit
            and abs(loss) < _RUNAWAY_FACTOR * self.settings.huber_delta * (1 + self._largest_reward)
        ):
            cause = "ran away" if np.isfinite([loss, largest]).all() else "became NaN"
            raise TrainingError(
                f"training {cause} at step {self.step:,} (loss {loss:.3g}, largest weight {largest:.3g}); "
                f"lower the learning rate ({self.settings.learning_rate:g}) or the rules' weights"
            )
        self._model = dataclasses.replace(self._model, _network=network)

    def _record(self, kind: str, log_prior: float, theory: float, others: Mapping[str, float]) -> None:
        entries = {
            "steps": self.step,
            "rewards": self._objective.total(log_prior, theory),
            "music_theory_rewards": theory / self.settings.c,
            "note_rnn_rewards": log_prior,
        }
        for name, value in (entries | dict(others)).items():
            self.series[f"{kind}_{name}"].append(value)

    def _record_training(self, figures: dict[str, float]) -> None:
        rules = {f"rule_{name}": figures[f"rules/{name}"] / self.settings.c for name in self.plan.rules.weights}
        self._record("train", figures["train/prior_likelihood"], figures["train/theory_score"], rules)

    def evaluate(self) -> tuple[Measured, dict[str, float]]:
        """Plain samples, from the same random numbers each time. Gives them and the figures to log."""
        settings, frame = self.settings, self.plan.frame
        found = self._measure(settings.eval_melodies, _EVALUATING)
        others = {name: found[name] for name in _EVALUATED}
        others |= {f"rule_{name}": found[RULE_PREFIX + name] / settings.c for name in self.plan.rules.weights}
        others |= {f"rate_{target.name}": found[target.name] for target in self._bounds.targets}
        if self._bounds.targets or self._likeness:
            others["shortfall"] = sum(not target.met_by(found[target.name]) for target in self._bounds.targets)
            if settings.stop_at_targets and self._bounds.targets and not others["shortfall"] and self._surely_met():
                others["shortfall"] = SURELY_MET
            elif self._likeness:
                others["shortfall"] += self._likeness.distance(
                    self.plan.rules._batch(found.events.astype(np.int64), frame)
                )
        self._record("eval", found["log_prior"], found["theory"], others)
        self.series["target_val_list"].append(self._next_value)
        logged = {
            "reward": found["objective"],
            "theory_score": found["theory"],
            "prior_likelihood": found["log_prior"],
            **others,
        }
        return found, {f"eval/{name}": value for name, value in logged.items()}

    def _measure(self, count: int, *stream: int) -> Measured:
        seed = [self.settings.seed, *stream]
        return measure(self._model, self.plan.frame, self._objective, count, seed, rates=["rests_and_holds"])

    def _surely_met(self) -> bool:
        """Whether a large fresh sample puts every rate well inside its bounds, and not just by luck."""
        count = max(self.settings.eval_melodies, _CONFIRMING_STEPS // self.plan.frame.steps)
        found = self._measure(count, _CONFIRMING, self.step)
        figures = [(target, found.figures[target.name]) for target in self._bounds.targets]
        return all(
            target.met_by(value + _CONFIRMING_WIDTHS * (end - value))
            for target, (value, *ends) in figures
            for end in ends
        )

    def state(self) -> dict[str, Array]:
        own = {"next_value": np.array(self._next_value), "largest_reward": np.array(self._largest_reward)}
        return own | self._learner.state() | self._bounds.state() | (self._likeness.state() if self._likeness else {})

    def load(self, step: int, series: Mapping[str, Array], state: dict[str, Array]) -> None:
        self.step, self._next_value, self._largest_reward = (
            step,
            float(state["next_value"]),
            float(state["largest_reward"]),
        )
        self.series.update({name: array("d", values.tolist()) for name, values in series.items()})
        self._learner.load_state(state)
        self._bounds.load_state(state)
        if self._likeness:
            self._likeness.load_state(state)
