"""Products with a network's Jacobian J, which is never formed.

A row's derivative by any weight is one of its `factors` times one of its inputs. The factors are
the slope at each hidden unit, then each unit's activation, then 1, all times the row's emphasis.
The last two kinds go with the input that is always 1.
"""

from typing import NamedTuple, Self

import numpy as np

from desip.pools.levenberg.network import dot, f32, inner, tanh
from desip.pools.levenberg.product import multiply, padded


class Table:
    """All the rows that members draw from."""

    def __init__(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        n_rows, features = inputs.shape
        self.targets, self.width = targets.astype(f32), features + 1
        self.inputs = np.zeros((n_rows, padded(self.width)), f32)
        self.inputs[:, :features], self.inputs[:, features] = inputs, 1


class Sample(NamedTuple):
    """A member's rows, `padded` with rows of no emphasis."""

    n_rows: int  # Without those.
    inputs: np.ndarray  # As in `network`.
    by_row: np.ndarray  # Their transpose, `padded` with zeros.
    targets: np.ndarray
    emphasis: np.ndarray
    # Work space, units x the shape of either form of the inputs.
    unit_rows: np.ndarray
    unit_inputs: np.ndarray

    @classmethod
    def of(cls, table: Table, rows: np.ndarray, counts: np.ndarray, units: int) -> Self:
        n_rows, length = len(rows), padded(len(rows))
        drawn, emphasis = np.empty(length, int), np.zeros(length, f32)
        drawn[:n_rows], drawn[n_rows:] = rows, rows[0]
        emphasis[:n_rows] = np.sqrt(counts)
        by_row = table.inputs.take(drawn, axis=0)
        inputs = by_row.T[: table.width].copy()
        space = np.empty((units, length), f32), np.empty((units, by_row.shape[1]), f32)
        return cls(n_rows, inputs, by_row, table.targets[drawn], emphasis, *space)


@inner
def _times_inputs(out: np.ndarray, weights: np.ndarray, inputs: np.ndarray, n_rows: int) -> None:
    units, width = len(out), len(inputs)
    multiply(out[:, :n_rows], weights[: units * width].reshape(units, width), inputs)


@inner
def evaluate(
    sample: Sample, weights: np.ndarray, factors: np.ndarray, residuals: np.ndarray
) -> np.float32:
    """Fill `factors` and `residuals`, and return the squared error."""
    units, emphasis, targets = len(sample.unit_rows), sample.emphasis, sample.targets
    _times_inputs(factors[:units], weights, sample.inputs, len(residuals))
    bias = weights[-1]
    for row in range(len(residuals)):
        residuals[row] = (bias - targets[row]) * emphasis[row]
        factors[2 * units, row] = emphasis[row]
    for unit in range(units):
        slopes, activations, outgoing = (
            factors[unit],
            factors[units + unit],
            weights[unit - units - 1],
        )
        for row in range(len(residuals)):
            activation = tanh(slopes[row])
            scaled = activation * emphasis[row]
            slopes[row] = outgoing * (f32(1) - activation * activation) * emphasis[row]
            activations[row] = scaled
            residuals[row] += outgoing * scaled
    return dot(residuals, residuals)


@inner
def push(sample: Sample, factors: np.ndarray, change: np.ndarray, out: np.ndarray) -> None:
    """J times a `change` of the weights, on as many of the first rows as `out` has."""
    shifts, units, bias = sample.unit_rows, len(sample.unit_rows), change[-1]
    _times_inputs(shifts, change, sample.inputs, len(out))
    for row in range(len(out)):
        out[row] = bias * factors[2 * units, row]
    for unit in range(units):
        outgoing = change[unit - units - 1]
        for row in range(len(out)):
            out[row] += (
                factors[unit, row] * shifts[unit, row] + outgoing * factors[units + unit, row]
            )


@inner
def pull(sample: Sample, factors: np.ndarray, by_row: np.ndarray, out: np.ndarray) -> None:
    """J' times `by_row`, on as many of the first rows as that has."""
    blame, sums = sample.unit_rows, sample.unit_inputs
    units, width = len(blame), len(sample.inputs)
    for unit in range(units):
        for row in range(len(by_row)):
            blame[unit, row] = factors[unit, row] * by_row[row]
    multiply(sums, blame[:, : len(by_row)], sample.by_row)
    for unit in range(units):
        incoming = out[unit * width :]
        for i in range(width):
            incoming[i] = sums[unit, i]
    for unit in range(units + 1):
        out[units * width + unit] = dot(by_row, factors[units + unit])
