"""The scale on which corrections add up. `scores` leads onto it, and `predictions` back."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import helmert

from desip.core.arrays import equal_weights
from desip.core.losses import probabilities


@dataclass(frozen=True)
class Amounts:
    """In units of the typical error. A prediction stays within the targets or its row's members."""

    unit: float
    low: float
    high: float
    shift: float = 0.0

    def scores(self, outputs: np.ndarray) -> np.ndarray:
        return outputs / np.float64(self.unit)

    def predictions(self, scores: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        low, high = outputs.min(axis=1).clip(max=self.low), outputs.max(axis=1).clip(self.high)
        return (scores * self.unit + self.shift).clip(low, high)


@cache
def contrasts(n_classes: int, precision: np.dtype) -> np.ndarray:
    """Orthonormal rows that sum to 0. Two classes need one score, which halves the work."""
    return helmert(n_classes).astype(precision)


def class_scores(scores: np.ndarray) -> np.ndarray:
    """Classes x rows, because sums over a short last axis are slow."""
    return contrasts(scores.shape[1] + 1, scores.dtype).T @ scores.T


def softmax(scores: np.ndarray) -> np.ndarray:
    return probabilities(class_scores(scores)).T


@dataclass(frozen=True)
class Odds:
    """Log probabilities, on which no correction reaches 0."""

    padding: float  # Added to the members' probabilities, which may be 0.
    floor: float  # Added to ours.
    tilt: np.ndarray | float = 1.0  # A factor for each class, which moves the threshold.

    def scores(self, outputs: np.ndarray) -> np.ndarray:
        logs = np.log(outputs + self.padding).reshape(-1, outputs.shape[-1])
        basis = contrasts(logs.shape[1], logs.dtype)
        return (logs @ basis.T).reshape(*outputs.shape[:-1], len(basis))

    def predictions(self, scores: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return equal_weights((softmax(scores) + self.floor) * self.tilt)


Scale = Amounts | Odds
