"""Fit anyone's pool so that it leaves honest outputs to select on."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from desip.data.splits import deal
from desip.pools.adapter import last_step, members_of, named
from desip.pools.limits import check_pool
from desip.pools.members import Members, take_rows
from desip.pools.outputs import Outputs, Training

FOLDS = 5


def is_frozen(pool: Any) -> bool:
    if isinstance(pool, list | tuple):
        return all(is_frozen(model) for _, model in named(pool))
    if isinstance(pool, Pipeline):
        return all(is_frozen(step) for _, step in pool.steps)
    return isinstance(pool, FrozenEstimator) or not hasattr(pool, "fit")


def _fitted(pool: Any, X: Any, y: np.ndarray, seed: int) -> Any:
    if is_frozen(pool):
        return pool
    if isinstance(pool, list | tuple):
        return [
            (one[0], _fitted(one[1], X, y, seed + index))
            if isinstance(one, tuple)
            else _fitted(one, X, y, seed + index)
            for index, one in enumerate(pool)
        ]
    model = clone(pool, safe=False)
    settings = model.get_params() if hasattr(model, "get_params") else {}
    for index, name in enumerate(sorted(settings)):
        if name.split("__")[-1] == "random_state" and settings[name] is None:
            model.set_params(**{name: (seed + 1009 * index) % 2**32})
    model.fit(X, y)
    return model


def fit_pool(
    pool: Any,
    X: Any,
    y: np.ndarray,
    seed: int,
    labels: np.ndarray | None = None,
    validation: np.ndarray | None = None,
    votes: bool = False,
    threads: int = 1,
) -> tuple[Members, Outputs]:
    """Fit what is not frozen. `labels` are the classes, and `validation` marks rows to hold out."""
    strata = None if labels is None else y

    def adapt(fitted: Any, labels: np.ndarray | None = labels) -> Members:
        members = replace(members_of(fitted), votes=votes, threads=threads)
        check_pool(len(members), len(y), 0 if labels is None else len(labels))
        return members if labels is None else members.classifying(labels)

    def fit_on(rows: np.ndarray) -> Any:
        return _fitted(pool, take_rows(X, np.flatnonzero(rows)), y[rows], seed)

    if validation is not None:
        members = adapt(fit_on(~validation))
        return members, Outputs.validated(members.outputs(X), validation)
    if is_frozen(pool):
        members = adapt(pool)
        return members, Outputs.unseen(members.outputs(X))

    ensemble = last_step(pool)
    folds = deal(len(y), min(FOLDS, len(y)), np.random.default_rng(seed), strata)
    if isinstance(pool, list | tuple) or hasattr(ensemble, "estimators"):
        # A listed member is the same model in every fold, so cross-validation speaks for it.
        members = adapt(_fitted(pool, X, y, seed))
        parts = [
            adapt(fit_on(folds != fold), members.classes).outputs(
                take_rows(X, np.flatnonzero(folds == fold))
            )
            for fold in np.unique(folds)
        ]
        position = np.argsort(np.argsort(folds, kind="stable"))
        return members, Outputs.unseen(np.concatenate(parts)[position])
    # A resampler in a pipeline would leave the ensemble's row numbers meaningless.
    resampled = any(hasattr(step, "fit_resample") for _, step in getattr(pool, "steps", []))
    if getattr(ensemble, "bootstrap", False) and not resampled:
        fitted = _fitted(pool, X, y, seed)
        members, bag = adapt(fitted), last_step(fitted)
        in_sample = getattr(bag, "ranked_in_sample", False)
        return members, Outputs.out_of_bag(members.outputs(X), bag.estimators_samples_, in_sample)
    members, held = adapt(fit_on(folds > 0)), np.flatnonzero(folds == 0)
    return members, Outputs.unseen(members.outputs(take_rows(X, held)), held)


def build(spec: Any) -> Any:
    """Turn each {"class": import path, "parameters": {...}} in `spec` into that object."""
    if isinstance(spec, list):
        return [build(item) for item in spec]
    if isinstance(spec, dict) and "class" in spec:
        parameters = {name: build(value) for name, value in spec.get("parameters", {}).items()}
        return resolve_name(spec["class"])(**parameters)
    return spec


def train_estimators(training: Training, pool: Any) -> tuple[Members, Outputs]:
    labels = np.arange(training.classes) if training.classes else None
    validation = training.validation if training.validation.any() else None
    inputs, targets = training.inputs, training.targets
    return fit_pool(build(pool), inputs, targets, training.seed, labels, validation)
