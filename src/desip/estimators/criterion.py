"""The estimator of the optimised-criteria paper."""

from typing import Any

from desip.estimators.selecting import SelectingClassifier, Static
from desip.selection.criteria import MEASURES
from desip.selection.method import Method
from desip.selection.registry import by_criterion


class CriterionClassifier(Static, SelectingClassifier):
    """Select voters by a mix of accuracy and diversity that a GA learns for the data at hand.

    The method is that of Löfström, Johansson and Boström. Two thirds of the rows train the pool,
    unless it is frozen, and give the measures. The other third validates their weights.

    Parameters
    ----------
    pool : ensemble, list of estimators, Precomputed, or None
        Cloned and fitted unless wrapped in `FrozenEstimator`. None is the paper's 45 random
        trees, and `NetworkMixClassifier()` is its other pool.
    criterion : {"med", "corr", "top", "ea", "ba", "kw", "di", "validation"}, default="med"
        The median or an end of the Pareto front; or one measure alone; or validation accuracy.
    search : {"ga", "rank"}, default="ga"
        Search all sub-ensembles, or take the best of 5,000 random ones.
    scoring : str, scorer or None
        What to select for: one of scikit-learn's names, or a scorer. None is squared error.
    cv : int, splitter, iterable or None
        The inner folds. None is 5 that respect `groups`, `time` and copies of a row.
    random_state : int, RandomState or None
    n_jobs : int or None

    Attributes
    ----------
    selected_ : array
        Indices into `estimators_`.
    criterion_weights_ : dict
        The weights of EA, BA, KW and DI. Empty for "validation".

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> model = CriterionClassifier(random_state=0).fit(*load_wine(return_X_y=True))
    >>> list(model.criterion_weights_)
    ['EA', 'BA', 'KW', 'DI']
    """

    def __init__(
        self,
        pool: Any = None,
        criterion: str = "med",
        search: str = "ga",
        *,
        scoring: Any = None,
        cv: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.pool = pool
        self.criterion = criterion
        self.search = search
        self.scoring = scoring
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _method(self) -> Method:
        return by_criterion(self.criterion, self.search)

    def _describe(self) -> None:
        super()._describe()
        weights = self.selector_.weights
        self.criterion_weights_ = (
            {} if weights is None else dict(zip(MEASURES, weights.tolist(), strict=True))
        )
