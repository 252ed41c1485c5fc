"""One self-contained page about one or several runs."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rltuner.analysis.evaluation import Evaluation, evaluate
from rltuner.analysis.history import History, plain_label
from rltuner.analysis.measuring import LABELS
from rltuner.analysis.tables import figure_label, shown
from rltuner.api.melody import Melody
from rltuner.composing.compose import compose
from rltuner.display import web
from rltuner.display.piano_roll import figure_bytes, new_figure
from rltuner.display.web import Html, page, tag
from rltuner.errors import RLTunerWarning
from rltuner.files import PathLike, as_path, refuse_existing, write_new
from rltuner.formats.midi.writer import midi_bytes
from rltuner.loading import load, restore
from rltuner.model.model import Model

_PAIRS = 3


@dataclass(frozen=True)
class Subject:
    name: str
    model: Model
    history: History | None
    evaluation: Evaluation


def subject_of(source: Model | PathLike, checkpoint: str | None = None, **options: Any) -> Subject:
    if isinstance(source, Model) or not as_path(source).is_dir():
        model = load(source)
        return Subject(model.name, model, None, evaluate(model, **options))
    restored = restore(source, checkpoint)
    return Subject(str(source), restored.model, History(restored.series), evaluate(restored.model, **options))


def write_report(sources: Model | PathLike | Sequence[Model | PathLike], file: PathLike, **options: Any) -> Path:
    """Evaluate runs or models, with the options of `evaluate`, and write a page that works offline."""
    refuse_existing(as_path(file))
    listed = sources if isinstance(sources, list | tuple) else [sources]
    return write_new(file, report_page([subject_of(source, **options) for source in listed]))  # type: ignore[arg-type]


def report_page(subjects: Sequence[Subject], *opening: Html) -> bytes:
    if len(subjects) == 1:
        return page(f"rltuner: {subjects[0].name}", *opening, *_sections(subjects[0], _PAIRS, "h2"))
    each = (tag("section", tag("h2", subject.name), *_sections(subject, 1, "h3")) for subject in subjects)
    return page(f"rltuner: {len(subjects)} runs compared", *opening, *_comparison(subjects), *each)


def _plot(draw: Any, description: str) -> Html:
    figure = new_figure(6, 3.4)
    draw(figure.subplots())
    return web.image("image/png", figure_bytes(figure), description)


def _comparison(subjects: Sequence[Subject]) -> list[Html]:
    def curves(series: str, title: str) -> Html:
        def draw(ax: Any) -> None:
            for subject in subjects:
                if subject.history and series in subject.history:
                    ax.plot(
                        subject.history._axis(series),
                        subject.history[series],
                        marker=".",
                        label=plain_label(subject.name[-40:]),
                    )
            ax.set(title=title, xlabel="step")
            ax.grid(alpha=0.3)
            if ax.lines:
                ax.legend(fontsize=7)

        return _plot(draw, title)

    rows = (
        [figure_label(name), *(shown(name, subject.evaluation.model[name]) for subject in subjects)] for name in LABELS
    )
    plots = (
        curves("eval_rewards", "Each run's own objective, a melody"),
        curves("eval_distance", "Distance from the prior, nats a step"),
    )
    return [
        tag("h2", "Side by side"),
        tag("div", *plots, class_="pair"),
        web.table(["", *(subject.name for subject in subjects)], rows),
    ]


def _sections(subject: Subject, pairs: int, heading: str) -> list[Html]:
    model, history, context = subject.model, subject.history, subject.evaluation._context
    sides = {"Prior": model.prior, "Tuned": model} if model._prior else {model.name: model}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RLTunerWarning)  # a silent sample is shown as one
        asked = {name: context[name] for name in ("seed", "key", "meter", "bars")}
        melodies = {side: compose(each, count=pairs, **asked) for side, each in sides.items()}
    parts = [tag("p", f"Warning: {text}", class_="warning") for text in subject.evaluation.warnings]
    parts.append(tag(heading, "Listen"))
    parts += [
        tag("div", *(_card(f"{side} {index + 1}", each[index]) for side, each in melodies.items()), class_="pair")
        for index in range(pairs)
    ]
    if history and len(history["eval_rewards"]):
        panels = ["train", "eval", *(["rules", "variety"] if "eval_entropy" in history else [])]
        plots = (_plot(lambda ax, what=what: history.plot(what, ax), f"Curves: {what}") for what in panels)
        parts += [tag(heading, "Reward curves"), tag("div", *plots, class_="pair")]
    parts += [tag(heading, "Before and after"), *(web.table(*table) for table in subject.evaluation._tables())]
    weights = {
        f"weight of {name}": rule["weight"] for name, rule in model._info.get("rules", {}).get("rules", {}).items()
    }
    settings = model._info.get("settings", {}) | weights
    return [*parts, tag("details", tag("summary", "Settings"), web.table(["Setting", "Value"], settings.items()))]


def _card(title: str, melody: Melody) -> Html:
    if not melody.notes:
        return tag("div", tag("b", title), tag("p", "This sample is silent."))
    link = tag(
        "a",
        "Download MIDI",
        href=web.data_url("audio/midi", midi_bytes(melody)),
        download=f"{title.replace(' ', '-')}.mid",
    )
    return tag("div", tag("b", title), " ", link, melody.sheet(), web.melody_html(melody))
