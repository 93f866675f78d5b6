"""How much of each candidate change to add to the scores."""

import numpy as np

from desip.core.arrays import batches
from desip.core.deferred import mapped
from desip.selection.adaptive.pivoting import non_negative
from desip.selection.adaptive.start import Start

_STEPS = 5
_LEAST_NOISE = 0.1  # It is about 1 where scores are calibrated. Rows without a mistake show none.


def _newton_step(
    changes: np.ndarray, start: Start, shares: np.ndarray, penalty: np.ndarray, signed: bool
) -> np.ndarray:
    """For all fits in one pass over the rows. `shares` is fits x candidates."""
    n_fits, count = shares.shape
    grams, gains = np.zeros((n_fits, count, count)), np.zeros((n_fits, count))
    squares, curvatures = np.zeros((2, n_fits))
    for part in batches(len(changes), 4 * count * changes.shape[2]):
        some = np.ascontiguousarray(np.asarray(changes[part]).swapaxes(0, 1))
        for fit, own in enumerate(shares.astype(some.dtype)):
            rows = np.flatnonzero(start.trains[fit, part])
            mine, rows = some.take(rows, axis=1), rows + part.start
            if own.any():
                moved = (own @ mine.reshape(count, -1)).reshape(mine.shape[1:])
                down, curvature = start.objective[rows].slopes(start.scores[rows] + moved)
            else:
                down, curvature = start.down[rows], start.curvature[rows]
            root = np.sqrt(curvature)[:, None]
            flat = mine.reshape(count, -1) * root.repeat(down.shape[1])
            grams[fit] += flat @ flat.T
            gains[fit] += flat @ (down / root).ravel()
            squares[fit] += np.vdot(down, down)
            curvatures[fit] += curvature.sum()
    noises, found = np.maximum(squares / curvatures, _LEAST_NOISE), []
    for gram, gain, noise in zip(grams, gains + np.matvec(grams, shares), noises, strict=True):
        cost = gram + np.diag(penalty * noise + 1e-9 * gram.diagonal())
        found.append(np.linalg.solve(cost, gain) if signed else non_negative(cost, gain, gain > 0))
    return np.array(found)


def fit_shares(
    changes: np.ndarray, start: Start, penalty: np.ndarray, signed: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Ridge regression by Newton's method, on `changes` of rows x candidates x scores.

    `penalty` is in rows' worth of noise. Second come each row's shares as fitted without its fold,
    or zeros if it is in none.
    """
    shares = np.zeros((len(start.trains), len(penalty)))
    for _ in range(1 if start.objective.loss == "squared" else _STEPS):
        shares = _newton_step(changes, start, shares, penalty, signed)
    by_row = shares.astype(np.float32)[start.fold]
    by_row[start.fold < 0] = 0
    return shares[-1], by_row


def side_by_side(*changes: np.ndarray) -> np.ndarray:
    """Several arrays of rows x candidates x scores, as one."""
    return mapped(lambda *some: np.concatenate(some, axis=1, dtype=np.float32), *changes)
