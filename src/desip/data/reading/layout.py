"""Find the table in a grid of cells that may also hold titles, gaps and remarks."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd

from desip.core.errors import InputError
from desip.data.columns import as_text
from desip.data.names import plain
from desip.data.reading.pieces import Pieces
from desip.data.reading.raw import skipped
from desip.data.reading.remarks import Known, remarks

HEADER_WITHIN = 100  # Rows from the top.
_NUMBER = re.compile(r"[-+.,\d]*(?:\de[-+]?\d+)?")
# Cells by row and column from 0, and for text how many cells each row was written with.
Grid = tuple[pd.DataFrame, list[int] | None]


def with_unique_names(frame: pd.DataFrame) -> pd.DataFrame:
    names: dict[str, None] = {}
    for place, label in enumerate(frame.columns):
        name = stem = str(label).strip() or f"Unnamed: {place}"
        repeat = 0
        while name in names:
            name = f"{stem}.{(repeat := repeat + 1)}"
        names[name] = None
    return frame.set_axis(list(names), axis=1)


def header_row(grid: pd.DataFrame, expected: list[str]) -> int | None:
    """The position of the first row with the most `expected` names, and then the most words."""
    wanted = {plain(name) for name in expected}

    def score(row: list[str]) -> tuple[int, int, int]:
        rest = [cell for cell in row[1:] if cell]  # The first column often has no name.
        return len(wanted & set(row)), sum(not _NUMBER.fullmatch(cell) for cell in rest), len(rest)

    scores = [score(list(map(plain, row))) for row in grid[:HEADER_WITHIN].to_numpy()]
    return scores.index(max(scores)) if scores and max(scores)[0] else None


def _filled_rows(grids: Iterable[Grid]) -> tuple[Pieces, pd.Series, pd.Series]:
    """The rows that have any cell, and for all rows the counts of filled and of written cells."""
    filled, written = [], []

    def stripped() -> Iterator[pd.DataFrame]:
        for grid, widths in grids:
            grid = grid.fillna("").set_axis(grid.index + 1)
            for label, column in grid.items():
                grid[label] = column.str.strip() if column.dtype == "str" else _stripped(column)
            filled.append((grid != "").sum(axis=1).astype(np.int32))
            written.append(pd.Series(widths or grid.shape[1], grid.index, np.int32))
            yield grid[filled[-1] > 0]

    pieces = Pieces.stored(stripped())
    columns = range(max(1, *(widths.max() for widths in written)))
    pieces = pieces.map(lambda piece: piece.reindex(columns=columns, fill_value=""))
    return pieces.drop([]), pd.concat(filled), pd.concat(written)


def find_table(
    grids: Iterable[Grid],
    known: Known,
    header: bool,
    are_row_names: Callable[[pd.Series], bool] = lambda cells: False,
) -> tuple[Pieces, list[str]]:
    """The named rows of consecutive `grids`, and notes on all others."""
    grid, filled, written = _filled_rows(grids)
    notes = skipped(filled.index[filled == 0], "without cells")
    filled, written = filled[filled > 0], written[filled > 0]
    if filled.empty:
        raise InputError("It is empty.")
    if not header:
        return grid.map(lambda piece: piece.rename(columns=str)), notes

    top = header_row(grid.rows(filled.index[:HEADER_WITHIN]), known.names)
    top = int(np.argmax(filled > 0.6 * filled.median())) if top is None else top
    names = list(as_text(grid.row(filled.index[top])))
    if all(_NUMBER.fullmatch(name.lower()) for name in names) and not set(known.names) & set(names):
        raise InputError("It has no header row. Add one, or set `header: false`.")
    notes += skipped(filled.index[:top], "above the header")
    body, width = grid.drop(filled.index[: top + 1]), written.iloc[top]
    for reason, rows in remarks(body, names, filled, written != width, known).items():
        notes += skipped(rows, reason)
        body = body.drop(rows)
    if (
        len(names) > width
        and (beyond := body.each(lambda piece: (piece.iloc[:, width:] != "").any(axis=1))).any()
    ):
        one_more = len(names) == width + 1 and (written[body.index] > width).all()
        if not (one_more and are_row_names(body.column(0))):
            raise InputError(
                f"Row {beyond.idxmax()} has more cells than the header's {width}. "
                "Put quotes around values that hold the separator, or set `separator`."
                + " If each row starts with its name, add a header cell for that."
                * bool(one_more)
            )
        names = ["", *names[:-1]]
        notes.append("Took each row's first cell for its name, as the header is one cell short.")
    return body.map(lambda piece: piece.set_axis(names, axis=1)), notes


def _stripped(column: pd.Series) -> pd.Series:
    cells = [cell.strip() if isinstance(cell, str) else cell for cell in column]
    return pd.Series(cells, column.index, object)
