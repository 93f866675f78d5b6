"""A correction by boosted trees. The folds grow in step, so one number of rounds suits them all."""

from collections.abc import Iterator

import numpy as np

from desip.core.arrays import batches
from desip.core.folds import Fold, leave_rows_out
from desip.core.stopping import best_stage
from desip.core.trees.binning import Binning
from desip.core.trees.grower import Grower, Shape
from desip.core.trees.sums import Trees
from desip.selection.adaptive.parts.blend import Part
from desip.selection.adaptive.parts.boosted import Boosted, columns
from desip.selection.adaptive.start import Start

# Other shapes hardly moved the loss on the design tables of benchmarks/strong.py.
DEPTH, ROWS_PER_LEAF, CUTS, COLUMNS = 4, 40, 12, 0.4
ROUNDS, PATIENCE, RATE = 100, 8, 0.2
PENALTY = 20  # Rows.
SEARCHED_ROWS, BINNED_ROWS = 4000, 10_000  # All rows set the leaves.


class _Course:
    """One fold's trees, and their change to its training and test rows."""

    def __init__(self, start: Start, fold: Fold, bins: np.ndarray, layout: np.ndarray) -> None:
        n_train, rows = len(fold.train), np.r_[fold.train, fold.test]
        depth = int(np.clip(np.log2(len(start.rows) / ROWS_PER_LEAF), 1, DEPTH))
        shape = Shape(depth, CUTS, COLUMNS, min(0.5, SEARCHED_ROWS / n_train))
        self.grower = Grower(bins.take(rows, axis=1), n_train, layout, shape, start.rng)
        self.change = np.zeros((start.scores.shape[1], len(rows)), np.float32)
        self.trained, self.tested = np.hsplit(self.change, [n_train])
        self.scores, self.train = start.scores, fold.train
        parts = batches(n_train, 8 * len(self.change))
        self.parts = [(part, start.objective[fold.train[part]]) for part in parts]

    def advance(self, penalty: float) -> None:
        slopes, curvatures = np.empty((2, *self.trained.shape), np.float32)
        for part, objective in self.parts:
            scores = self.scores.take(self.train[part], axis=0) + self.trained[:, part].T
            down, curvatures[:, part] = objective.slopes(scores)
            slopes[:, part] = down.T
        self.grower.add(slopes, curvatures, penalty, RATE, np.inf, self.change)


def _rounds(
    start: Start, courses: list[_Course], penalty: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The tested rows' losses and changes, from before the first round."""
    objective = start.objective[start.tested]
    for done in range(ROUNDS + 1):
        for course in courses if done else []:
            course.advance(penalty)
        change = np.hstack([course.tested for course in courses]).T
        scores = start.scores.take(start.tested, axis=0)
        scores += change
        yield objective.emphasis * objective.losses(scores), change


class Boosting:
    def fit(self, start: Start) -> np.ndarray:
        every, n_rows = columns(start.places), len(start.rows)
        binning = Binning.fit([column[:BINNED_ROWS] for column in every])
        bins, layout = binning.bins(every), binning.layout([])
        serving = [_Course(start, fold, bins, layout) for fold in start.folds]
        penalty = PENALTY * float(start.curvature.mean())
        rounds, best = best_stage(_rounds(start, serving, penalty), PATIENCE)

        # The folds' trees together serve new rows, unless they missed some rows.
        if leave_rows_out(start.folds, n_rows):
            serving = [_Course(start, Fold(np.arange(n_rows), np.arange(0)), bins, layout)]
            for _ in range(rounds):
                serving[0].advance(penalty)
        self.binning, self.rounds, self.depth = binning, rounds, serving[0].grower.shape.depth
        self.grown = [(one.grower.tests, one.grower.values) for one in serving]
        changes = np.zeros((n_rows, 1, best.shape[1]), np.float32)
        changes[start.tested, 0] = best
        return changes

    def blended(self, shares: np.ndarray) -> list[Part]:
        tests = np.vstack([tree for own, _ in self.grown for tree in own[: self.rounds]])
        values = np.hstack([tree for _, own in self.grown for tree in own[: self.rounds]])
        values *= shares[0] / len(self.grown)
        return [Boosted(self.binning, Trees(tests, values, self.depth, 0 * values[:, 0]))]
