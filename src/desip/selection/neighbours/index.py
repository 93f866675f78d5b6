"""Build the leaves, their boxes and the 16-bit grid, and put queries to them."""

import numpy as np

from desip.core.arrays import blocks, medians
from desip.core.parallel import serial_blas, thread_map
from desip.selection.neighbours.search import search

LEAF = 512
KEYS = 8
_BATCH = 512
_GRID = 16383  # The gap between two grid coordinates fits in 16 bits.


def _into_leaves(keys: np.ndarray) -> np.ndarray:
    """Leaves x slots: row numbers. Those past the last row are padding."""
    n_rows = len(keys)
    levels = max(0, int(np.ceil(np.log2(n_rows / max(LEAF, np.sqrt(n_rows))))))
    owners = np.arange(16 * -(-n_rows // (16 << levels)) << levels)[None]
    for _ in range(levels):
        half, wrapped = owners.shape[1] // 2, owners % n_rows
        widest = keys[wrapped[:, :: max(1, half // 32)]].var(axis=1).argmax(axis=1)
        split = np.argpartition(keys[wrapped, widest[:, None]], half, axis=1)
        owners = np.take_along_axis(owners, split, axis=1).reshape(-1, half)
    return owners


def _toward_principal_axes(axes: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Any orthonormal axes bound the Euclidean distance, so a few power iterations will do."""
    centred = sample - sample.mean(axis=0)
    for _ in range(3):
        axes = np.linalg.qr(centred.T @ (centred @ axes)).Q
    return axes


def _first_copies(points: np.ndarray, count: int) -> np.ndarray:
    """The rows that have fewer than `count` equal rows before them."""
    whole = np.ascontiguousarray(points).view(f"V{points[0].nbytes}")[:, 0]
    order = np.argsort(whole, kind="stable")
    return np.sort(
        np.r_[order[:count], order[count:][whole[order[count:]] != whole[order[:-count]]]]
    )


class Neighbours:
    """An index of `points`, rows x features, under the Manhattan or Euclidean distance.

    Members' outputs are correlated and often repeated. For such points, `most_asked` is the largest
    `k` to come: the index then turns its boxes, and leaves out copies that no query can reach.
    """

    to_keys: np.ndarray
    most_asked = 0  # Models of format 2 do not say.

    def __init__(self, points: np.ndarray, euclidean: bool = False, most_asked: int = 0) -> None:
        self.n_rows, self.euclidean, self.most_asked = len(points), euclidean, most_asked
        points, rows = np.asarray(points, float), np.arange(len(points))
        if most_asked:  # One more copy, in case a query bars one.
            points = points[rows := _first_copies(points, most_asked + 1)]
        self._lay_out(sample := points[:: 1 + len(points) // 500])
        with serial_blas():
            if most_asked and euclidean:
                self.to_keys = _toward_principal_axes(self.to_keys, sample)
            rough, keys = self._rough_and_keys(points)
        slots = _into_leaves(keys)
        real = slots % len(points)
        self.owners = np.where(slots < len(points), rows[real], -1)
        self.leaves = points.take(real, axis=0)
        self.rough = np.ascontiguousarray(rough.take(real, axis=0).mT)
        keys = np.ascontiguousarray(keys.take(real, axis=0).mT)
        # A box is widened by more than rounding can have moved its rows.
        slack = 1e-5 * np.abs(keys).max(axis=(1, 2))[:, None] + 1e-3
        self.low, self.high = keys.min(axis=2) - slack, keys.max(axis=2) + slack

    def _lay_out(self, sample: np.ndarray) -> None:
        """Choose the grid, and the keys (the axes of the boxes). Neither changes an answer."""
        self.centre = medians(sample)
        spread = np.abs(sample - self.centre).mean(axis=0)
        typical = np.sqrt(spread @ spread) if self.euclidean else spread.sum()
        self.scale = float(_GRID / max(5 * spread.max(), typical / 1.5, 1e-100))
        rank = np.argsort(np.argsort(-spread))[:, None]
        if self.euclidean:
            self.to_keys = 1.0 * (rank == np.arange(min(KEYS, len(rank))))
        else:
            # Any signed sum of the gaps is at most the Manhattan distance, and a tighter bound
            # than single features give. These signs are a Hadamard matrix's.
            keys = np.arange(min(KEYS, 1 << (len(rank) - 1).bit_length()))
            self.to_keys = (-1.0) ** np.bitwise_count(rank & keys)

    def _rough_and_keys(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Clipping can only shorten a gap, so it never loses a neighbour."""
        moved = points - self.centre
        moved *= self.scale
        keys = (moved.clip(-1e8, 1e8, out=moved) @ self.to_keys).astype(np.float32)
        return np.rint(moved.clip(-_GRID, _GRID, out=moved), out=moved).astype(np.int16), keys

    def query(
        self,
        queries: np.ndarray,
        k: int,
        barred: np.ndarray | None = None,
        max_leaves: int = 0,
        threads: int = 1,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows and distances of up to `k` neighbours, nearest first, each queries x k.

        `barred` names a row that each query must skip: itself, for leave-one-out. `max_leaves`
        makes the search approximate, and is for a `k` far below a leaf's size.
        """
        if k > self.most_asked > 0:
            raise ValueError(f"This index finds up to {self.most_asked} neighbours, not {k}.")
        k = max(1, min(k, self.n_rows - (barred is not None)))
        skipped = np.full(len(queries), -1) if barred is None or self.n_rows == 1 else barred
        index = self.leaves, self.rough, self.owners, self.low, self.high

        def answer(part: slice) -> tuple[np.ndarray, np.ndarray]:
            own = np.ascontiguousarray(queries[part], float)
            rough, keys = self._rough_and_keys(own)
            asked = own, rough, keys.T.copy(), skipped[part]
            return search(index, self.scale, self.euclidean, max_leaves, asked, k)

        with serial_blas():
            answers = thread_map(answer, blocks(len(queries), _BATCH), threads)
        found, distances = map(np.concatenate, zip(*answers, strict=True))
        return found, np.sqrt(distances) if self.euclidean else distances
