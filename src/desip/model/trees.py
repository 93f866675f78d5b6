"""Decision trees as plain arrays, because scikit-learn's own change between its releases."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba import njit

from desip.pools.members import Members


@njit(cache=True, boundscheck=True)
def _leaves(inputs: np.ndarray, links: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    nodes = np.zeros(len(inputs), np.int64)
    for row in range(len(inputs)):
        node = 0
        while links[node, 1] > node and links[node, 2] > node:
            node = links[node, 1 if inputs[row, links[node, 0]] <= thresholds[node] else 2]
        nodes[row] = node
    return nodes


@dataclass(frozen=True)
class PlainTree:
    """It takes encoded inputs, which are never missing."""

    links: np.ndarray  # Nodes x (feature, left child, right child).
    thresholds: np.ndarray
    values: np.ndarray  # Nodes x classes, or x 1 for regression.
    classes_: np.ndarray | None

    def predict_proba(self, inputs: np.ndarray) -> np.ndarray:
        return self.values[_leaves(np.asarray(inputs, np.float32), self.links, self.thresholds)]

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        found = self.predict_proba(inputs)
        return found[:, 0] if self.classes_ is None else self.classes_[found.argmax(axis=1)]


def _plain(model: Any) -> Any:
    if (tree := getattr(model, "tree_", None)) is None:
        return model
    links = np.column_stack([tree.feature, tree.children_left, tree.children_right])
    classes = getattr(model, "classes_", None)
    return PlainTree(
        links.astype(np.int32), tree.threshold.copy(), tree.value[:, 0].copy(), classes
    )


def with_plain_trees(pool: Members) -> Members:
    members = [replace(one, model=_plain(one.model), bare_tree=False) for one in pool.members]
    return replace(pool, members=members)
