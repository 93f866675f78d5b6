"""How much each input matters to the pool, read from its predictions and not from the targets."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from desip.selection.evidence import Rows

SAMPLE = 400
KEPT_SHARE = 0.9


def _slopes(inputs: np.ndarray, predictions: np.ndarray) -> Iterator[np.ndarray]:
    """For each class, rows x inputs: the gradients of a kernel fit, up to one factor."""
    points, wanted = (part[:SAMPLE] - part[:SAMPLE].mean(axis=0) for part in (inputs, predictions))
    kernel = points @ points.T
    halves = kernel.diagonal() / 2
    kernel -= halves
    kernel -= halves[:, None]
    kernel /= -kernel.mean() or 1
    system = np.exp(kernel, out=kernel).copy()
    np.fill_diagonal(system, 1.1)
    factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
    for dual in cho_solve(factor, wanted, check_finite=False).T[..., None]:
        yield kernel @ (dual * points) - points * (kernel @ dual)


def relevance(inputs: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """Each input's root mean squared slope, over the largest. `predictions` is rows x classes."""
    squares = np.sum([(one**2).sum(axis=0) for one in _slopes(inputs, predictions)], axis=0)
    return np.sqrt(squares / squares.max()) if squares.any() else np.ones_like(squares)


def directions(
    inputs: np.ndarray, predictions: np.ndarray, stretch: np.ndarray, mixing: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """`relevance` for mixtures of inputs: orthonormal columns, steepest first, and their slopes.

    The fit is made on inputs times `stretch`. With `mixing` at 0, each direction is one input.
    """
    slopes = (one * stretch for one in _slopes(inputs * stretch, predictions))
    products = np.sum([one.T @ one for one in slopes], axis=0)
    products = mixing * products + (1 - mixing) * np.diag(products.diagonal())
    squares, axes = np.linalg.eigh(products if products.any() else np.eye(len(products)))
    return axes[:, ::-1], np.sqrt(squares[::-1].clip(0) / squares[-1])


def relevant_features(rows: Rows, seed: int) -> np.ndarray:
    """The fewest inputs that carry most of the variation in the pool's average."""
    rows = rows[np.random.default_rng(seed).permutation(len(rows))[:SAMPLE]]
    average = np.mean(rows.outputs, axis=1).reshape(len(rows), -1)
    slopes = relevance(rows.inputs, average)
    # A refit without the idle inputs is sharper.
    slopes *= relevance(rows.inputs * slopes, average)
    share = slopes**2 * rows.inputs.var(axis=0)
    order = np.argsort(-share, kind="stable")
    return np.sort(order[: np.searchsorted(share[order].cumsum(), KEPT_SHARE * share.sum()) + 1])
