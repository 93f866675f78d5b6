"""The smooth losses that models train for. Scores, and what is `wanted`, are outputs x rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

_LOWEST_SCORE = np.float32(-30)  # Denormal probabilities would slow every later product.


def probabilities(scores: np.ndarray) -> np.ndarray:
    """One for each output. A single output is the log odds of two classes."""
    if len(scores) == 1:
        return 1 / (1 + np.exp(-scores.clip(_LOWEST_SCORE, -_LOWEST_SCORE)))
    odds = scores - scores.max(axis=0)
    np.exp(np.maximum(odds, _LOWEST_SCORE, out=odds), out=odds)
    return np.divide(odds, odds.sum(axis=0), out=odds)


class Loss(ABC):
    @property
    @abstractmethod
    def curvature(self) -> float:
        """The most that it can have."""

    @abstractmethod
    def start(self, wanted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The best constant scores."""

    @abstractmethod
    def slopes(self, scores: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The way downhill, and the curvature that turns it into a Newton step."""

    @abstractmethod
    def by_row(self, scores: np.ndarray, wanted: np.ndarray) -> np.ndarray: ...


class Squared(Loss):
    curvature = 1.0

    def start(self, wanted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return wanted @ weights / weights.sum()

    def slopes(self, scores: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return wanted - scores, np.ones_like(scores)

    def by_row(self, scores: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return np.square(wanted - scores).sum(axis=0)


@dataclass(frozen=True)
class Absolute(Loss):
    """It is minimised by reweighted least squares. Its corner is rounded off, within these widths.

    They are in units of the typical error.
    """

    in_slope: float = 0.1
    in_curvature: float = 0.1
    in_value: float = 0.0

    @property
    def curvature(self) -> float:
        return 1 / self.in_curvature

    def start(self, wanted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.quantile(wanted, 0.5, axis=1, weights=weights, method="inverted_cdf")

    def slopes(self, scores: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squares = np.square(errors := wanted - scores)
        curvature = 1 / np.sqrt(squares + self.in_curvature**2)
        return errors / np.sqrt(squares + self.in_slope**2), curvature

    def by_row(self, scores: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return np.sqrt(np.square(wanted - scores) + self.in_value**2).sum(axis=0)


@dataclass(frozen=True)
class Logistic(Loss):
    floor: float = 0.0  # Under the right class's probability, where each class has an output.
    curvature = 0.5  # Böhning (1992).

    def start(self, wanted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        shares = (wanted @ weights + 0.5) / (weights.sum() + 1)  # A class may have no row.
        return np.log(shares / (1 - shares) if len(shares) == 1 else shares)

    def slopes(self, scores: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = probabilities(scores)
        return wanted - found, found * (1 - found)

    def by_row(self, scores: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        if len(scores) == 1:
            return np.logaddexp(0, scores * (1 - 2 * wanted))[0]
        return -np.log((probabilities(scores) * wanted).sum(axis=0) + self.floor)
