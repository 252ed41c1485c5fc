"""The settings that every tuning run has. Each algorithm declares its own options."""

from dataclasses import dataclass

from rltuner.music.accompanied import SATB, VOICES
from rltuner.music.styles import STYLES
from rltuner.settings.declare import setting


@dataclass(frozen=True)
class Settings:
    prior: str = setting(
        "melody",
        "the model to tune: a shipped name, a model file or Magenta's; for examples or ratings, melody-tuned",
    )
    start_from: str | None = setting(None, "a run, checkpoint or model whose weights a new run starts from")
    preset: str = setting("natural", "rules, targets and settings: a shipped name, or a TOML or YAML file")
    like: str | None = setting(None, "tunes (a file, folder or archive) to match, with their metres, keys and forms")
    algorithm: str = setting("soft_q", "the learning algorithm: a shipped name, or your own as FILE.py:NAME")
    voice: str | None = setting(
        None, "tune a further voice, or all three, in place of a melody", choices=(*VOICES, SATB)
    )
    steps: int = setting(600_000, "events to compose in all, rounded up to whole rounds", least=0, free=True)
    seed: int = setting(0, "fixes every random choice", least=0)

    # What is practised, read as `compose` reads it. With none of these, whole pieces in all of the prior's styles.
    style: str | None = setting(None, f"practise only this style: {', '.join(STYLES)}")
    key: str | None = setting(None, 'such as "E minor"; each style\'s own if not given')
    scale: str | None = setting(None, 'the notes allowed, such as "C D E F F# G A Bb B"; the key\'s if not given')
    meter: str | None = setting(None, "such as 6/8; without a style, plain lines are practised")
    bars: int | None = setting(None, "bars a melody; without a style, plain lines are practised", least=1, most=256)
    chords: str | None = setting(None, 'chords to fit: "Am F C G", "C G | Am F" or "I V vi IV"', by_bar=True)
    form: str | None = setting(None, 'a letter or a name for each part: AABB, or "Verse Chorus Verse"')

    c: float = setting(0.6, "the reward is log p + theory / c: a lower c follows the rules harder", above=0)
    prior_weight: float = setting(1.0, "the factor on log p in the reward", least=0)
    follow_weights: bool = setting(True, "reward the rules by their weights; if off, they are only reported")
    multiplier_rate: float = setting(0.015, "how fast the weights found for targets and `like` move", above=0, most=1)
    stop_at_targets: bool = setting(False, "end the run once a large sample shows every target met", free=True)
    add_inputs: bool = setting(True, "give a step LSTM, such as Magenta's, every input feature that it lacks")

    learning_rate: float = setting(0.0015, "Adam's rate at the start", above=0)
    adam_beta1: float = setting(0.9, "the share of its mean gradient that Adam keeps each update", least=0, most=0.9999)
    adam_beta2: float = setting(0.999, "the same for the mean square", least=0, most=0.99999)
    final_rate_share: float = setting(0.1, "the share of learning_rate left after decay_steps", least=0, most=1)
    decay_steps: int = setting(600_000, "steps over which the learning rate and exploration move", least=1)
    round_melodies: int = setting(32, "melodies composed at once, in one round", least=2, most=4096)
    round_updates: int = setting(2, "updates a round", least=1, most=1000)
    update_melodies: int = setting(16, "whole melodies in one update", least=1, most=4096)
    clip_norm: float = setting(5.0, "the largest gradient norm", above=0)

    reward_scale: float = setting(1.0, "a factor on the reward that is learned from", above=0)

    eval_every: int = setting(100_000, "steps between evaluations", least=1, free=True)
    eval_melodies: int = setting(256, "plain samples an evaluation", least=2, most=100_000)
    checkpoint_every: int = setting(200_000, "steps between checkpoints", least=1, free=True)
    keep_checkpoints: int = setting(3, "newest checkpoints kept, beside the best", least=1, free=True)
    keep_all: bool = setting(False, "keep every checkpoint's weights and history", free=True)
    keep_samples: int = setting(3, "evaluations whose sample melodies are kept", least=0, free=True)


def scheduled(start: float, end: float, step: int, settings: Settings) -> float:
    """Schedules follow decay_steps, not steps, so that a short run is the beginning of a long one."""
    return start + (end - start) * min(step / settings.decay_steps, 1)
