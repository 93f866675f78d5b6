"""Estimators for any method: one of the registry's, or the user's own `Selector`."""

from typing import Any

from desip.core.errors import InputError, unknown
from desip.estimators.selecting import Selecting, SelectingClassifier, SelectingRegressor
from desip.selection.evidence import Selector
from desip.selection.method import Method
from desip.selection.oracle import refuse_oracle
from desip.selection.registry import METHODS


class _AnyMethod(Selecting):
    def __init__(
        self,
        pool: Any = None,
        method: str | dict[str, Any] | Selector = "adaptive",
        *,
        scoring: Any = None,
        cv: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.pool = pool
        self.method = method
        self.scoring = scoring
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _method(self) -> Method:
        method = self.method
        if isinstance(method, Selector):
            if self._task not in method.tasks:
                raise InputError(f"{type(method).__name__} is not for {self._task}.")
            return Method.own(method)
        if not isinstance(method, dict):
            return self._named(method)
        from desip.selection.settings import parse_settings, varied  # It loads Pydantic.

        settings = dict(method)
        base = self._named(name := settings.pop("method", None))
        return varied(name, base, parse_settings(name, settings), self._task)

    def _named(self, name: Any) -> Method:
        if not isinstance(name, str):
            raise InputError(
                "method must be a name, a dict with a name under 'method', or an instance of "
                f"Selector. Got {self.method!r}."
            )
        refuse_oracle(name)
        if name not in (named := METHODS[self._task]):
            raise unknown(f"{self._task} method", name, named)
        return named[name]


class SelectionRegressor(_AnyMethod, SelectingRegressor):
    """Select from a pool by any method, exactly as `desip fit` and the workflow do.

    Parameters
    ----------
    pool : name, ensemble, list of estimators, Precomputed, or None
        Cloned and fitted unless wrapped in `FrozenEstimator`. The names are "mixed", "networks",
        "networks_plain" and "trees". None is "networks".
    method : str, dict or Selector, default="adaptive"
        A dict varies a named method as a config does: `{"method": "dws", "n_neighbors": 15}`.
    scoring : str, scorer or None
        What to select for: one of scikit-learn's names, or a scorer. None is squared error.
    cv : int, splitter, iterable or None
        The inner folds. None is 5 that respect `groups`, `time` and copies of a row.
    random_state : int, RandomState or None
    n_jobs : int or None

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = SelectionRegressor("trees", "ds", random_state=0).fit(X, y)
    >>> int((model.selection(X[:1]) > 0).sum())
    1
    """


class SelectionClassifier(_AnyMethod, SelectingClassifier):
    """`SelectionRegressor` for classes. `pool=None` is "trees".

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> SelectionClassifier(method="knora_u").fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """
