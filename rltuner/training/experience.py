"""One round's composing: exploring, and turning the melodies and their rewards into what an update needs."""

import numpy as np

from rltuner.composing.sampling import Behaviour, Samples, at_temperature
from rltuner.model.inputs import whole_inputs
from rltuner.model.model import Model
from rltuner.music.events import EVENT_COUNT, Array
from rltuner.settings.tuning import Settings
from rltuner.training.replay import Experience


def scheduled(start: float, end: float, step: int, settings: Settings) -> float:
    """Schedules follow decay_steps, not steps, so that a short run is the beginning of a long one."""
    return start + (end - start) * min(step / settings.decay_steps, 1)


def exploration_at(step: int, settings: Settings) -> float:
    """The temperature, or epsilon."""
    if settings.algorithm == "ppo":
        return 1.0
    if settings.exploration == "epsilon":
        return scheduled(settings.epsilon_start, settings.epsilon_end, step, settings)
    return scheduled(settings.temperature_start, settings.temperature_end, step, settings)


def exploring(amount: float, settings: Settings, rng: np.random.Generator) -> Behaviour:
    if settings.algorithm == "ppo" or settings.exploration == "boltzmann":
        base, epsilon = at_temperature(amount), 0.0
    else:  # ddpg's relaxed action is itself a sample, so it stands where the others are greedy
        base, epsilon = at_temperature(1 if settings.algorithm == "ddpg" else 0), amount
    noise = settings.action_noise if settings.algorithm == "ddpg" else 0.0

    def weights(log_policy: Array) -> Array:
        chosen = base(
            log_policy + noise * rng.standard_normal(log_policy.shape, dtype=np.float32) if noise else log_policy
        )
        return (1 - epsilon) * chosen / chosen.sum(axis=0) + epsilon / EVENT_COUNT

    return weights if epsilon or noise else base


def experience_of(samples: Samples, bonus: Array, model: Model, settings: Settings) -> Experience:
    """`bonus` [batch, steps] is every reward but the prior's."""
    features = model._network.layout.features
    experience = {
        "categories": whole_inputs(features, samples.frame, samples.events, samples.primer),
        "events": samples.events.astype(np.int8),
    }
    reward = bonus if settings.algorithm in ("g", "pure_rl") else bonus + settings.prior_weight * samples.log_prior
    if settings.algorithm == "ppo":
        numbers = _on_policy(samples, settings.reward_scale * (reward - samples.log_policy), settings)
    else:
        numbers = {"reward": settings.reward_scale * reward} | (
            {"log_prior": samples.log_prior} if settings.algorithm == "g" else {}
        )
    if model._adds_prior:
        numbers["prior_table"] = samples.prior_table.transpose(2, 0, 1)
    return experience | {name: array.astype(np.float32) for name, array in numbers.items()}


def advantages(reward: Array, value: Array, discount: float, trace: float) -> Array:
    """Generalised advantage estimates (Schulman et al., arXiv 1506.02438), with nothing after the last step."""
    result = reward - value
    result[:, :-1] += discount * value[:, 1:]
    for step in range(reward.shape[1] - 2, -1, -1):
        result[:, step] += discount * trace * result[:, step + 1]
    return result


def _on_policy(samples: Samples, reward: Array, settings: Settings) -> dict[str, Array]:
    # What all melodies get at a step favours none of them; without it the critic need not chase moving weights.
    advantage = advantages(reward - reward.mean(axis=0), samples.value, settings.discount, settings.gae_lambda)
    centred = advantage - advantage.mean(axis=0)
    scale = centred.std() + 1e-3
    return {
        "advantage": centred / scale,
        "return": advantage + samples.value,
        "scale": np.full(reward.shape, max(scale, 1.0)),
        "log_behaviour": samples.log_policy,
    }
