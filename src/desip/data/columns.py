"""The kinds of a data frame's columns, and their values as numbers. Files and frames share them."""

import datetime as dt
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from desip.core.errors import InputError

_KIND_OF_DTYPE = {"b": "boolean", "M": "date", "m": "duration"} | dict.fromkeys("iuf", "number")
_KIND_OF_TYPE: dict[Any, str] = {
    bool | np.bool_: "boolean",
    dt.date | np.datetime64 | pd.Period: "date",
    dt.time | dt.timedelta | np.timedelta64: "duration",
    Real | Decimal: "number",
}
EXACT_BELOW = 2**53  # From here on, a float cannot hold every whole number.
_REAL_YEARS = 1000, 2899  # Databases write 0001-01-01 or 9999-12-31 for "no date".
_DAY = np.timedelta64(1, "D")


def is_frame(X: Any) -> bool:
    return hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns")


def as_pandas(X: Any) -> Any:
    """A table of polars, Arrow or the like as a pandas frame, and anything else as it is."""
    if isinstance(X, pd.DataFrame) or not is_frame(X):
        return X
    return pa.table(X).to_pandas(date_as_object=False, integer_object_nulls=True)


def kind_of_type(cell_type: type) -> str:
    kinds = (kind for types, kind in _KIND_OF_TYPE.items() if issubclass(cell_type, types))
    return next(kinds, "nominal")


def kind_of(column: pd.Series) -> str:
    """One of number, boolean, date, duration and nominal. Text is never parsed here."""
    if isinstance(column.dtype, pd.CategoricalDtype | pd.StringDtype):
        return "nominal"
    if isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_dictionary(
        column.dtype.pyarrow_dtype
    ):
        return "nominal"  # Arrow's own categories.
    if (kind := _KIND_OF_DTYPE.get(column.dtype.kind)) is None:
        kinds = set(map(kind_of_type, set(map(type, column.dropna()))))
        mixed = "nominal" if kinds - {"number", "boolean"} else "number"
        kind = kinds.pop() if len(kinds) == 1 else mixed
    if kind == "number" and column.dtype.kind != "f":
        numbers = column.dropna().astype(float)
        if numbers.abs().max() >= EXACT_BELOW and numbers.nunique() < column.nunique():
            return "nominal"  # Keys, which would merge as amounts.
    return kind


def kinds_of(frame: pd.DataFrame) -> np.ndarray:
    return np.array([kind_of(column) for _, column in frame.items()], str)


def as_dates(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column.astype(object)
    return pd.to_datetime(column, utc=True).dt.tz_localize(None).dt.as_unit("us")


def _since_midnight(cell: Any) -> Any:
    if isinstance(cell, dt.time):
        return dt.datetime.combine(dt.date.min, cell, tzinfo=None) - dt.datetime.min
    return cell


def as_durations(column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, np.dtypes.TimeDelta64DType):
        column = column.astype(object).map(_since_midnight)
    return pd.to_timedelta(column).dt.as_unit("us")


def as_numbers(column: pd.Series) -> np.ndarray:
    """Dates and durations count days."""
    if (kind := kind_of(column)) == "date":
        dates = as_dates(column)
        real = dates.where(dates.dt.year.between(*_REAL_YEARS))
        return (real.to_numpy() - np.datetime64(0, "us")) / _DAY
    if kind == "duration":
        return as_durations(column).to_numpy() / _DAY
    try:
        return column.astype(object if kind == "nominal" else column.dtype).to_numpy(
            float, na_value=np.nan
        )
    except (ValueError, TypeError) as error:
        raise InputError(f"Column '{column.name}' held no text in training: {error}") from error


def _cell_as_text(cell: Any) -> str:
    # A missing value turns a column of integers into floats, so the number 3.0 is the level 3.
    return str(cell).removesuffix(".0") if isinstance(cell, float | np.floating) else str(cell)


def as_text(column: pd.Series) -> pd.Series:
    if column.dtype == "category":
        spelt = as_text(column.cat.categories.to_series()).array
        return pd.Series(spelt.take(column.cat.codes.to_numpy(), allow_fill=True), column.index)
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind in "OSV":
        # Arrow cannot cast lists, records or bytes to text.
        column = pd.Series(pa.array(column).to_pylist(), column.index, object)
    if column.dtype == object:
        cells = [_cell_as_text(cell) for cell in column]
        return pd.Series(cells, column.index, "str").where(column.notna())
    text = column.astype("str")
    return text.str.removesuffix(".0") if column.dtype.kind == "f" else text


def levels_of(column: pd.Series) -> list[str]:
    return sorted(as_text(column).dropna().unique(), key=lambda level: (level.casefold(), level))


def folded(level: str) -> str:
    """Without the letter case, the form of accents, or the point that exports give an integer."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", unicodedata.normalize("NFC", level).casefold())


def level_codes(text: pd.Series, levels: list[str]) -> np.ndarray:
    """Indices into `levels`, or -1. A new spelling counts if just one level can be meant."""
    codes = pd.Index(levels, dtype="str").get_indexer(text)
    if (new := (codes < 0) & text.notna().to_numpy()).any():
        meant: dict[str, int] = {}
        for code, level in enumerate(map(folded, levels)):
            # Spreadsheets drop the zeros before a code.
            for spelling in {level, re.sub(r"^0+(\d+)$", r"\1", level)}:
                meant[spelling] = -1 if spelling in meant else code
        codes[new] = [meant.get(folded(cell), -1) for cell in text[new]]
    return codes


@dataclass(frozen=True)
class Columns:
    """For each column, its sorted levels if it is nominal and None if it holds amounts."""

    levels: list[list[str] | None]
    trimmed: str = ""  # An ending that the levels were stored without.

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        levels: list[list[str] | None] = [None] * frame.shape[1]
        for place, dtype in enumerate(frame.dtypes):
            # Taking a column out is slow, and floats are always amounts.
            if dtype.kind != "f" and kind_of(column := frame.iloc[:, place]) == "nominal":
                levels[place] = levels_of(column)
        return cls(levels)

    @property
    def nominal(self) -> np.ndarray:
        return np.array([levels is not None for levels in self.levels], bool)

    def values(self, frame: pd.DataFrame) -> np.ndarray:
        """Rows x variables. A level becomes its index, or -1 if it is new. Missing is NaN."""
        values = np.empty(frame.shape)
        for index, (levels, (_, column)) in enumerate(zip(self.levels, frame.items(), strict=True)):
            values[:, index] = as_numbers(column) if levels is None else self._codes(column, levels)
        return values

    def _codes(self, column: pd.Series, levels: list[str]) -> np.ndarray:
        text = as_text(column)
        text = text.str.removesuffix(self.trimmed) if self.trimmed else text
        return np.where(column.isna(), np.nan, level_codes(text, levels))
