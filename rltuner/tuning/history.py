"""The reward history of a run as it grows."""

from array import array
from collections.abc import Mapping

from rltuner.music.arrays import Array
from rltuner.rewards.metric import Metric
from rltuner.runs.series import empty_series


class GrowingHistory:
    def __init__(self, metric: Metric, stored: Mapping[str, Array] | None = None) -> None:
        self._metric = metric
        self.series = {name: array("d", values.tolist()) for name, values in (stored or empty_series()).items()}

    def record(self, kind: str, step: int, log_prior: float, theory: float, others: Mapping[str, float]) -> None:
        """`kind` is train or eval. A series that the run began without stays out, so that all keep in step."""
        is_first = not self.series[f"{kind}_steps"]
        entries = {
            "steps": step,
            "rewards": self._metric.objective(log_prior, theory),
            "music_theory_rewards": theory / self._metric.c,
            "note_rnn_rewards": log_prior,
        }
        for name, value in (entries | dict(others)).items():
            if is_first or f"{kind}_{name}" in self.series:
                self.series.setdefault(f"{kind}_{name}", array("d")).append(value)

    def evaluation(self, index: int) -> dict[str, float]:
        evaluated = (name for name in self.series if name.startswith("eval_"))
        return {name.removeprefix("eval_"): self.series[name][index] for name in evaluated}
