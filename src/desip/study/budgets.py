"""Budgets as studies and the command line write them."""

import re
from collections.abc import Iterator

from desip.core.errors import InputError
from desip.selection.budget.limit import UNITS, Budget, Costs, checked_costs
from desip.selection.method import Method
from desip.study.config import Config, Study

_NUMBER = r"\d+(?:\.\d+)?"


def split_name(name: str, config: Config) -> tuple[str, float | None]:
    """`adaptive@4` is `adaptive` with a budget of 4."""
    found = name not in config.methods and re.fullmatch(rf"(.+)@({_NUMBER})", name)
    return (found[1], float(found[2])) if found else (name, None)


def in_study(name: str, method: Method, study: Study, config: Config) -> Method:
    """A study's budget holds for each method that has none, but not for the full pool."""
    limit = split_name(name, config)[1]
    if limit is None and method.budget is None and name != "full":
        limit = study.budget
    return method if limit is None else method.within(limit, study.costs)


def check_costs_count(study: Study, config: Config) -> None:
    """Refuse a study's costs, or its budget, where no method would mind them."""
    names = [*(study.methods or []), study.reference]
    if study.budget is not None and study.methods and set(names) == {"full"}:
        raise InputError("A budget leaves `full` as it is. Name another method, such as `full@3`.")
    if all(split_name(name, config)[1] is None for name in names):
        Budget.of(study.budget, study.costs)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(
            f"--costs takes time, size, numbers such as 1,2,5, or NAME=COST. Got '{text}'."
        ) from None


def read_costs(words: list[str] | None) -> Costs:
    """From each `--costs`. A name that holds both = and a comma needs an option for each member."""
    if not words or (len(words) == 1 and words[0] in UNITS):
        return checked_costs(words[0] if words else None)
    if not all("=" in word for word in words):
        return checked_costs([_number(one) for word in words for one in word.split(",")])
    if len(words) == 1:
        words = re.sub(r"(=[^=,]*),\s*", "\\1\0", words[0]).split("\0")
    pairs = [word.rpartition("=") for word in words]
    costs = {name: _number(cost) for name, _, cost in pairs}
    if len(costs) < len(pairs):
        raise InputError(f"--costs names a member twice: {', '.join(words)}.")
    return checked_costs(costs)


def _written(number: float) -> str:
    return repr(number).removesuffix(".0")


def options_of(budget: Budget) -> Iterator[str]:
    yield from ("--budget", _written(budget.limit))
    if isinstance(costs := budget.costs, dict):
        for name, cost in costs.items():
            yield from ("--costs", f"{name}={_written(cost)}")
    elif costs:
        yield from ("--costs", costs if isinstance(costs, str) else ",".join(map(_written, costs)))
