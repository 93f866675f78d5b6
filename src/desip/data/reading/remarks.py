"""Rows under the header that cannot be data: units, notes, and the header again."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from desip.data.columns import as_text
from desip.data.reading.cells import MISSING, NO_AMOUNT
from desip.data.reading.dates import DATE
from desip.data.reading.pieces import Pieces
from desip.data.reading.totals import CLOSING, SUMMARY

_AMOUNT = re.compile(rf"[\W\d]*\d[\W\d]*(?:e[-+]?\d+)?|{DATE}", re.I)
_UNIT = re.compile(
    r"[(\[].*|.*[%$¢-¥₠-⃀°µ²³/].*|[kcm]?(?:[glms]|wh?|hz|pa)\d?|(?:sq\.? ?)?(?:ft|in|m)|usd|eur|gbp"
    r"|(?:lb|year|yr|month|day|hour|min|unit)s?|h|count",
    re.I,
)
_PROSE = re.compile(r"[(\[*†©].*|.*: .*|\W{3,}|\S+(?: \S+){3,}")
_MEASURE = re.compile(r"[^\w(\[*†©]*\d\S*(?: \S+){0,2}")  # Such as 2.5 kg.
_SAMPLE = 50  # The rows that show which columns hold amounts.


@dataclass(frozen=True)
class Known:
    """What is known of a table before it is read."""

    names: list[str]  # Of some of its columns.
    missing: list[str] = field(default_factory=list)
    levels: frozenset[str] = frozenset()  # Of a model's columns.
    new_rows: bool = False  # Each needs a prediction, so a doubtful row counts as data.


def _is_rule(cells: pd.Series) -> bool:
    return bool(cells.str.fullmatch("[-=+]+").all() and (cells.str.len() > 2).any())


def _headers(body: pd.DataFrame, names: list[str]) -> list[int]:
    alike = body.index[as_text(body[0]) == names[0]]
    return [row for row in alike if list(as_text(body.loc[row])) == names]


def _comments(body: pd.DataFrame, lone: pd.Series, ragged: pd.Series, known: Known) -> list[int]:
    """A cell such as #12 can be a value, so a comment must also differ from a row in shape."""
    first = as_text(body[0])
    if (first := first[first.str.startswith("#") & ~first.isin(known.levels)]).empty:
        return []
    lone, ragged = lone[first.index], ragged[first.index]
    return list(first.index[first.str.startswith("# ") & (lone | ragged) | lone & ragged])


def remarks(
    body: Pieces, names: list[str], filled: pd.Series, ragged: pd.Series, known: Known
) -> dict[str, list[int]]:
    """Row numbers by the reason to skip them. `filled` counts each row's cells."""
    blank, top = MISSING | {one.lower() for one in known.missing}, body.rows(body.index[:_SAMPLE])

    def valued(cells: pd.Series) -> pd.Series:
        text = as_text(cells)
        return text[~(text.str.lower().isin(blank) | text.str.fullmatch(NO_AMOUNT, case=False))]

    def is_amount(text: pd.Series) -> np.ndarray:
        return np.array([bool(_AMOUNT.fullmatch(cell)) for cell in text], bool)

    def holds_amounts(column: int, apart_from: int) -> bool:
        found = is_amount(valued(top[column].drop(apart_from, errors="ignore")))
        return bool(found.sum() > len(found) / 2)

    def is_level(row: int, column: int) -> bool:
        cell = body.row(row)[column]
        return cell in known.levels or sum((piece[column] == cell).sum() for piece in body) > 1

    def is_units(row: int) -> bool:
        """Words stand above amounts, and no cell is a value of its column."""
        cells = valued(body.row(row))
        if is_amount(cells).any() or any(is_level(row, column) for column in cells.index):
            return False
        if known.new_rows and (
            any(map(_MEASURE.fullmatch, cells)) or not any(map(_UNIT.fullmatch, cells))
        ):
            return False
        misplaced = [column for column in cells.index if holds_amounts(column, row)]
        return len(misplaced) > 1 or len(misplaced) == len(cells) == 1 < len(names)

    def is_total(row: int) -> bool:
        """A word like "Total" stands in place of an amount."""
        cells = valued(body.row(row))[:1]
        return any(
            re.fullmatch(SUMMARY, cell, re.I)
            and holds_amounts(column, row)
            and not is_level(row, column)
            for column, cell in cells.items()
        )

    def is_footnote(row: int) -> bool:
        cell = valued(body.row(row))
        if cell.empty or is_amount(cell).any() or is_level(row, column := cell.index[0]):
            return False
        set_apart = row - 1 not in filled.index or row - 1 in notes
        if known.new_rows:
            text = cell[column]
            return not _MEASURE.fullmatch(text) and bool(set_apart or _PROSE.fullmatch(text))
        return bool(ragged[row] or set_apart or ": " in cell[column] or holds_amounts(column, row))

    lone = (filled == 1) & (len(names) > 1)
    again: list[int] = []
    notes: list[int] = []
    for piece in body:
        again += _headers(piece, names)
        notes += _comments(piece, lone, ragged, known)
    # Database clients underline the header.
    ruled = [row for row in top.index[:1] if _is_rule(as_text(top.loc[row]))]
    rest = body.drop(again + notes + ruled).index
    full = rest[~rest.isin(lone.index[lone])]
    for row in rest[rest > max(full[-1:], default=np.inf)][:_SAMPLE]:
        notes += [row] * is_footnote(row)
    rest = rest[~rest.isin(notes)]
    units = [row for row in rest[:1] if is_units(row)]
    return {
        "with the header again": again,
        "of dashes": ruled,
        "of notes": sorted(notes),
        "of units": units,
        "of totals": [row for row in rest[len(units) :][-CLOSING:] if is_total(row)],
    }
