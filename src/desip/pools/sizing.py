"""Read the size of anyone's pool from its parameters, before it is fitted."""

import math
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from sklearn.tree import BaseDecisionTree

from desip.pools.adapter import last_step
from desip.pools.cloning import is_frozen
from desip.pools.limits import BOOTSTRAP_SHARE, Leaves
from desip.pools.members import Members
from desip.pools.pool import Pool


def _positive(model: Any, name: str) -> Any:
    """Anything else is unset, or for the model's own `fit` to refuse."""
    value: Any = getattr(model, name, None)
    return value if isinstance(value, Real) and float(value) > 0 else None


def _count(ensemble: Any) -> int:
    """0 if it does not say."""
    if isinstance(ensemble, list | tuple | Members):
        return len(ensemble)
    if isinstance(voters := getattr(ensemble, "estimators", None), list):
        return sum(not (isinstance(one, tuple) and one[-1] == "drop") for one in voters)
    return int(_positive(ensemble, "n_estimators") or 0)


def _leaves(ensemble: Any) -> Leaves:
    """Of a forest, or of bagged trees, which are a bagging ensemble's default."""
    if not hasattr(ensemble, "bootstrap") or not hasattr(ensemble, "estimator"):
        return Leaves()
    tree = ensemble if hasattr(ensemble, "max_depth") else ensemble.estimator
    if tree is not None and tree is not ensemble and not isinstance(tree, BaseDecisionTree):
        return Leaves()
    share, most = BOOTSTRAP_SHARE if ensemble.bootstrap else 1, math.inf
    if isinstance(drawn := _positive(ensemble, "max_samples"), Integral):
        most = int(drawn)
    elif drawn:
        share = -math.expm1(-drawn) if ensemble.bootstrap else drawn
    if isinstance(fewest := _positive(tree, "min_samples_leaf"), Integral):
        share /= int(fewest)
    elif fewest:
        most = min(most, 1 / fewest)
    depth = min(_positive(tree, "max_depth") or 64, 64)
    return Leaves(share, min(most, 2**depth, _positive(tree, "max_leaf_nodes") or most))


def sized(pool: Pool, model: Any) -> Pool:
    """`pool` stands for `model`. A frozen one takes no further memory for itself."""
    ensemble = last_step(model)
    if is_frozen(model):
        fitted = getattr(ensemble, "estimators_", None)
        return replace(pool, n_members=_count(fitted if isinstance(fitted, list) else ensemble))
    return replace(pool, n_members=_count(ensemble), leaves=_leaves(ensemble))
