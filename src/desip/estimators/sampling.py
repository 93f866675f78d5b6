"""Check the weights, groups, times and splits that `fit` is given."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils import check_array

from desip.core.errors import InputError
from desip.core.folds import FOLDS, TESTS, TRAINS, Sampling


def _weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.full(n_rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(weights, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,) or (weights < 0).any():
        raise InputError(f"sample_weight must be {n_rows} numbers, of which none is negative.")
    if np.count_nonzero(weights) < 2:
        raise InputError("Fitting needs more than 1 sample whose weight is not zero.")
    return weights


def _numbered(name: str, given: Any, n_rows: int, kept: np.ndarray) -> np.ndarray | None:
    """Equal values get equal numbers, which for times rise with the values."""
    if given is None:
        return None
    values = given if isinstance(given, pd.Series | pd.Index) else np.asarray(given)
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"{name} must have one value for each of the {n_rows} rows.")
    column = pd.Series(values if values.ndim == 1 else values[:, 0]).iloc[kept]
    if (
        name == "time"
        and pd.api.types.is_string_dtype(column.dropna())
        and column.dtype != "category"
    ):
        try:  # Other spellings of a date do not sort as text.
            column = pd.to_datetime(column, format="ISO8601", utc=True)
        except ValueError:
            raise InputError(
                "time holds text. Give numbers, dates, or dates in ISO form."
            ) from None
    numbers = pd.factorize(column, sort=name == "time")[0]
    if (numbers < 0).any():
        raise InputError(f"{name} has no value in row {kept[numbers.argmin()]}.")
    if not numbers.any():
        raise InputError(f"{name} is constant, so it cannot split the rows.")
    return numbers


def _splits(cv: Any, X: Any, y: np.ndarray, groups: Any) -> tuple[np.ndarray, bool]:
    """The table of `Sampling.splits`, and whether every split looks forward in the rows' order."""
    table, tested, forward = [], np.zeros(len(y), bool), True
    splitter, rows = check_cv(cv), np.arange(len(y))
    for train, test in splitter.split(X, y, *[groups] * (groups is not None)):
        train, test = rows[train], rows[test]
        if not len(train) or not len(test) or np.isin(test, train).any():
            raise InputError("Each split of cv needs training rows, and other rows to test.")
        if len(fresh := test[~tested[test]]):  # A row is judged once.
            table.append(sides := np.zeros(len(y), np.int8))
            sides[train], sides[fresh], tested[fresh] = TRAINS, TESTS, True
        forward &= train.max() < test.min()
    if not table:
        raise InputError("cv gave no split. A generator can be used only once.")
    return np.column_stack(table), forward and len(table) > 1


def check_sampling(
    X: Any, y: np.ndarray, sample_weight: Any, groups: Any, time: Any, cv: Any
) -> tuple[np.ndarray, Sampling]:
    """The rows that have any weight, and their sampling."""
    if groups is not None and time is not None:
        raise InputError(
            "Give groups, to serve new groups, or time, to serve later rows. Not both."
        )
    weights = _weights(sample_weight, len(y))
    kept, splits, parts = np.flatnonzero(weights), None, FOLDS
    if isinstance(cv, Integral):
        if (parts := int(cv)) < 2:
            raise InputError(f"cv must be at least 2. Got {cv}.")
    elif cv is not None:
        splits, forward = _splits(cv, X, y, groups)
        splits, time = splits[kept], np.arange(len(y)) if forward and time is None else time
    return kept, Sampling(
        weights=weights[kept] if np.ptp(weights[kept]) else None,
        groups=_numbered("groups", groups, len(y), kept),
        times=_numbered("time", time, len(y), kept),
        splits=splits,
        parts=parts,
    )
