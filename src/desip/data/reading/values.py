"""Give a table's columns their values. Only text is parsed.

A spelling with two readings is settled by its own column or an option, then by the rest of its
file. A model's reading holds unless the file contradicts it. Failing those, reading stops.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from desip.core.errors import InputError
from desip.data.columns import as_dates, as_durations, kind_of
from desip.data.reading.cells import Cells
from desip.data.reading.dates import DATE_MARKS, Dates, Durations
from desip.data.reading.kinds import infer_kind
from desip.data.reading.numerals import Numerals
from desip.data.reading.pieces import Pieces, joined
from desip.data.reading.style import Style
from desip.data.recipe import Recipe

_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True)
_TRUTH |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False)
_USUAL_MARK = {",": ".", ";": ","}  # By separator.
_UNPARSED = {
    "number": lambda column: column.astype(float),
    "boolean": lambda column: column.astype("boolean"),
    "date": as_dates,
    "duration": as_durations,
}


class Survey:
    """What a table's cells show, before any is read. `given` is known beforehand."""

    def __init__(self, frame: pd.DataFrame, recipe: Recipe, given: Mapping[str, Style]) -> None:
        self.frame, self.recipe = frame, recipe
        self.styles = {name: given.get(name, Style()) for name in frame}
        self.texts: dict[str, Cells] = {}
        self.numerals: dict[str, Numerals] = {}
        self.dates: dict[str, Dates] = {}
        self.durations: dict[str, Durations] = {}
        for name, column in frame.items():
            self.styles[name] = replace(self.styles[name], kind=self._look_at(name, column))

    def _look_at(self, name: str, column: pd.Series) -> str:
        kind = self.styles[name].kind
        if (own := kind_of(column)) != "nominal" and kind in ("", own):
            return own
        cells = self.texts[name] = Cells(column, self.recipe.missing)
        if kind in ("", "number"):
            candidate = Numerals(cells)
            if (kind := kind or infer_kind(candidate)) == "number":
                self.numerals[name] = candidate
        if kind == "date":
            self.dates[name] = Dates(cells)
        if kind == "duration":
            self.durations[name] = Durations(cells)
        return kind

    @property
    def witnesses(self) -> pd.DataFrame:
        """A few rows, beside which any others are read as they would be beside all of these."""
        columns = [*self.numerals.values(), *self.dates.values(), *self.durations.values()]
        telling = [row for column in columns for row in column.telling]  # type: ignore[attr-defined]
        return self.frame[self.frame.index.isin(telling)]

    def typed(
        self, separator: str, training: bool
    ) -> tuple[pd.DataFrame, dict[str, Style], list[str]]:
        """The typed columns, how each was written, and notes."""
        frame, recipe, styles, values = self.frame, self.recipe, dict(self.styles), {}
        marks = _decimal_marks(self.numerals, styles, recipe, separator)
        orders = _date_orders(self.dates, styles, recipe)
        notes = _overruled(styles, marks, orders, recipe)
        for name, style in self.styles.items():
            if (cells := self.texts.get(name)) is None:
                values[name] = _UNPARSED[style.kind](frame[name].dropna()).reindex(frame.index)
                continue
            if style.kind == "nominal":
                levels = cells.merged_levels() if training else cells.levels(style.levels or [])
                values[name] = levels.astype("category")
                continue
            if style.kind == "boolean":
                values[name] = _booleans(cells)
                continue
            cells.require(cells.typed_kinds.replace("boolean", "number") == style.kind, style.kind)
            if style.kind == "number":
                parsed = self.numerals[name].read(marks[name], None if training else style)
                unit = self.numerals[name].unit
                styles[name] = replace(style, decimal=marks[name], separator=separator, unit=unit)
            elif style.kind == "date":
                dates = self.dates[name]
                if training and recipe.day_first is None:
                    dates.check_year_is_last()
                parsed = dates.read(orders[name], year := style.year or dates.middle)
                short = parsed[dates.years.index[dates.years < 100]].dt.year
                styles[name] = replace(
                    style, day_first=orders[name], year=year, short_years=len(short) > 0
                )
                if len(short):
                    notes.append(
                        f"Took the two-digit years in '{name}' for {short.min()} to {short.max()}. "
                        "If that is wrong, write them in full."
                    )
            else:
                parsed = self.durations[name].read()
            values[name] = cells.spread(parsed, _UNPARSED[style.kind](cells.typed))

        codes = pd.to_numeric(pd.Series(recipe.missing, dtype=object), errors="coerce").dropna()
        for name in (name for name in frame if styles[name].kind == "number"):
            values[name] = values[name].where(np.isfinite(values[name]) & ~values[name].isin(codes))
        return pd.DataFrame(values, frame.index), styles, notes


