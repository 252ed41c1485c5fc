"""A judge: a user's function of whole melodies, as a rule that pays on the last step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rltuner.errors import OwnCodeError
from rltuner.music.arrays import ByMelody, ByMelodyStep
from rltuner.music.tune import Tune
from rltuner.own_code import failure
from rltuner.rewards.rules.batch import Batch, contexts_of, remembered
from rltuner.rewards.rules.rule import Rule


@dataclass(frozen=True)
class Judge(Rule):
    # From a tune and its events to what the function is shown.
    present: Callable[[Tune, list[int]], Any] = lambda tune, _: tune

    def measure(self, batch: Batch) -> ByMelodyStep:
        values = np.zeros(batch.events.shape)
        if len(batch.step) == batch.length:
            values[:, -1] = remembered(batch, ("judge", self.name), lambda: self._verdicts(batch))
        return values

    def _verdicts(self, batch: Batch) -> ByMelody:
        contexts = contexts_of(batch)
        melodies = [
            self.present(contexts[row].tune(events), events.tolist()) for row, events in enumerate(batch.events)
        ]
        try:
            returned = self.function(melodies, **self.options)
            verdicts = np.asarray(returned if hasattr(returned, "__array__") or np.isscalar(returned) else [*returned])
        except Exception as error:
            raise failure(f"judge {self.name!r}", error, "mend the judge") from error
        if verdicts.shape not in ((len(batch.events),), (len(batch.events), 1)) or verdicts.dtype.kind not in "biuf":
            raise OwnCodeError(
                f"judge {self.name!r} returned {verdicts.dtype} of shape {verdicts.shape} for "
                f"{len(batch.events)} melodies; return one number for each"
            )
        if not np.isfinite(verdicts).all():
            raise OwnCodeError(f"judge {self.name!r} returned NaN or infinity; return a finite number for every melody")
        return verdicts.ravel()

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"judge": True}
