"""Budgets as studies and the command line write them."""

import re
from collections.abc import Iterator, Sequence

from desip.core.errors import InputError
from desip.pools.foresight import check_costs
from desip.pools.pool import Pool
from desip.selection.budget.limit import UNITS, Budget, Costs, checked_costs
from desip.selection.method import Method
from desip.study.config import Config, Study

_NUMBER = r"\d+(?:\.\d+)?"


def split_name(name: str, config: Config) -> tuple[str, float | None]:
    """`adaptive@4` is `adaptive` with a budget of 4."""
    found = name not in config.methods and re.fullmatch(rf"(.+)@({_NUMBER})", name)
    return (found[1], float(found[2])) if found else (name, None)


def only_limit(name: str, method: Method, budget: float | None, config: Config) -> float | None:
    """The one in the method's `name`, or the given `budget`. A second one is refused."""
    named = split_name(name, config)[1]
    places = {
        "in its name": named,
        "in its definition": method.budget and method.budget.limit,
        "from --budget or the study": budget,
    }
    found = [f"{limit:g} {place}" for place, limit in places.items() if limit is not None]
    if len(found) > 1:
        raise InputError(f"'{name}' has more than one budget: {' and '.join(found)}. Keep one.")
    return budget if named is None else named


def in_study(name: str, method: Method, study: Study, config: Config) -> Method:
    """A study's budget holds for every method but the full pool."""
    limit = only_limit(name, method, None if name == "full" else study.budget, config)
    return method if limit is None else method.within(limit, study.costs)


def check_pool_costs(
    budget: Budget, name: str, pool: Pool, classifies: bool, given: Sequence[str]
) -> None:
    """`given` names the members, if a table holds their predictions."""
    if given and isinstance(budget.costs, list) and len(set(budget.costs)) > 1:
        raise InputError(
            "A table's members have no order, so give their costs by name: "
            f"{','.join(f'{one}=COST' for one in given)} in --costs, or a mapping in a config."
        )
    try:
        check_costs(budget, pool, classifies, given)
    except InputError as error:
        raise InputError(f"Pool '{name}': {error}") from error


def check_costs_count(study: Study, config: Config) -> None:
    """Refuse a study's costs, or its budget, where no method would mind them."""
    names = [*(study.methods or []), study.reference]
    if study.budget is not None and study.methods and set(names) == {"full"}:
        raise InputError(
            "A budget leaves `full` as it is. Name another method, or `full@3` without a budget."
        )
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
