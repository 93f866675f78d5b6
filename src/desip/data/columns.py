"""Turn the columns of a data frame into numbers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype


def as_text(column: pd.Series) -> pd.Series:
    # A missing value turns a column of integers into floats, so 3 and 3.0 must be one level.
    return column.astype("string").str.removesuffix(".0")


def levels_of(column: pd.Series) -> list[str]:
    return sorted(as_text(column).dropna().unique(), key=lambda level: (level.casefold(), level))


def as_numbers(column: pd.Series) -> np.ndarray:
    if is_datetime64_any_dtype(column):
        column = (column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(days=1)
    return pd.to_numeric(column).to_numpy(float, na_value=np.nan)


def _is_nominal(column: pd.Series) -> bool:
    column = column.infer_objects()
    numbers = is_numeric_dtype(column) or is_datetime64_any_dtype(column)
    return not (numbers or pd.api.types.infer_dtype(column) in ("floating", "integer", "empty"))


@dataclass(frozen=True)
class Columns:
    """For each column, its sorted levels if it is nominal and None if it holds numbers or dates."""

    levels: list[list[str] | None]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        return cls(
            [levels_of(column) if _is_nominal(column) else None for _, column in frame.items()]
        )

    @property
    def nominal(self) -> np.ndarray:
        return np.array([levels is not None for levels in self.levels])

    def values(self, frame: pd.DataFrame) -> np.ndarray:
        """Rows x variables. A level becomes its index, or -1 if it is new. Missing is NaN."""
        values = np.empty(frame.shape)
        for index, (levels, (_, column)) in enumerate(zip(self.levels, frame.items(), strict=True)):
            if levels is None:
                values[:, index] = as_numbers(column)
            else:
                codes = pd.Index(levels, dtype="string").get_indexer(as_text(column))
                values[:, index] = np.where(column.isna(), np.nan, codes)
        return values
