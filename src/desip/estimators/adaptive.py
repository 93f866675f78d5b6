"""Estimators that tune their own selection."""

from typing import Any

import numpy as np

from desip.estimators.selecting import Selecting, SelectingClassifier, SelectingRegressor
from desip.selection.budget.fitting import Budgeted
from desip.selection.method import Method
from desip.selection.registry import METHODS


class _Adaptive(Selecting):
    def __init__(
        self,
        pool: Any = None,
        *,
        correct: bool = True,
        scoring: Any = None,
        cv: Any = None,
        budget: float | None = None,
        costs: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.pool = pool
        self.correct = correct
        self.scoring = scoring
        self.cv = cv
        self.budget = budget
        self.costs = costs
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _method(self) -> Method:
        method = METHODS[self._task]["adaptive"].with_settings(correct=bool(self.correct))
        return method.within(self.budget, self.costs)

    def _describe(self) -> None:
        self.estimated_gain_, self.weights_ = self.selector_.gain, self.selector_.weights
        self.costs_ = np.ones(len(self.weights_))
        if isinstance(budgeted := self.ensemble_.chooser, Budgeted):
            self.estimated_gain_, self.costs_ = budgeted.gain, budgeted.costs
            self.weights_ = budgeted.widened(self.weights_)

    def correction(self, X: Any) -> np.ndarray:
        """What is added to the members' weighted sum: per row, or per row and class."""
        return np.concatenate(
            [
                np.broadcast_to(offset, (len(choice.weights), *offset.shape[1:]))
                for choice in self._choices(X)
                for offset in [np.asarray(choice.offset)]
            ]
        )


class AdaptiveRegressor(_Adaptive, SelectingRegressor):
    """Weight the members row by row, and correct their local residual. It needs no settings.

    The prediction is `(selection(X) * member outputs).sum(axis=1) + correction(X)`. Each part is
    used only as far as it helps on rows that it did not see.

    Parameters
    ----------
    pool : ensemble, list of estimators, Precomputed, or None
        Cloned and fitted unless wrapped in `FrozenEstimator`. None is `NetworkBagRegressor()`.
    correct : bool, default=True
        With False, the prediction is a weighted average of the members and nothing more.
    scoring : str, scorer or None
        What to select for: one of scikit-learn's names, or a scorer. None is squared error.
    cv : int, splitter, iterable or None
        The inner folds. None is 5 that respect `groups`, `time` and copies of a row.
    budget : float or None
        A bound on the summed `costs` of the members that are used. No others are called or stored.
    costs : sequence, mapping, "time", "size" or None
        Each member's, in order or by name. None is 1 each. "time" is measured in milliseconds per
        1,000 rows, and "size" in kilobytes of pickle.
    random_state : int, RandomState or None
    n_jobs : int or None

    Attributes
    ----------
    estimated_gain_ : float
        The cross-validated share of the plain average's loss under `scoring` that is removed.
        That is the whole pool's average, so under a budget the gain can be negative.
    weights_ : array of shape (members,)
        The weights before any local change. A member with weight 0 is never called.
    costs_ : array of shape (members,)
        As given or measured. The model costs `costs_[weights_ > 0].sum()`.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from sklearn.ensemble import RandomForestRegressor
    >>> X, y = make_friedman1(500, random_state=0)
    >>> AdaptiveRegressor(RandomForestRegressor(30), random_state=0).fit(X, y).estimated_gain_ > 0.2
    True
    """


class AdaptiveClassifier(_Adaptive, SelectingClassifier):
    """`AdaptiveRegressor`'s method, applied to class probabilities.

    No probability reaches 0. Without `scoring`, the pool's own class balance is kept.

    Parameters
    ----------
    pool : ensemble, list of estimators, Precomputed, or None
        Cloned and fitted unless wrapped in `FrozenEstimator`. None is a forest of 45 trees.
    correct, scoring, cv, budget, costs, random_state, n_jobs
        As for `AdaptiveRegressor`.

    Attributes
    ----------
    estimated_gain_ : float
        The cross-validated share of the plain average's loss that is removed: the distance from
        a perfect score under `scoring`, and otherwise the Brier score.
    weights_, costs_ : arrays of shape (members,)

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> AdaptiveClassifier(random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """
