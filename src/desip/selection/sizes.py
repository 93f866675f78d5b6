"""How many members of an order to keep."""

from collections.abc import Callable
from numbers import Integral, Real

import numpy as np

from desip.core.arrays import batches, equal_weights
from desip.core.deferred import by_batches
from desip.core.errors import InputError
from desip.core.metrics import SQUARED_ERROR
from desip.selection.evidence import Choice, Evidence, Rows

Size = int | float | str


def fixed_size(size: Size, members: int) -> int | None:
    """A count or a share of the pool as a count, and "auto" as None."""
    if size == "auto":
        return None
    if isinstance(size, Integral) and not isinstance(size, bool) and 1 <= int(size) <= members:
        return int(size)
    if isinstance(size, Real) and not isinstance(size, Integral) and 0 < float(size) <= 1:
        return max(1, round(float(size) * members))
    raise InputError(
        f"size must be 'auto', a count from 1 to the pool's {members}, "
        f"or a share up to 1.0. Got {size!r}."
    )


def curve(
    outputs: np.ndarray,
    orders: np.ndarray,
    score: Callable[[np.ndarray], np.ndarray],
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """The score of each size from 1 up. `orders` has one order, or one per row.

    `score` takes rows x sizes (x classes) predictions. `weights` are the members' own, if any.
    """
    outputs, orders = np.asarray(outputs), np.reshape(orders, (-1, outputs.shape[1]))
    own = np.ones((1, orders.shape[1])) if weights is None else weights[orders]
    own = own.reshape(*own.shape, *[1] * (outputs.ndim - 2))
    rows, sizes, total, found = np.arange(len(outputs))[:, None], own.cumsum(axis=1), 0.0, []
    for part in batches(outputs.shape[1], outputs[:, 0].size):
        sums = outputs[rows, orders[:, part]] * own[:, part]
        sums = np.add(total, sums.cumsum(axis=1, out=sums), out=sums)
        total = sums[:, -1:]
        found.append(score(sums / sizes[:, part]))
    return np.concatenate(found, axis=-1)


def size_losses(rows: Rows, orders: np.ndarray, evidence: Evidence) -> np.ndarray:
    """The squared error and the metric's loss for each size: 2 x sizes."""

    def both(predictions: np.ndarray) -> np.ndarray:
        squared = SQUARED_ERROR.losses(predictions, rows.targets, rows.sampling.weights)
        own = squared if evidence.by_squared_error else evidence.losses(predictions, rows)
        return np.array([squared, own])

    return curve(rows.outputs, orders, both, evidence.pool_weights)


def best_size(losses: np.ndarray, evidence: Evidence) -> int:
    """The size with the least held-out loss. `losses` is as from `size_losses`."""
    squared, own = losses
    if evidence.out_of_bag is not None:
        # Filled-in outputs are averages, which makes a few members look steadier than they are.
        n_members, outputs = evidence.n_members, evidence.held_out.outputs[:10_000]
        variance = by_batches(lambda some: some.var(axis=1, dtype=float), outputs).sum() / len(
            outputs
        )
        hidden = variance * (n_members / np.arange(1, n_members + 1) - 1) / max(1, n_members - 1)
        squared, own = squared + hidden, own * (1 + hidden / np.maximum(squared, 1e-300))
    # Counts of mistakes often tie.
    return int(np.lexsort((squared, squared if evidence.by_squared_error else own))[0]) + 1


def keep_first(
    orders: np.ndarray, sizes: np.ndarray | int, pool_weights: np.ndarray | None = None
) -> Choice:
    """The average of the first `sizes` members of each order, under their own weights if any."""
    counts, weights = np.reshape(sizes, (-1, 1)), np.zeros(orders.shape)
    first = orders[:, : counts.max()]
    np.put_along_axis(weights, first, (np.arange(first.shape[1]) < counts) / counts, axis=1)
    if pool_weights is not None:
        weights = equal_weights(weights * pool_weights)
    return Choice(weights, orders)
