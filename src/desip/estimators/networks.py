"""The two papers' pools of networks, as ensembles in their own right."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from desip.estimators.inputs import FrameEncoder, check_count, check_X, check_y, seed_and_threads
from desip.pools.bag import NetworkBag
from desip.pools.mixed import NetworkMix


class _Networks(BaseEstimator):
    def _learn_encoding(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        X = check_X(self, X, reset=True)
        y = check_y(self, X, y)
        self.encoder_ = FrameEncoder(X, scale_indicators=False)
        return self.encoder_.transform(X), y

    def _encode(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.encoder_.transform(check_X(self, X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


class NetworkBagRegressor(RegressorMixin, _Networks):
    """Bagged tanh networks trained by Levenberg-Marquardt: the pool of Dias and Windeatt.

    It scales the inputs and the target, fills in missing inputs and encodes text columns itself.

    Parameters
    ----------
    n_estimators : int, default=32
    hidden : int, default=5
        Units in each network's one hidden layer.
    random_state : int, RandomState or None
    n_jobs : int or None
        Threads. The result does not depend on them.

    Attributes
    ----------
    estimators_ : list
        The networks. They take `encoder_.transform(X)`.
    estimators_samples_ : list of arrays
        The rows that each network saw.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(400, random_state=0)
    >>> NetworkBagRegressor(random_state=0).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.85
    True
    """

    bootstrap = True
    ranked_in_sample = True  # The paper orders this pool by its training errors.

    def __init__(
        self,
        n_estimators: int = 32,
        hidden: int = 5,
        *,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.hidden = hidden
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        counts = check_count("n_estimators", self.n_estimators), check_count("hidden", self.hidden)
        self._bag = NetworkBag(*counts, *seed_and_threads(self)).fit(*self._learn_encoding(X, y))
        self.estimators_ = self._bag.members
        return self

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        return self._bag.samples()

    def predict(self, X: Any) -> np.ndarray:
        inputs = self._encode(X)
        return self._bag.outputs(inputs).mean(axis=1)


class NetworkMixClassifier(ClassifierMixin, _Networks):
    """Networks with no, one and two hidden layers: a pool of Löfström, Johansson and Boström.

    Each sees a random 80% of the columns. `predict_proba` averages the networks.

    Parameters
    ----------
    n_estimators : int, default=45
    random_state : int, RandomState or None

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> NetworkMixClassifier(random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    n_jobs = None

    def __init__(self, n_estimators: int = 45, *, random_state: Any = None) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._mix = NetworkMix(
            check_count("n_estimators", self.n_estimators), seed_and_threads(self)[0]
        )
        inputs, y = self._learn_encoding(X, y)
        self.classes_, targets = np.unique(y, return_inverse=True)
        self._mix.fit(inputs, targets, self.encoder_.encoder.variable, len(self.classes_))
        self.estimators_ = self._mix.members
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        inputs = self._encode(X)
        return self._mix.outputs(inputs).mean(axis=1, dtype=float)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
