"""What a run has done, in a few lines: a verdict, and the figures that moved between its first and last evaluations."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rltuner.analysis.measuring import collapse_warnings
from rltuner.analysis.tables import Table
from rltuner.model.provenance import Tuning
from rltuner.music.arrays import Array
from rltuner.rewards.presets import usual_rules
from rltuner.rewards.targets import parse_target
from rltuner.rewards.terms.theory import GAVE_WAY
from rltuner.runs.series import UNTAUGHT

_MOST_RULES, _MOST_MISSED = 3, 3
_CLEAR_GAIN, _CLEAR_FALL = 0.3, 0.75  # nats or standard deviations; and the share of a figure that is left


class _Row(NamedTuple):
    label: str
    before: str
    after: str
    praise: str | None = None  # for the verdict, where it has clearly improved


def summary_lines(series: Mapping[str, Array], tuning: Tuning) -> list[str]:
    before, after = (
        {name.removeprefix("eval_"): float(values[at]) for name, values in series.items() if name.startswith("eval_")}
        for at in (0, -1)
    )
    before |= {name.removeprefix(UNTAUGHT): value for name, value in before.items() if name.startswith(UNTAUGHT)}
    rows = [*_of_examples(before, after), *_of_rules(before, after, tuning), *_of_faults(before, after)]
    if "net_reward" in after:
        rows.append(
            _Row("Cost: KL divergence from the prior, nats", *(f"{each['kl']:z.1f}" for each in (before, after)))
        )
        rose = after["net_reward"] - before["net_reward"] > _CLEAR_GAIN and not any(row.praise for row in rows)
        figures = (f"{each['net_reward']:z.1f}" for each in (before, after))
        rows.append(_Row("Net reward", *figures, praise="a higher net reward" if rose else None))  # type: ignore[misc]
    praises = [row.praise for row in rows if row.praise]
    if "entropy" in after and (collapsed := collapse_warnings(before, after)):
        verdict = f"Tuning went too far: {collapsed[0]}."
    elif praises:
        verdict = f"Tuning worked: {', '.join(praises)}."
    else:
        verdict = "Tuning has changed little so far; give it more steps, or a lower c."
    header = [f"A melody, over {tuning.settings['eval_melodies']} plain samples", "Before", "After"]
    table = Table(header, [list(row[:3]) for row in rows]).text().splitlines() if rows else []
    taste = (tuning.references or {}).get("taste", {}).get("words", [])
    waived = ", ".join(name.removeprefix(GAVE_WAY) for name in after if name.startswith(GAVE_WAY) and after[name])
    notes = [f"Not paid, since they went against your own rules: {waived}"] * bool(waived)
    return [verdict, *taste[:1], *table[:1], *table[2:], *notes, *_of_targets(after, tuning)]


def _of_examples(before: dict[str, float], after: dict[str, float]) -> Iterator[_Row]:
    if "taste" in after:
        praise = "nearer to your taste" if after["taste"] - before["taste"] > _CLEAR_GAIN else None
        yield _Row("Your expected rating, in deviations", f"{before['taste']:z.1f}", f"{after['taste']:z.1f}", praise)
    if "unlikeness" in after:
        praise = "more like your tunes" if after["unlikeness"] < 0.9 * before["unlikeness"] else None
        figures = (f"{each['unlikeness']:.2f}" for each in (before, after))
        yield _Row("Distance from your tunes, in deviations", *figures, praise=praise)  # type: ignore[misc]


def _of_rules(before: dict[str, float], after: dict[str, float], tuning: Tuning) -> Iterator[_Row]:
    """Those that are not the default's: the user's own first, and then by how much they gained."""
    rules, c = tuning.rules["rules"], tuning.settings["c"]
    gains = {
        name: after[f"rule_{name}"] - before[f"rule_{name}"]
        for name, rule in rules.items()
        if rule.get("paid", True) and rule["weight"] and rule not in usual_rules() and f"rule_{name}" in after
    }
    for name in sorted(gains, key=lambda name: (":" not in rules[name]["function"], -abs(gains[name])))[:_MOST_RULES]:
        first, last = (each[f"rule_{name}"] * c / rules[name]["weight"] for each in (before, after))
        is_clear = gains[name] > max(_CLEAR_GAIN, 0.05 * abs(before[f"rule_{name}"]))
        praise = f"{name} {'rose' if last > first else 'fell'}" if is_clear else None
        yield _Row(f"{name}, a gain of {gains[name]:z.1f} nats", f"{first:z.2f}", f"{last:z.2f}", praise)


def _of_faults(before: dict[str, float], after: dict[str, float]) -> Iterator[_Row]:
    if "faults" in after:
        fell = after["faults"] < _CLEAR_FALL * before["faults"]
        praise = f"{1 - after['faults'] / before['faults']:.0%} fewer faults" if fell else None
        yield _Row("Faults that a teacher would mark", f"{before['faults']:.2f}", f"{after['faults']:.2f}", praise)
        yield _Row("Close with a cadence, unaided", f"{before['closes']:.0%}", f"{after['closes']:.0%}")


def _of_targets(after: dict[str, float], tuning: Tuning) -> Iterator[str]:
    targets = [parse_target(name, bounds, tuning.rules["rules"]) for name, bounds in tuning.rules["targets"].items()]
    rates = [(target, after[f"rate_{target.name}"]) for target in targets if f"rate_{target.name}" in after]
    missed = [f"{each.name} ({each.shown(rate)}, wanted {each})" for each, rate in rates if not each.met_by(rate)]
    if rates:
        listed = ", ".join(missed[:_MOST_MISSED]) + ", and more" * (len(missed) > _MOST_MISSED)
        yield f"Targets met: {len(rates) - len(missed)} of {len(rates)}" + f"; MISSED: {listed}" * bool(missed)
