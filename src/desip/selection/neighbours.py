"""Exact nearest neighbours, with ties going to the lower index.

A k-d tree whose leaves are scanned with vector instructions. Where the tree stops helping, as in
many dimensions, the search costs little more than that scan over all rows.
"""

import numpy as np
from numba import njit

from desip.parallel import thread_map

LEAF = 64
_kernel = njit(cache=True, nogil=True, error_model="numpy")


@_kernel
def _gap(query: np.ndarray, low: np.ndarray, high: np.ndarray, node: int, squared: bool) -> float:
    """The distance to a node's box. Summed like a row's distance, so never above one."""
    total = zero = query[0] - query[0]
    for i in range(len(query)):
        gap = max(max(low[node, i] - query[i], query[i] - high[node, i]), zero)
        total += gap * gap if squared else gap
    return total


@_kernel
def _search(
    leaves: np.ndarray,
    owners: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    queries: np.ndarray,
    barred: np.ndarray,
    squared: bool,
    max_leaves: int,
    found: np.ndarray,
    distances: np.ndarray,
) -> None:
    last = found.shape[1] - 1
    scan = np.empty(leaves.shape[2], leaves.dtype)
    pending, gaps = np.empty(64, np.int64), np.empty(64, leaves.dtype)
    for q in range(len(queries)):
        query, rows, nearest = queries[q], found[q], distances[q]
        rows[:], nearest[:] = owners.size, np.inf
        pending[0], gaps[0], depth, visited = 1, 0, 1, 0
        while depth and (visited < max_leaves or rows[last] == owners.size):
            depth -= 1
            node = pending[depth]
            if gaps[depth] > nearest[last]:
                continue
            if node < len(leaves):
                left = _gap(query, low, high, 2 * node, squared)
                right = _gap(query, low, high, 2 * node + 1, squared)
                pending[depth], gaps[depth] = 2 * node + (left <= right), max(left, right)
                pending[depth + 1], gaps[depth + 1] = 2 * node + (left > right), min(left, right)
                depth += 2
                continue
            leaf = node - len(leaves)
            visited += 1
            scan[:] = 0
            for i in range(len(query)):
                value, column = query[i], leaves[leaf, i]
                for slot in range(len(scan)):
                    gap = column[slot] - value
                    scan[slot] += gap * gap if squared else abs(gap)
            bound, hits = nearest[last], 0
            for slot in range(len(scan)):
                hits += scan[slot] <= bound
            for slot in range(len(scan) if hits else 0):
                distance, row = scan[slot], owners[leaf, slot]
                if distance > nearest[last] or row < 0 or row == barred[q]:
                    continue
                place = last + 1
                while place and (
                    distance < nearest[place - 1]
                    or (distance == nearest[place - 1] and row < rows[place - 1])
                ):
                    place -= 1
                    if place < last:
                        nearest[place + 1], rows[place + 1] = nearest[place], rows[place]
                if place <= last:
                    nearest[place], rows[place] = distance, row


class Neighbours:
    """An index of `points`, rows x features, under the Manhattan or Euclidean distance."""

    def __init__(self, points: np.ndarray, euclidean: bool = False) -> None:
        self.rows, self.euclidean = len(points), euclidean
        levels = max(0, int(np.ceil(np.log2(self.rows / LEAF))))
        slots = 8 * -(-self.rows // (8 << levels))
        # Copies of real rows pad the tree to equal leaves. They are never returned.
        owners = np.arange(slots << levels)[None]
        points = np.resize(points, (owners.size, points.shape[1]))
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
        queries = np.ascontiguousarray(queries[order], self.leaves.dtype)
        barred, limit = barred[order], max_leaves or len(self.leaves)
        found = np.empty((len(queries), k), np.int64)
        distances = np.empty(found.shape, self.leaves.dtype)
        tree = self.leaves, self.owners, self.low, self.high

        def search(part: slice) -> None:
            asked = queries[part], barred[part], self.euclidean, limit
            _search(*tree, *asked, found[part], distances[part])

        parts = [slice(start, start + 1024) for start in range(0, len(queries), 1024)]
        thread_map(search, parts, threads)
        found[order], distances[order] = found.copy(), distances.copy()
        return found, np.sqrt(distances) if self.euclidean else distances
