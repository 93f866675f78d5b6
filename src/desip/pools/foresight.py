"""Check a budget's costs against a pool that is not trained yet."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

from desip.core.errors import InputError
from desip.pools.pool import Pool
from desip.selection.budget.limit import Budget


def _of_model(model: Any) -> list[str]:
    from desip.pools.adapter import last_step, named

    if isinstance(model, list | tuple):
        return [name for name, _ in named(model)]
    ensemble = last_step(model)
    if isinstance(voters := getattr(ensemble, "estimators", None), list):
        weights = getattr(ensemble, "weights", None)
        pairs = zip(voters, [1] * len(voters) if weights is None else weights, strict=False)
        present = [(voter, weight) for voter, weight in pairs if voter[1] != "drop"]
        names = named([voter for voter, _ in present])
        return [name for (name, _), (_, weight) in zip(names, present, strict=True) if weight]
    return []


def _names(pool: Pool, classifies: bool) -> list[str]:
    """Empty if the members are only numbered."""
    if "pool" in pool.settings:
        return _of_model(pool.settings["pool"])
    if "spec" in pool.settings:
        return _of_model(resolve_name("desip.pools.fitting:build")(pool.settings["spec"]))
    if pool.native:  # By name, so that no other pool's jobs depend on its code.
        kind = "FOR_CLASSES" if classifies else "FOR_AMOUNTS"
        return [*resolve_name(f"desip.pools.mixed.portfolio:{kind}")]
    return []


def check_costs(budget: Budget, pool: Pool, classifies: bool, given: Sequence[str] = ()) -> None:
    """`given` names the members, if a table holds their predictions."""
    if given and budget.measured:
        raise InputError(
            f"The {budget.measured} of members that were run elsewhere cannot be measured. "
            "Give their costs as numbers."
        )
    if budget.costs is None or budget.measured:
        return
    if names := [*given] or _names(pool, classifies):
        budget.stated(names)
    elif pool.size:
        budget.check_count(pool.size)
