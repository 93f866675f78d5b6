"""Corrections by ridge regression on a family of functions, under several penalties."""

import numpy as np
from scipy.linalg.lapack import dposv

from desip.core.arrays import blocks
from desip.core.deferred import deferred
from desip.selection.adaptive.parts.blend import Part
from desip.selection.adaptive.parts.curves import ROWS_IN_CACHE, Basis, Correction, Linear
from desip.selection.adaptive.start import Start

PENALTIES = (0.01, 0.1, 1, 10)


class Ridge:
    """Each penalty gives two candidates: add the smoothed step, or move to where it leads."""

    def __init__(self, basis: Basis, penalty: np.ndarray) -> None:
        self.basis, self.penalty = basis, penalty

    def fit(self, start: Start) -> np.ndarray:
        self.start, self.places, scores = start, start.places.without_leads(), start.scores
        self.level = start.curvature @ scores / start.curvature.sum()
        products = self._products()
        self.whole = products[-1].copy()
        self.by_fold = [
            np.hstack([self._solved(own, one) for one in PENALTIES]) for own in products[:-1]
        ]
        return deferred(self._changes, (len(scores), 2 * len(PENALTIES), scores.shape[1]))

    def _products(self) -> np.ndarray:
        """For each fit, of the features with themselves, with the step, and with where it leads."""
        start, size = self.start, len(self.penalty)
        products = np.zeros((len(start.trains), size + 2 * len(self.level), size))
        for alike, fits in start.alike:
            total = np.zeros(products.shape[1:])
            for rows in (alike[part] for part in blocks(len(alike), ROWS_IN_CACHE)):
                root = np.sqrt(start.curvature[rows])
                features = self.basis.features(self.places[rows])
                features *= root
                steps = start.down[rows].T / root
                sides = np.vstack([steps, steps + (start.scores[rows] - self.level).T * root])
                total[:size] += features @ features.T
                total[size:] += sides @ features.T
            for fit in fits:
                products[fit] += total
        products[:, range(size), range(size)] *= 1 + 1e-11
        return products

    def _solved(self, products: np.ndarray, penalty: float) -> np.ndarray:
        """Features x (2 x scores)."""
        system = penalty * self.penalty
        system += products[: len(system)]
        _, solution, failed = dposv(system.T, products[len(system) :].T, True, overwrite_a=True)
        return solution * (not failed)

    def _changes(self, rows: np.ndarray) -> np.ndarray:
        changes = np.zeros((len(rows), 2 * len(PENALTIES), len(self.level)), np.float32)
        for fold, solution in enumerate(self.by_fold):
            if len(own := np.flatnonzero(self.start.fold[rows] == fold)):
                found = Correction(self.basis, solution).predict(self.places[rows[own]])
                found = found.reshape(len(own), *changes.shape[1:])
                found[:, 1::2] -= (self.start.scores[rows[own]] - self.level)[:, None]
                changes[own] = found
        return changes

    def blended(self, shares: np.ndarray) -> list[Part]:
        size, pairs = len(self.penalty), shares.reshape(-1, 2)
        solution = np.zeros((size, len(self.level)))
        for penalty, pair in zip(PENALTIES, pairs, strict=True):
            if pair.any():
                solution += pair @ self._solved(self.whole, penalty).reshape(size, 2, -1)
        pull, space = float(pairs[:, 1].sum()), self.start.space
        no_leads = np.zeros(self.start.places.leads.shape[1])
        return [
            Correction(self.basis, solution),
            Linear(no_leads, -pull / space.trend_scale, pull * (self.level - space.level)),
        ]
