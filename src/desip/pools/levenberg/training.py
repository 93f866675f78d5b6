"""The steps, their damping, and when to stop."""

from typing import NamedTuple

import numpy as np

from desip.pools.levenberg.cholesky import exact_step
from desip.pools.levenberg.conjugate import TALL, USUAL, Conjugate, approximate_step
from desip.pools.levenberg.gram import Gram, fill_by_rows, fill_by_weights, row_gram, weight_gram
from desip.pools.levenberg.jacobian import Sample, evaluate, pull
from desip.pools.levenberg.network import add, dot, f32, kernel

# All were chosen for held-out error: on the catalogue, and the last on wider tables.
MIN_STEPS, MAX_STEPS = 6, 25
MAX_REJECTIONS = 8
FIRST_DAMPING = 0.1  # Per training row.
CURVATURE_ROWS = 16  # Per weight. More rows sharpen the gradient but hardly the curvature.
_CHUNK = 256  # Those rows are rounded up to a multiple of this.
LEAST_APPROXIMATE_GAIN = 0.01  # Rows' shares of the loss, per weight.
# Past this side, or for J'J this many inputs, conjugate gradients are faster and as accurate.
LARGEST_GRAM, WIDEST_GRAM = 400, 20


class _Space(NamedTuple):
    factors: np.ndarray  # At the weights, and at those being tried.
    residuals: np.ndarray  # Likewise.
    vectors: np.ndarray  # Each as long as the weights.


def train(weights: np.ndarray, sample: Sample, precision: float) -> None:
    """Minimise squared error plus weight decay, changing `weights` in place. Rows are shuffled.

    The decay is the estimated noise variance times `precision`, that of the weights' prior.
    """
    count, n_rows, (units, length) = len(weights), sample.n_rows, sample.unit_rows.shape
    curved = min(n_rows, -(-CURVATURE_ROWS * count // _CHUNK) * _CHUNK)
    gram, conjugate, max_steps, least_gain = None, None, MAX_STEPS, 1.0
    if n_rows < count and n_rows <= LARGEST_GRAM:
        gram = row_gram(sample)
    elif count <= LARGEST_GRAM and len(sample.inputs) <= WIDEST_GRAM:
        gram = weight_gram(sample, curved)
    else:
        conjugate = Conjugate.on(curved, count, TALL if curved < n_rows else USUAL)
        max_steps, least_gain = conjugate.schedule.steps, max(1.0, LEAST_APPROXIMATE_GAIN * count)
    factors = np.empty((2, 2 * units + 1, length), f32)
    space = _Space(factors, np.empty((2, length), f32), np.zeros((4, count), f32))
    _descend(weights, sample, precision, gram, conjugate, space, max_steps, least_gain)


@kernel
def _descend(
    weights: np.ndarray,
    sample: Sample,
    precision: float,
    gram: Gram | None,
    conjugate: Conjugate | None,
    space: _Space,
    max_steps: int,
    least_gain: float,
) -> None:
    """One of `gram` and `conjugate` is None, and Numba compiles nothing for that one."""
    n_rows, vectors, now = sample.n_rows, space.vectors, 0
    gradient, step, new, probe = vectors[0], vectors[1], vectors[2], vectors[3]
    for i in range(len(weights)):
        probe[i] = 1 if weights[i] > 0 else -1  # The first weights are random.

    drawn = np.float64(dot(sample.emphasis, sample.emphasis))
    error = evaluate(sample, weights, space.factors[now], space.residuals[now])
    damping, effective = FIRST_DAMPING * drawn, 0.0
    for steps in range(1, max_steps + 1):
        factors, residuals = space.factors[now], space.residuals[now]
        decay = precision * error / drawn / max(1 - effective / n_rows, 0.02)
        loss = error + decay * dot(weights, weights)
        pull(sample, factors, residuals, gradient)
        add(gradient, f32(decay), weights)
        if gram is not None:
            if len(gram.matrix) < len(weights):
                fill_by_rows(gram, factors)
            else:
                fill_by_weights(gram, sample, factors)

        for rejections in range(MAX_REJECTIONS):
            ridge = decay + damping
            if gram is not None:
                point = weights, factors, residuals, gradient
                effective = exact_step(gram, sample, point, decay, ridge, probe, step)
            if conjugate is not None:
                effective = approximate_step(
                    conjugate, sample, factors, gradient, ridge, steps, probe, step
                )
            for i in range(len(weights)):
                new[i] = weights[i] - step[i]
            error = evaluate(sample, new, space.factors[1 - now], space.residuals[1 - now])
            gain = loss - error - decay * dot(new, new)
            if gain > 0 and not np.isnan(effective):
                break
            damping *= 3 << rejections
        else:
            return

        add(weights, f32(-1), step)
        now = 1 - now
        # Nielsen's rule: relax the damping as far as the step kept its promise.
        kept = 2 * gain / (dot(step, gradient) + damping * dot(step, step)) - 1
        damping *= min(2.0, max(0.25, 1 - kept * kept * kept))
        if steps >= MIN_STEPS and gain * n_rows < least_gain * loss:
            return
