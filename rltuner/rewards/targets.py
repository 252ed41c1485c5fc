"""Bounds on rates, for which training finds the weights."""

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from rltuner.errors import InputError, unknown
from rltuner.rewards.statistics import DIFFERENCE, DISTINCT, PRIOR_LOG_PROB, STATISTICS
from rltuner.settings.declare import converted, plain_name

MOST_WEIGHT = 40.0
WEIGHT_PREFIX = "target_weights/"  # of the logged weights
_FIELDS = ("at_least", "at_most", "margin")


@dataclass(frozen=True)
class Target:
    name: str  # a statistic, or a rule, whose rate is its mean bare value a step
    at_least: float | None = None
    at_most: float | None = None
    margin: float = 0.0  # training aims this far inside the bounds

    @property
    def is_share(self) -> bool:
        return self.name in (DIFFERENCE, DISTINCT) or (self.name in STATISTICS and STATISTICS[self.name].is_share)

    def met_by(self, rate: float) -> bool:
        return (self.at_least is None or rate >= self.at_least) and (self.at_most is None or rate <= self.at_most)

    def shown(self, rate: float) -> str:
        return f"{100 * rate:.4g}%" if self.is_share else f"{rate:.3g}"

    def __str__(self) -> str:
        bounds = {"at least": self.at_least, "at most": self.at_most}
        return " and ".join(f"{words} {self.shown(bound)}" for words, bound in bounds.items() if bound is not None)

    def to_json(self) -> dict[str, Any]:
        return {
            name: value for name, value in dataclasses.asdict(self).items() if name in _FIELDS and value is not None
        }


def parse_target(name: str, bounds: Any, rule_names: Collection[str]) -> Target:
    known = [*STATISTICS, PRIOR_LOG_PROB, DIFFERENCE, DISTINCT, *rule_names]
    if name not in known:
        raise unknown("target", name, known)
    example = f"write {name} = {{ at_least = 0.95 }} or {{ at_most = 0.01 }}"
    if not isinstance(bounds, dict):
        raise InputError(f"target {name} does not say which way; {example}")
    values = {}
    for written, value in bounds.items():
        field = {"min": "at_least", "max": "at_most"}.get(plain_name(written), plain_name(written))
        if field not in _FIELDS:
            raise unknown(f"field of target {name}", written, _FIELDS)
        values[field] = converted(f"{name}.{field}", value, float)
    target = Target(name, **values)
    if target.at_least is None and target.at_most is None:
        raise InputError(f"target {name} has no bound; {example}")
    if target.is_share and not all(0 <= value <= 1 for value in values.values()):
        raise InputError(f'target {name} is a share; write it from 0 to 1, or as text such as "95%"')
    if (
        target.at_least is not None
        and target.at_most is not None
        and target.at_least + 2 * target.margin > target.at_most
    ):
        raise InputError(f"target {name} conflicts with itself: nothing is {target}, margin included; widen it")
    return target
