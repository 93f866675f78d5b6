"""What every selecting estimator shares: fit a pool, fit a selector, call the chosen members."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from desip.estimators.inputs import FrameEncoder, check_X, check_y, seed_and_threads
from desip.estimators.networks import NetworkBagRegressor
from desip.pools.fitting import fit_pool
from desip.pools.members import count_rows, take_rows
from desip.selection.evidence import Choice, Selector, StaticSelector

ROWS_AT_ONCE = 100_000


class Selecting(BaseEstimator):
    """Subclasses give `_selector`, and may set attributes in `_describe`."""

    pool: Any
    scale = True

    def _selector(self) -> Selector:
        raise NotImplementedError

    def _describe(self) -> None:
        pass

    def _votes(self) -> bool:
        return False

    def _validation(self, y: np.ndarray, seed: int) -> np.ndarray | None:
        return None

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the pool unless it is frozen, and learn which members to use."""
        selector = self._selector()
        seed, threads = selector.seed, selector.threads = seed_and_threads(self)
        X = check_X(self, X, reset=True)
        y = targets = check_y(self, X, y)
        labels, pool = np.unique(y) if is_classifier(self) else None, self.pool
        if pool is None and labels is None:
            pool = NetworkBagRegressor(n_jobs=threads)
        elif pool is None:
            pool = RandomForestClassifier(45, n_jobs=threads)
        self._members, outputs = fit_pool(
            pool, X, y, seed, labels, self._validation(y, seed), self._votes(), threads
        )
        if labels is not None:
            self.classes_ = np.asarray(self._members.classes)
            targets = pd.Index(self.classes_).get_indexer(y)
        self._encoder = (
            None if isinstance(selector, StaticSelector) else FrameEncoder(X, self.scale)
        )
        self.selector_ = selector.fit(outputs.evidence(self._inputs(X), targets))
        self._describe()
        return self

    @property
    def estimators_(self) -> list[Any]:
        return [member.model for member in self._members.members]

    def _inputs(self, X: Any) -> np.ndarray:
        return np.empty((count_rows(X), 0)) if self._encoder is None else self._encoder.transform(X)

    def _parts(self, X: Any) -> list[Any]:
        check_is_fitted(self)
        X = check_X(self, X)
        if (rows := count_rows(X)) <= ROWS_AT_ONCE:
            return [X]
        return [
            take_rows(X, part) for part in np.array_split(np.arange(rows), -(-rows // ROWS_AT_ONCE))
        ]

    def _choose(self, X: Any) -> tuple[Choice, np.ndarray | None]:
        consulted = self.selector_.consulted
        outputs = None if consulted is None else self._members.outputs(X, consulted[None])
        return self.selector_.choose(self._inputs(X), outputs), outputs

    def _combine(self, X: Any) -> np.ndarray:
        combined = []
        for part in self._parts(X):
            choice, outputs = self._choose(part)
            if outputs is None:
                members, wanted = self._members, choice.weights != 0
                if not (used := wanted.any(axis=0)).all():
                    members, wanted = members.keep(np.flatnonzero(used)), wanted[:, used]
                    choice = Choice(choice.weights[:, used], offset=choice.offset)
                outputs = members.outputs(part, wanted)
            combined.append(choice.combine(outputs))
        return np.concatenate(combined)

    def selection(self, X: Any) -> np.ndarray:
        """Each member's weight for each row: rows x members, in the order of `estimators_`."""
        return np.concatenate(
            [
                np.broadcast_to(
                    self._choose(part)[0].weights, (count_rows(part), len(self._members))
                )
                for part in self._parts(X)
            ]
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "selector_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # The members see X as given, and judge it themselves.
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


class SelectingRegressor(RegressorMixin, Selecting):
    def predict(self, X: Any) -> np.ndarray:
        return self._combine(X)


class SelectingClassifier(ClassifierMixin, Selecting):
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._combine(X)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self._combine(X).argmax(axis=1)
        return self.classes_[likeliest]


class Static(Selecting):
    """Uses the same members for every row."""

    selector_: Any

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
        small, choice, kept = copy(self), self.selector_.choice, len(self.selected_)
        small._members = self._members.keep(self.selected_)
        small.pool = small._members  # Counts as a frozen pool, should the copy be fitted again.
        if isinstance(getattr(self, "size", None), int | np.integer | float):
            small.size = kept
        small.selector_ = copy(self.selector_)
        orders = None if choice.orders is None else np.arange(kept)[None]
        small.selector_.choice = Choice(choice.weights[:, self.selected_], orders)
        small._describe()
        return small
