"""Tune a melody RNN with reinforcement learning, and compose with it.

The names in `__all__`, and their members without a leading underscore, are the public interface. Submodules are
not, except `rltuner.gym`. Each name is imported on first use, which keeps `import rltuner` instant.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "1.0.0"

if TYPE_CHECKING:
    from rltuner.analysis.evaluation import Evaluation, evaluate
    from rltuner.analysis.explain import Scored, score
    from rltuner.analysis.heat_map import plot_probabilities
    from rltuner.analysis.history import History
    from rltuner.analysis.report import write_report
    from rltuner.api.melody import Melodies, Melody, read
    from rltuner.composing.compose import compose
    from rltuner.errors import RLTunerError, RLTunerWarning
    from rltuner.loading import load
    from rltuner.model.model import Model
    from rltuner.music.events import Note
    from rltuner.rules.batch import Batch
    from rltuner.rules.rule import check_rule
    from rltuner.rules.ruleset import Rules
    from rltuner.sweeps.ranking import Sweep
    from rltuner.sweeps.run import sweep
    from rltuner.training.loop import Update
    from rltuner.training.pretrain import Pretrained, pretrain
    from rltuner.tuner import RLTuner

_HOMES = {
    "analysis.evaluation": ("Evaluation", "evaluate"),
    "analysis.explain": ("Scored", "score"),
    "analysis.heat_map": ("plot_probabilities",),
    "analysis.history": ("History",),
    "analysis.report": ("write_report",),
    "composing.compose": ("compose",),
    "errors": ("RLTunerError", "RLTunerWarning"),
    "api.melody": ("Melodies", "Melody", "read"),
    "loading": ("load",),
    "model.model": ("Model",),
    "music.events": ("Note",),
    "rules.batch": ("Batch",),
    "rules.rule": ("check_rule",),
    "rules.ruleset": ("Rules",),
    "sweeps.ranking": ("Sweep",),
    "sweeps.run": ("sweep",),
    "training.loop": ("Update",),
    "training.pretrain": ("Pretrained", "pretrain"),
    "tuner": ("RLTuner",),
}
__all__ = [
    "Batch", "Evaluation", "History", "Melodies", "Melody", "Model", "Note", "Pretrained", "RLTuner", "RLTunerError",
    "RLTunerWarning", "Rules", "Scored", "Sweep", "Update", "check_rule", "compose", "evaluate", "load",
    "plot_probabilities", "pretrain", "read", "score", "sweep", "write_report",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"rltuner.{module}"), name)
    raise AttributeError(f"module 'rltuner' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
