"""A Levenberg-Marquardt step by Cholesky's factoring."""

import math

import numpy as np

from desip.pools.levenberg.gram import Gram
from desip.pools.levenberg.jacobian import Sample, pull, push
from desip.pools.levenberg.network import add, dot, f32, inner
from desip.pools.levenberg.product import LANES, TILE_ROWS, multiply


@inner
def solve(
    matrix: np.ndarray, factor: np.ndarray, ridge: float, side: np.ndarray, probe: np.ndarray
) -> float:
    """Solve (matrix + ridge) x = side in place. Return probe' (matrix + ridge)⁻¹ probe, or NaN.

    `matrix` holds its upper half, and has two columns to spare. The vectors go there, so that the
    factoring does their forward substitution.
    """
    size, length = len(matrix), 0.0
    for i in range(size):
        matrix[i, size], matrix[i, size + 1] = side[i], probe[i]
    for top in range(0, size, TILE_ROWS):
        start = top // LANES * LANES  # What lies left of the diagonal is never used.
        rows = factor[top : top + TILE_ROWS, start:]
        multiply(rows, factor[:top, top:].T, factor[:top, start:])
        for i in range(top, top + len(rows)):
            row, given = factor[i, start:], matrix[i, start:]
            for above in range(top, i):
                add(row, factor[above, i], factor[above, start:])
            pivot = matrix[i, i] + f32(ridge) - factor[i, i]
            if not pivot > 0:
                return np.nan
            inverse = f32(1) / math.sqrt(pivot)
            for j in range(len(row)):
                row[j] = (given[j] - row[j]) * inverse
            factor[i, i] = inverse
            length += factor[i, size + 1] * factor[i, size + 1]
    for i in range(size - 1, -1, -1):
        known = dot(factor[i, i + 1 : size], side[i + 1 :])
        side[i] = (factor[i, size] - known) * factor[i, i]
    return length


@inner
def exact_step(
    gram: Gram,
    sample: Sample,
    point: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    decay: float,
    ridge: float,
    probe: np.ndarray,
    step: np.ndarray,
) -> float:
    """Solve (J'J + ridge) step = gradient. Return the effective number of weights, or NaN.

    That is the trace of J'J / (J'J + ridge), estimated from the random signs in `probe`.
    """
    weights, factors, residuals, gradient = point
    by_rows, side, share = len(gram.matrix) < len(weights), gram.side, f32(decay / ridge)
    if by_rows:  # Woodbury's identity, arranged so that nothing cancels in single precision.
        push(sample, factors, weights, side)
        for row in range(len(side)):
            side[row] = residuals[row] - share * side[row]
    else:
        side = step
        for i in range(len(step)):
            step[i] = gradient[i]
    effective = len(gram.matrix) - ridge * solve(gram.matrix, gram.factor, ridge, side, probe)
    if by_rows:
        pull(sample, factors, side, step)
        add(step, share, weights)
    return effective
