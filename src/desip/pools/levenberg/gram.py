"""The Jacobian's product with itself, from the factors of `jacobian`.

The inputs' part in that product is the same at every step, so it is worked out once.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from desip.pools.levenberg.jacobian import Sample
from desip.pools.levenberg.network import dot, f32, inner, kernel
from desip.pools.levenberg.product import multiply, padded

_NO_SIDE = np.empty(0, f32)
_NO_SUMS = np.empty((0, 0), f32), np.empty((0, 2), int), np.empty((0, 0), np.uint32)


class Gram(NamedTuple):
    """JJ' or the upper half of J'J, and the space to form and factor it."""

    matrix: np.ndarray  # With two columns to spare, and `padded`.
    factor: np.ndarray
    of_inputs: np.ndarray  # For JJ' rows x rows, and for J'J rows x pairs of inputs.
    of_factors: np.ndarray  # For JJ' rows x rows, and for J'J pairs of factors x rows.
    side: np.ndarray  # Serves JJ' alone.
    sums: np.ndarray  # These three serve J'J alone. Pairs of factors x pairs of inputs.
    pairs: np.ndarray  # Of two slopes, then those with one, then those with none.
    places: np.ndarray  # Where each entry of J'J lies in `sums`.


def _squares(size: int) -> tuple[np.ndarray, np.ndarray]:
    shape = size, padded(size + 2)
    return np.zeros(shape, f32), np.empty(shape, f32)


def row_gram(sample: Sample) -> Gram:
    overlaps = sample.by_row[: sample.n_rows] @ sample.by_row.T
    space = np.empty_like(overlaps), np.empty_like(sample.targets)
    return Gram(*_squares(sample.n_rows), overlaps, *space, *_NO_SUMS)


def weight_gram(sample: Sample, n_rows: int) -> Gram:
    """On the first `n_rows`."""
    units, width = len(sample.unit_rows), len(sample.inputs)
    pairs, places = _plan(units, width)
    of_inputs = np.zeros((n_rows, padded(_triangle(width))), f32)
    _pair_inputs(sample.by_row, width, of_inputs)
    of_factors = np.empty((3 * _triangle(units), n_rows), f32)  # The pairs with a slope.
    sums = np.empty((len(pairs), of_inputs.shape[1]), f32)
    return Gram(*_squares(len(places)), of_inputs, of_factors, _NO_SIDE, sums, pairs, places)


@inner
def _triangle(side: int) -> int:
    return side * (side + 1) // 2


@lru_cache(8)
def _plan(units: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    pairs = np.column_stack(np.tril_indices(2 * units + 1))
    pairs = pairs[np.argsort((pairs >= units).sum(axis=1), kind="stable")]
    pair = np.empty((2 * units + 1, 2 * units + 1), int)
    pair[pairs[:, 0], pairs[:, 1]] = pair[pairs[:, 1], pairs[:, 0]] = range(len(pairs))

    # Each weight's factor and input.
    factor = np.r_[np.repeat(range(units), width), units : 2 * units + 1]
    feature = np.r_[np.tile(range(width), units), [width - 1] * (units + 1)]
    low, high = np.minimum.outer(feature, feature), np.maximum.outer(feature, feature)
    two_slopes = np.maximum.outer(factor, factor) < units
    column = np.where(two_slopes, _triangle(high) + low, low)
    places = pair[np.ix_(factor, factor)] * padded(_triangle(width)) + column
    return pairs, places.astype(np.uint32)


@kernel
def _pair_inputs(by_row: np.ndarray, width: int, out: np.ndarray) -> None:
    for row in range(len(out)):
        for high in range(width):
            products, first = out[row, _triangle(high) :], by_row[row, high]
            for low in range(high + 1):
                products[low] = first * by_row[row, low]


@inner
def fill_by_rows(gram: Gram, factors: np.ndarray) -> None:
    units, width = len(factors) // 2, gram.of_inputs.shape[1]
    multiply(gram.of_factors, factors[:units].T, factors[:units])
    multiply(gram.matrix[:, :width], factors[units:].T, factors[units:])
    for row in range(len(gram.matrix)):
        for other in range(width):
            gram.matrix[row, other] += gram.of_factors[row, other] * gram.of_inputs[row, other]


@inner
def fill_by_weights(gram: Gram, sample: Sample, factors: np.ndarray) -> None:
    """An entry sums a pair of factors times a pair of inputs.

    Neither pair's order matters, so this takes half of the products that J'J would.
    """
    of_factors, sums, n_rows = gram.of_factors, gram.sums, len(gram.of_inputs)
    for pair in range(len(sums)):
        first, second = factors[gram.pairs[pair, 0], :n_rows], factors[gram.pairs[pair, 1]]
        if pair < len(of_factors):
            for row in range(n_rows):
                of_factors[pair, row] = first[row] * second[row]
        else:
            sums[pair, len(sample.inputs) - 1] = dot(first, second)
    two_slopes = _triangle(len(factors) // 2)
    multiply(sums[:two_slopes], of_factors, gram.of_inputs)
    one_slope = sums[two_slopes : len(of_factors), : sample.by_row.shape[1]]
    multiply(one_slope, of_factors[two_slopes:], sample.by_row)
    flat, scale = sums.reshape(sums.size), f32(sample.n_rows / n_rows)
    for i in range(len(gram.matrix)):
        entries, places = gram.matrix[i, i:], gram.places[i, i:]
        for j in range(len(places)):
            entries[j] = scale * flat[places[j]]
