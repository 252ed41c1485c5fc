"""The reward history, to read and to plot."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from rltuner.display import web
from rltuner.display.piano_roll import axes_or_new, figure_bytes, new_figure
from rltuner.errors import SeriesError, optional_import, unknown
from rltuner.music.arrays import Array
from rltuner.settings.documenting import checked_methods

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_REWARDS = {"rewards": "objective", "music_theory_rewards": "theory / c", "note_rnn_rewards": "prior log-probability"}
_NET = {"net_reward": "net reward", "music_theory_rewards": "theory / c", "kl": "KL divergence from the prior"}
_VARIETY = {
    "eval_entropy": "entropy (nats a step)",
    "eval_distance": "distance from the prior (nats a step)",
    "eval_distinct": "distinct melodies",
    "eval_difference": "steps that differ",
}
_FAULTS = {"eval_faults": "kinds of fault, a melody", "eval_closes": "share that close with a cadence"}
_PANELS = ("net", "train", "eval", "rules", "variety", "targets", "faults")
_MOST_POINTS = 200


def plain_label(text: str) -> str:
    """Matplotlib would take dollars for mathematics and a leading underscore for "no label"."""
    return text.replace("$", r"\$").lstrip("_")


@checked_methods
class History(Mapping[str, Array]):
    """Series by name, as in a checkpoint's `.npz`. docs/runs.md gives their units."""

    def __init__(self, series: Mapping[str, Any]) -> None:
        self._series = {name: np.array(values) for name, values in series.items()}

    def __getitem__(self, name: str) -> Array:
        if name not in self._series:
            raise SeriesError(unknown("series", name, self._series))
        return self._series[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._series)

    def __len__(self) -> int:
        return len(self._series)

    def to_dataframe(self) -> Any:
        """One row a step, with NaN where a series has no entry. Magenta's histories count reports instead."""
        pandas = optional_import("pandas", "notebook")
        names = [name for name in self if name not in ("train_steps", "eval_steps")]
        frame = pandas.DataFrame({name: pandas.Series(self[name], axis_of(self, name).astype(int)) for name in names})
        return frame.rename_axis("report" if is_magentas(self) else "step")

    def plot(self, what: str = "eval", ax: "Axes | None" = None) -> "Axes":
        """`what` is net, train, eval, rules (their gain since step 0), variety, targets (next states' values), faults,
        or one rule's name."""
        rules = [name.removeprefix("eval_rule_") for name in self if name.startswith("eval_rule_")]
        if what not in _PANELS and (what := str(what).removeprefix("rule:")) not in rules:
            raise unknown("plot", what, [*_PANELS, *rules])
        ax, theirs = axes_or_new(ax, 7, 3.5), is_magentas(self)
        of_rule = {f"{kind}_rule_{what}": label for kind, label in (("train", "training"), ("eval", "evaluation"))}
        title, lines = {
            "faults": ("Faults", {name: label for name, label in _FAULTS.items() if name in self}),
            "net": ("Net reward, a melody", {f"eval_{k}": v for k, v in _NET.items() if f"eval_{k}" in self}),
            "train": (
                "Training: Magenta's sums over a window" if theirs else "Training, a melody",
                {f"train_{k}": v for k, v in _REWARDS.items()},
            ),
            "eval": (
                "Evaluation: Magenta's last step only" if theirs else "Evaluation, a melody",
                {f"eval_{k}": v for k, v in _REWARDS.items()},
            ),
            "rules": (
                "Each rule's gain, a melody",
                {name: name.removeprefix("eval_rule_") for name in self if name.startswith("eval_rule_")},
            ),
            "variety": ("Variety", {name: label for name, label in _VARIETY.items() if name in self}),
            "targets": ("Mean value of next states", {"target_val_list": "target network"}),
        }.get(what, (f"{plain_label(what)} / c, a melody", of_rule))
        for index, (name, label) in enumerate(lines.items()):
            steps, values = axis_of(self, name), self[name] - (self[name][0] if what == "rules" else 0)
            if (window := len(values) // _MOST_POINTS) > 1:
                steps, values = (
                    each[len(each) % window :].reshape(-1, window).mean(axis=1) for each in (steps, values)
                )
            ax.plot(
                steps,
                values,
                "--" if index >= 10 else "-",
                label=plain_label(label),
                marker="." if len(values) < 30 else "",
                linewidth=1.3,
            )
        ax.set(title=title, xlabel="report" if theirs else "step")
        ax.grid(alpha=0.3)
        if not theirs:
            from matplotlib.ticker import EngFormatter

            ax.xaxis.set_major_formatter(EngFormatter(sep=""))
        if lines and what == "rules":
            ax.legend(fontsize=7, loc="center left", bbox_to_anchor=(1, 0.5))
        elif lines:
            ax.legend(fontsize=7)
        return ax

    def _repr_html_(self) -> str:
        return str(web.image("image/png", overview_png(self), "Reward curves"))

    def __repr__(self) -> str:
        return f"<History: {len(self['train_rewards'])} training entries, {len(self['eval_rewards'])} evaluations>"


def is_magentas(history: History) -> bool:
    return "eval_steps" not in history


def axis_of(history: History, name: str) -> Array:
    """The step of each entry of a series; in Magenta's histories, its number."""
    is_training = name.startswith("train_")
    steps = history.get("train_steps" if is_training else "eval_steps", np.zeros(0))
    return steps if len(steps) == len(history[name]) else np.arange(len(history[name])) + is_training


def overview_panels(history: History) -> list[str]:
    rewards = (
        ["net", "faults" if "eval_faults" in history else "eval"] if "eval_net_reward" in history else ["train", "eval"]
    )
    return rewards + (["rules", "variety"] if "eval_entropy" in history else [])


def overview_png(history: History) -> bytes:
    panels = overview_panels(history)
    figure = new_figure(11, 1.7 * len(panels))
    for what, ax in zip(panels, figure.subplots(len(panels) // 2, 2, squeeze=False).flat):
        history.plot(what, ax)
    return figure_bytes(figure)
