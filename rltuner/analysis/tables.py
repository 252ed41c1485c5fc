"""Figures as text, for terminals and pages."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from rltuner.analysis.measuring import LABELS, RULE_PREFIX, SHARES, Figure
from rltuner.analysis.realism import COPIED_NOTES
from rltuner.progress import printable


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]

    def text(self) -> str:
        lines = [[printable(cell) for cell in line] for line in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines)]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join("  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip() for line in lines)


def shown(name: str, figure: Figure, interval: bool = True) -> str:
    if math.isnan(figure.value):
        return "n/a"
    interval = interval and not math.isnan(figure.low)
    if name in SHARES:
        value, low, high = (
            f"{100 * each:.{3 if 0 < each < 0.001 else 2 if 0 < each < 0.01 else 1}f}" for each in figure
        )
        return f"{value}% ({low} to {high})" if interval else f"{value}%"
    places = 3 if abs(figure.value) < 10 else 1
    return f"{figure.value:z.{places}f}" + (f" ± {figure.high - figure.value:.{places}f}" if interval else "")


def in_order(names: Iterable[str]) -> list[str]:
    """Those that a table shows, each once."""
    given = dict.fromkeys(names)
    return [*(name for name in LABELS if name in given), *(name for name in given if name.startswith(RULE_PREFIX))]


def figure_label(name: str) -> str:
    return (
        f"Rule {name.removeprefix(RULE_PREFIX)}, a melody" if name.startswith(RULE_PREFIX) else LABELS.get(name, name)
    )


def realism_tables(against: dict[str, Any]) -> list[Table]:
    names = [name for name in ("prior", "model") if name in against]
    real, sides = against["real"], [against[name] for name in names]
    summary = [
        *(
            [f"Classifier's AUC, {kind} features", *(f"{side['auc'][kind]:.3f}" for side in (real, *sides))]
            for kind in real["auc"]
        ),
        *(
            [
                f"Notes in a row shared with a real tune, {kind}",
                "",
                *(f"{side['shared_notes'][kind]:g}" for side in sides),
            ]
            for kind in ("median", "longest")
        ),
        [f"Samples sharing {COPIED_NOTES} or more", "", *(f"{side['copied_share']:.2%}" for side in sides)],
    ]
    strains = f"{against['strains']:,} strains of " * (against["strains"] != against["tunes"])
    tables = [
        Table(
            [f"Against {strains}{against['tunes']:,} tunes", "real (the floor)", *names],
            summary,
        )
    ]
    for rewarded, title in ((False, "Features kept out of every reward"), (True, "Features that --like rewards")):
        rows = [
            [name, f"{own['mean']:.2f} ± {own['deviation']:.2f}"]
            + ["{mean:.2f} ± {deviation:.2f} ({overlap:.0%})".format(**side["features"][name]) for side in sides]
            for name, own in real["features"].items()
            if own["rewarded"] == rewarded
        ]
        tables.append(Table([title, "real, mean ± deviation", *(f"{name} (overlap)" for name in names)], rows))
    return tables
