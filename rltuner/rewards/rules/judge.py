"""A judge: a user's function of whole melodies, as a rule that pays on the last step.

One that learns is an object that also has `learn(melodies)`, `state()` and `load_state(arrays)`.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rltuner.errors import InputError, OwnCodeError
from rltuner.music.arrays import ByMelody, ByMelodyStep, NamedArrays
from rltuner.music.tune import Tune
from rltuner.own_code import failure
from rltuner.rewards.rules.batch import Batch, as_played, remembered
from rltuner.rewards.rules.rule import Rule


@dataclass(frozen=True)
class Judge(Rule):
    # From a tune and its events to what the function is shown.
    present: Callable[[Tune, list[int]], Any] = lambda tune, _: tune

    def __post_init__(self) -> None:
        if self.learns and (lacking := [name for name in ("state", "load_state") if not hasattr(self.function, name)]):
            raise InputError(
                f"judge {self.name!r} learns, but has no method {lacking[0]}, so a run could not resume; add it"
            )

    def measure(self, batch: Batch) -> ByMelodyStep:
        values = np.zeros(batch.events.shape)
        if len(batch.step) == batch.length:
            values[:, -1] = remembered(batch, ("judge", self.name), lambda: self._verdicts(batch))
        return values

    @property
    def learns(self) -> bool:
        return hasattr(self.function, "learn")

    def learn(self, batches: Sequence[Batch]) -> None:
        """From a round of training, once it has been judged."""
        melodies = [melody for batch in batches for melody in self._shown(batch)]
        with self._failures_named():
            self.function.learn(melodies)  # type: ignore[attr-defined]

    def state(self) -> NamedArrays:
        with self._failures_named():
            arrays = {name: np.array(values) for name, values in self.function.state().items()}  # type: ignore[attr-defined]
            if unfit := [name for name, values in arrays.items() if values.dtype.kind not in "biuf"]:
                raise TypeError(f"its state {unfit[0]!r} is no array of numbers")
        return {f"judge/{self.name}/{name}": values for name, values in arrays.items()}

    def load_state(self, state: NamedArrays) -> None:
        prefix = f"judge/{self.name}/"
        own = {name.removeprefix(prefix): values.copy() for name, values in state.items() if name.startswith(prefix)}
        with self._failures_named():
            self.function.load_state(own)  # type: ignore[attr-defined]

    @contextlib.contextmanager
    def _failures_named(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise failure(f"judge {self.name!r}", error, "mend the judge") from error

    def _shown(self, batch: Batch) -> list[Any]:
        def work() -> list[Any]:
            events, contexts = as_played(batch)
            return [self.present(contexts[row].tune(each), each.tolist()) for row, each in enumerate(events)]

        return remembered(batch, ("shown", self.name), work)

    def _verdicts(self, batch: Batch) -> ByMelody:
        melodies = self._shown(batch)
        with self._failures_named():
            returned = self.function(melodies, **self.options)
            verdicts = np.asarray(returned if hasattr(returned, "__array__") or np.isscalar(returned) else [*returned])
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
