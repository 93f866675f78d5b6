"""Smooth corrections, as sums of simple functions of a row's place."""

from dataclasses import dataclass

import numpy as np

from desip.core.arrays import blocks
from desip.selection.adaptive.parts.places import Places

ROWS_IN_CACHE = 512  # Their features stay in the processor's cache.


class Lines:
    """Linear in the inputs."""

    def features(self, places: Places) -> np.ndarray:
        return np.vstack([places.inputs.T, np.ones(len(places))])


@dataclass(frozen=True)
class Ramps:
    """A sum of curves in one input each, straight between knots. A field has a row per ramp."""

    input: np.ndarray
    start: np.ndarray
    slope: np.ndarray
    mean: np.ndarray

    def features(self, places: Places) -> np.ndarray:
        found = np.ascontiguousarray(places.inputs.T)[self.input]
        found -= self.start
        found *= self.slope
        return np.subtract(found.clip(0, 1, out=found), self.mean, out=found)


@dataclass(frozen=True)
class Bumps:
    """The kernel (1 + squared distance / 8) ** -4 around landmarks.

    It is close to a Gaussian, and several times cheaper.
    """

    landmarks: np.ndarray

    def kernel(self, points: np.ndarray) -> np.ndarray:
        marks = self.landmarks
        left = np.column_stack([-marks / 4, 1 + np.vecdot(marks, marks) / 8, np.ones(len(marks))])
        found = left @ np.vstack([points.T, np.ones(len(points)), np.vecdot(points, points) / 8])
        for step in (np.reciprocal, np.square, np.square):
            step(found, out=found)
        return found

    def features(self, places: Places) -> np.ndarray:
        return self.kernel(places.points)


Basis = Lines | Ramps | Bumps  # `features` gives features x rows.


@dataclass(frozen=True)
class Correction:
    basis: Basis
    solution: np.ndarray  # Features x classes.

    def predict(self, places: Places) -> np.ndarray:
        parts = (places[rows] for rows in blocks(len(places), ROWS_IN_CACHE))
        return np.vstack([self.basis.features(part).T @ self.solution for part in parts])


@dataclass(frozen=True)
class Linear:
    """In the members' leads and the ensemble's own scores."""

    by_lead: np.ndarray
    by_trend: float
    shift: np.ndarray

    def predict(self, places: Places) -> np.ndarray:
        return self.by_lead @ places.leads + self.by_trend * places.trend + self.shift
