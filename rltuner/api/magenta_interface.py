"""The part of `RLTuner` that lets code written for Magenta's class run. docs/magenta.md says where it differs."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltuner.analysis.curves import History
from rltuner.analysis.evaluation import Evaluation
from rltuner.analysis.measuring import magenta_totals
from rltuner.api.melody import Melodies, Melody
from rltuner.api.model import Model
from rltuner.api.run import Run
from rltuner.api.scoring import plot_probabilities
from rltuner.display.piano_roll import figure_bytes, new_figure
from rltuner.errors import InputError
from rltuner.files import PathLike, as_path, publish, refuse_existing, write_new
from rltuner.model.file import MODEL_SUFFIX
from rltuner.runs.series import MAGENTA_SERIES, series_bytes
from rltuner.settings.declare import converted
from rltuner.settings.documenting import checked_methods

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@checked_methods
class MagentaInterface(ABC):
    history: History
    # Magenta's names for the history's series.
    rewards_batched: list[float]
    music_theory_rewards_batched: list[float]
    note_rnn_rewards_batched: list[float]
    eval_avg_reward: list[float]
    eval_avg_music_theory_reward: list[float]
    eval_avg_note_rnn_reward: list[float]
    target_val_list: list[float]
    _run: Run

    @property
    @abstractmethod
    def model(self) -> Model: ...

    @abstractmethod
    def compose(self, count: int = 1, *, bars: int | None = None, temperature: float | None = None) -> Melodies: ...

    @abstractmethod
    def evaluate(self, count: int | None = None) -> Evaluation: ...

    def _show(self, series: dict[str, Any]) -> None:
        self.history = History(series)
        for key, attribute in MAGENTA_SERIES.items():
            setattr(self, attribute, self.history[key].tolist())

    def generate_music_sequence(
        self,
        title: str = "rltuner_sample",
        visualize_probs: bool = False,
        prob_image_name: str | None = None,
        length: int | None = None,
        most_probable: bool = False,
    ) -> Melody:
        """Compose one melody of `length` steps, rounded up to whole bars, and write it to midi_out/."""
        length = None if length is None else converted("length", length, int, 32)
        bars = None if length is None else -(-length // self._run.model().frame.meter.bar_steps)
        melodies = self.compose(bars=bars, temperature=0 if most_probable else 1)
        melodies.save(prefix=title)
        if visualize_probs and melodies[0].notes:
            axes = None if prob_image_name is None else new_figure(10, 7).subplots(3, sharex=True)
            _save_figure(plot_probabilities(self.model, melodies[0], axes)[0], prob_image_name)
        return melodies[0]

    def evaluate_model(self, num_trials: int = 100, sample_next_obs: bool = True) -> tuple[float, float, float]:
        """A melody's mean reward, and its theory and prior parts. Samples are always drawn, never greedy."""
        if not sample_next_obs:
            raise InputError("greedy evaluation would measure one melody; use compose(temperature=0) to see it")
        evaluation = self.evaluate(max(num_trials, 2))
        figures = evaluation.model
        return (
            figures["objective"].value,
            figures["theory"].value / evaluation.c,
            figures["log_prior"].value,
        )

    def evaluate_music_theory_metrics(self, num_compositions: int = 10_000, key: str | None = None) -> dict[str, Any]:
        """Magenta's dictionary of totals, with a list for each autocorrelation."""
        run, count = self._run, converted("num_compositions", num_compositions, int)
        return magenta_totals(run.model(), run.metric().rules, count, key, run.given.get("seed", 0))

    def save_model(self, name: PathLike, directory: PathLike | None = None) -> Path:
        """Write the model as one self-contained file, by default in the current folder, and any history beside it."""
        file = as_path(directory or ".") / name
        file = file if file.suffix == MODEL_SUFFIX else file.with_name(file.name + MODEL_SUFFIX)
        refuse_existing(file)
        if self.eval_avg_reward and not file.with_suffix(".npz").exists():
            write_new(file.with_suffix(".npz"), series_bytes(self.history))
        self.model.save(file)
        return file

    def save_model_and_figs(self, name: str, directory: PathLike | None = None) -> Path:
        """The model, its history and its three plots, in a folder `name` under `directory` or the current one."""
        folder = as_path(directory or ".") / name
        file = self.save_model(folder.name, folder)
        self.plot_rewards(f"TrainRewards-{folder.name}.png", folder)
        self.plot_evaluation(f"EvaluationRewards-{folder.name}.png", folder)
        self.plot_target_vals(f"TargetVals-{folder.name}.png", folder)
        return file

    def plot_rewards(
        self, image_name: PathLike | None = None, directory: PathLike | None = None, *, ax: "Axes | None" = None
    ) -> "Axes":
        """The rewards of training. With `image_name`, the plot is also saved."""
        return self._plot("train", image_name, directory, ax)

    def plot_evaluation(
        self,
        image_name: PathLike | None = None,
        directory: PathLike | None = None,
        start_at_epoch: int = 0,
        *,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """The rewards of the evaluations, from the one numbered `start_at_epoch`."""
        return self._plot("eval", image_name, directory, ax, start_at_epoch)

    def plot_target_vals(
        self, image_name: PathLike | None = None, directory: PathLike | None = None, *, ax: "Axes | None" = None
    ) -> "Axes":
        """The mean value of next states."""
        return self._plot("targets", image_name, directory, ax)

    def _plot(
        self, what: str, image_name: PathLike | None, directory: PathLike | None, ax: "Axes | None", start: int = 0
    ) -> "Axes":
        history = History({name: values[start:] for name, values in self.history.items()})
        ax = history.plot(what, new_figure(7, 3.5).subplots() if ax is None and image_name else ax)
        _save_figure(ax, image_name and as_path(directory or ".") / image_name)
        return ax


def _save_figure(ax: Any, path: PathLike | None) -> None:
    """A plot replaces the image that it is named for, as in Magenta and Matplotlib, so that a cell can run twice."""
    if path:
        file = as_path(path)
        image = figure_bytes(ax.figure, file.suffix[1:] or "png")
        file.parent.mkdir(parents=True, exist_ok=True)
        publish(file, image)
