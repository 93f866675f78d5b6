"""Boosted trees and forests. One tree serves all classes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, log

import numpy as np

from desip.core.losses import Logistic, Loss
from desip.core.trees.grower import Grower, Shape
from desip.core.trees.sums import Trees
from desip.pools.mixed.features import View
from desip.pools.mixed.lesson import Learner, Lesson, Stage

_MOST_VALUES = 2**19  # In one model's leaves: 2 MB.
# These and the powers below were set on the design tables of benchmarks/automl.py.
_MOST_ROUNDS, _ROUNDS_IN_STAGE = 500, 10
_LAST_RATE = 6  # Times the first. Noisy targets stop while steps are small, and clean ones get far.
_PENALTY = 3.0  # In rows.
_LARGE = 10  # Times the usual rows. Beyond it, samples are thinned and leaves made larger.


def _scaled(shape: Shape, size: float) -> Shape:
    thinning = max(1, size / _LARGE) ** 0.4
    return replace(
        shape,
        depth=shape.depth + round(log(size, 4)),
        cuts=shape.cuts * size**0.3,
        rows=shape.rows / thinning,
        fewest=round(shape.fewest * thinning),
    )


class Grown(Trees):
    def scores(self, view: View) -> np.ndarray:
        return self.at(view.bins)


class _Sum:
    """Trees as they are added, and their scores on a lesson's rows."""

    def __init__(self, lesson: Lesson, loss: Loss, shape: Shape, rng: np.random.Generator) -> None:
        self.lesson, self.loss, self.n_values = lesson, loss, 0
        bins = np.hstack([lesson.train.bins, lesson.test.bins])
        self.grower = Grower(bins, len(lesson.train), lesson.layout, shape, rng)
        self.start = loss.start(lesson.wanted, lesson.weights).astype(np.float32)
        self.scores = np.repeat(self.start[:, None], bins.shape[1], axis=1)

    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        lesson = self.lesson
        slopes, curvatures = self.loss.slopes(self.scores[:, : len(lesson.train)], lesson.wanted)
        return slopes * lesson.weights, curvatures * lesson.weights

    def add(self, slopes: np.ndarray, curvatures: np.ndarray, penalty: float, rate: float) -> None:
        # Log odds have almost no curvature where they are sure and wrong.
        limit = 1.0 if isinstance(self.loss, Logistic) else np.inf
        self.grower.add(slopes, curvatures, penalty, rate, limit, self.scores)
        self.n_values += self.grower.values[-1].size

    def stage(self) -> Stage:
        tested = self.scores[:, len(self.lesson.train) :].copy()
        return Stage(tested, partial(self._first, len(self.grower.tests)))

    def _first(self, count: int) -> Grown:
        tests, values = np.vstack(self.grower.tests[:count]), np.hstack(self.grower.values[:count])
        return Grown(tests, values, self.grower.shape.depth, self.start)


@dataclass(frozen=True)
class Boosting(Learner):
    shape: Shape
    rate: float  # Of the first round.

    def stages(self, lesson: Lesson, loss: Loss, rng: np.random.Generator) -> Iterator[Stage]:
        trees, penalty = _Sum(lesson, loss, _scaled(self.shape, lesson.size), rng), _PENALTY
        if isinstance(loss, Logistic):  # The curvature of a row whose classes are equally likely.
            penalty /= 2 * max(2, len(lesson.wanted))
        while (
            spent := max(len(trees.grower.tests) / _MOST_ROUNDS, trees.n_values / _MOST_VALUES)
        ) < 1:
            for _ in range(_ROUNDS_IN_STAGE):
                trees.add(*trees.slopes(), penalty, self.rate * (1 + (_LAST_RATE - 1) * spent))
            yield trees.stage()


@dataclass(frozen=True)
class Forest(Learner):
    shape: Shape
    n_trees: int
    least_squares = True

    def stages(self, lesson: Lesson, loss: Loss, rng: np.random.Generator) -> Iterator[Stage]:
        shape = _scaled(self.shape, lesson.size)
        fitting = ceil(self.n_trees * shape.rows * lesson.wanted.size / _MOST_VALUES / 2)
        trees = _Sum(lesson, loss, replace(shape, fewest=max(shape.fewest, fitting)), rng)
        slopes = trees.slopes()
        for _ in range(self.n_trees):
            # The slight penalty leaves every class some chance.
            trees.add(*slopes, penalty=0.05, rate=1 / self.n_trees)
        yield trees.stage()
