"""From a file to a data frame whose columns are named but may still be text."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from desip.core.errors import InputError
from desip.core.files import files_of
from desip.data.reading.arff import parse_arff
from desip.data.reading.delimited import are_row_names, find_dialect, split_cells
from desip.data.reading.layout import find_table, header_row
from desip.data.reading.pieces import Pieces
from desip.data.reading.raw import Raw
from desip.data.reading.remarks import Known
from desip.data.reading.text import Lines
from desip.data.recipe import Recipe

MAX_BYTES = 2 * 10**9
_WORKBOOKS = (".xlsx", ".xlsm", ".ods")
_ARCHIVES = (".gz", ".bz2", ".xz", ".zst", ".zip", ".7z")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _delimited(lines: Lines, recipe: Recipe, known: Known) -> Raw[Pieces]:
    if not any(map(str.strip, lines)):
        raise InputError("It is empty.")
    separator, quote = find_dialect(lines, known.names if recipe.header else [], recipe.separator)
    grids = split_cells(lines, separator, quote, in_pieces=known.new_rows)
    row_names = partial(are_row_names, lines, separator)
    table, notes = find_table(grids, known, recipe.header, row_names)
    return Raw(table, separator, notes, hand_made=True)


def _is_workbook(path: Path) -> bool:
    """Some programs export delimited text under the name .xls."""
    if path.suffix.lower() != ".xls":
        return path.suffix.lower() in _WORKBOOKS
    with path.open("rb") as file:
        return file.read(4) in (b"\xd0\xcf\x11\xe0", b"PK\x03\x04")


def _sheet_rows(book: CalamineWorkbook, name: str, can_merge: bool) -> list[list]:
    """A cell that is merged downwards holds for each of its rows."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=can_merge)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if can_merge else []:
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row) and any(cell != "" for cell in row):  # Not under a tall title.
                row[column] = rows[top][column]
    return rows


def _workbook(path: Path, recipe: Recipe, known: Known) -> Raw[Pieces]:
    with CalamineWorkbook.from_path(path) as book:
        can_merge = path.suffix.lower() != ".ods"  # calamine does not read its merged ranges.
        cells = {name: _sheet_rows(book, name, can_merge) for name in book.sheet_names}
    sheets = {name: pd.DataFrame(rows, dtype=object) for name, rows in cells.items() if rows}
    likely = [name for name in sheets if header_row(sheets[name], known.names) is not None]
    likely = likely or list(sheets)
    if recipe.sheet is not None:
        likely = [name for name in sheets if name.casefold() == recipe.sheet.casefold()]
    if len(likely) != 1:
        raise InputError(
            f"Set `sheet` to the one that holds the table. Sheets with cells: {list(sheets)}."
        )
    table, notes = find_table([(sheets[likely[0]], None)], known, recipe.header)
    notes = [f"Read sheet '{likely[0]}'.", *notes]
    return Raw(table.map(lambda frame: frame.mask(frame == "")), notes=notes, hand_made=True)


def read_raw(path: Path, recipe: Recipe, known: Known) -> Raw[pd.DataFrame]:
    raw = read_pieces(path, recipe, known)
    return Raw(raw.frame.whole(), raw.separator, raw.notes, raw.hand_made)


def read_pieces(path: Path, recipe: Recipe, known: Known) -> Raw[Pieces]:
    """New rows of delimited text or Parquet come in several pieces if they are many."""
    if not (files := files_of(path)):
        raise InputError("The folder is empty." if path.is_dir() else "There is no such file.")
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        raise InputError(f"It is larger than the limit of {MAX_BYTES / 1e9:.0f} GB.")
    suffix = ".parquet" if path.is_dir() else path.suffix.lower()
    if suffix in _ARCHIVES:
        raise InputError("It is compressed. Unpack it first.")
    try:
        if _is_workbook(path):
            return _workbook(path, recipe, known)
        if suffix in (".parquet", ".pq"):
            from desip.data.reading.parquet import read_parquet  # It is slow to import.

            return read_parquet(path, in_pieces=known.new_rows)
        lines = Lines.of(path, recipe.encoding)
        if suffix == ".arff":
            return Raw(Pieces.of(parse_arff("\n".join(lines))))
        return _delimited(lines, recipe, known)
    except InputError:
        raise
    except (ValueError, OSError, csv.Error, CalamineError, pa.ArrowException) as error:
        raise InputError(f"It cannot be read as a {suffix or 'text'} table: {error}") from error
