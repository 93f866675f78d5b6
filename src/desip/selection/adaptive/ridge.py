"""Corrections by ridge regression on a family of functions, under several penalties."""

import numpy as np
from scipy.linalg import eigh

from desip.selection.adaptive.bases import Bumps, Lines, Ramps
from desip.selection.adaptive.space import Places
from desip.selection.adaptive.start import Start
from desip.selection.evidence import blocks

PENALTIES = np.array([0.01, 0.1, 1, 10])
ROWS = 5000
_BLOCK = 512  # Rows whose features stay in the processor's cache.


class Ridge:
    def __init__(self, basis: Lines | Ramps | Bumps) -> None:
        self.basis = basis

    def fit(self, places: Places, start: Start) -> np.ndarray:
        """The changes for the left-out tuning rows: rows x candidates x outputs."""
        features, columns = self.basis.features(places[:ROWS]), start.columns[:ROWS]
        values, vectors = eigh(features @ features.T, self.basis.penalty(), check_finite=False)
        rotated = features[:, : start.tuning].T @ vectors
        projected, own = vectors.T @ (features @ columns), columns[: start.tuning]
        shrinks = 1 / (values.clip(0) + PENALTIES[:, None])
        solutions = shrinks[..., None] * projected
        errors = own - rotated @ solutions
        errors /= 1 - (shrinks @ np.square(rotated, out=rotated).T)[..., None]
        self.solution = np.tensordot(vectors, np.hstack([*map(start.final, solutions)]), 1)
        return np.hstack([start.corrected(own - left_out) for left_out in errors])

    def blend(self, shares: np.ndarray) -> None:
        """Fold the candidates into one."""
        self.solution = shares @ self.solution

    def predict(self, places: Places) -> np.ndarray:
        parts = (places[rows] for rows in blocks(len(places), _BLOCK))
        return np.vstack([self.basis.features(part).T @ self.solution for part in parts])
