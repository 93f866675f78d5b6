"""Fitted members, called to give a matrix of outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from desip.errors import InputError
from desip.parallel import thread_map
from desip.pools.trees import PlainTree, is_tree, pays_to_convert


def count_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: np.ndarray) -> Any:
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if sparse.issparse(X):
        return X.tocsr()[rows]
    return [X[row] for row in rows] if isinstance(X, list | tuple) else X[rows]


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
        model, unchecked = self.model, {"check_input": False} if self.bare_tree else {}
        if pays_to_convert(model, X):
            model, unchecked = PlainTree.of(model), {}
        if classes is None:
            found = np.asarray(model.predict(X, **unchecked), float)
            if found.size != len(found):
                raise InputError(f"Member {self.name} predicts more than one value per row.")
            return self._finite(found.ravel())
        own = self.classes
        if own is None or (votes and not self.bare_tree) or not hasattr(model, "predict_proba"):
            positions = self._positions(self._labelled(model.predict(X)), classes)
            return np.eye(len(classes), dtype=np.float32)[positions]
        probabilities = self._finite(np.asarray(model.predict_proba(X, **unchecked)))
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

    def with_plain_trees(self) -> Self:
        members = [
            replace(one, model=PlainTree.of(one.model), bare_tree=False)
            if is_tree(one.model)
            else one
            for one in self.members
        ]
        # A forest's last step only checks the array for scikit-learn's trees.
        steps = self.steps[:-1] if self.members[0].bare_tree else self.steps
        return replace(self, members=members, steps=steps)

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
