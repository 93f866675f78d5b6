"""Smooth estimates of the residual, by kernel ridge regression on a few landmark rows."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigh

from desip.selection.adaptive.residuals import Residuals
from desip.selection.evidence import batches
from desip.selection.relevance import squared_distances

LANDMARKS = 256
PENALTIES = np.array([0.03, 0.3, 3])


class KernelResiduals:
    """A Gaussian and a Laplace kernel over `points`, each under several penalties.

    Both get a linear term in `trend`, the ensemble's own prediction, which recalibrates it.
    """

    def __init__(self, points: np.ndarray) -> None:
        self.landmarks = points[:LANDMARKS].copy()

    def _features(self, points: np.ndarray, trend: np.ndarray) -> Iterator[np.ndarray]:
        squared = squared_distances(points, self.landmarks)
        for exponent in (squared / 2, np.sqrt(squared)):
            features = np.empty((len(points), len(self.landmarks) + trend.shape[1]))
            # The cap keeps denormal numbers, which are slow, out of the products.
            np.exp(-np.minimum(exponent, 50, out=exponent), out=features[:, : len(self.landmarks)])
            features[:, len(self.landmarks) :] = trend
            yield features

    def fit(self, points: np.ndarray, trend: np.ndarray, residuals: Residuals) -> np.ndarray:
        """The leave-one-out estimates for the tuning rows: rows x candidates x outputs."""
        tuning, known = len(residuals.views), residuals.columns[: len(points)]
        count, estimates, solutions = len(self.landmarks), [], []
        for features in self._features(points, trend):
            prior = np.eye(features.shape[1])
            prior[:count, :count] = features[:count, :count] + 1e-5 * np.eye(count)
            values, vectors = eigh(features.T @ features, prior, check_finite=False)
            projected, rotated = vectors.T @ (features.T @ known), features[:tuning] @ vectors
            shrinks = 1 / (values.clip(0) + PENALTIES[:, None])
            for shrink, leverage in zip(shrinks, shrinks @ (rotated**2).T, strict=True):
                left = known[:tuning] - rotated @ (shrink[:, None] * projected)
                estimates.append(
                    residuals.held_out(known[:tuning] - left / (1 - leverage[:, None]))
                )
                solutions.append(vectors @ residuals.final(shrink[:, None] * projected))
        self.solutions = np.array(solutions)
        return np.stack(estimates, axis=1)

    def blend(self, shares: np.ndarray) -> None:
        """Fold each kernel's candidates into one."""
        weighted = shares[:, None, None] * self.solutions
        self.solutions = weighted.reshape(-1, len(PENALTIES), *weighted.shape[1:]).sum(axis=1)

    def predict(self, points: np.ndarray, trend: np.ndarray) -> np.ndarray:
        total = np.zeros_like(trend)
        for rows in batches(len(points), 16 * LANDMARKS) if self.solutions.any() else []:
            for features, solution in zip(
                self._features(points[rows], trend[rows]), self.solutions, strict=True
            ):
                total[rows] += features @ solution
        return total
