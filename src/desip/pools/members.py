"""Fitted members, called to give a matrix of outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from desip.core.arrays import count_rows, is_plain, take_rows
from desip.core.errors import InputError
from desip.core.parallel import thread_map

_NODES_PER_ROW = 12  # Converting this many nodes takes the time that is saved on one row.


def _is_tree(model: Any) -> bool:
    """One of scikit-learn's own, not a subclass, with a single output and splits by threshold."""
    return (
        type(model).__module__.startswith("sklearn.tree.")
        and getattr(model, "n_outputs_", 0) == 1
        and getattr(model, "is_categorical_", None) is None
    )


def _pays_to_convert(model: Any, X: Any) -> bool:
    return (
        _is_tree(model)
        and is_plain(X)
        and X.shape[1:] == (model.n_features_in_,)
        and len(X) * _NODES_PER_ROW >= model.tree_.node_count
        and bool(np.isfinite(X).all())
    )


def _plain_tree(model: Any, complete: bool) -> Any:
    from desip.pools.trees import PlainTree  # Other pools start sooner without Numba.

    return PlainTree.of(model, complete)


@dataclass(frozen=True)
class Member:
    name: str
    model: Any  # None if it was not stored.
    columns: np.ndarray | None = None  # Its own features, under bagging.
    labels: np.ndarray | None = None  # The label of each class index, if it predicts indices.
    bare_tree: bool = False  # Its input is checked once for the whole forest.
    weight: float = 1.0  # In its own ensemble.
    votes: bool = False  # Its ensemble counts its predicted class, and not its probabilities.

    def _labelled(self, found: Any) -> np.ndarray:
        found = np.ravel(found)
        return found if self.labels is None else self.labels[found.astype(int)]

    @property
    def classes(self) -> np.ndarray | None:
        own = getattr(self.model, "classes_", None)
        return None if own is None else self._labelled(own)

    def output(self, X: Any, classes: np.ndarray | None) -> np.ndarray:
        if self.model is None:
            raise InputError(
                f"Member {self.name} was left out of the pickle of a model that never calls it. "
                "To fit again, first set `pool` to the whole pool."
            )
        X = X if self.columns is None else X[:, self.columns]
        model, unchecked = self.model, {"check_input": False} if self.bare_tree else {}
        if _pays_to_convert(model, X):
            model, unchecked = _plain_tree(model, complete=True), {}
        if classes is None:
            found = np.asarray(model.predict(X, **unchecked), float)
            if found.size != len(found):
                raise InputError(f"Member {self.name} predicts more than one value per row.")
            return self._finite(found.ravel())
        own = self.classes
        if self.votes or own is None or not hasattr(model, "predict_proba"):
            positions = self._positions(self._labelled(model.predict(X)), classes)
            return np.eye(len(classes), dtype=np.float32)[positions]
        probabilities = self._finite(np.asarray(model.predict_proba(X, **unchecked)))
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
        import pandas as pd  # Members that know every class never come here.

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
    threads: int = 1

    @classmethod
    def of(cls, models: Sequence[Any], classes: np.ndarray | None, threads: int = 1) -> Self:
        members = [Member(str(index), model) for index, model in enumerate(models)]
        return cls(members, [], classes, threads)

    @property
    def models(self) -> list[Any]:
        return [member.model for member in self.members]

    @property
    def weights(self) -> np.ndarray:
        return np.array([member.weight for member in self.members], float)

    def __len__(self) -> int:
        return len(self.members)

    def keep(self, indices: Sequence[int] | np.ndarray) -> Self:
        return replace(self, members=[self.members[index] for index in indices])

    def only(self, used: np.ndarray) -> Self:
        """The others keep their places and their names, and nothing else."""
        pairs = zip(self.members, used, strict=True)
        return replace(self, members=[one if own else Member(one.name, None) for one, own in pairs])

    def with_plain_trees(self, complete: bool) -> Self:
        """`complete` says that `X` will be a checked array with no missing value."""
        members = [
            replace(one, model=_plain_tree(one.model, complete), bare_tree=False)
            if _is_tree(one.model)
            else one
            for one in self.members
        ]
        # A forest's last step only checks the array, and would load scikit-learn for it.
        unneeded = complete and self.members[0].bare_tree and len(self.steps) == 1
        return replace(self, members=members, steps=[] if unneeded else self.steps)

    def classifying(self, labels: np.ndarray) -> Self:
        """With `classes` set to `labels` and whatever else a member can predict."""
        known = [own for member in self.members if (own := member.classes) is not None]
        if len({isinstance(own[0], str) for own in [labels, *known]}) > 1:
            raise InputError("The labels of y and of the members must all be text or all numbers.")
        every = np.unique(np.concatenate([labels, *known]))
        return replace(
            self, classes=every if labels.dtype.kind in "UO" else every.astype(labels.dtype)
        )

    def fed(self, X: Any) -> Any:
        """What the members get."""
        for step in self.steps:
            X = step.transform(X)
        return X

    def outputs(self, X: Any, wanted: np.ndarray | None = None) -> np.ndarray:
        """Rows x members (x classes). Each member is called only on its rows of `wanted`."""
        X = self.fed(X)
        wanted = np.ones((1, 1), bool) if wanted is None else wanted
        wanted = np.broadcast_to(wanted, (len(wanted), len(self)))
        kind, *others = {type(model) for model in self.models}
        if hasattr(kind, "predict_together") and not others and self.threads == 1 and wanted.all():
            together = kind.predict_together(self.models, X)
            if np.isfinite(together).all():  # Otherwise the member at fault is named below.
                return together
        if self.classes is None:
            found = np.zeros((len(self), count_rows(X)))
        else:
            found = np.zeros((len(self), count_rows(X), len(self.classes)), np.float32)

        def call(index: int) -> None:
            member = self.members[index]
            if wanted[:, index].all():
                found[index] = member.output(X, self.classes)
            elif len(own := np.flatnonzero(wanted[:, index])):
                found[index, own] = member.output(take_rows(X, own), self.classes)

        thread_map(call, range(len(self)), self.threads)
        return found.swapaxes(0, 1)
