"""One adapter from anyone's fitted pool to a matrix of member outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import ensemble
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array

from desip.errors import InputError
from desip.parallel import thread_map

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


def count_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: np.ndarray) -> Any:
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if sparse.issparse(X):
        return X.tocsr()[rows]
    return [X[row] for row in rows] if isinstance(X, list | tuple) else X[rows]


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
        X = check_array(X, accept_sparse="csr", dtype=dtype, order="C", ensure_all_finite=finite)
        if X.shape[1] != self.width:
            raise InputError(f"X has {X.shape[1]} features, but the pool expects {self.width}.")
        return X


@dataclass(frozen=True)
class Member:
    name: str
    model: Any
    columns: np.ndarray | None = None  # Its own features, under bagging.
    labels: np.ndarray | None = None  # The label of each class index, if it predicts indices.
    bare_tree: bool = False  # Its input is checked once for the whole forest.

    def _labelled(self, found: Any) -> np.ndarray:
        found = np.ravel(found)
        return found if self.labels is None else self.labels[found.astype(int)]

    @property
    def classes(self) -> np.ndarray | None:
        own = getattr(self.model, "classes_", None)
        return None if own is None else self._labelled(own)

    def output(self, X: Any, classes: np.ndarray | None, votes: bool) -> np.ndarray:
        X = X if self.columns is None else X[:, self.columns]
        unchecked = {"check_input": False} if self.bare_tree else {}
        if classes is None:
            found = np.asarray(self.model.predict(X, **unchecked), float)
            if found.size != len(found):
                raise InputError(f"Member {self.name} predicts more than one value per row.")
            return self._finite(found.ravel())
        own = self.classes
        if (
            own is None
            or (votes and not self.bare_tree)
            or not hasattr(self.model, "predict_proba")
        ):
            positions = self._positions(self._labelled(self.model.predict(X)), classes)
            return np.eye(len(classes), dtype=np.float32)[positions]
        probabilities = self._finite(np.asarray(self.model.predict_proba(X, **unchecked)))
        if votes:
            probabilities = np.eye(len(own))[probabilities.argmax(axis=1)]
        if np.array_equal(own, classes):
            return probabilities
        aligned = np.zeros((len(probabilities), len(classes)), np.float32)
        aligned[:, self._positions(own, classes)] = probabilities
        return aligned

    def _finite(self, found: np.ndarray) -> np.ndarray:
        if not np.isfinite(found).all():
            raise InputError(f"Member {self.name} predicts NaN or infinity.")
        return found

    def _positions(self, labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
        positions = pd.Index(classes).get_indexer(labels)
        if (positions < 0).any():
            raise InputError(
                f"Member {self.name} predicts {labels[positions < 0].tolist()[0]!r}, "
                f"which is not among the classes {classes.tolist()}."
            )
        return positions


@dataclass(frozen=True, repr=False, eq=False)
class Members:
    """Fitted members, and the `steps` that `X` passes once before it reaches them."""

    members: list[Member]
    steps: list[Any] = field(default_factory=list)
    classes: np.ndarray | None = None  # None for regression.
    votes: bool = False  # Take each member's class and not its probabilities.
    threads: int = 1

    def __len__(self) -> int:
        return len(self.members)

    def keep(self, indices: Sequence[int] | np.ndarray) -> Self:
        return replace(self, members=[self.members[index] for index in indices])

    def classifying(self, labels: np.ndarray) -> Self:
        """With `classes` set to `labels` and whatever else a member can predict."""
        known = [own for member in self.members if (own := member.classes) is not None]
        if len({isinstance(own[0], str) for own in [labels, *known]}) > 1:
            raise InputError("The labels of y and of the members must all be text or all numbers.")
        every = np.unique(np.concatenate([labels, *known]))
        return replace(
            self, classes=every if labels.dtype.kind in "UO" else every.astype(labels.dtype)
        )

    def outputs(self, X: Any, wanted: np.ndarray | None = None) -> np.ndarray:
        """Rows x members (x classes). Each member is called only on its rows of `wanted`."""
        for step in self.steps:
            X = step.transform(X)
        rows = count_rows(X)
        if self.classes is None:
            found = np.zeros((len(self), rows))
        else:
            found = np.zeros((len(self), rows, len(self.classes)), np.float32)

        wanted = np.ones((1, 1), bool) if wanted is None else wanted
        wanted = np.broadcast_to(wanted, (len(wanted), len(self)))

        def call(index: int) -> None:
            member = self.members[index]
            if wanted[:, index].all():
                found[index] = member.output(X, self.classes, self.votes)
            elif len(own := np.flatnonzero(wanted[:, index])):
                found[index, own] = member.output(take_rows(X, own), self.classes, self.votes)

        thread_map(call, range(len(self)), self.threads)
        return found.swapaxes(0, 1)


def named(models: Sequence[Any]) -> list[tuple[str, Any]]:
    """Models or (name, model) pairs, as pairs whose names include the index."""
    if not len(models):
        raise InputError("The pool is empty.")
    pairs = [one if isinstance(one, tuple) else (type(thaw(one)).__name__, one) for one in models]
    for name, model in pairs:
        if not hasattr(model, "predict") and not hasattr(model, "fit"):
            raise InputError(f"A member needs a predict method, and {name} has none.")
    return [(f"{index} ({name})", model) for index, (name, model) in enumerate(pairs)]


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

    models = getattr(pool, "estimators_", None)
    if not isinstance(models, list) or type(pool).__module__.startswith("sklearn.multi"):
        raise InputError(
            f"{type(pool).__name__} is not a fitted ensemble whose members each predict the "
            "target. Give a forest, a bagging or voting ensemble, or a list of models."
        )
    steps = [pool.encoder_] if hasattr(pool, "encoder_") else []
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
    return Members(
        [
            Member(name, thaw(model), own, labels, isinstance(pool, FORESTS))
            for (name, model), own in zip(named(models), columns, strict=True)
        ],
        steps,
    )
