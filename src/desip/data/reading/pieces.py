"""A table in pieces of consecutive rows, so that a large one is never in memory at once."""

import pickle
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from desip.core.memory import check_memory

# Reading a piece takes about 200 MB. Each column costs a fixed time per piece, hence the floor.
PIECE_BYTES, FEWEST_ROWS = 2**25, 5000
_BYTES_PER_CELL = 16  # Beside its text.
_BYTES_PER_CELL_READ = 80  # At the peak of reading a whole table. 47 to 78 were measured.


def rows_in_piece(width: int, characters: int = 0) -> int:
    """For rows of `width` cells, which hold so many `characters` in all."""
    return max(FEWEST_ROWS, PIECE_BYTES // max(1, characters + _BYTES_PER_CELL * width))


def check_fits_whole(rows: float, width: int) -> None:
    check_memory(
        rows * width * _BYTES_PER_CELL_READ, f"About {rows:,.0f} rows of {width:,} columns"
    )


def joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """One below the other. A category stays one, whatever levels each frame has."""
    if len(frames) == 1:
        return frames[0]
    categories = frames[0].select_dtypes("category").columns
    return pd.concat(frames).astype(dict.fromkeys(categories, "category"))


class _Shelf:
    """Frames in a temporary file, which has no name and goes when the last reader does."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def put(self, frame: pd.DataFrame) -> Callable[[], pd.DataFrame]:
        place = self.file.seek(0, 2)
        pickle.dump(frame, self.file, pickle.HIGHEST_PROTOCOL)
        return partial(self._get, place)

    def _get(self, place: int) -> pd.DataFrame:
        self.file.seek(place)
        return pickle.load(self.file)


@dataclass(frozen=True)
class Pieces:
    """At least one piece. Rows are indexed by their numbers in the file."""

    loaders: list[Callable[[], pd.DataFrame]]
    indices: list[pd.Index]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Pieces":
        return cls([lambda: frame], [frame.index])

    @classmethod
    def stored(cls, frames: Iterable[pd.DataFrame]) -> "Pieces":
        """All but the last wait on disk."""
        frames = iter(frames)
        last, shelf, loaders, indices = next(frames), None, [], []
        for frame in frames:
            shelf = shelf or _Shelf()
            loaders.append(shelf.put(last))
            indices.append(last.index)
            last = frame
        return cls([*loaders, lambda: last], [*indices, last.index])

    def __len__(self) -> int:
        return len(self.loaders)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return (load() for load in self.loaders)

    @property
    def index(self) -> pd.Index:
        return self.indices[0].append(self.indices[1:])

    @property
    def columns(self) -> pd.Index:
        return self.loaders[-1]().columns

    def map(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "Pieces":
        """`change` keeps the rows. Of several pieces, each is changed whenever it is loaded."""
        if len(self) == 1:
            return Pieces.of(change(self.whole()))
        return Pieces([partial(_changed, load, change) for load in self.loaders], self.indices)

    def drop(self, rows: Collection[int]) -> "Pieces":
        """Without these rows, and without the pieces that then have none."""
        rest = self.map(partial(_without, rows)) if len(rows) else self
        indices = [index[~index.isin(rows)] if len(rows) else index for index in self.indices]
        kept = [place for place, index in enumerate(indices) if len(index)] or [0]
        return Pieces([rest.loaders[place] for place in kept], [indices[place] for place in kept])

    def each(self, find: Callable[[pd.DataFrame], Any]) -> Any:
        """The series or frames that `find` gives for the pieces, end to end."""
        return pd.concat([find(piece) for piece in self])

    def column(self, name: object) -> pd.Series:
        return self.each(lambda piece: piece[name].copy())  # A view would hold the whole piece.

    def rows(self, rows: Collection[int]) -> pd.DataFrame:
        """In the order of the file."""
        wanted = zip(self.loaders, (index.isin(rows) for index in self.indices), strict=True)
        found = [load().take(np.flatnonzero(own)) for load, own in wanted if own.any()]
        return pd.concat(found) if found else next(iter(self))[:0]

    def row(self, row: int) -> pd.Series:
        return self.rows([row]).iloc[0]

    def whole(self) -> pd.DataFrame:
        return joined(list(self))


def _without(rows: Collection[int], piece: pd.DataFrame) -> pd.DataFrame:
    return piece[~dropped] if (dropped := piece.index.isin(rows)).any() else piece


def _changed(
    load: Callable[[], pd.DataFrame], change: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    return change(load())
