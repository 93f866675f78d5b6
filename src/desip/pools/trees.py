"""Decision trees as plain arrays: faster than scikit-learn's, and the same in every release."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit, uint32

_ROWS_IN_STEP = 256
_NODES_PER_ROW = 12  # Converting this many nodes takes the time that is saved on one row.


@njit(cache=True, nogil=True)
def _leaves(inputs: np.ndarray, links: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Many rows descend in step and without branches, so none waits on a wrong guess or a fetch."""
    sound = len(links) == len(thresholds) > 0 and links.shape[1] == 3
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
                beyond = inputs[row, uint32(links[node, 0])] > thresholds[node]
                nodes[row] = child = uint32(links[node, 1 + beyond])
                moving[left] = row
                left = uint32(left + (links[child, 1] > 0))
            count = int(left)
    return nodes


@dataclass(frozen=True)
class PlainTree:
    """It takes numbers that are never missing."""

    links: np.ndarray  # Nodes x (feature, left child, right child). A leaf's are negative.
    thresholds: np.ndarray
    values: np.ndarray  # Nodes x classes, or x 1 for regression.
    classes_: np.ndarray | None

    @classmethod
    def of(cls, model: Any) -> Self:
        tree = model.tree_
        links = np.stack([tree.feature, tree.children_left, tree.children_right], 1, dtype=np.int32)
        return cls(links, tree.threshold.copy(), tree.value[:, 0], getattr(model, "classes_", None))

    def predict_proba(self, inputs: np.ndarray) -> np.ndarray:
        leaves = _leaves(np.ascontiguousarray(inputs, np.float32), self.links, self.thresholds)
        return self.values.take(leaves, axis=0)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        found = self.predict_proba(inputs)
        return found[:, 0] if self.classes_ is None else self.classes_[found.argmax(axis=1)]


def is_tree(model: Any) -> bool:
    """One of scikit-learn's own, not a subclass, with a single output and splits by threshold."""
    return (
        type(model).__module__.startswith("sklearn.tree.")
        and getattr(model, "n_outputs_", 0) == 1
        and getattr(model, "is_categorical_", None) is None
    )


def pays_to_convert(model: Any, X: Any) -> bool:
    return (
        is_tree(model)
        and type(X) is np.ndarray
        and X.dtype.kind in "fiub"
        and X.shape[1:] == (model.n_features_in_,)
        and len(X) * _NODES_PER_ROW >= model.tree_.node_count
        and bool(np.isfinite(X).all())
    )
