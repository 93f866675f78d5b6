"""Check what `fit` and `predict` are given."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from desip.core.arrays import count_rows, is_plain
from desip.core.errors import InputError
from desip.core.targets import checked_amounts
from desip.data.columns import as_pandas, is_frame


def check_X(estimator: BaseEstimator, X: Any, reset: bool = False) -> Any:
    """Check the shape and the column names. The values are for the members to judge."""
    if is_plain(X) and not hasattr(estimator, "feature_names_in_"):
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if getattr(estimator, "n_features_in_", None) == X.shape[1]:
            return X  # Looking for names would take a tenth of a small fit.
    if isinstance(X, pa.Table | pa.RecordBatch):
        X = as_pandas(X)  # scikit-learn's members cannot take its rows.
    if is_frame(X):
        if 0 in X.shape:
            raise InputError(f"X is empty: its shape is {X.shape}.")
    elif isinstance(X, list | np.ndarray | pd.Series) and len(X) and _is_text(X):
        return X  # Documents, for members that vectorise text.
    elif not is_plain(X):
        X = _from_lists(X) if isinstance(X, list | tuple) else X
        X = check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return X


def _is_text(rows: Any) -> bool:
    return all(isinstance(row, str) for row in rows)


def _from_lists(rows: list | tuple) -> np.ndarray:
    array = np.asarray(rows)
    # NumPy would turn the numbers beside a text column into text.
    return np.asarray(rows, object) if array.dtype.kind == "U" else array


def _without_masks(y: Any) -> Any:
    """scikit-learn turns pandas' nullable integers and truth values into floats."""
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        return np.asarray(_without_masks(y.iloc[:, 0]))[:, None]
    if isinstance(y, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return y if pd.isna(y).any() else np.asarray(y)
    return y


def check_y(estimator: BaseEstimator, X: Any, y: Any) -> np.ndarray:
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None.")
    dtype = None if is_classifier(estimator) else float
    if is_plain(y, 1) and np.isfinite(y).all():
        y = np.ascontiguousarray(y, dtype)
    else:
        y = column_or_1d(_without_masks(y), warn=True)
        y = check_array(y, ensure_2d=False, dtype=dtype, input_name="y")
    if count_rows(X) != len(y):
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


def targets_and_classes(
    estimator: BaseEstimator, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    if not is_classifier(estimator):
        return checked_amounts(y), None
    classes, targets = np.unique(y, return_inverse=True)
    return targets, classes


def seed_and_threads(estimator: BaseEstimator) -> tuple[int, int]:
    """A whole `random_state` is the seed itself, as `desip fit --seed` is."""
    seed = estimator.random_state
    if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**32):  # Others raise here.
        seed = check_random_state(seed).randint(2**31 - 1)
    return int(seed), effective_n_jobs(estimator.n_jobs)
