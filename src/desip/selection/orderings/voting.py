"""Greedy orderings for classifiers (Martínez-Muñoz, Hernández-Lobato and Suárez 2009)."""

from collections.abc import Callable

import numpy as np

from desip.core.arrays import batches
from desip.core.targets import correctness


def _grow(outputs: np.ndarray, gain: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """`gain` takes the orders so far and their summed outputs, and scores every member."""
    problems, _, members, _ = outputs.shape
    each = np.arange(problems)
    orders = np.empty((problems, members), np.int16)
    total = np.zeros_like(outputs[:, :, 0])
    for size in range(members):
        gains = gain(orders[:, :size], total).astype(float)
        np.put_along_axis(gains, orders[:, :size], -np.inf, axis=1)
        orders[:, size] = gains.argmax(axis=1)
        total += outputs[each, :, orders[:, size]]
    return orders


def reduced_error(
    outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Add the member that makes the sub-ensemble most accurate."""

    def gain(chosen: np.ndarray, total: np.ndarray) -> np.ndarray:
        # One member adds at most 1 to a class, so rows with a wider lead cannot change.
        top = np.sort(total, axis=-1)[..., -2:]
        open_rows = np.flatnonzero((top[..., -1] - top[..., 0] <= 1).any(axis=0))
        right = np.empty((len(outputs), len(open_rows), outputs.shape[2]), bool)
        for part in batches(len(open_rows), 4 * outputs[:, 0].size):
            grown = outputs[:, (rows := open_rows[part])] + total[:, rows, None]
            right[:, part] = correctness(grown, targets[:, rows])
        return right.sum(axis=1) if weights is None else np.vecmat(weights[:, open_rows], right)

    return _grow(outputs, gain)


def complementariness(
    outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Add the member that is right on the most rows that the sub-ensemble gets wrong."""
    right = correctness(outputs, targets).astype(np.float32)

    def gain(chosen: np.ndarray, total: np.ndarray) -> np.ndarray:
        wrong = (total.argmax(axis=-1) != targets) | (chosen.size == 0)
        return np.vecmat(wrong.astype(np.float32) if weights is None else wrong * weights, right)

    return _grow(outputs, gain)


def margin_distance(
    outputs: np.ndarray,
    targets: np.ndarray,
    margin: float = 0.075,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Add the member that brings every row's summed vote, over the pool size, nearest `margin`."""
    signs = np.where(correctness(outputs, targets), 1.0, -1.0)
    weighted = signs if weights is None else signs * weights[..., None]
    lead, shared = weighted.sum(axis=1), np.zeros((len(signs), signs.shape[2]))

    def gain(chosen: np.ndarray, total: np.ndarray) -> np.ndarray:
        if chosen.size:  # Add each member's agreement with the one that was chosen last.
            shared[:] += np.vecmat(signs[np.arange(len(signs)), :, chosen[:, -1]], weighted)
        return margin * outputs.shape[2] * lead - shared

    return _grow(outputs, gain)
