"""The bag of networks as MATLAB's toolbox trained them when the DESIP paper was written.

The constants are that toolbox's defaults, and none was tuned here. The damping falls further than
single precision can follow, so this works in double.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from scipy.linalg.lapack import dposv

from desip.core.arrays import blocks
from desip.pools.bag import Network, NetworkBag, Teacher, by_feature, train_bag
from desip.pools.levenberg.network import fill_jacobian, forward

STOPPING_SHARE = 0.15
MAX_FAILURES = 6
MAX_STEPS = 1000
FIRST_DAMPING, DAMPING_FACTOR, MAX_DAMPING = 1e-3, 10, 1e10
MIN_GRADIENT = 1e-7  # Of the mean squared error.
ACTIVE_RANGE = 2  # tanh counts as active from -2 to 2.
_MIN_DAMPING = 1e-20  # Ours: a damping of 0 could never rise again.
_CHUNK = 256  # Rows of the Jacobian held at once on tall data.


@dataclass(frozen=True)
class Sample:
    """Distinct rows, laid out as in `network`."""

    inputs: np.ndarray
    targets: np.ndarray
    emphasis: np.ndarray


class _Point:
    """A network's weights, and how they fit a sample."""

    def __init__(self, weights: np.ndarray, sample: Sample) -> None:
        self.weights, self.sample, n_rows = weights, sample, len(sample.targets)
        self.hidden = np.empty((len(weights) // (len(sample.inputs) + 1), n_rows))
        forward(weights, sample.inputs, self.hidden, outputs := np.empty(n_rows))
        self.residuals = (outputs - sample.targets) * sample.emphasis
        self.error = self.residuals @ self.residuals

    def _jacobian(self, start: int, stop: int) -> np.ndarray:
        jacobian, sample = np.empty((len(self.weights), stop - start)), self.sample
        fill_jacobian(
            self.weights, sample.inputs, sample.emphasis, self.hidden, start, stop, jacobian
        )
        return jacobian

    def linearised(self) -> tuple[np.ndarray, Callable[[float], np.ndarray]]:
        """Half of the error's gradient, and the step for any damping."""
        n_rows, count = len(self.residuals), len(self.weights)
        if n_rows < count:  # The rows x rows form of the equations is the smaller.
            whole = self._jacobian(0, n_rows)
            by_row = partial(_solved, whole.T @ whole, self.residuals)
            return whole @ self.residuals, lambda damping: whole @ by_row(damping)
        gram, gradient = np.zeros((count, count)), np.zeros(count)
        for rows in blocks(n_rows, _CHUNK):
            part = self._jacobian(rows.start, min(rows.stop, n_rows))
            gram += part @ part.T
            gradient += part @ self.residuals[rows]
        return gradient, partial(_solved, gram, gradient)


def _solved(gram: np.ndarray, side: np.ndarray, damping: float) -> np.ndarray:
    """Equations too near to singular give no step, so the damping rises."""
    damped = gram.copy()
    damped.flat[:: len(gram) + 1] += damping
    _, solution, failed = dposv(damped.T, side, lower=True, overwrite_a=True)
    return np.zeros(len(side)) if failed else solution


def descent(weights: np.ndarray, sample: Sample) -> Iterator[np.ndarray]:
    """The weights after each of Marquardt's steps, for as long as one lowers the error."""
    point, damping = _Point(weights, sample), FIRST_DAMPING
    drawn = sample.emphasis @ sample.emphasis
    while True:
        gradient, step = point.linearised()
        if 2 * np.sqrt(gradient @ gradient) < MIN_GRADIENT * drawn:
            return
        while not (tried := _Point(point.weights - step(damping), sample)).error < point.error:
            if (damping := damping * DAMPING_FACTOR) > MAX_DAMPING:
                return
        point, damping = tried, max(damping / DAMPING_FACTOR, _MIN_DAMPING)
        yield point.weights


def stopped_early(first: np.ndarray, training: Sample, stopping: Sample) -> np.ndarray:
    """The weights that did best on the stopping rows."""
    best, failures = _Point(first, stopping), 0
    for weights in islice(descent(first, training), MAX_STEPS):
        if (point := _Point(weights, stopping)).error < best.error:
            best, failures = point, 0
        elif (failures := failures + 1) == MAX_FAILURES:
            break
    return best.weights


def nguyen_widrow(width: int, units: int, rng: np.random.Generator) -> np.ndarray:
    """First weights that spread the units' active regions over inputs from -1 to 1."""
    length = ACTIVE_RANGE * 0.7 * units ** (1 / width)
    directions = rng.uniform(-1, 1, (units, width))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    biases = np.linspace(-1, 1, units) * np.sign(directions[:, 0]) * (units > 1)
    incoming = length * np.column_stack([directions, biases])
    return np.concatenate([incoming.ravel(), rng.uniform(-1, 1, units + 1)])


def _middle_and_reach(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = values.min(axis=0), values.max(axis=0)
    return (high + low) / 2, (high - low) / 2


class PlainBag(NetworkBag):
    """Each member is given its bootstrap sample as if that were the data set."""

    def _teacher(self, inputs: np.ndarray, targets: np.ndarray, row_weights: np.ndarray) -> Teacher:
        return partial(self._taught, np.asarray(inputs, float), targets, row_weights)

    def _taught(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        row_weights: np.ndarray,
        rng: np.random.Generator,
        counts: np.ndarray,
    ) -> Network:
        draws = rng.permutation(np.repeat(np.arange(len(counts)), counts))
        middle, reach = _middle_and_reach(inputs[counts > 0])
        level, spread = _middle_and_reach(targets[counts > 0])
        incoming, varying = np.zeros((self.hidden, len(middle))), np.flatnonzero(reach)
        if not (len(varying) and spread):
            mean = np.average(targets, weights=counts * row_weights)
            return Network(np.r_[incoming.ravel(), np.zeros(2 * self.hidden), mean], self.hidden)

        def sample(some: np.ndarray) -> Sample:
            rows, times = np.unique(some, return_counts=True)
            scaled = (inputs[rows] - middle)[:, varying] / reach[varying]
            wanted = (targets[rows] - level) / spread
            return Sample(by_feature(scaled), wanted, np.sqrt(times * row_weights[rows]))

        stopping, training = np.split(draws, [max(1, round(STOPPING_SHARE * len(draws)))])
        first = nguyen_widrow(len(varying), self.hidden, rng)
        found = stopped_early(first, sample(training), sample(stopping))

        # The scaling moves into the weights.
        hidden, outgoing = np.split(found, [self.hidden * (len(varying) + 1)])
        slopes, biases = np.hsplit(hidden.reshape(self.hidden, -1), [len(varying)])
        incoming[:, varying] = slopes / reach[varying]
        layer = np.column_stack([incoming, biases.ravel() - incoming @ middle])
        return Network.in_units(np.r_[layer.ravel(), outgoing], self.hidden, level, spread)


train_plain_bag = partial(train_bag, kind=PlainBag)
