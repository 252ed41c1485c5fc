"""Piano rolls: as light SVG for pages, and on Matplotlib axes."""

import html
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rltuner.errors import InputError, a_kind
from rltuner.music.timing import STEP_TICKS, Clock
from rltuner.music.tune import Tune
from rltuner.notation.fitting import bars_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NOTE_COLOUR, PAID_COLOUR, CHARGED_COLOUR, SURPRISE_COLOUR = "#3b6ea5", "#1b8a5a", "#d1495b", "#e09f1f"
_SHADE, _LINE, _INK, _VOICE_COLOUR = "#eef1f5", "#b9c0ca", "#444", "#9db4cf"
_WIDTH, _MARGIN, _ROW, _LANE = 800, 34, 7, 14


class Lane(NamedTuple):
    """A row of marks under the roll: (step, colour, text) each."""

    label: str
    marks: list[tuple[int, str, str]]


def _pitches(tune: Tune) -> range:
    pitches = [note.pitch for notes in (tune.notes, *tune.voices.values()) for note in notes] or [66]
    spare = max(1, (13 - max(pitches) + min(pitches)) // 2)
    return range(min(pitches) - spare, max(pitches) + spare + 1)


def _named_rows(tune: Tune) -> dict[int, str]:
    named = [pitch for pitch in _pitches(tune) if (pitch - tune.key.tonic) % 12 in (0, 7)]
    return {pitch: f"{tune.key.note_name(pitch)}{tune.key.spell(pitch)[2]}" for pitch in named}


def _bar_lines(tune: Tune) -> dict[int, int]:
    """Each bar's first step and its number as printed, thinned out for long tunes."""
    bars = [bar for bar in bars_of(tune) if not bar.phase and 0 <= bar.start_step < max(tune.length_steps, 1)]
    return {bar.start_step: bar.number for bar in bars[:: 1 + len(bars) // 33]}


def _blocks(tune: Tune) -> list[tuple[int, float, float, str]]:
    """Each note's pitch, start, length and colour, with triplets where they sound. The melody lies on top."""
    tick = Clock(tune).written
    lines = [*((notes, _VOICE_COLOUR) for notes in tune.voices.values()), (tune.notes, NOTE_COLOUR)]
    return [
        (pitch, tick(start) / STEP_TICKS, (tick(start + length) - tick(start)) / STEP_TICKS, colour)
        for notes, colour in lines
        for pitch, start, length in notes
    ]


def roll_svg(tune: Tune, lanes: Sequence[Lane] = ()) -> str:
    pitches, left, top = _pitches(tune), 120 if lanes else _MARGIN, 16
    step = (_WIDTH - left - 2) / max(tune.length_steps, 1)
    bottom = top + len(pitches) * _ROW
    height = bottom + 4 + _LANE * len(lanes)

    def box(x: float, y: float, width: float, tall: float, colour: str, tip: str = "") -> str:
        title = f"<title>{html.escape(tip)}</title>" if tip else ""
        return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{tall}" fill="{colour}">{title}</rect>'

    def text(x: float, y: float, words: object, anchor: str = "start") -> str:
        return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{html.escape(str(words))}</text>'

    def row(pitch: int) -> int:
        return top + (pitches[-1] - pitch) * _ROW

    shapes = [box(0, 0, _WIDTH, height, "#fff")]
    shapes += [
        box(left, row(p), _WIDTH - left, _ROW, _SHADE)
        for p in pitches
        if (p - tune.key.tonic) % 12 not in tune.key.scale
    ]
    shapes += [text(left - 4, row(pitch) + _ROW, name, "end") for pitch, name in _named_rows(tune).items()]
    chords = {start: f" {symbol}" for symbol, start, _ in tune.harmony}
    for start, number in _bar_lines(tune).items():
        shapes += [
            box(left + start * step, 4, 1, height - 4, _LINE),
            text(left + start * step + 3, 12, f"{number}{chords.get(start, '')}"),
        ]
    for symbol, start, length in tune.harmony:
        if (start - tune.pickup_steps) % tune.meter.bar_steps and min(length * 2, tune.meter.bar_steps) * step > 70:
            shapes.append(text(left + start * step, 12, symbol))
    for pitch, onset, steps, colour in _blocks(tune):
        shapes.append(box(left + onset * step, row(pitch), max(steps * step - 1, 0.6), _ROW, colour))
    for index, lane in enumerate(lanes):
        y = bottom + 4 + index * _LANE
        shapes.append(text(left - 4, y + 9, lane.label[:20], "end"))
        shapes += [
            box(left + start * step, y, max(step, 2), _LANE - 4, colour, tip) for start, colour, tip in lane.marks
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="Piano roll" '
        f'font-family="sans-serif" font-size="10" fill="{_INK}" '
        f'style="width:100%;max-width:{_WIDTH}px">{"".join(shapes)}</svg>'
    )


def new_figure(width: float, height: float) -> "Figure":
    """A figure that needs no display and is not left open in pyplot."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def axes_or_new(ax: "Axes | None", width: float = 8, height: float = 3) -> "Axes":
    if ax is None:
        from matplotlib import pyplot

        return pyplot.figure(figsize=(width, height), layout="constrained").subplots()
    if not hasattr(ax, "plot"):
        raise InputError(f'{a_kind(ax)} is no Axes to draw on; to save a plot, write .plot().figure.savefig("a.png")')
    return ax


def figure_bytes(figure: "Figure", kind: str = "png") -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=110)
    return buffer.getvalue()


def plot_roll(tune: Tune, ax: "Axes") -> "Axes":
    pitches, lines = _pitches(tune), _bar_lines(tune)
    for pitch in pitches:
        if (pitch - tune.key.tonic) % 12 not in tune.key.scale:
            ax.axhspan(pitch - 0.5, pitch + 0.5, color=_SHADE, linewidth=0, zorder=0)
    heights, starts, lengths, colours = list(zip(*_blocks(tune))) or ((), (), (), ())
    ax.barh(heights, lengths, 0.9, starts, color=list(colours) or None, edgecolor="white", linewidth=0.5, zorder=2)
    ax.set_xticks(list(lines), [str(number) for number in lines.values()])
    ax.set_yticks(list(_named_rows(tune)), list(_named_rows(tune).values()))
    ax.set(xlim=(0, max(tune.length_steps, 1)), ylim=(pitches[0] - 0.5, pitches[-1] + 0.5), xlabel="bar")
    ax.grid(axis="x", color=_LINE)
    ax.set_axisbelow(True)
    return ax


def roll_png(tune: Tune) -> bytes:
    figure = new_figure(10, 3)
    plot_roll(tune, figure.subplots()).set_title(f"{tune.key}, {tune.meter}", loc="left")
    return figure_bytes(figure)
