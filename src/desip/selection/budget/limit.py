"""A budget and its costs, as users give them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from desip.core.errors import InputError, unknown

Measured = Literal["time", "size"]
Costs = Measured | list[float] | dict[str, float] | None
UNITS = {"time": "ms per 1,000 rows", "size": "kB"}
FIT_WITHIN = "desip.selection.budget.fitting:fit_within"  # Other jobs do not depend on its code.
_ROUNDING = 1e-9  # So that 0.1 + 0.2 fits in 0.3.


def _amount(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise InputError(f"{name} must be a number, and not negative. Got {value!r}.")
    return float(value)


def _cost(value: Any) -> float:
    if math.isinf(cost := _amount(value, "Each of the costs")):
        raise InputError("Each of the costs must be finite. Got inf.")
    return cost


def checked_costs(costs: Any) -> Costs:
    if costs is None or (isinstance(costs, str) and costs in UNITS):
        return costs  # type: ignore[return-value]
    if hasattr(costs, "items"):  # A mapping, or a series.
        return {str(name): _cost(cost) for name, cost in costs.items()}
    listed = costs.tolist() if isinstance(costs, np.ndarray) else costs
    if isinstance(listed, str | bytes) or not isinstance(listed, Sequence):
        raise InputError(
            "costs must be 'time', 'size', a number for each member, or a mapping from the "
            f"members' names to numbers. Got {costs!r}."
        )
    return [*map(_cost, listed)]


def checked_limit(budget: Any) -> float | None:
    return None if budget is None else _amount(budget, "budget")


def _place(key: str, names: Sequence[str]) -> int:
    """A member called '2 (ridge)' also answers to '2' and to 'ridge'."""
    if key in names:
        return names.index(key)
    parts = (re.fullmatch(r"(\d+) \((.*)\)", name) for name in names)
    places = [place for place, own in enumerate(parts) if own and key in own.groups()]
    if len(places) > 1:
        raise InputError(f"In costs, '{key}' could be any of {[names[one] for one in places]}.")
    if not places:
        raise unknown("member", key, names)
    return places[0]


def _in_order(costs: Mapping[str, float], names: Sequence[str]) -> list[float]:
    by_place = {_place(key, names): cost for key, cost in costs.items()}
    if len(by_place) < len(costs):
        raise InputError(f"costs names a member twice: {[*costs]}.")
    if missing := [name for place, name in enumerate(names) if place not in by_place]:
        raise InputError(f"costs lacks these members: {missing}.")
    return [by_place[place] for place in range(len(names))]


@dataclass(frozen=True)
class Budget:
    """A bound on the summed costs of the members that a model keeps."""

    limit: float
    costs: Costs = None  # None is 1 each.

    @classmethod
    def of(cls, budget: Any, costs: Any = None) -> Self | None:
        limit, costs = checked_limit(budget), checked_costs(costs)
        if limit is None and costs is not None:
            raise InputError("costs count only against a budget. Give a budget too.")
        if limit is None:
            return None
        made = cls(limit, costs)
        if not made.measured:
            made.check_affordable([*costs.values()] if isinstance(costs, dict) else costs or [1])
        elif not limit:
            raise InputError(f"budget must be above 0 {made.unit}.")
        return made

    @property
    def measured(self) -> Measured | None:
        return self.costs if isinstance(self.costs, str) else None

    @property
    def unit(self) -> str:
        return UNITS.get(self.measured or "", "")

    @property
    def room(self) -> float:
        return self.limit * (1 + _ROUNDING)

    def check_affordable(self, costs: Any) -> None:
        if (cheapest := min(costs, default=0)) > self.room:
            cost = f"{cheapest:.4g} {self.unit}".strip()
            raise InputError(
                f"A budget of {self.limit:g} buys no member. The cheapest costs {cost}."
            )

    def check_count(self, n_members: int, names: Sequence[str] = ()) -> None:
        if isinstance(self.costs, list | dict) and len(self.costs) != n_members:
            called = ", ".join(names) or f"0 to {n_members - 1}"
            raise InputError(
                f"costs has {len(self.costs)} entries, but the pool has {n_members} members: "
                f"{called}."
            )

    def stated(self, names: Sequence[str]) -> np.ndarray:
        """The costs of these members, unless they are to be measured."""
        if isinstance(self.costs, dict):
            return np.array(_in_order(self.costs, names))
        self.check_count(len(names), names)
        return np.array(self.costs or [1] * len(names), float)
