"""Split text into a grid of cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, count, islice
from operator import eq
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from desip.core.errors import InputError
from desip.data.names import plain
from desip.data.reading.layout import HEADER_WITHIN, Grid
from desip.data.reading.pieces import check_fits_whole, rows_in_piece
from desip.data.reading.text import Lines

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = ",;\t| "
_ONE_COLUMN = "\x1f"  # A separator that no text holds.
_SAMPLE_LINES = 200


def _sample(text: Lines) -> list[str]:
    return list(islice(filter(None, text), _SAMPLE_LINES))


def find_dialect(text: Lines, expected: list[str], given: str | None) -> tuple[str, str]:
    """The separator and the quote. A sniffer decides what the `expected` names leave open."""
    if given is not None:
        if len(separator := {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)) != 1:
            raise InputError(f"`separator` must be one character, 'tab' or 'space'. Got '{given}'.")
        return separator, '"'
    if declared := re.match(r'"?sep=(.)', next(iter(text)), re.I):
        return declared[1], '"'
    wanted, lines = set(map(plain, expected)), _sample(text)

    def names_found(separator: str) -> tuple[int, bool]:
        rows = (next(_reader([line], separator, '"')) for line in lines[:HEADER_WITHIN])
        found = ((len(wanted & set(map(plain, row))), len(row) > 1) for row in rows)
        return max((one for one in found if one[0]), default=(0, True))

    found = {separator: names_found(separator) for separator in SEPARATORS}
    likely = [separator for separator in SEPARATORS if found[separator] == max(found.values())]
    if not found[likely[0]][1]:
        return _ONE_COLUMN, '"'
    if len(likely) == 1:
        return likely[0], '"'
    from clevercsv import Detector  # Slow to import, and seldom needed.

    dialect = Detector().detect("\n".join(lines)[:50_000], delimiters=likely)
    if dialect is None:
        raise InputError("Its separator is unclear. Set `separator`.")
    return dialect.delimiter or _ONE_COLUMN, dialect.quotechar or '"'


def _reader(lines: Iterable[str], separator: str, quote: str) -> "Reader":
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)


def _rows(text: Lines, separator: str, quote: str) -> Iterator[tuple[str, int]]:
    """Each row, and its count of cells. Stray quotes would join rows, so no cell may hold any."""

    def shape(line: str) -> tuple[bool, ...]:
        return tuple(bool(re.match(r"\W*\d", cell)) for cell in line.split(separator))

    def spanning(lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            spanned.append(line)
            yield line

    @cache
    def usual() -> set[tuple[bool, ...]]:
        shapes = {shape(line) for line in _sample(text) if line.count(quote) % 2 == 0}
        return {one for one in shapes if len(one) == max(map(len, shapes))}

    for number, line in enumerate(lines := iter(text), 1):
        if quote not in line and separator != " ":  # Counting is much faster than parsing.
            yield line, line.count(separator) + 1
            continue
        spanned: list[str] = []
        try:
            width = len(next(_reader(spanning(chain([line], lines)), separator, quote)))
            if (
                len(spanned) > 1
                and sum(shape(one) in usual() for one in spanned) > len(spanned) / 2
            ):
                raise csv.Error("it holds other rows")
        except csv.Error as error:
            raise InputError(
                f"Row {number} opens a quote that it does not close: {error}. "
                f"Delete the quote, or write it as {quote * 4}."
            ) from error
        yield "\n".join(spanned), width


def are_row_names(text: Lines, separator: str, cells: pd.Series) -> bool:
    """R gives its row names no header cell. It quotes both, or they count the rows."""
    quoted = (line.startswith('"') for line in text)
    if next(quoted) and sum(quoted) >= len(cells) and cells.is_unique:
        return True
    # With commas, a count may as well be an id before a number such as 1,250.
    return separator != "," and any(all(map(eq, cells, map(str, count(one)))) for one in (0, 1))


def _grid(rows: list[str], separator: str, quote: str, width: int) -> pd.DataFrame:
    text = "\n".join([*rows, ""])
    if quote not in text and separator != " ":  # Splitting is much faster than parsing.
        cells = pc.split_pattern(pa.array(rows, pa.large_string()), separator)
        cells = pc.list_slice(cells, 0, width, return_fixed_size_list=True).values
        places = np.arange(0, len(cells), width)
        return pd.DataFrame({at: pd.array(cells.take(places + at), "str") for at in range(width)})
    return pd.read_csv(
        io.BytesIO(text.encode()),
        sep=separator,
        engine="c" if separator.isascii() else "python",
        quotechar=quote,
        names=range(width),
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )


def split_cells(text: Lines, separator: str, quote: str, in_pieces: bool) -> Iterator[Grid]:
    longest = max(sample := _sample(text), key=len)
    size = rows_in_piece(longest.count(separator) + 1, len(longest)) if in_pieces else None
    if not in_pieces:
        width = 1 + int(np.median([line.count(separator) for line in sample]))
        check_fits_whole(text.count(), width)
    rows, done = _rows(text, separator, quote), 0
    while piece := list(islice(rows, size)):
        widths = [width for _, width in piece]
        grid = _grid([row for row, _ in piece], separator, quote, max(1, *widths))
        del piece
        yield grid.set_axis(range(done, done := done + len(widths))), widths
