"""Small helpers for arrays of rows."""

from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]
_CELLS_IN_CACHE = 2**20  # 8 MB of doubles.


def blocks(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def batches(count: int, cells_each: int) -> list[slice]:
    """Slices of `count` items, short enough that a work array stays in the processor's cache."""
    return blocks(count, max(1, _CELLS_IN_CACHE // max(1, cells_each)))


def equal_weights(chosen: np.ndarray) -> np.ndarray:
    return chosen / chosen.sum(axis=-1, keepdims=True)


def typical_size(errors: np.ndarray) -> float:
    """Of absolute errors or losses: their mean, unless a few outliers make it."""
    return float(min(errors.mean(), np.quantile(errors, 0.9) or np.inf))


def shaped_like(arrays: list[np.ndarray], flat: np.ndarray) -> list[np.ndarray]:
    """Views of `flat`, one after another, in the shapes of `arrays`."""
    parts = np.split(flat, np.cumsum([array.size for array in arrays[:-1]], dtype=int))
    return [part.reshape(array.shape) for part, array in zip(parts, arrays, strict=True)]


def medians(sample: np.ndarray) -> np.ndarray:
    """Of each column of a few rows, on which `np.median` spends most of its time on checks."""
    ordered = np.sort(sample, axis=0)
    return (ordered[(len(sample) - 1) // 2] + ordered[len(sample) // 2]) / 2


def is_plain(X: Any, dimensions: int = 2) -> bool:
    """An array of numbers, in which scikit-learn's slow checks of form would find nothing."""
    return type(X) is np.ndarray and X.ndim == dimensions and X.size > 0 and X.dtype.kind in "fiub"


def count_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """From an array, a sparse matrix, a data frame or a list."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if hasattr(X, "tocsr"):
        return X.tocsr()[rows]
    return [X[row] for row in rows] if isinstance(X, list | tuple) else X[rows]
