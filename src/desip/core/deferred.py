"""Arrays that are too large to hold, and are made a batch of rows at a time.

Code that reads an array only by `array[rows]`, `by_batches` and `mapped` serves both kinds.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from typing import Any, cast

import numpy as np

from desip.core.arrays import batches

# Cells: 64 MB in single precision. Any batch is smaller, so it is always a real array.
MOST_HELD = 2**24
Maker = Callable[[np.ndarray], np.ndarray]  # From row numbers to those rows.


@dataclass(frozen=True, eq=False)
class Deferred:
    """Stands in for an array. `np.asarray` makes all of it."""

    make: Maker
    rows: np.ndarray
    row_shape: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.row_shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> np.ndarray:
        """As NumPy's. A large set of rows, or of slices of rows, stays deferred."""
        if isinstance(index, tuple):
            if not isinstance(index[0], slice):
                return np.asarray(self)[index]
            return mapped(lambda some: some[:, *index[1:]], self[index[0]])
        if (rows := self.rows[index]).ndim != 1:
            made = np.asarray(replace(self, rows=rows.ravel()))
            return made.reshape(*rows.shape, *self.row_shape)
        return replace(self, rows=rows)._held_if_small()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        parts = batches(len(self), prod(self.row_shape))
        return np.asarray(_joined(lambda part: self.make(self.rows[part]), parts, len(self)), dtype)

    def _held_if_small(self) -> np.ndarray:
        return np.asarray(self) if self.size <= MOST_HELD else cast(np.ndarray, self)


def _joined(make: Callable[[slice], np.ndarray], parts: list[slice], n_rows: int) -> np.ndarray:
    """`np.concatenate` would hold everything twice."""
    if len(parts) < 2:
        return make(slice(None))
    first = make(parts[0])
    whole = np.empty((n_rows, *first.shape[1:]), first.dtype)
    for part in parts:
        whole[part] = first if part is parts[0] else make(part)
    return whole


def deferred(make: Maker, shape: tuple[int, ...]) -> np.ndarray:
    """The array of this shape, or if it is large a `Deferred`."""
    return Deferred(make, np.arange(shape[0]), shape[1:])._held_if_small()


def by_batches(work: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """`work(*arrays)` with small temporaries, for work that treats each row on its own."""
    n_rows, cells = len(arrays[0]), sum(prod(array.shape[1:]) for array in arrays)
    return _joined(
        lambda part: work(*(np.asarray(array[part]) for array in arrays)),
        batches(n_rows, cells),
        n_rows,
    )


def mapped(work: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """As `by_batches`, but a large result is deferred."""
    if sum(array.size for array in arrays) <= MOST_HELD:
        return by_batches(work, *arrays)

    def make(rows: np.ndarray) -> np.ndarray:
        return by_batches(work, *(array[rows] for array in arrays))

    return deferred(make, (len(arrays[0]), *make(np.arange(1)).shape[1:]))
