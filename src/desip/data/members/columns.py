"""Read members' outputs from their columns, by the same rules in training and for new rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from desip.core.errors import InputError
from desip.data.columns import as_numbers, as_text, kind_of, level_codes
from desip.data.frames import Key, columns_of

SUM_SLACK = 0.05  # Ten probabilities that are rounded to two decimals can miss 1 by this.
_SLACK = 1e-6  # Sums in single precision overshoot 1 by less.
_OR_AMOUNTS = "If the target holds amounts, set `task` to regression, or use a regressor."


def label_codes(column: pd.Series, classes: np.ndarray) -> np.ndarray:
    """Indices into `classes`, or -1. A number matches the label that spells it in any way."""
    labels = as_text(pd.Series(classes))
    rows, distinct = pd.factorize(column if column.dtype != object else as_text(column))
    codes = level_codes(cells := as_text(pd.Series(distinct)), list(labels))
    known, given = (pd.to_numeric(one, errors="coerce") for one in (labels, cells))
    if known.notna().all() and known.is_unique:
        codes = np.where(codes < 0, pd.Index(known).get_indexer(given), codes)
    return np.append(codes, -1)[rows]


def _refuse(column: pd.Series, where: np.ndarray, problem: str) -> None:
    if where.any():
        at = int(where.argmax())
        raise InputError(
            f"Row {column.index[at]} of column '{column.name}' holds '{column.iloc[at]}', {problem}"
        )


def _complete(column: pd.Series) -> pd.Series:
    if (gaps := column.isna().to_numpy()).any():
        raise InputError(
            f"Row {column.index[gaps.argmax()]} has no value in column '{column.name}', "
            f"and {gaps.sum()} of {len(gaps)} rows lack one. A member needs a prediction for "
            "every row. Fill the gaps, or train without the member or without these rows "
            "(`drop` or `complete_rows` for a file)."
        )
    return column


def _numbers(column: pd.Series) -> np.ndarray:
    """NaN where a cell is no finite number."""
    if kind_of(column) in ("number", "boolean"):
        numbers = as_numbers(column)
    else:
        numbers = pd.to_numeric(as_text(column), errors="coerce").to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _amounts(column: pd.Series) -> np.ndarray:
    numbers = _numbers(column)
    _refuse(column, np.isnan(numbers), "which is not a finite number.")
    return numbers


def _probabilities(column: pd.Series) -> np.ndarray:
    numbers = _amounts(column)
    _refuse(
        column,
        (numbers < -_SLACK) | (numbers > 1 + _SLACK),
        "which is not a probability. Divide percentages by 100, and turn log odds or other "
        f"scores into probabilities. {_OR_AMOUNTS}",
    )
    return numbers.clip(0, 1)


def _holds_labels(column: pd.Series, classes: np.ndarray) -> bool:
    if len(classes) != 2:
        return True
    codes, numbers = label_codes(column, classes), _numbers(column)
    if np.array_equal(codes, numbers):  # Both readings agree, and new rows may then hold either.
        return False
    no_probability = (numbers < 0) | (numbers > 1)
    whole = not (numbers % 1).any() and (no_probability & (codes >= 0)).any()
    return bool((codes >= 0).all() or np.isnan(numbers).mean() > 0.5 or whole)


@dataclass(frozen=True, eq=False)
class MemberColumns:
    """One member, as a model that looks its predictions up. Saved models hold its fields."""

    # One column of amounts or labels, or one for each class. Of two classes, one may be None.
    keys: list[Key | None]
    classes_: np.ndarray | None = None
    floor: float | None = None  # If given, an amount is raised to it and becomes log(1 + amount).

    @classmethod
    def of(
        cls,
        name: str,
        keys: Sequence[Key | None],
        X: Any,
        classes: np.ndarray | None,
        floor: float | None = None,
    ) -> Self:
        """The training rows settle whether a single column holds labels or probabilities."""
        member, wanted = cls(list(keys), classes, floor), 1 if classes is None else len(classes)
        if len(keys) not in (1, wanted) or not member.columns or (wanted > 2 and None in keys):
            each = "" if classes is None else f", or one for each of the classes {classes.tolist()}"
            raise InputError(f"Member '{name}' has the columns {list(keys)}, but needs one{each}.")
        if classes is None or len(keys) > 1 or _holds_labels(member._read(X)[0], classes):
            return member
        return cls([None, *keys], classes)

    @property
    def columns(self) -> list[Key]:
        return [key for key in self.keys if key is not None]

    @property
    def votes(self) -> bool:
        return self.classes_ is not None and len(self.keys) == 1

    def _read(self, X: Any) -> list[pd.Series]:
        return [_complete(column) for column in columns_of(X, self.columns)]

    def predict(self, X: Any) -> np.ndarray:
        if self.classes_ is not None:
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        amounts = _amounts(*self._read(X))
        return amounts if self.floor is None else np.log1p(amounts.clip(self.floor))

    def predict_proba(self, X: Any) -> np.ndarray:
        columns, classes = self._read(X), np.asarray(self.classes_)
        if self.votes:
            return np.eye(len(classes))[self._labels(columns[0], classes)]
        found = np.column_stack([_probabilities(column) for column in columns])
        if None in self.keys:
            return np.insert(found, self.keys.index(None), 1 - found[:, 0], axis=1)
        sums = found.sum(axis=1)
        if (off := np.abs(sums - 1) > SUM_SLACK).any():
            raise InputError(
                f"In row {columns[0].index[off.argmax()]} the probabilities in {self.columns} sum "
                f"to {sums[off][0]:.4g}. They must sum to 1 over the classes {classes.tolist()}."
            )
        return found / sums[:, None]

    @staticmethod
    def _labels(column: pd.Series, classes: np.ndarray) -> np.ndarray:
        if ((codes := label_codes(column, classes)) < 0).any():
            problem = f"which is not among the target's classes {classes.tolist()}."
            if (_numbers(column) % 1 > 0).any():
                problem = (
                    "which is no label. Probabilities need a column for every class of "
                    f"{classes.tolist()}: in a file named like 'model_{classes[0]}', and in "
                    f"`Precomputed` listed in a dict. {_OR_AMOUNTS}"
                )
            _refuse(column, codes < 0, problem)
        return codes


@dataclass(frozen=True)
class Given:
    """The members whose outputs a table holds, by name, and the table's other columns."""

    members: dict[str, MemberColumns]
    features: list[Key]
    classes: np.ndarray | None

    @classmethod
    def of(
        cls,
        layout: Mapping[str, Sequence[Key | None]],
        X: Any,
        keys: Sequence[Key],
        classes: np.ndarray | None,
        floor: float | None = None,
    ) -> Self:
        """`layout` has each member's columns, and `keys` all those of `X`."""
        members = {
            name: MemberColumns.of(name, own, X, classes, floor) for name, own in layout.items()
        }
        taken = Counter(key for member in members.values() for key in member.columns)
        if twice := [key for key, count in taken.items() if count > 1]:
            raise InputError(f"Column '{twice[0]}' is listed twice among the members.")
        return cls(members, [key for key in keys if key not in taken], classes)

    def outputs(self, X: Any) -> np.ndarray:
        """Rows x members (x classes), in the precision that any pool's outputs have."""
        members = self.members.values()
        if self.classes is None:
            return np.stack([member.predict(X) for member in members], axis=1)
        return np.stack([member.predict_proba(X).astype(np.float32) for member in members], axis=1)
