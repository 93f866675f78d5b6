"""How much each input matters to the pool, read from its predictions and not from the targets."""

import numpy as np

from desip.selection.evidence import Rows

SAMPLE = 400
ROUNDS = 2
KEPT_SHARE = 0.9


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    found = a @ (-2 * b.T)
    found += (a * a).sum(axis=1)[:, None]
    found += (b * b).sum(axis=1)
    return np.maximum(found, 0, out=found)


def relevance(inputs: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """Each input's root mean squared slope in a kernel fit to `predictions`, rows x outputs.

    Each round refits on inputs stretched by the last round's slopes.
    """
    inputs, wanted = (part[:SAMPLE] - part[:SAMPLE].mean(axis=0) for part in (inputs, predictions))
    slopes = np.ones(inputs.shape[1])
    for _ in range(ROUNDS):
        points = inputs * slopes
        distances = squared_distances(points, points)
        kernel = np.exp(-distances / (distances.mean() or 1))
        squares = np.zeros_like(slopes)
        for dual in np.linalg.solve(kernel + 0.1 * np.eye(len(kernel)), wanted).T[..., None]:
            squares += ((kernel @ (dual * points) - points * (kernel @ dual)) ** 2).sum(axis=0)
        if squares.any():
            slopes *= np.sqrt(squares)
            slopes /= slopes.max()
    return slopes


def relevant_features(rows: Rows, seed: int) -> np.ndarray:
    """The fewest inputs that carry most of the variation in the pool's average."""
    rows = rows[np.random.default_rng(seed).permutation(len(rows))[:SAMPLE]]
    average = rows.outputs.mean(axis=1).reshape(len(rows), -1)
    share = relevance(rows.inputs, average) ** 2 * rows.inputs.var(axis=0)
    order = np.argsort(-share, kind="stable")
    return np.sort(order[: np.searchsorted(share[order].cumsum(), KEPT_SHARE * share.sum()) + 1])
