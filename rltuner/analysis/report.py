"""One self-contained page about one or several runs."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rltuner.analysis.curves import History, axis_of, overview_panels, plain_label
from rltuner.analysis.evaluation import Evaluation, tables_of
from rltuner.analysis.measuring import LABELS, NOT_AVAILABLE
from rltuner.analysis.tables import figure_label, shown
from rltuner.composing.compose import compose
from rltuner.composing.planner import Planner
from rltuner.display import web
from rltuner.display.piano_roll import figure_bytes, new_figure
from rltuner.display.player import instruments_html, piece_html, playable, player_script, player_style
from rltuner.display.score import score_svg
from rltuner.display.tunebook import about
from rltuner.display.web import Html, page, tag
from rltuner.errors import RLTunerWarning
from rltuner.formats.midi.writer import midi_bytes
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.sampling import sample
from rltuner.music.tune import Tune
from rltuner.settings.composing import Request
from rltuner.settings.tables import shareable

_PAIRS = 3


@dataclass(frozen=True)
class Subject:
    name: str
    model: NoteRNN
    history: History | None
    evaluation: Evaluation


def report_page(subjects: Sequence[Subject], *opening: Html) -> bytes:
    if len(subjects) == 1:
        return page(f"rltuner: {subjects[0].name}", *opening, *_sections(subjects[0], _PAIRS, "h2"))
    if len({subject.name for subject in subjects}) < len(subjects):
        subjects = [replace(subject, name=f"{number}. {subject.name}") for number, subject in enumerate(subjects, 1)]
    each = (tag("section", tag("h2", subject.name), *_sections(subject, 1, "h3")) for subject in subjects)
    return page(f"rltuner: {len(subjects)} runs compared", *opening, *_comparison(subjects), *each)


def listening_page(name: str, summary: Sequence[str], pairs: Sequence[tuple[str, Tune, Tune]]) -> bytes:
    """Each pair is a title, and pieces from before and after tuning with one plan and one seed."""
    pieces = []

    def card(title: str, melody: Tune) -> Html:
        if not melody.notes:
            return _card(title, melody)
        pieces.append(playable(melody))
        piece = piece_html(pieces[-1], title, _midi_link(title, melody))
        return tag("div", tag("b", title), tag("div", about(melody)), piece)

    rows = [
        tag("div", card(f"{title}, before", before), card(f"{title}, after", after), class_="pair")
        for title, before, after in pairs
    ]
    figures = tag("pre", *(tag("div", line) for line in summary[1:]), style="overflow-x:auto")
    body = tag("p", summary[0]), figures, *rows, instruments_html(pieces)
    return page(f"rltuner: {name}, before and after", *body, style=player_style(), script=player_script())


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
                        axis_of(subject.history, series),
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
        [figure_label(name), *(shown(name, subject.evaluation.model.get(name, NOT_AVAILABLE)) for subject in subjects)]
        for name in LABELS
        if any(name in subject.evaluation.model for subject in subjects)
    )
    plots = (
        curves("eval_net_reward", "Net reward at each run's own c, a melody"),
        curves("eval_distance", "Distance from the prior, nats a step"),
    )
    return [
        tag("h2", "Side by side"),
        tag("div", *plots, class_="pair"),
        web.table(["", *(subject.name for subject in subjects)], rows),
    ]


def _sections(subject: Subject, pairs: int, heading: str) -> list[Html]:
    model, history, evaluation = subject.model, subject.history, subject.evaluation
    sides = {"Prior": model.prior, "Tuned": model} if model.is_tuned else {model.name: model}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RLTunerWarning)  # a silent sample is shown as one
        asked = Request(
            pairs, evaluation.seed, evaluation.key, meter=evaluation.meter, bars=evaluation.bars, style=evaluation.style
        )
        melodies = {side: _samples(each, asked) for side, each in sides.items()}
    parts = [tag("p", f"Warning: {text}", class_="warning") for text in subject.evaluation.warnings]
    parts.append(tag(heading, "Listen"))
    parts += [
        tag("div", *(_card(f"{side} {index + 1}", each[index]) for side, each in melodies.items()), class_="pair")
        for index in range(pairs)
    ]
    if history and len(history["eval_rewards"]):
        panels = overview_panels(history)
        plots = (_plot(lambda ax, what=what: history.plot(what, ax), f"Curves: {what}") for what in panels)
        parts += [tag(heading, "Reward curves"), tag("div", *plots, class_="pair")]
    parts += [tag(heading, "Before and after"), *(web.table(*table) for table in tables_of(evaluation))]
    settings = {}
    if tuning := model.provenance.tuning:
        weights = {f"weight of {name}": rule["weight"] for name, rule in tuning.rules["rules"].items()}
        settings = shareable(tuning.settings) | weights
    return [*parts, tag("details", tag("summary", "Settings"), web.table(["Setting", "Value"], settings.items()))]


def _samples(model: NoteRNN, asked: Request) -> list[Tune]:
    if not model.frame.voice:
        return [piece.tune for piece in compose(model, asked).pieces]
    planner, rng = Planner(model, key=asked.key, meter=asked.meter, bars=asked.bars), np.random.default_rng(asked.seed)
    drawn = sample(model, planner.contexts(asked.count, rng), rng)
    return [drawn.contexts[row].tune(events) for row, events in enumerate(drawn.events)]


def _card(title: str, melody: Tune) -> Html:
    if not melody.notes:
        return tag("div", tag("b", title), tag("p", "This sample is silent."))
    sheet = web.image("image/svg+xml", score_svg(melody).encode(), "Score")
    return tag("div", tag("b", title), " ", _midi_link(title, melody), sheet, web.melody_html(melody))


def _midi_link(title: str, melody: Tune) -> Html:
    return tag("a", "MIDI", href=web.data_url("audio/midi", midi_bytes(melody)), download=f"{web.file_stem(title)}.mid")
