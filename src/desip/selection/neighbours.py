"""Exact nearest neighbours, with ties going to the lower index.

A k-d tree whose leaves are scanned with vector instructions. In many dimensions the tree stops
helping, and Euclidean searches screen all rows with a matrix product instead.
"""

import numpy as np
from numba import njit

from desip.parallel import thread_map
from desip.selection.evidence import batches

LEAF = 128
GROUP = 48
TREE_FEATURES = 16  # With more, screening all rows is the faster way to Euclidean neighbours.
_kernel = njit(cache=True, nogil=True, error_model="numpy")


@_kernel
def _insert(rows: np.ndarray, nearest: np.ndarray, q: int, row: int, distance: float) -> None:
    last = rows.shape[1] - 1
    place = last + 1
    while place and (
        distance < nearest[q, place - 1]
        or (distance == nearest[q, place - 1] and row < rows[q, place - 1])
    ):
        place -= 1
        if place < last:
            nearest[q, place + 1], rows[q, place + 1] = nearest[q, place], rows[q, place]
    if place <= last:
        nearest[q, place], rows[q, place] = distance, row


@_kernel
def _search(
    tree: tuple[np.ndarray, ...],
    queries: np.ndarray,
    barred: np.ndarray,
    squared: bool,
    group: int,
    max_leaves: int,
    rows: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """A `group` of queries walks the tree together, so each leaf is fetched from memory once."""
    leaves, owners, low, high, axis, cut = tree
    features, last = queries.shape[1], rows.shape[1] - 1
    scan, gaps, pending = np.empty(leaves.shape[2]), np.empty(group), np.empty(64, np.int64)
    rows[:], nearest[:] = owners.size, np.inf
    for first in range(0, len(queries), group):
        turned = np.ascontiguousarray(queries[first : first + group].T)
        count = turned.shape[1]
        pending[0], depth, visited = 1, 1, 0
        while depth and (visited < max_leaves or rows[first, last] == owners.size):
            depth -= 1
            node, wanted = pending[depth], False
            # The distance to a box is summed like that to a row, so it is never the larger.
            gaps[:] = 0
            for i in range(features):
                lowest, highest = low[node, i], high[node, i]
                for q in range(count):
                    gap = turned[i, q] - min(max(turned[i, q], lowest), highest)
                    gaps[q] += gap * gap if squared else abs(gap)
            for q in range(count):
                wanted |= gaps[q] <= nearest[first + q, last]
            if not wanted:
                continue
            if node < len(leaves):
                near = 2 * node + (turned[axis[node], count // 2] >= cut[node])
                pending[depth], pending[depth + 1] = near ^ 1, near
                depth += 2
                continue
            leaf = node - len(leaves)
            visited += 1
            for q in range(first, first + count):
                bound, hits = nearest[q, last], 0
                if gaps[q - first] > bound:
                    continue
                scan[:] = 0
                for i in range(features):
                    value = queries[q, i]
                    for slot in range(len(scan)):
                        gap = leaves[leaf, i, slot] - value
                        scan[slot] += gap * gap if squared else abs(gap)
                for slot in range(len(scan)):
                    hits += scan[slot] <= bound
                for slot in range(len(scan) if hits else 0):
                    row = owners[leaf, slot]
                    if scan[slot] <= nearest[q, last] and row >= 0 and row != barred[q]:
                        _insert(rows, nearest, q, row, scan[slot])


@_kernel
def _confirm(
    bounds: np.ndarray,
    points: np.ndarray,
    queries: np.ndarray,
    barred: np.ndarray,
    rows: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """Measure the points whose squared distance, by its lower bound, might be among the least."""
    rows[:], nearest[:] = len(points), np.inf
    for q in range(len(queries)):
        worst = np.inf
        for row in range(len(points)):
            if bounds[q, row] > worst or row == barred[q]:
                continue
            distance = 0.0
            for i in range(points.shape[1]):
                distance += (points[row, i] - queries[q, i]) ** 2
            _insert(rows, nearest, q, row, distance)
            worst = nearest[q, -1]


class _Screen:
    """Lower bounds on squared Euclidean distances, from one single-precision matrix product."""

    def __init__(self, points: np.ndarray) -> None:
        self.points, self.centre = points, points.mean(axis=0)
        self.right = self._extended(points)[:, np.r_[: points.shape[1], -1, -2]]
        self.right[:, :-2] *= -2

    def _extended(self, points: np.ndarray) -> np.ndarray:
        centred = points - self.centre
        rounding = 4 * (points.shape[1] + 8) * np.finfo(np.float32).eps
        squares = (centred**2).sum(axis=1) * (1 - float(rounding))
        return np.column_stack([centred, squares, np.ones(len(points))]).astype(np.float32)

    def search(self, queries: np.ndarray, *rest: np.ndarray) -> None:
        for part in batches(len(queries), len(self.points) // 4):
            bounds = self._extended(queries[part]) @ self.right.T
            _confirm(bounds, self.points, queries[part], *(array[part] for array in rest))


class Neighbours:
    """An index of `points`, rows x features, under the Manhattan or Euclidean distance."""

    def __init__(self, points: np.ndarray, euclidean: bool = False) -> None:
        self.rows, self.euclidean = len(points), euclidean
        levels = max(0, int(np.ceil(np.log2(self.rows / LEAF))))
        slots = 16 * -(-self.rows // (16 << levels))
        # Copies of real rows pad the tree to equal leaves. They are never returned.
        owners = np.arange(slots << levels)[None]
        points = np.asarray(points, float)[owners[0] % self.rows]
        # Nodes are numbered from 1 as in a heap: the children of n are 2n and 2n + 1.
        self.axis, self.cut = np.zeros(1 << levels, int), np.zeros(1 << levels)
        for level in range(levels):
            half = owners.shape[1] // 2
            axis = points[owners[:, :: max(1, half // 32)]].var(axis=1).argmax(axis=1)
            split = np.argpartition(points[owners, axis[:, None]], half, axis=1)
            owners = np.take_along_axis(owners, split, axis=1)
            self.axis[1 << level : 2 << level] = axis
            self.cut[1 << level : 2 << level] = points[owners[:, half], axis]
            owners = owners.reshape(-1, half)
        self.leaves = np.ascontiguousarray(points[owners].mT)
        self.owners = np.where(owners < self.rows, owners, -1)
        self.low = self._boxes(np.minimum)
        self.high = self._boxes(np.maximum)

    def _boxes(self, extreme: np.ufunc) -> np.ndarray:
        levels = [extreme.reduce(self.leaves, axis=2)]
        while len(levels[-1]) > 1:
            levels.append(extreme(levels[-1][::2], levels[-1][1::2]))
        return np.concatenate([levels[-1], *reversed(levels)])

    def _home(self, queries: np.ndarray) -> np.ndarray:
        node, each = np.ones(len(queries), int), np.arange(len(queries))
        while node[0] < len(self.leaves):
            node = 2 * node + (queries[each, self.axis[node]] >= self.cut[node])
        return node

    def _screen(self, queries: np.ndarray) -> _Screen | None:
        if not self.euclidean or queries.shape[1] <= TREE_FEATURES or len(queries) < LEAF:
            return None
        if (
            not 1e-10 < np.abs(self.high[1] - self.low[1]).max() < 1e10
            or np.abs(queries).max() > 1e15
        ):
            return None  # The squares would leave single precision's range.
        points, real = np.empty((self.rows, queries.shape[1])), self.owners >= 0
        points[self.owners[real]] = self.leaves.mT[real]
        return _Screen(points)

    def query(
        self,
        queries: np.ndarray,
        k: int,
        barred: np.ndarray | None = None,
        max_leaves: int | None = None,
        threads: int = 1,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows and distances of up to `k` neighbours, nearest first, each queries x k.

        `barred` names a row that each query must skip: itself, for leave-one-out. `max_leaves`
        bounds the work per query, and makes the search approximate.
        """
        k = max(1, min(k, self.rows - (barred is not None)))
        if barred is None or self.rows == 1:
            barred = np.full(len(queries), -1)
        # Queries from one leaf visit the same leaves, which then stay in the cache.
        order = np.argsort(self._home(queries)) if len(queries) > LEAF else np.arange(len(queries))
        queries = np.ascontiguousarray(queries[order], float)
        barred, limit = barred[order], max_leaves or len(self.leaves)
        found = np.empty((len(queries), k), np.int64)
        distances = np.empty(found.shape)
        tree = self.leaves, self.owners, self.low, self.high, self.axis, self.cut
        # An approximate answer must not depend on the other queries.
        group = 1 if max_leaves else GROUP

        screen = None if max_leaves else self._screen(queries)

        def search(part: slice) -> None:
            if screen:
                return screen.search(queries[part], barred[part], found[part], distances[part])
            asked = queries[part], barred[part], self.euclidean, group, limit
            _search(tree, *asked, found[part], distances[part])

        parts = [slice(start, start + 1024) for start in range(0, len(queries), 1024)]
        thread_map(search, parts, threads)
        found[order], distances[order] = found.copy(), distances.copy()
        return found, np.sqrt(distances) if self.euclidean else distances