def type_pieces(
    pieces: Pieces, recipe: Recipe, separator: str, given: Mapping[str, Style]
) -> tuple[Pieces, list[str]]:
    """New rows, typed as they would be in one piece, and notes.

    Each piece is read beside the witnesses of those before it. If later rows change the reading,
    or settle what it left unclear, it is read again beside the witnesses of all.
    """
    witnesses: list[pd.DataFrame] = []
    readings: list[dict[str, Style] | None] = []
    notes: list[str] = []

    def surveyed(piece: pd.DataFrame) -> Survey:
        rows = joined([*(one[~one.index.isin(piece.index)] for one in witnesses), piece])
        return Survey(rows.sort_index(), recipe, given)

    def first_try(piece: pd.DataFrame) -> pd.DataFrame:
        survey = surveyed(piece)
        witnesses[:] = [survey.witnesses] if len(pieces) > 1 else []
        try:
            typed, styles, notes[:] = survey.typed(separator, training=False)
        except InputError:
            readings.append(None)
            return piece[[]]
        readings.append(styles)
        return typed.loc[piece.index]

    def settled(piece: pd.DataFrame, typed: pd.DataFrame, reading: object) -> pd.DataFrame:
        if reading is not None and readings[-1] in (reading, None):
            return typed
        return surveyed(piece).typed(separator, training=False)[0].loc[piece.index]

    typed = Pieces.stored(map(first_try, pieces))
    if readings[-1] is None or any(reading != readings[-1] for reading in readings):
        typed = Pieces.stored(map(settled, pieces, typed, readings))
    return typed, notes


def _overruled(
    styles: dict[str, Style],
    marks: dict[str, str | None],
    orders: dict[str, dict[str, bool]],
    recipe: Recipe,
) -> list[str]:
    """Notes on where a file's own cells changed a model's reading."""
    changed: dict[str, list[str]] = {}
    for name, mark in marks.items():
        if styles[name].decimal and mark not in (None, styles[name].decimal, recipe.decimal):
            changed.setdefault(f"'{mark}' as the decimal mark", []).append(name)
    for name, order in orders.items():
        for day_first in {*order.values()} - {*styles[name].day_first.values(), recipe.day_first}:
            if styles[name].day_first:
                changed.setdefault(f"the {'day' if day_first else 'month'} first", []).append(name)
    return [
        f"Read {names} with {how}, unlike in training, as cells of this file fit only that."
        for how, names in changed.items()
    ]


def _booleans(cells: Cells) -> pd.Series:
    parsed = cells.text.str.lower().map(_TRUTH)
    typed = cells.typed.map(lambda cell: {0: False, 1: True}.get(cell))
    cells.require(pd.concat([parsed.notna(), typed.notna()]), "truth value")
    return cells.spread(parsed.astype("boolean"), typed.astype("boolean"))


def _decimal_marks(
    columns: dict[str, Numerals], styles: dict[str, Style], recipe: Recipe, separator: str
) -> dict[str, str | None]:
    shown = {name: one.shown_mark for name, one in columns.items() if one.shown_mark}
    as_trained = all(styles[name].decimal == mark for name, mark in shown.items())
    in_file = set(shown.values())

    def settled(name: str) -> str | None:
        if mark := shown.get(name) or recipe.decimal:
            return mark
        if as_trained and (mark := styles[name].decimal):
            moved = separator != styles[name].separator and _USUAL_MARK.get(separator, mark) != mark
            return None if moved and mark not in in_file else mark
        if in_file:
            return next(iter(in_file)) if len(in_file) == 1 else None
        pointed = columns[name].digits.str.contains(".", regex=False).any()
        plausible = pointed and separator != ";" and columns[name].point_is_plausible()
        return "." if plausible else None

    return {name: settled(name) for name in columns}


def _date_orders(
    columns: dict[str, Dates], styles: dict[str, Style], recipe: Recipe
) -> dict[str, dict[str, bool]]:
    shown = {name: one.shown_day_first for name, one in columns.items()}
    shown = {name: order for name, order in shown.items() if order is not None}
    as_trained = all(order in styles[name].day_first.values() for name, order in shown.items())
    in_file = set(shown.values())

    def settled(name: str) -> dict[str, bool]:
        order = shown.get(name) if recipe.day_first is None else recipe.day_first
        if order is None and as_trained and styles[name].day_first:
            return styles[name].day_first
        if order is None and len(in_file) == 1:
            order = next(iter(in_file))
        return {} if order is None else dict.fromkeys(DATE_MARKS, order)

    return {name: settled(name) for name in columns}
