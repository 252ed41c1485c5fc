"""The settings of a tuning run."""

from dataclasses import dataclass
from typing import Any

from rltuner.music.chords import key_of_chords, parse_chords
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.settings.declare import setting

ALGORITHMS = ("q", "psi", "g", "pure_rl", "ddpg", "ppo")
# Where the defaults below, which are the DQN's, would not work. Presets and users override these in turn.
ALGORITHM_DEFAULTS: dict[str, dict[str, Any]] = {
    "ppo": {"discount": 1.0, "learning_rate": 0.0005},
    "ddpg": {"exploration": "epsilon", "reward_scale": 0.2, "entropy_bonus": 0.2},
}
LIKE_DEFAULTS: dict[str, Any] = {
    "algorithm": "ppo",
    "follow_weights": False,
    "final_rate_share": 0.05,
    "round_melodies": 64,
    "update_melodies": 32,
    "gae_lambda": 0.8,
    "multiplier_rate": 0.05,
    "steps": 2_000_000,
    "decay_steps": 2_000_000,
    "eval_every": 200_000,
}


@dataclass(frozen=True)
class Settings:
    prior: str = setting("folk", "the model to tune: a shipped name, a model file, or Magenta's files")
    start_from: str | None = setting(None, "a run, checkpoint or model whose weights a new run starts from")
    preset: str = setting("musical", "rules, targets and settings: a shipped name, or a TOML or YAML file")
    like: str | None = setting(
        None, "tunes (a file, folder or archive) to match; they also choose the prior, if not named"
    )
    algorithm: str = setting("q", "the learning algorithm", choices=ALGORITHMS)
    steps: int = setting(600_000, "events to compose in all, rounded up to whole rounds", least=0, free=True)
    seed: int = setting(0, "fixes every random choice", least=0)

    key: str | None = setting(None, 'such as "E minor"; the prior\'s own if not given')
    scale: str | None = setting(None, 'the notes allowed, such as "C D E F F# G A Bb B"; the key\'s if not given')
    meter: str | None = setting(None, "such as 6/8; the prior's own if not given")
    bars: int | None = setting(None, "bars a melody; the prior's own if not given", least=1, most=256)
    chords: str | None = setting(None, 'chords to fit, one a bar, repeating: "Am F C G"')

    c: float = setting(0.6, "the reward is log p + theory / c: a lower c follows the rules harder", above=0)
    prior_weight: float = setting(1.0, "the factor on log p in the reward", least=0)
    follow_weights: bool = setting(True, "reward the rules by their weights; if off, they are only reported")
    multiplier_rate: float = setting(0.015, "how fast the weights found for targets and `like` move", above=0, most=1)
    stop_at_targets: bool = setting(False, "end the run once a large sample shows every target met", free=True)
    discount: float = setting(0.5, "the discount a step", least=0, most=1)
    add_inputs: bool = setting(True, "give the tuned network every input feature that its prior lacks")

    learning_rate: float = setting(0.0015, "Adam's rate at the start", above=0)
    adam_beta1: float = setting(0.9, "the share of its mean gradient that Adam keeps each update", least=0, most=0.9999)
    adam_beta2: float = setting(0.999, "the same for the mean square", least=0, most=0.99999)
    final_rate_share: float = setting(0.1, "the share of learning_rate left after decay_steps", least=0, most=1)
    decay_steps: int = setting(600_000, "steps over which the learning rate and exploration move", least=1)
    round_melodies: int = setting(32, "melodies composed at once, in one round", least=2, most=4096)
    round_updates: int = setting(2, "updates a round", least=1, most=1000)
    update_melodies: int = setting(16, "whole melodies in one update", least=1, most=4096)
    replay_steps: int = setting(100_000, "steps that the replay holds", least=1, most=100_000_000)
    warmup_steps: int = setting(4_000, "steps in the replay before learning starts", least=0)
    huber_delta: float = setting(2.0, "errors beyond this count linearly", above=0)
    clip_norm: float = setting(5.0, "the largest gradient norm", above=0)
    double_q: bool = setting(False, "q, pure_rl: choose the next event with the online network")
    target_update: str = setting("soft", "how the target network follows", choices=("soft", "hard"))
    target_rate: float = setting(0.1, "soft: the share that it moves each update", above=0, most=1)
    target_every: int = setting(100, "hard: updates between copies", least=1)

    exploration: str = setting(
        "boltzmann", "sample, or be greedy but for a random share", choices=("boltzmann", "epsilon")
    )
    temperature_start: float = setting(1.0, "boltzmann: the temperature at first", above=0)
    temperature_end: float = setting(1.0, "boltzmann: the temperature after decay_steps", above=0)
    epsilon_start: float = setting(0.1, "epsilon: the share of random events at first", least=0, most=1)
    epsilon_end: float = setting(0.01, "epsilon: the share after decay_steps", least=0, most=1)
    action_noise: float = setting(0.3, "ddpg: the deviation of Gaussian noise on the actor's logits", least=0)
    reward_scale: float = setting(1.0, "a factor on the reward that is learned from", above=0)
    entropy_bonus: float = setting(0.0, "ddpg: the weight of the actor's entropy in its loss", least=0)
    ppo_clip: float = setting(0.2, "ppo: how far a probability ratio may pay", above=0)
    gae_lambda: float = setting(0.9, "ppo: how far advantages look ahead", least=0, most=1)

    eval_every: int = setting(100_000, "steps between evaluations", least=1, free=True)
    eval_melodies: int = setting(256, "plain samples an evaluation", least=2, most=100_000)
    checkpoint_every: int = setting(200_000, "steps between checkpoints", least=1, free=True)
    keep_checkpoints: int = setting(3, "newest checkpoints kept, beside the best", least=1, free=True)
    keep_all: bool = setting(False, "keep every checkpoint's weights and history", free=True)
    keep_samples: int = setting(3, "evaluations whose sample melodies are kept", least=0, free=True)


def frame_for(settings: Settings, own: Frame) -> Frame:
    """A model's own frame, with whatever the settings change."""
    key = own.key
    if settings.key is not None:
        key = Key.parse(settings.key)
    elif settings.chords is not None:
        key = key_of_chords(parse_chords(settings.chords))
    return own.changed(
        key if settings.scale is None else key.with_scale(settings.scale),
        settings.meter,
        settings.bars,
        settings.chords,
    )
