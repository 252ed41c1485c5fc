"""What runs and sweeps of format 1 took for granted. Nothing here may change."""

from typing import Any

# Every run stores these, whatever its algorithm.
FORMAT_1_OPTIONS: dict[str, Any] = {
    "discount": 0.5,
    "replay_steps": 100_000,
    "warmup_steps": 4_000,
    "huber_delta": 2.0,
    "double_q": False,
    "target_update": "soft",
    "target_rate": 0.1,
    "target_every": 100,
    "exploration": "boltzmann",
    "temperature_start": 1.0,
    "temperature_end": 1.0,
    "epsilon_start": 0.1,
    "epsilon_end": 0.01,
    "action_noise": 0.3,
    "entropy_bonus": 0.0,
    "ppo_clip": 0.2,
    "gae_lambda": 0.9,
}
# The settings that count toward a run's id even when they are not given.
FORMAT_1_SETTINGS = ("key", "scale", "meter", "bars", "chords")
# What a sweep of format 1 goes on with, where its study names none.
FORMAT_1_PRESET, FORMAT_1_ALGORITHM, FORMAT_1_LIKE_ALGORITHM = "musical", "q", "ppo"
# What the `magenta` preset has set for `q` only since then.
NOT_IN_FORMAT_1 = (("opening_temperature", 2), ("huber_delta", 3), ("reward_scale", 1.05))
