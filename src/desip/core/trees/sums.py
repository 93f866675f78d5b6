"""A sum of trees as two flat arrays. `growing` says what a test is."""

from dataclasses import dataclass

import numpy as np
from numba import njit, uint8

_kernel = njit(cache=True, nogil=True)


@_kernel
def descend(tests: np.ndarray, depth: int, bins: np.ndarray, nodes: np.ndarray) -> tuple[int, int]:
    """Put each row's leaf of the first tree in `nodes`. Count that tree's tests and its leaves."""
    done, width = 0, 1
    for row in range(len(nodes)):
        nodes[row] = 0
    for _ in range(depth):
        if done + width > len(tests):  # No index is checked below, and a tree may come from a file.
            raise ValueError("A tree is damaged.")
        level, below = np.empty((width, 4), np.uint32), 0
        for node in range(width):
            column = tests[done + node, 0] + 256 * tests[done + node, 1]
            if column >= len(bins):
                raise ValueError("A tree is damaged.")
            level[node, 0], level[node, 3] = column, below
            level[node, 1], level[node, 2] = tests[done + node, 2], tests[done + node, 3]
            below += 1 + (level[node, 2] > 0)
        for row in range(len(nodes)):
            node = nodes[row]
            beyond_first = uint8(bins[level[node, 0], row] - level[node, 1])
            nodes[row] = level[node, 3] + (beyond_first < level[node, 2])
        done, width = done + width, below
    return done, width


@_kernel
def fit_leaves(
    tests: np.ndarray,
    depth: int,
    bins: np.ndarray,
    slopes: np.ndarray,
    curvatures: np.ndarray,
    penalty: float,
    rate: float,
    limit: float,
    scores: np.ndarray,
) -> np.ndarray:
    """Outputs x leaves: Newton steps on the first rows of `bins`, added to the `scores` of all."""
    nodes = np.empty(bins.shape[1], np.uint32)
    n_leaves = descend(tests, depth, bins, nodes)[1]
    values = np.empty((len(scores), n_leaves), np.float32)
    sums = np.empty((n_leaves, 2))
    for output in range(len(scores)):
        for leaf in range(n_leaves):
            sums[leaf, 0] = sums[leaf, 1] = 0
        for row in range(slopes.shape[1]):
            sums[nodes[row], 0] += slopes[output, row]
            sums[nodes[row], 1] += curvatures[output, row]
        for leaf in range(n_leaves):
            step = rate * sums[leaf, 0] / (sums[leaf, 1] + penalty)
            values[output, leaf] = limit if step > limit else -limit if step < -limit else step
        for row in range(len(nodes)):
            scores[output, row] += values[output, nodes[row]]
    return values


@_kernel
def _add(
    tests: np.ndarray, values: np.ndarray, depth: int, bins: np.ndarray, scores: np.ndarray
) -> None:
    nodes, tested, valued = np.empty(bins.shape[1], np.uint32), 0, 0
    while tested < len(tests):
        n_tests, n_leaves = descend(tests[tested:], depth, bins, nodes)
        if valued + n_leaves > values.shape[1]:
            raise ValueError("A tree is damaged.")
        for output in range(len(scores)):
            leaves = values[output, valued:]
            for row in range(len(nodes)):
                scores[output, row] += leaves[nodes[row]]
        tested, valued = tested + n_tests, valued + n_leaves


@dataclass(frozen=True)
class Trees:
    tests: np.ndarray  # Tree after tree, and level after level.
    values: np.ndarray  # Outputs x leaves.
    depth: int
    start: np.ndarray  # The scores before the first tree.

    def at(self, bins: np.ndarray) -> np.ndarray:
        """Outputs x rows."""
        shaped = self.tests.shape[1:] == (4,) and self.values.shape[:-1] == self.start.shape
        if not shaped or self.tests.dtype != np.uint8 or self.depth < 1:
            raise ValueError("A tree is damaged.")
        scores = np.repeat(self.start[:, None], bins.shape[1], axis=1)
        _add(self.tests, self.values, self.depth, bins, scores)
        return scores
