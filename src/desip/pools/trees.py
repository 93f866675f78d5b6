"""Decision trees as plain arrays: faster than scikit-learn's, and the same in every release."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit, uint32

_ROWS_IN_STEP = 256


@njit(cache=True, nogil=True)
def _leaves(
    inputs: np.ndarray, links: np.ndarray, thresholds: np.ndarray, gaps_right: np.ndarray | None
) -> np.ndarray:
    """Many rows descend in step and without branches, so none waits on a wrong guess or a fetch."""
    sound = len(links) == len(thresholds) > 0 and links.shape[1] == 3
    if gaps_right is not None:
        sound &= len(gaps_right) == len(links)
    for node in range(len(links) if sound else 0):
        feature, low, high = links[node, 0], links[node, 1], links[node, 2]
        onward = (node < low) & (node < high) & (low < len(links)) & (high < len(links))
        sound &= (low <= 0) | (onward & (feature >= 0) & (feature < inputs.shape[1]))
    if not sound:  # The walk below checks no index, and a tree may come from a file.
        raise ValueError("A tree is damaged.")
    nodes, moving = np.zeros(len(inputs), np.uint32), np.empty(_ROWS_IN_STEP, np.uint32)
    for start in range(0, len(inputs) if links[0, 1] > 0 else 0, _ROWS_IN_STEP):
        count = min(_ROWS_IN_STEP, len(inputs) - start)
        for place in range(count):
            moving[place] = start + place
        while count:
            left = uint32(0)
            for place in range(count):
                row = moving[place]
                node = nodes[row]
                value = inputs[row, uint32(links[node, 0])]
                beyond = value > thresholds[node]
                if gaps_right is not None:
                    beyond |= np.isnan(value) & gaps_right[node]
                nodes[row] = child = uint32(links[node, 1 + beyond])
                moving[left] = row
                left = uint32(left + (links[child, 1] > 0))
            count = int(left)
    return nodes


@dataclass(frozen=True)
class PlainTree:
    links: np.ndarray  # Nodes x (feature, left child, right child). A leaf's are negative.
    thresholds: np.ndarray
    values: np.ndarray  # Nodes x classes, or x 1 for regression.
    classes_: np.ndarray | None
    gaps_right: np.ndarray | None  # Where a missing value goes. None if none can come.

    @classmethod
    def of(cls, model: Any, complete: bool) -> Self:
        tree = model.tree_
        links = np.empty((tree.node_count, 3), np.int32)
        links[:, 0], links[:, 1], links[:, 2] = (
            tree.feature,
            tree.children_left,
            tree.children_right,
        )
        classes = getattr(model, "classes_", None)
        gaps_right = None if complete else tree.missing_go_to_left == 0
        return cls(links, tree.threshold.copy(), tree.value[:, 0], classes, gaps_right)

    def predict_proba(self, inputs: np.ndarray) -> np.ndarray:
        dense = inputs.toarray() if hasattr(inputs, "toarray") else inputs
        dense = np.ascontiguousarray(dense, np.float32)
        leaves = _leaves(dense, self.links, self.thresholds, self.gaps_right)
        return self.values.take(leaves, axis=0)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        found = self.predict_proba(inputs)
        return found[:, 0] if self.classes_ is None else self.classes_[found.argmax(axis=1)]
