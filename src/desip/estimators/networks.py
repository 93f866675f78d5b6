"""The two papers' pools of networks, as ensembles in their own right."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs

from desip.core.folds import Sampling
from desip.data.effects import Supervision
from desip.data.frames import FrameEncoder
from desip.ensemble import Ensemble
from desip.estimators.base import Classifier, EnsembleEstimator, Regressor
from desip.estimators.inputs import check_count, seed_and_threads
from desip.pools.bag import NetworkBag
from desip.pools.members import Members
from desip.pools.perceptrons import NetworkMix
from desip.pools.pool import Pool
from desip.pools.registry import POOLS
from desip.selection.evidence import Choice, Fixed


class Networks(EnsembleEstimator):
    def _settings(self) -> dict[str, int]:
        names = POOLS[self._task]["networks"].settings
        return {name: check_count(name, getattr(self, name)) for name in names}

    def _as_pool(self) -> Pool:
        """For a selecting estimator to train as `desip fit` and the workflow do."""
        seed, threads = seed_and_threads(self)
        own = {} if self.random_state is None else {"seed": seed}
        own |= {} if self.n_jobs is None else {"threads": threads}
        return replace(POOLS[self._task]["networks"], settings=self._settings(), own=own)

    def _train(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        variable: np.ndarray,
        seed: int,
        sampling: Sampling,
    ) -> list[Any]:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit_rows(X, y, sample_weight)

    def _fit(
        self, X: Any, targets: np.ndarray, classes: np.ndarray | None, sampling: Sampling
    ) -> Ensemble:
        seed = seed_and_threads(self)[0]
        supervision = Supervision(targets, classes is not None, seed)
        encoder = FrameEncoder.fit(X, supervision)
        pool = replace(POOLS[self._task]["networks"], settings=self._settings())
        variable = encoder.encoder.variable
        pool.check(len(targets), len(variable), 0 if classes is None else len(classes))
        networks = self._train(encoder.transform(X, supervision), targets, variable, seed, sampling)
        members = Members.of(networks, None if classes is None else np.arange(len(classes)))
        average = Fixed(Choice(np.full((1, len(members)), 1 / len(members))))
        return Ensemble(members, average, classes, encoder, encoded=True)


class NetworkBagRegressor(Regressor, Networks):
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

    def _train(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        variable: np.ndarray,
        seed: int,
        sampling: Sampling,
    ) -> list[Any]:
        threads = effective_n_jobs(self.n_jobs)
        self._bag = NetworkBag(self._settings()["n_estimators"], self.hidden, seed, threads)
        return self._bag.fit(inputs, targets, sampling).members

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        return self._bag.samples()


class NetworkMixClassifier(Classifier, Networks):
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

    def _train(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        variable: np.ndarray,
        seed: int,
        sampling: Sampling,
    ) -> list[Any]:
        mix = NetworkMix(self._settings()["n_estimators"], seed)
        return mix.fit(inputs, targets, variable, int(targets.max()) + 1, sampling.weights).members
