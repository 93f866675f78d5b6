"""Read new rows the way that a model's own table was read."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from desip.core.errors import InputError
from desip.data.columns import as_numbers, as_text, kind_of, level_codes, levels_of
from desip.data.identifiers import is_free_text
from desip.data.names import find_column
from desip.data.reading.formats import naming, read_pieces
from desip.data.reading.layout import with_unique_names
from desip.data.reading.pieces import Pieces
from desip.data.reading.raw import counted, skipped
from desip.data.reading.remarks import Known
from desip.data.reading.style import Style
from desip.data.reading.totals import summary_labels, total_rows
from desip.data.reading.values import type_pieces
from desip.data.recipe import Recipe


def _learnt(column: pd.Series, style: Style) -> Style:
    style = replace(style, kind=kind_of(column), dtype=str(column.dtype))
    if style.kind == "nominal":
        text = as_text(column)  # Lists and records cannot be compared as they are.
        distinct = column[(text.notna() & ~text.duplicated()).to_numpy()]
        cells = dict(zip(as_text(distinct), distinct.tolist(), strict=True))
        coded = any(type(cell) in (bool, int, float) for cell in cells.values())
        if not coded and is_free_text(text):
            return style
        levels = levels_of(distinct)
        return replace(style, levels=levels, values=[*map(cells.get, levels)] if coded else None)
    numbers = as_numbers(column)
    if not len(numbers := numbers[np.isfinite(numbers)]):
        return style
    span = float(numbers.min()), float(numbers.max())
    year = 1970 + int(sum(span) / 2 // 365.25) if style.kind == "date" else None
    return replace(style, span=span, year=year)


def _as_given(column: pd.Series, style: Style) -> pd.Series:
    if style.levels is not None:
        codes = level_codes(as_text(column), style.levels)
        cells = np.array([*(style.values or style.levels), None], object)[codes]
        column = column.astype(object).mask(codes >= 0, cells)
    elif style.kind == "date" and ", " in style.dtype:  # It had a time zone.
        column = column.dt.tz_localize("UTC")
    return column


def _can_cast(column: pd.Series, style: Style) -> bool:
    try:
        cast = column.astype(style.dtype)
    except (TypeError, ValueError):  # Integers with gaps, say.
        return False
    return style.kind != "number" or bool((cast == column)[column.notna()].all())


def _novel(column: pd.Series, style: Style) -> tuple[pd.Series, bool]:
    """The cells unlike any in training, and whether a wrong century may be the cause."""
    if style.levels is not None:
        return column[column.notna() & (level_codes(as_text(column), style.levels) < 0)], False
    if style.span is None:
        return column[:0], False
    (low, high), numbers = style.span, as_numbers(column)
    # Far is more than the range's own width beyond it.
    far = (numbers < 2 * low - high) | (numbers > 2 * high - low)
    beyond = style.short_years and (abs(column.dt.year - style.year) > 50).to_numpy()
    return column[far | beyond], bool(np.any(beyond))


def _novelty(style: Style, by_century: bool) -> str:
    if style.span is None:
        return "a level that training did not have"
    if not by_century:
        return "a value far outside the training range"
    first, last = (np.datetime64(int(day), "D").item().year for day in style.span)
    return (
        "a date far from training, whose two-digit years were taken "
        f"for {first} to {last} (if wrongly, train with years in full)"
    )


@dataclass(frozen=True)
class Reading:
    """How a table was read. Saved models hold its fields by name."""

    styles: dict[str, Style]  # Of each input column, by name.
    missing: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, frame: pd.DataFrame, written: Mapping[str, Style], missing: list[str]) -> Self:
        """From the typed training rows, and how their columns of text were written."""
        return cls(
            {name: _learnt(frame[name], written.get(name, Style())) for name in frame}, missing
        )

    @property
    def kinds(self) -> dict[str, str]:
        return {name: style.kind for name, style in self.styles.items()}

    def only(self, columns: Collection[object] | None) -> Self:
        """Without the other columns, unless `columns` is None."""
        if columns is None:
            return self
        return replace(self, styles={k: one for k, one in self.styles.items() if k in columns})

    def read(self, path: Path, recipe: Recipe) -> tuple[Pieces, list[str]]:
        """The same columns of another file, and notes. `recipe` holds the user's options for it."""
        levels = frozenset(level for one in self.styles.values() for level in one.levels or [])
        known = Known(list(self.styles), [*self.missing, *recipe.missing], levels, new_rows=True)
        with naming(path):
            raw = read_pieces(path, recipe, known)
            names = [str(name).strip() for name in raw.frame.columns]
            for name in self.styles:
                if names.count(name) > 1 and f"{name}.1" not in self.styles:
                    raise InputError(f"Two columns are named '{name}'. Rename one.")
            table, notes = self._typed(raw.frame.map(with_unique_names), recipe, raw.separator)
        notes = raw.notes + notes
        if raw.hand_made:
            totals = total_rows(table, summary_labels(raw.frame, levels), unlabelled=False)
            table, notes = table.drop(totals), notes + skipped(totals, "of totals")
        return table, [*notes, *self._novelties(table)]

    def found_in(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The columns, by name and in their first order, with their values untouched."""
        found = [find_column(name, frame.columns) for name in self.styles]
        if (picked := frame[found]).shape[1] > len(found):
            twice = picked.columns[picked.columns.duplicated()][0]
            raise InputError(f"Two columns are named '{twice}'. Rename one.")
        return picked.set_axis(list(self.styles), axis=1)

    def typed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The columns, with cells that are still text given their column's kind."""
        return self._typed(Pieces.of(frame), Recipe(""), "")[0].whole()

    def _typed(self, table: Pieces, recipe: Recipe, separator: str) -> tuple[Pieces, list[str]]:
        if next(iter(table := table.map(self.found_in))).empty:
            raise InputError("It has no rows.")
        recipe = replace(recipe, missing=[*self.missing, *recipe.missing])
        return type_pieces(table, recipe, separator, self.styles)

    def as_fitted(self, table: Pieces) -> Pieces:
        """Columns from a file in the types that a user's own members were fitted on."""

        def as_given(piece: pd.DataFrame) -> pd.DataFrame:
            return pd.DataFrame({key: _as_given(piece[key], self.styles[key]) for key in piece})

        table, casts = table.map(as_given), self.styles
        for piece in table:  # A column has one type, wherever the file is cut.
            casts = {name: one for name, one in casts.items() if _can_cast(piece[name], one)}
        types = {name: one.dtype for name, one in casts.items()}
        for name in [name for name in types if types[name] == "category"]:
            distinct = pd.concat([piece[name].drop_duplicates() for piece in table])
            types[name] = distinct.astype("category").dtype
        return table.map(lambda piece: piece.astype(types))

    def _novelties(self, table: Pieces) -> Iterator[str]:
        counts, examples, by_century = Counter[str](), dict[str, str](), set[str]()
        for piece in table:
            for name, style in self.styles.items():
                found, beyond = _novel(piece[name], style)
                counts[name] += len(found)
                by_century |= {name} if beyond else set()
                if len(found):
                    examples.setdefault(name, f"'{found.iloc[0]}' in row {found.index[0]}")
        for name, count in (+counts).items():
            what = _novelty(self.styles[name], name in by_century)
            rows = counted(count, "row")
            yield f"Column '{name}' has {rows} with {what}, such as {examples[name]}."
