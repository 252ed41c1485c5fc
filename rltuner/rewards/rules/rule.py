"""One rule: a function, its options and its weight."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rltuner.errors import OwnCodeError
from rltuner.music.arrays import ByMelodyStep
from rltuner.own_code import failure
from rltuner.rewards.rules.batch import Batch
from rltuner.rewards.rules.built_in import RuleFunction


@dataclass(frozen=True)
class Rule:
    name: str
    function: RuleFunction
    source: str  # a built-in's name, "file.py:function", or "python:function"
    weight: float = 1.0
    options: dict[str, Any] = field(default_factory=dict)
    paid: bool = True  # if not, it is only reported
    # What tells a user's rules apart: a version if they give one, else hashes of the code and of what it does.
    version: str = ""
    sha256: str = ""
    behaviour: str = ""

    @property
    def is_own(self) -> bool:
        return ":" in self.source

    def measure(self, batch: Batch) -> ByMelodyStep:
        """The bare values, before the weight."""
        try:
            values = np.asarray(self.function(batch, **self.options))
        except Exception as error:
            raise failure(f"rule {self.name!r}", error, "mend the rule") from error
        if values.shape != batch.events.shape or values.dtype.kind not in "biuf":
            raise OwnCodeError(
                f"rule {self.name!r} returned {values.dtype} of shape {values.shape}; "
                f"return numbers of shape {batch.events.shape}, one for each melody and step"
            )
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            step = np.argwhere(~np.isfinite(values))[0, 1]
            raise OwnCodeError(f"rule {self.name!r} returned NaN or infinity at step {step}; return finite numbers")
        return values.astype(np.float64, copy=False)

    def to_json(self) -> dict[str, Any]:
        stored = {"function": self.source, "weight": self.weight, "options": self.options}
        if self.version:
            stored |= {"sha256": "", "version": self.version}
        else:
            stored |= {"sha256": self.sha256} | ({"behaviour": self.behaviour} if self.behaviour else {})
        return stored if self.paid else stored | {"paid": False}
