"""Changes for one row: toward members that do well nearby or agree, and by the local residual."""

import numpy as np
from scipy.sparse import csr_array

from desip.selection.evidence import equal_weights
from desip.selection.neighbours import Neighbours

NEIGHBOURS = (5, 20)
LEAVES = 6  # Bounds the search, so it is approximate above some 500 rows.


def averagers(
    index: Neighbours, points: np.ndarray, barred: np.ndarray | None, threads: int
) -> list[csr_array]:
    """For each size of neighbourhood, a points x rows matrix that averages over it by nearness."""
    regions, distances = index.query(points, max(NEIGHBOURS), barred, LEAVES, threads)
    found = []
    for count in NEIGHBOURS:
        region, distance = regions[:, :count], distances[:, :count]
        nearness = equal_weights(1 / (distance + 0.1 * distance[:, -1:] + 1e-9) ** 2)
        starts = np.arange(len(points) + 1) * region.shape[1]
        found.append(
            csr_array((nearness.ravel(), region.ravel(), starts), (len(points), index.rows))
        )
    return found


def _relative(errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return errors / (np.vecdot(errors, weights)[:, None] + 1e-12 * errors + 1e-300)


def by_local_error(weights: np.ndarray, errors: np.ndarray) -> np.ndarray:
    return equal_weights(weights / (_relative(errors, weights) + 0.1) ** 2)


def by_agreement(weights: np.ndarray, outputs: np.ndarray, combined: np.ndarray) -> np.ndarray:
    """Less weight for a member that strays from the rest, as networks do when they extrapolate."""
    strays = outputs - combined[:, None]
    return equal_weights(
        weights / (_relative(np.einsum("nmc,nmc->nm", strays, strays), weights) + 0.5) ** 2
    )
