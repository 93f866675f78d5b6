"""Check what `fit` and `predict` are given, and encode it for distances and networks."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from desip.data.columns import Columns
from desip.data.encoding import Encoder
from desip.errors import InputError

MAX_DENSE_CELLS = 10**9


def check_X(estimator: BaseEstimator, X: Any, reset: bool = False) -> Any:
    """Check the shape and the column names. The values are for the members to judge."""
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise InputError(f"X is empty: its shape is {X.shape}.")
    elif isinstance(X, list | np.ndarray | pd.Series) and len(X) and _is_text(X):
        return X  # Documents, for members that vectorise text.
    else:
        X = _from_lists(X) if isinstance(X, list | tuple) else X
        checked = check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False)
        X = X if hasattr(X, "columns") else checked
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return X


def _is_text(rows: Any) -> bool:
    return all(isinstance(row, str) for row in rows)


def _from_lists(rows: list | tuple) -> np.ndarray:
    array = np.asarray(rows)
    # NumPy would turn the numbers beside a text column into text.
    return np.asarray(rows, object) if array.dtype.kind == "U" else array


def check_y(estimator: BaseEstimator, X: Any, y: Any) -> np.ndarray:
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None.")
    dtype = None if is_classifier(estimator) else float
    y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y")
    check_consistent_length(X, y)
    if len(y) < 2:
        raise InputError("Fitting needs more than 1 sample.")
    if is_classifier(estimator):
        check_classification_targets(y)
    return y


def check_count(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number of at least 1. Got {value!r}.")
    return int(value)


def seed_and_threads(estimator: BaseEstimator) -> tuple[int, int]:
    seed = check_random_state(estimator.random_state).randint(2**31 - 1)
    return int(seed), effective_n_jobs(estimator.n_jobs)


class FrameEncoder:
    """Encodes an array or a data frame with text, dates and missing values."""

    def __init__(self, X: Any, scale: bool = True, scale_indicators: bool = True) -> None:
        X = self._dense(X)
        self.names = list(X.columns) if isinstance(X, pd.DataFrame) else None
        self.columns = Columns.of(pd.DataFrame(X, copy=False))
        values = self._values(X)
        self.encoder = Encoder.fit(values, self.columns.nominal, scale)
        if not scale_indicators:  # Standardised, a rare 1 would be an outlier to a network.
            indicator = ((values == 0) | (values == 1)).all(axis=0)
            self.encoder.spread[indicator[self.encoder.variable]] = 1

    @staticmethod
    def _dense(X: Any) -> np.ndarray | pd.DataFrame:
        if sparse.issparse(X):
            if X.shape[0] * X.shape[1] > MAX_DENSE_CELLS:
                raise InputError(f"A sparse X of shape {X.shape} is too large to make dense.")
            return X.toarray()
        return X if isinstance(X, pd.DataFrame) else np.reshape(np.asarray(X), (len(X), -1))

    def _values(self, X: np.ndarray | pd.DataFrame) -> np.ndarray:
        if isinstance(X, np.ndarray) and X.dtype.kind in "fiub" and not self.columns.nominal.any():
            return X
        by_name = isinstance(X, pd.DataFrame) and self.names and set(self.names) == set(X.columns)
        return self.columns.values(X[self.names] if by_name else pd.DataFrame(X))

    def transform(self, X: Any) -> np.ndarray:
        X, expected = self._dense(X), len(self.columns.levels)
        if X.shape[1] != expected:
            raise InputError(f"X has {X.shape[1]} features, but {expected} are expected.")
        return self.encoder.transform(self._values(X))
