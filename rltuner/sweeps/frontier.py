"""A sweep over c as a frontier: how much reward each algorithm buys with how much divergence from the prior."""

import statistics
from typing import Any

from rltuner.analysis.curves import plain_label
from rltuner.analysis.measuring import measure
from rltuner.composing.planner import Planner
from rltuner.display.piano_roll import figure_bytes, new_figure
from rltuner.settings.tables import shareable
from rltuner.sweeps.trial import Job

_TEMPERATURES = (1.0, 0.9, 0.8, 0.7, 0.6)
_MOST_PRIOR_SAMPLES = 1000
Figures = dict[str, float]


def frontier_lines(trials: list[dict[str, Any]]) -> dict[str, dict[float, list[Figures]]]:
    """Each seed's figures, by c, for each choice of the other swept settings. Empty unless c was swept."""
    lines: dict[str, dict[float, list[Figures]]] = {}
    choices: dict[str, list[dict[str, Any]]] = {}
    for trial in trials:
        settings = trial["settings"]
        if "c" in settings and None not in (trial["figures"].get("kl"), trial["figures"].get("theory")):
            others = {name: value for name, value in settings.items() if name not in ("c", "seed")}
            label = ", ".join(
                str(value) if name == "algorithm" else f"{name} {value}" for name, value in shareable(others).items()
            )
            namesakes = choices.setdefault(label, [])  # files in different folders may share a name
            namesakes += [others] * (others not in namesakes)
            label += f" ({namesakes.index(others) + 1})" * (others != namesakes[0])
            lines.setdefault(label or "tuned", {}).setdefault(settings["c"], []).append(trial["figures"])
    return lines


def mean_and_margin(values: list[float]) -> tuple[float, float]:
    """Student's 95% interval; of no width for one value."""
    from scipy import stats

    if len(values) < 2:
        return values[0], 0.0
    return statistics.fmean(values), float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))


def frontier_png(lines: dict[str, dict[float, list[Figures]]], job: Job) -> bytes:
    """Beside the lines is the prior of `job`, one of the trials, at several temperatures."""
    figure = new_figure(7.5, 4.8)
    ax = figure.subplots()

    def note(text: str, x: float, y: float, colour: Any) -> None:
        ax.annotate(text, (x, y), xytext=(4, 4), textcoords="offset points", fontsize=7, color=colour)

    for label, by_c in lines.items():
        order = sorted(by_c, reverse=True)
        (kl, kl_margin), (theory, theory_margin) = (
            zip(*(mean_and_margin([seed[name] for seed in by_c[c]]) for c in order)) for name in ("kl", "theory")
        )
        drawn = ax.errorbar(kl, theory, theory_margin, kl_margin, marker="o", capsize=2, label=plain_label(label))
        for c, x, y in zip(order, kl, theory):
            note(f"c {c:g}", x, y, drawn.lines[0].get_color())
    planner, count = Planner(job.model), min(job.count, _MOST_PRIOR_SAMPLES)
    metric = job.metric.for_frame(planner.frame)
    cooled = [measure(job.model.prior, planner, metric, count, 0, rates=(), temperature=t) for t in _TEMPERATURES]
    ax.plot(
        [each["kl"] for each in cooled], [each["theory"] for each in cooled], "s--", c="grey", label="prior, cooled"
    )
    for temperature, each in zip(_TEMPERATURES, cooled):
        note(f"T {temperature:g}", each["kl"], each["theory"], "grey")
    ax.set(
        xlabel="KL divergence from the prior, nats a melody",
        ylabel="Theory reward, a melody",
        title="Higher and further left is better; bars are 95% intervals over seeds",
    )
    ax.grid(alpha=0.3)
    ax.legend(fontsize=8)
    return figure_bytes(figure)
