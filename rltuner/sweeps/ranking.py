"""A sweep's results: means and spreads over seeds, best first."""

import csv
import io
import math
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rltuner.analysis.measuring import LABELS
from rltuner.analysis.tables import Table
from rltuner.display import web
from rltuner.settings.tables import shareable
from rltuner.sweeps.study import Options

_SHOWN = ("net_reward", "theory", "kl", "prior_log_prob", "distinct")


def ranked(trials: list[dict[str, Any]], options: Options) -> list[dict[str, Any]]:
    groups: dict[str, dict[str, Any]] = {}
    for trial in trials:
        if not trial["error"]:
            settings = {name: value for name, value in trial["settings"].items() if name != "seed"}
            groups.setdefault(repr(settings), {"settings": settings, "members": []})["members"].append(trial)
    rows = [
        {
            "settings": group["settings"],
            "trials": [trial["name"] for trial in group["members"]],
            "figures": {name: _spread([trial["figures"].get(name) for trial in group["members"]]) for name in LABELS},
        }
        for group in groups.values()
    ]

    def place(row: dict[str, Any]) -> float:
        mean = row["figures"][options.rank_by]["mean"]
        return math.inf if mean is None else mean if options.lowest_first else -mean

    return sorted(rows, key=place)


def _spread(values: list[float | None]) -> dict[str, float | None]:
    known = [value for value in values if value is not None]
    return {
        "mean": statistics.fmean(known) if known else None,
        "deviation": statistics.stdev(known) if len(known) > 1 else None,
    }


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


@dataclass(frozen=True, repr=False)
class Sweep:
    """`trials` has every trial, with its figures or its error; `ranking` has the settings, best first."""

    directory: Path
    rank_by: str
    trials: list[dict[str, Any]]
    ranking: list[dict[str, Any]]

    def to_json(self) -> dict[str, Any]:
        """As `rltuner sweep --json` gives it."""
        return {"dir": str(self.directory), "rank_by": self.rank_by, "ranking": self.ranking, "trials": self.trials}

    def __repr__(self) -> str:
        return ranking_table(self).text()

    def _repr_html_(self) -> str:
        return str(web.table(*ranking_table(self)))


def _swept(sweep: Sweep) -> list[str]:
    return list(sweep.ranking[0]["settings"]) if sweep.ranking else []


def ranking_table(sweep: Sweep) -> Table:
    def cell(mean: float | None, deviation: float | None) -> str:
        return "n/a" if mean is None else f"{mean:.4g}" + ("" if deviation is None else f" ± {deviation:.2g}")

    names = list(dict.fromkeys([sweep.rank_by, *_SHOWN]))
    rows = [
        [
            str(rank),
            *map(str, shareable(row["settings"]).values()),
            str(len(row["trials"])),
            *(cell(**row["figures"][name]) for name in names),
            row["trials"][0],
        ]
        for rank, row in enumerate(sweep.ranking, 1)
    ]
    return Table(["rank", *_swept(sweep), "seeds", *names, "first trial"], rows)


def ranking_csv(sweep: Sweep) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    figures = [(name, part) for name in LABELS for part in ("mean", "deviation")]
    writer.writerow(["rank", *_swept(sweep), "seeds", *(f"{name}_{part}" for name, part in figures), "trials"])
    for rank, row in enumerate(sweep.ranking, 1):
        numbers = (row["figures"][name][part] for name, part in figures)
        values = map(_as_text, shareable(row["settings"]).values())
        writer.writerow([rank, *values, len(row["trials"]), *numbers, " ".join(row["trials"])])
    return text.getvalue().encode("utf-8-sig", errors="replace")  # Excel needs the mark to see UTF-8
