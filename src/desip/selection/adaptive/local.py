"""Changes from a row's neighbours: toward the members that do well there, and by their residual."""

import numpy as np
from scipy.sparse import csr_array

from desip.selection.adaptive.space import Places
from desip.selection.adaptive.start import Start
from desip.selection.evidence import equal_weights
from desip.selection.neighbours.index import Neighbours

NEIGHBOURS = (4, 12)
LEAVES = 3  # Bounds the search, so it is approximate above 1,024 rows.


def by_error(weights: np.ndarray, errors: np.ndarray, floor: float = 0.1) -> np.ndarray:
    """Each weight over the square of `floor` plus the member's error relative to the mean."""
    relative = errors / (np.vecdot(errors, weights)[:, None] + 1e-12 * errors + 1e-300)
    return equal_weights(weights / (relative + floor) ** 2)


def by_agreement(weights: np.ndarray, outputs: np.ndarray, combined: np.ndarray) -> np.ndarray:
    """Less weight for a member that strays from the rest, as networks do when they extrapolate."""
    if outputs.shape[2] > 1:
        return weights  # Among classifiers, agreement only sharpens the same vote.
    return by_error(weights, (outputs[..., 0] - combined) ** 2, floor=0.5)


class Local:
    """`errors` is rows x members."""

    def __init__(self, errors: np.ndarray) -> None:
        self.errors = errors

    def _averagers(self, points: np.ndarray, barred: np.ndarray | None = None) -> list[csr_array]:
        """For each size of neighbourhood, a points x rows matrix that averages by nearness."""
        regions, distances = self.index.query(points, max(NEIGHBOURS), barred, LEAVES)
        found, shape = [], (len(points), self.index.rows)
        for count in NEIGHBOURS:
            region, distance = regions[:, :count], distances[:, :count]
            nearness = equal_weights(1 / (distance + 0.1 * distance[:, -1:] + 1e-9) ** 2)
            starts = np.arange(len(points) + 1) * region.shape[1]
            found.append(csr_array((nearness.ravel(), region.ravel(), starts), shape))
        return found

    def fit(self, places: Places, start: Start) -> np.ndarray:
        """The changes for the left-out tuning rows, the reweightings first."""
        self.index = Neighbours(places.points, euclidean=True)
        nearby = self._averagers(places.points[: start.tuning], np.arange(start.tuning))
        moved = [start.reweighted(by_error(start.own_weights, one @ self.errors)) for one in nearby]
        return np.hstack([*moved, *(start.corrected(one @ start.columns) for one in nearby)])

    def blend(self, shares: np.ndarray, start: Start) -> None:
        self.moves, corrections = np.split(shares, [len(NEIGHBOURS)])
        final = start.final(start.columns)
        self.residuals = [np.einsum("k,nkc->nc", two, final) for two in corrections.reshape(-1, 2)]

    def predict(self, places: Places, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The change to the static `weights`, and the correction."""
        moved, offset = np.zeros((len(places), len(weights))), np.zeros_like(places.trend)
        for nearby, move, residuals in zip(
            self._averagers(places.points), self.moves, self.residuals, strict=True
        ):
            if move:
                moved += move * (by_error(weights, nearby @ self.errors) - weights)
            offset += nearby @ residuals
        return moved, offset
