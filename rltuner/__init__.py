"""Tune a melody RNN with reinforcement learning, and compose with it.

The names in `__all__`, and their members without a leading underscore, are the public interface. Submodules are
not, except `rltuner.gym`. Each name is imported on first use, which keeps `import rltuner` instant.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "1.1.0"

if TYPE_CHECKING:
    from rltuner.analysis.comparison import Comparison as Comparison
    from rltuner.analysis.curves import History as History
    from rltuner.analysis.evaluation import Evaluation as Evaluation
    from rltuner.api.arranging import arrange as arrange
    from rltuner.api.composing import compose as compose
    from rltuner.api.evaluating import compare as compare
    from rltuner.api.evaluating import evaluate as evaluate
    from rltuner.api.evaluating import write_report as write_report
    from rltuner.api.melody import Melodies as Melodies
    from rltuner.api.melody import Melody as Melody
    from rltuner.api.melody import read as read
    from rltuner.api.model import Model as Model
    from rltuner.api.model import load as load
    from rltuner.api.rules import Rules as Rules
    from rltuner.api.rules import check_rule as check_rule
    from rltuner.api.scoring import Scored as Scored
    from rltuner.api.scoring import plot_probabilities as plot_probabilities
    from rltuner.api.scoring import score as score
    from rltuner.api.taste import describe_taste as describe_taste
    from rltuner.api.taste import worth_rating as worth_rating
    from rltuner.api.tuner import RLTuner as RLTuner
    from rltuner.backend.minibatch import Minibatch as Minibatch
    from rltuner.errors import RLTunerError as RLTunerError
    from rltuner.errors import RLTunerWarning as RLTunerWarning
    from rltuner.music.events import Note as Note
    from rltuner.pretraining.pretrain import Pretrained as Pretrained
    from rltuner.pretraining.pretrain import pretrain as pretrain
    from rltuner.rewards.rules.batch import Batch as Batch
    from rltuner.sweeps.ranking import Sweep as Sweep
    from rltuner.sweeps.run import sweep as sweep
    from rltuner.tuning.algorithm import Algorithm as Algorithm
    from rltuner.tuning.algorithm import Episodes as Episodes
    from rltuner.tuning.algorithm import option as option
    from rltuner.tuning.reporters import Update as Update

_HOMES = {
    "analysis.comparison": ("Comparison",),
    "analysis.curves": ("History",),
    "analysis.evaluation": ("Evaluation",),
    "api.arranging": ("arrange",),
    "api.composing": ("compose",),
    "api.evaluating": ("compare", "evaluate", "write_report"),
    "api.melody": ("Melodies", "Melody", "read"),
    "api.model": ("Model", "load"),
    "api.rules": ("Rules", "check_rule"),
    "api.scoring": ("Scored", "plot_probabilities", "score"),
    "api.taste": ("describe_taste", "worth_rating"),
    "api.tuner": ("RLTuner",),
    "backend.minibatch": ("Minibatch",),
    "errors": ("RLTunerError", "RLTunerWarning"),
    "music.events": ("Note",),
    "pretraining.pretrain": ("Pretrained", "pretrain"),
    "rewards.rules.batch": ("Batch",),
    "sweeps.ranking": ("Sweep",),
    "sweeps.run": ("sweep",),
    "tuning.algorithm": ("Algorithm", "Episodes", "option"),
    "tuning.reporters": ("Update",),
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"rltuner.{module}"), name)
    raise AttributeError(f"module 'rltuner' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
