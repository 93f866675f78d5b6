"""What the estimators that select from a pool share."""

from collections.abc import Iterator
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from desip.core.errors import unknown
from desip.core.folds import Sampling
from desip.ensemble import Ensemble, fit_ensemble
from desip.estimators.base import Classifier, EnsembleEstimator, Regressor
from desip.estimators.inputs import seed_and_threads
from desip.estimators.networks import Networks
from desip.estimators.precomputed import Precomputed
from desip.pools.cloning import is_frozen
from desip.pools.pool import Pool
from desip.pools.registry import DEFAULT_POOL, POOLS
from desip.selection.evidence import Choice, Tilted, Within
from desip.selection.method import Method


def _holds_members(pool: Any) -> bool:
    """Whether some part of it is fitted, and serves as it is."""
    if isinstance(pool, str | Precomputed | None):
        return False
    if isinstance(pool, list | tuple):
        return any(map(_holds_members, pool))
    parts = pool.get_params().values() if hasattr(pool, "get_params") else []
    return is_frozen(pool) or any(isinstance(part, FrozenEstimator) for part in parts)


class Selecting(EnsembleEstimator):
    """Subclasses give `_method`."""

    pool: Any
    scoring: Any
    scale = True

    def _method(self) -> Method:
        raise NotImplementedError

    def _pool(self, X: Any, targets: np.ndarray, classes: np.ndarray | None) -> Pool:
        pool, named = (
            DEFAULT_POOL[self._task] if self.pool is None else self.pool,
            POOLS[self._task],
        )
        if isinstance(pool, Precomputed):
            return pool._as_pool(X, targets, classes)
        if isinstance(pool, Networks) and pool._task == self._task:
            return pool._as_pool()
        if not isinstance(pool, str):
            from desip.pools.sizing import sized  # It loads scikit-learn's ensembles.

            return sized(Pool("desip.pools.fitting:fit_pool", {"pool": pool}, encoded=False), pool)
        if pool not in named:
            raise unknown("pool", pool, named)
        # Trees read a sparse matrix as it is, and encoding would make it dense.
        return replace(named[pool], encoded=not (pool == "trees" and sparse.issparse(X)))

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None
    ) -> Self:
        """Fit the pool unless it is frozen, and learn which members to use.

        A row is judged only by rows of other `groups`, or by rows with an earlier `time`.
        """
        return self._fit_rows(X, y, sample_weight, groups, time)

    def _fit(
        self, X: Any, targets: np.ndarray, classes: np.ndarray | None, sampling: Sampling
    ) -> Ensemble:
        pool = self._pool(X, targets, classes)
        return fit_ensemble(
            *(X, targets, classes, pool, self._method(), *seed_and_threads(self)),
            sampling=sampling,
            scoring=self.scoring,
            scale=self.scale,
        )

    @property
    def selector_(self) -> Any:
        chooser = self.ensemble_.chooser
        while isinstance(chooser, Tilted | Within):
            chooser = chooser.chooser
        return chooser

    def __getstate__(self) -> dict[str, Any]:
        """A pickle lacks the members outside a budget. A frozen `pool` holds them too."""
        state = dict(super().__getstate__())
        if "ensemble_" in state and (lean := self.ensemble_.lean()) is not self.ensemble_:
            state["ensemble_"] = lean
            if _holds_members(self.pool):
                state["pool"] = lean.frozen_members()
        return state

    def __copy__(self) -> Self:
        """Unlike a pickle, a copy is whole."""
        twin = object.__new__(type(self))
        twin.__dict__ = dict(self.__dict__)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = copy(self)
        twin.__dict__ = deepcopy(self.__dict__, memo)
        return twin

    def to_sklearn(self) -> Any:
        """The selected members as a fitted scikit-learn model that needs no desip.

        It is a forest or a voting ensemble where one can predict the same, in a pipeline if the
        pool has steps, and it shares nothing with the pool. A method that chooses anew for each
        row, and members that only desip can call, raise an error.
        """
        from desip.estimators.serving.export import to_sklearn  # It loads much of scikit-learn.

        check_is_fitted(self)
        return to_sklearn(self.ensemble_, self.reading_.kinds if self.reading_ else {})

    def _choices(self, X: Any) -> Iterator[Choice]:
        X = self._checked(X)
        return self.ensemble_.choices(X)

    def selection(self, X: Any) -> np.ndarray:
        """Each member's weight for each row: rows x members, in the order of `estimators_`."""
        return np.concatenate([choice.weights for choice in self._choices(X)])


class SelectingRegressor(Regressor, Selecting):
    pass


class SelectingClassifier(Classifier, Selecting):
    pass


class Static(Selecting):
    """Uses the same members for every row."""

    def _describe(self) -> None:
        choice = self.selector_.choice
        self.selected_ = np.flatnonzero(choice.weights[0])
        if choice.orders is not None:
            self.order_ = choice.orders[0].astype(int)
            self.selected_ = self.order_[: len(self.selected_)]

    def compact(self) -> Self:
        """A fitted copy that predicts the same and holds only the selected members.

        Its members are numbered afresh from 0, in the order of `selected_`.
        """
        check_is_fitted(self)
        small = copy(self)
        small.ensemble_ = self.ensemble_.keep(self.selected_)
        small.pool = small.ensemble_.frozen_members()  # Should the copy be fitted again.
        if isinstance(getattr(self, "size", None), int | np.integer | float):
            small.size = len(self.selected_)
        Static._describe(small)
        return small
