"""One adapter from anyone's fitted pool to its `Members`."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array

from desip.core.arrays import is_plain
from desip.core.errors import InputError
from desip.pools.members import Member, Members

FORESTS = (
    ensemble.RandomForestRegressor,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.ExtraTreesClassifier,
)
_FEED_ARRAYS = (
    *FORESTS,
    ensemble.BaggingRegressor,
    ensemble.BaggingClassifier,
    ensemble.AdaBoostRegressor,
    ensemble.AdaBoostClassifier,
)


def thaw(model: Any) -> Any:
    return thaw(model.estimator) if isinstance(model, FrozenEstimator) else model


def last_step(model: Any) -> Any:
    model = thaw(model)
    return last_step(model[-1]) if isinstance(model, Pipeline) else model


@dataclass(frozen=True)
class AsArray:
    """What a forest or a bagging ensemble does to `X` before its members see it."""

    names: list[str] | None
    width: int
    for_trees: bool

    def transform(self, X: Any) -> Any:
        if self.names is not None and hasattr(X, "columns") and list(X.columns) != self.names:
            if missing := [name for name in self.names if name not in X.columns]:
                raise InputError(f"X lacks columns that the pool was fitted on: {missing}.")
            X = X[self.names]
        dtype, finite = (np.float32, "allow-nan") if self.for_trees else (None, False)
        X = np.ascontiguousarray(X, dtype) if is_plain(X) else X
        if not is_plain(X) or np.isinf(X).any():
            X = check_array(X, "csr", dtype=dtype, order="C", ensure_all_finite=finite)
        if X.shape[1] != self.width:
            raise InputError(f"X has {X.shape[1]} features, but the pool expects {self.width}.")
        return X


def named(models: Sequence[Any]) -> list[tuple[str, Any]]:
    """Models or (name, model) pairs, as pairs whose names include the index."""
    if not len(models):
        raise InputError("The pool is empty.")
    pairs = [one if isinstance(one, tuple) else (type(thaw(one)).__name__, one) for one in models]
    for name, model in pairs:
        if not hasattr(model, "predict") and not hasattr(model, "fit"):
            raise InputError(f"A member needs a predict method, and {name} has none.")
    return [(f"{index} ({name})", model) for index, (name, model) in enumerate(pairs)]


def _forest_of(tree: Any, forest: Any) -> Any:
    """A forest of one tree, because only the forest knows the codes of its categories."""
    alone = copy(forest).set_params(n_estimators=1, n_jobs=None)
    alone.estimators_ = [tree]
    return alone


def counts_votes(pool: Any) -> bool:
    """AdaBoost's probabilities only rescale its weighted vote."""
    return not hasattr(pool, "predict_proba") or isinstance(pool, ensemble.AdaBoostClassifier)


def _own_weights(pool: Any) -> Sequence[float]:
    """One for each of `estimators_`. They are a guess until they reproduce the ensemble."""
    n_members = len(pool.estimators_)
    for name in ("estimator_weights_", "weights_", "weights"):
        weights: Any = getattr(pool, name, None)
        if np.ndim(weights) == 1 and len(weights) >= n_members:
            if hasattr(pool, "named_estimators_"):
                listed = zip(weights, pool.named_estimators_.values(), strict=True)
                return [weight for weight, model in listed if model != "drop"]
            return weights[:n_members]  # Boosting can stop early.
    return [1.0] * n_members


def _weighted(members: Members, weights: Sequence[float], votes: bool) -> Members:
    """A member without weight is no part of the ensemble."""
    if min(weights) < 0 or not any(weights):
        raise InputError("A pool's own weights must not be negative, or all zero.")
    if not votes and all(one == 1 for one in (*weights, *members.weights)):
        return members
    kept = [
        replace(member, weight=float(weight), votes=votes or member.votes)
        for member, weight in zip(members.members, weights, strict=True)
        if weight
    ]
    return replace(members, members=kept)


def members_of(pool: Any) -> Members:
    """`pool` is fitted: a list of models, an ensemble, or a pipeline that ends in an ensemble."""
    pool = thaw(pool)
    if isinstance(pool, Members):
        return pool
    if isinstance(pool, list | tuple):
        return Members([Member(name, thaw(model)) for name, model in named(pool)])
    if isinstance(pool, Pipeline):
        inner = members_of(pool[-1])
        before = [step for _, step in pool.steps[:-1] if hasattr(step, "transform")]
        return replace(inner, steps=[*before, *inner.steps])

    if hasattr(own := getattr(pool, "ensemble_", pool), "frozen_members"):  # One of desip's.
        members = own.frozen_members()
        fixed = getattr(own.chooser, "choice", None)
        return _weighted(members, fixed.weights[0] if fixed else members.weights, own.votes)

    models = getattr(pool, "estimators_", None)
    if not isinstance(models, list) or type(pool).__module__.startswith("sklearn.multi"):
        raise InputError(
            f"{type(pool).__name__} is not a fitted ensemble whose members each predict the "
            "target. Give a forest, a bagging or voting ensemble, or a list of models."
        )
    if hasattr(pool, "final_estimator_") or not hasattr(pool, "predict"):
        raise InputError(
            f"{type(pool).__name__} feeds its members' outputs to a final estimator or a later "
            "step, and does not average them. List the models to select among."
        )
    if isinstance(pool, FORESTS) and getattr(pool, "is_categorical_", None) is not None:
        return members_of([_forest_of(tree, pool) for tree in models])
    steps = []
    if isinstance(pool, _FEED_ARRAYS):
        names = list(pool.feature_names_in_) if hasattr(pool, "feature_names_in_") else None
        steps = [AsArray(names, pool.n_features_in_, isinstance(pool, FORESTS))]
    # Most ensembles hand their members class indices in place of the labels.
    labels = getattr(pool, "classes_", None)
    seen = {label for model in models for label in getattr(model, "classes_", [])}
    labels = None if labels is None or seen == set(labels) else labels
    columns = getattr(pool, "estimators_features_", [None] * len(models))
    if hasattr(pool, "named_estimators_"):
        models = [pair for pair in pool.named_estimators_.items() if pair[1] != "drop"]
    members = [
        Member(name, thaw(model), features, labels, isinstance(pool, FORESTS))
        for (name, model), features in zip(named(models), columns, strict=True)
    ]
    return _weighted(Members(members, steps), _own_weights(pool), counts_votes(pool))
