"""Estimators that order the pool and keep the first members."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from desip.core.errors import InputError
from desip.core.targets import Task
from desip.estimators.inputs import check_count
from desip.estimators.selecting import SelectingClassifier, SelectingRegressor, Static
from desip.selection.method import Method
from desip.selection.registry import METHODS, ORDERINGS, pruning, under_desip
from desip.selection.sizes import Size


def _pruning(method: str | Callable, task: Task, size: Size) -> Method:
    if not callable(method) and method not in ORDERINGS[task]:
        known = ", ".join(ORDERINGS[task])
        raise InputError(f"method must be a function or one of {known}. Got {method!r}.")
    found = pruning(method, "user") if callable(method) else METHODS[task][method]
    return found.with_settings(size=size)


class PrunedRegressor(Static, SelectingRegressor):
    """Order a pool of regressors once, and average the first members.

    Parameters
    ----------
    pool : ensemble, list of estimators, Precomputed, or None
        Cloned and fitted unless wrapped in `FrozenEstimator`. None is `NetworkBagRegressor()`.
    method : {"oa", "re", "rfe", "ga", "re_literal"} or callable, default="oa"
        The orderings of Dias and Windeatt, or a function from `outputs` (rows x members) and
        `targets` to member indices, best first.
    size : "auto", int or float, default="auto"
        A count, a share of the pool, or the size with the least cross-validated error.
    scoring : str, scorer or None
        What to select for: one of scikit-learn's names, or a scorer. None is squared error.
    cv : int, splitter, iterable or None
        The inner folds. None is 5 that respect `groups`, `time` and copies of a row.
    random_state : int, RandomState or None
    n_jobs : int or None

    Attributes
    ----------
    order_ : array of shape (members,)
    selected_ : array
        The first members of `order_`, as indices into `estimators_`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> model = PrunedRegressor(size=6, random_state=0).fit(*load_diabetes(return_X_y=True))
    >>> len(model.estimators_), len(model.compact().estimators_)
    (32, 6)
    """

    def __init__(
        self,
        pool: Any = None,
        method: str | Callable = "oa",
        size: Size = "auto",
        *,
        scoring: Any = None,
        cv: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.pool = pool
        self.method = method
        self.size = size
        self.scoring = scoring
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _method(self) -> Method:
        return _pruning(self.method, self._task, self.size)


class PrunedClassifier(Static, SelectingClassifier):
    """Order a pool of classifiers once, and let the first members vote.

    Parameters
    ----------
    pool : ensemble, list of estimators, Precomputed, or None
        Cloned and fitted unless wrapped in `FrozenEstimator`. None is a forest of 45 trees.
    method : {"re", "complementariness", "margin_distance"} or callable, default="re"
        The orderings of Martínez-Muñoz, Hernández-Lobato and Suárez (2009), or a function from
        `outputs` (rows x members x classes) and class indices to member indices, best first.
    size : "auto", int or float, default="auto"
        A count, a share of the pool, or the size with the least cross-validated Brier score.
    voting : {"soft", "hard"}, default="soft"
        Average the members' probabilities, or give each member one vote.
    scoring : str, scorer or None
        What to select for: one of scikit-learn's names, or a scorer. None is squared error.
    cv : int, splitter, iterable or None
        The inner folds. None is 5 that respect `groups`, `time` and copies of a row.
    random_state : int, RandomState or None
    n_jobs : int or None

    Attributes
    ----------
    order_ : array of shape (members,)
    selected_ : array
        The first members of `order_`, as indices into `estimators_`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> len(PrunedClassifier(size=0.2).fit(*load_wine(return_X_y=True)).selected_)
    9
    """

    def __init__(
        self,
        pool: Any = None,
        method: str | Callable = "re",
        size: Size = "auto",
        *,
        voting: str = "soft",
        scoring: Any = None,
        cv: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.pool = pool
        self.method = method
        self.size = size
        self.voting = voting
        self.scoring = scoring
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _method(self) -> Method:
        if self.voting not in ("soft", "hard"):
            raise InputError(f"voting must be 'soft' or 'hard'. Got {self.voting!r}.")
        return replace(_pruning(self.method, self._task, self.size), votes=self.voting == "hard")


class DESIPRegressor(SelectingRegressor):
    """Prune anew for each row, by the order archived for its nearest training row.

    This is Dynamic Ensemble Selection and Instantaneous Pruning (Dias and Windeatt).

    Parameters
    ----------
    pool, size, scoring, cv, random_state, n_jobs
        As for `PrunedRegressor`.
    method : {"re", "oa", "rfe", "ga", "re_literal"} or callable, default="re"
    n_neighbors : int, default=1
        With more than one, the ordering runs on the neighbours' residuals at prediction time.
    metric : {"manhattan", "euclidean", "mahalanobis", "outputs"}, default="manhattan"
        "outputs" is the Euclidean distance between the members' predictions.
    scale : bool, default=True
        Standardise the inputs for the distance. It does not change what the members see.

    Attributes
    ----------
    archive_ : array of shape (training rows, members)
        Each training row's order, best member first.
    size_ : int or None
        Members used per row. None where the GA sets its own size row by row.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = DESIPRegressor(size=8, random_state=0).fit(X, y)
    >>> model.archive_.shape, int((model.selection(X[:1]) > 0).sum())
    ((442, 32), 8)
    """

    def __init__(
        self,
        pool: Any = None,
        method: str | Callable = "re",
        size: Size = "auto",
        n_neighbors: int = 1,
        metric: str = "manhattan",
        scale: bool = True,
        *,
        scoring: Any = None,
        cv: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.pool = pool
        self.method = method
        self.size = size
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.scale = scale
        self.scoring = scoring
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _method(self) -> Method:
        return under_desip(_pruning(self.method, self._task, self.size)).with_settings(
            n_neighbors=check_count("n_neighbors", self.n_neighbors), distance=self.metric
        )

    def _describe(self) -> None:
        self.archive_, self.size_ = self.selector_.archive, self.selector_.kept
