"""Three families of smooth functions. Each gives features x rows, and the penalty's matrix."""

import numpy as np

from desip.selection.adaptive.space import SCALING_ROWS, Places

LANDMARKS = 256
RAMPED_INPUTS = 12
RAMPS = 12


class Lines:
    """Linear in the inputs and in the ensemble's prediction, which recalibrates it."""

    def __init__(self, places: Places) -> None:
        self.width = places.inputs.shape[1] + places.trend.shape[1] + 1

    def features(self, places: Places) -> np.ndarray:
        return np.vstack([places.inputs.T, places.trend.T, np.ones(len(places))])

    def penalty(self) -> np.ndarray:
        return np.eye(self.width)


class Ramps:
    """A sum of curves in one input each, straight between the input's quantiles."""

    def __init__(self, places: Places, importance: np.ndarray) -> None:
        chosen, sample = np.argsort(-importance)[:RAMPED_INPUTS], places[:SCALING_ROWS]
        knots = np.quantile(sample.inputs[:, chosen], np.linspace(0, 1, RAMPS + 1), axis=0).T
        rises = np.diff(knots) > 1e-9
        owner = np.nonzero(rises)[0]
        self.input, self.width = chosen[owner], len(owner)
        self.start, self.slope = knots[:, :-1][rises, None], 1 / np.diff(knots)[rises, None]
        share = importance[self.input] / (importance.sum() or 1)
        self.variance = 2 * share / rises.sum(axis=1)[owner] + 1e-9
        self.mean = np.zeros_like(self.start)
        self.mean = self.features(sample).mean(axis=1, keepdims=True)

    def features(self, places: Places) -> np.ndarray:
        found = np.ascontiguousarray(places.inputs.T)[self.input]
        found -= self.start
        found *= self.slope
        return np.subtract(found.clip(0, 1, out=found), self.mean, out=found)

    def penalty(self) -> np.ndarray:
        return np.diag(1 / self.variance)


class Bumps:
    """The kernel (1 + squared distance / 8) ** -4 around landmark rows.

    It is close to a Gaussian, and several times cheaper.
    """

    def __init__(self, places: Places) -> None:
        self.landmarks = places.points[:LANDMARKS].copy()
        self.width = len(self.landmarks)

    def _kernel(self, points: np.ndarray) -> np.ndarray:
        marks = self.landmarks
        left = np.column_stack([-marks / 4, 1 + np.vecdot(marks, marks) / 8, np.ones(len(marks))])
        found = left @ np.vstack([points.T, np.ones(len(points)), np.vecdot(points, points) / 8])
        for step in (np.reciprocal, np.square, np.square):
            step(found, out=found)
        return found

    def features(self, places: Places) -> np.ndarray:
        return self._kernel(places.points)

    def penalty(self) -> np.ndarray:
        return self._kernel(self.landmarks) + 1e-5 * np.eye(self.width)
