"""Encode what users hold in memory: arrays, and data frames with text, dates and gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from desip.core.arrays import is_plain
from desip.core.errors import InputError
from desip.data.columns import Columns, as_pandas, kinds_of
from desip.data.effects import Supervision
from desip.data.encoding import Encoder
from desip.data.names import plain

MAX_DENSE_CELLS = 10**9
_SUMS = 16
Key = str | int  # A column's name, or its position if the columns have no names.


def column_names(X: Any) -> list[str] | None:
    """None unless each column has a name of its own."""
    names = list(getattr(X, "columns", []))
    named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names) > 0
    return names if named else None


def as_table(X: Any) -> np.ndarray | pd.DataFrame:
    if hasattr(X, "toarray"):
        if X.shape[0] * X.shape[1] > MAX_DENSE_CELLS:
            raise InputError(f"A sparse X of shape {X.shape} is too large to make dense.")
        return X.toarray()
    X = as_pandas(X)
    return X if isinstance(X, pd.DataFrame) else np.reshape(np.asarray(X), (len(X), -1))


def columns_of(X: Any, keys: Sequence[Key]) -> list[pd.Series]:
    """A frame of them would take ten times as long to make, and each member asks for its own."""
    named = isinstance(X, pd.DataFrame) and X.columns.is_unique
    if named and all(isinstance(key, str) and key in X for key in keys):
        return [X[key] for key in keys]
    return [column for _, column in picked(X, keys).items()]


def picked(X: Any, keys: Sequence[Key]) -> pd.DataFrame:
    frame = pd.DataFrame(as_table(X), copy=False)
    if not any(isinstance(key, str) for key in keys):
        return frame.iloc[:, list(keys)]
    if lacking := [key for key in keys if key not in frame]:
        raise InputError(f"X lacks the columns {lacking}.")
    return frame[list(keys)]


def _values(X: np.ndarray | pd.DataFrame, names: list[str] | None, columns: Columns) -> np.ndarray:
    if X.shape[1] != (expected := len(columns.levels)):
        raise InputError(f"X has {X.shape[1]} features, but {expected} are expected.")
    if names is None and isinstance(X, np.ndarray) and X.dtype.kind in "fiub":
        return columns.values(pd.DataFrame(X)) if columns.nominal.any() else X
    return columns.values(_in_name_order(X, names))


def _in_name_order(X: np.ndarray | pd.DataFrame, names: list[str] | None) -> pd.DataFrame:
    """So that the order of a table's columns cannot change a result."""
    frame = pd.DataFrame(X, copy=False)
    if names is None:
        return frame
    named = frame if set(frame.columns) == set(names) else frame.set_axis(names, axis=1)
    return named[sorted(names, key=plain)]


def comparable(X: Any) -> np.ndarray:
    """Numbers for anything that members might take, which are equal where the rows are equal."""
    if hasattr(X, "toarray"):  # Sums over random sets of columns stand in for the columns.
        rng, width = np.random.default_rng(0), X.shape[1]
        return X @ (np.eye(_SUMS)[rng.integers(_SUMS, size=width)] * rng.random((width, 1)))
    if isinstance(X := as_table(X), np.ndarray) and X.dtype.kind in "fiub":
        return X
    if not X.shape[1]:
        return np.empty(X.shape)
    columns = (column for _, column in pd.DataFrame(X).items())
    return np.column_stack(
        [pd.factorize(one.astype("str") if one.dtype == object else one)[0] for one in columns]
    )


@dataclass(frozen=True)
class FrameValues:
    """From `X` to values: numbers and level indices, with their gaps."""

    names: list[str] | None  # As `X` had them.
    columns: Columns

    def kinds(self, X: Any) -> np.ndarray:
        """Of each variable."""
        return kinds_of(_in_name_order(as_table(X), self.names))

    def transform(self, X: Any, supervision: Supervision | None = None) -> np.ndarray:
        return _values(as_table(X), self.names, self.columns)


@dataclass(frozen=True)
class FrameEncoder(FrameValues):
    """From `X` to inputs."""

    encoder: Encoder

    @classmethod
    def fit(cls, X: Any, supervision: Supervision) -> Self:
        X = as_table(X)
        names = column_names(X)
        amounts = Columns([None] * X.shape[1])
        columns = amounts if is_plain(X) else Columns.of(_in_name_order(X, names))
        values = _values(X, names, columns)
        return cls(names, columns, Encoder.fit(values, columns.nominal, supervision))

    def native(self) -> FrameValues:
        return FrameValues(self.names, self.columns)

    def unscaled(self) -> Self:
        return replace(self, encoder=self.encoder.unscaled())

    def transform(self, X: Any, supervision: Supervision | None = None) -> np.ndarray:
        return self.encoder.transform(super().transform(X), supervision)
