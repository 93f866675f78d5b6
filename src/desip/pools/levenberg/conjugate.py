"""A Levenberg-Marquardt step by conjugate gradients, for networks with many weights."""

from typing import NamedTuple, Self

import numpy as np

from desip.pools.levenberg.jacobian import Sample, pull, push
from desip.pools.levenberg.network import add, dot, f32, inner
from desip.pools.levenberg.product import LANES, padded


class Schedule(NamedTuple):
    steps: int
    rounds: int
    ramp: int  # Heavy damping makes the first steps easy, so rounds and rows grow over this many.
    probe_every: int  # The effective number of weights moves slowly.


# Chosen for held-out error and time, on tables of 48 to 281 inputs. Many rows repay closer steps.
USUAL, TALL = Schedule(40, 8, 20, 4), Schedule(32, 12, 12, 6)
FIRST_ROUNDS, PROBE_ROUNDS = 3, 4
FIRST_ROWS = 3  # Per weight.
_TINY = f32(1e-30)  # Makes a direction of zeros harmless.


class Conjugate(NamedTuple):
    by_row: np.ndarray  # Space for the rows that give the curvature.
    vectors: np.ndarray
    probed: np.ndarray  # The last solution for the probe.
    effective: np.ndarray  # The number that it gave.
    schedule: Schedule

    @classmethod
    def on(cls, n_rows: int, count: int, schedule: Schedule = USUAL) -> Self:
        by_row, vectors = np.empty(padded(n_rows), f32), np.empty((5, count), f32)
        return cls(by_row, vectors, np.zeros(count, f32), np.zeros(1), schedule)


@inner
def solve(
    sample: Sample,
    factors: np.ndarray,
    by_row: np.ndarray,
    vectors: np.ndarray,
    ridge: float,
    side: np.ndarray,
    rounds: int,
    solution: np.ndarray,
) -> None:
    """Approximately solve (J'J + ridge) x = side, with J'J estimated on the rows of `by_row`.

    The last `solution` is the first direction, and the others are kept conjugate to it. It holds
    the flat directions, which a few rounds cannot find anew.
    """
    left, direction, curved = vectors[0], vectors[1], vectors[2]
    first, first_curved = vectors[3], vectors[4]
    scale = f32(max(1.0, sample.n_rows / len(by_row)))
    for i in range(len(side)):
        left[i], direction[i], solution[i] = side[i], solution[i], 0
    for turn in range(rounds):
        push(sample, factors, direction, by_row)
        pull(sample, factors, by_row, curved)
        for i in range(len(side)):
            curved[i] = scale * curved[i] + f32(ridge) * direction[i]
        bend = dot(direction, curved) + _TINY
        length = dot(direction, left) / bend
        add(solution, length, direction)
        add(left, -length, curved)
        if turn == 0:
            for i in range(len(side)):
                first[i], first_curved[i], direction[i] = direction[i], curved[i] / bend, 0
        along_last, along_first = dot(left, curved) / bend, dot(left, first_curved)
        for i in range(len(side)):
            direction[i] = left[i] - along_last * direction[i] - along_first * first[i]


@inner
def approximate_step(
    space: Conjugate,
    sample: Sample,
    factors: np.ndarray,
    gradient: np.ndarray,
    ridge: float,
    steps: int,
    probe: np.ndarray,
    step: np.ndarray,
) -> float:
    """As `cholesky.exact_step`, for step number `steps`. `step` holds the one before."""
    effort = min(1.0, steps / space.schedule.ramp)
    n_rows = max(FIRST_ROWS * len(step), int(effort * len(space.by_row)))
    by_row = space.by_row[: -(-n_rows // LANES) * LANES]
    rounds = FIRST_ROUNDS + int(effort * (space.schedule.rounds - FIRST_ROUNDS))
    solve(sample, factors, by_row, space.vectors, ridge, gradient, rounds, step)
    if steps % space.schedule.probe_every == 1:
        solve(sample, factors, by_row, space.vectors, ridge, probe, PROBE_ROUNDS, space.probed)
        space.effective[0] = len(step) - ridge * dot(probe, space.probed)
    return space.effective[0]
