"""Fit anyone's pool so that it leaves honest outputs to select on."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from desip.core.arrays import take_rows
from desip.core.folds import Fold
from desip.pools.adapter import FORESTS, last_step, members_of
from desip.pools.cloning import expected_draws, fitted, forest_of_groups, is_frozen
from desip.pools.compact import compact_outputs
from desip.pools.guard import check_labels, check_reproduces, check_task
from desip.pools.limits import Load
from desip.pools.members import Members
from desip.pools.outputs import PoolOutputs
from desip.pools.pool import Training

_SMALL_GROUPS = 1.5  # Rows. Up to this mean size, enough members miss a whole group by chance.
_HEAVY = 3  # Draws of a row per tree. Beyond these, under 5% of the trees are left to judge it.


def _bagged(pool: Any, training: Training) -> tuple[Any, list[np.ndarray]] | None:
    """The fitted pool and the rows that each member saw, if out-of-bag rows can judge it."""
    X, y, sampling, seed = training.X, training.y, training.sampling, training.seed
    # After a resampler, the ensemble's row numbers mean other rows.
    resampled = any(hasattr(step, "fit_resample") for _, step in getattr(pool, "steps", []))
    if resampled or not sampling.suits_bagging:
        return None
    groups = sampling.groups
    large = groups is not None and np.bincount(groups)[groups].mean() > _SMALL_GROUPS
    forest = type(pool) in FORESTS and pool.max_samples is None
    if forest and (large or expected_draws(pool, y, sampling).max() > _HEAVY):
        return forest_of_groups(pool, X, y, sampling, seed, training.threads)
    if large:
        return None
    ensemble = last_step(whole := fitted(pool, X, y, sampling, seed))
    bags = (
        None if hasattr(ensemble, "samplers_") else getattr(ensemble, "estimators_samples_", None)
    )
    return None if bags is None else (whole, bags)


def fit_pool(training: Training, pool: Any) -> tuple[Members, PoolOutputs]:
    """Fit what is not frozen."""
    members, known = _fit_and_judge(training, pool)
    return members, replace(known, weights=members.weights)


def _fit_and_judge(training: Training, pool: Any) -> tuple[Members, PoolOutputs]:
    X, y, seed, validation = training.X, training.y, training.seed, training.validation
    sampling, rng = training.sampling, np.random.default_rng(seed)
    strata = None if training.classes is None else y

    def adapt(model: Any, labels: np.ndarray | None = training.classes) -> Members:
        members = replace(members_of(model), threads=training.threads)
        # For a pool whose parameters did not tell its size.
        Load(len(members), len(y), 0 if labels is None else len(labels)).check()
        check_task(model, members, classifying=labels is not None)
        if labels is None:
            return members
        if isinstance(model, list | tuple):
            check_labels(members, labels)
        return members.classifying(labels)

    def guarded(model: Any) -> Members:
        members = adapt(model)
        check_reproduces(model, members, X)
        return members

    def fit_on(rows: np.ndarray) -> Any:
        return fitted(pool, take_rows(X, rows), y[rows], sampling[rows], seed)

    if validation is not None:
        members = guarded(fit_on(np.flatnonzero(~validation)))
        return members, PoolOutputs.validated(members.outputs(X), validation)
    if is_frozen(pool):
        members = guarded(pool)
        return members, PoolOutputs.unseen(compact_outputs(members, X))

    ensemble = last_step(pool)
    listed = isinstance(pool, list | tuple) or hasattr(ensemble, "estimators")
    if listed or sampling.times is not None:
        # A listed member is the same model in every fold, so cross-validation speaks for it. Under
        # time it speaks for any pool, because the members that ship must see the latest rows.
        members = guarded(fitted(pool, X, y, sampling, seed))

        def judge(fold: Fold) -> np.ndarray:
            found = adapt(fit_on(fold.train), members.classes).outputs(take_rows(X, fold.test))
            return found[:, np.arange(len(members)) % found.shape[1]]  # Boosting can stop early.

        known = PoolOutputs.by_folds(sampling.folds(len(y), rng, strata), judge)
        return members, known if listed else known.redrawn()
    if getattr(ensemble, "bootstrap", False) and (bagged := _bagged(pool, training)):
        members, in_sample = guarded(bagged[0]), getattr(ensemble, "ranked_in_sample", False)
        outputs = compact_outputs(members, X)
        return members, PoolOutputs.out_of_bag(outputs, bagged[1], in_sample, sampling.groups)
    held = sampling.held_out(len(y), sampling.parts, rng, strata)
    members, rows = guarded(fit_on(np.flatnonzero(~held))), np.flatnonzero(held)
    return members, PoolOutputs.unseen(compact_outputs(members, take_rows(X, rows)), rows)


def build(spec: Any) -> Any:
    """Turn each {"class": import path, "parameters": {...}} in `spec` into that object."""
    if isinstance(spec, list):
        return [build(item) for item in spec]
    if isinstance(spec, dict) and "class" in spec:
        parameters = {name: build(value) for name, value in spec.get("parameters", {}).items()}
        return resolve_name(spec["class"])(**parameters)
    return spec


def train_configured(training: Training, spec: Any) -> tuple[Members, PoolOutputs]:
    return fit_pool(training, build(spec))


def train_forest(training: Training, n_estimators: int) -> tuple[Members, PoolOutputs]:
    forest = RandomForestRegressor if training.classes is None else RandomForestClassifier
    return fit_pool(training, forest(n_estimators, n_jobs=training.threads))
