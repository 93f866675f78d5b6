"""Summarise the rows by regions, so that no model holds a row."""

import numpy as np

from desip.core.arrays import batches
from desip.core.targets import squared_errors
from desip.selection.adaptive.parts.weights import Regions, squared_distances
from desip.selection.adaptive.start import Start

FEWEST_ROWS = 5  # Distinct ones, so that no centre spells out a row.
MOST_REGIONS = 128
_SAMPLE, _ROUNDS = 3000, 4


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    parts = batches(len(points), 8 * len(centres))
    return np.concatenate([squared_distances(points[rows], centres).argmin(1) for rows in parts])


def _sums(values: np.ndarray, regions: np.ndarray, count: int) -> np.ndarray:
    """Regions x columns."""
    width = values.shape[1]
    cells = regions[:, None] * width + np.arange(width)
    return np.bincount(cells.ravel(), values.ravel(), count * width).reshape(count, width)


def find_centres(points: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """By k-means on shuffled points. Second is the spread around the centres, by direction."""
    points = points[:_SAMPLE]
    keys = (points * rng.normal(size=points.shape[1])).sum(axis=1).round(9)
    points = points[np.sort(np.unique(keys, return_index=True)[1])]
    centres = points[: np.clip(len(points) // (FEWEST_ROWS + 1), 1, MOST_REGIONS)]
    for left in reversed(range(_ROUNDS)):
        nearest = _nearest(points, centres)
        counts = np.bincount(nearest, minlength=len(centres))
        kept = counts >= (min(FEWEST_ROWS, counts.max()) if left < 2 else 1)
        centres = _sums(points, nearest, len(centres))[kept] / counts[kept, None]
    return centres, (points - centres[_nearest(points, centres)]).std(axis=0)


def fit_regions(start: Start, centres: np.ndarray) -> tuple[Regions, np.ndarray]:
    """Second is what their weights add to each row's prediction, without the row's fold."""
    errors = squared_errors(start.rows.outputs, start.rows.targets)
    errors = np.sqrt(errors) if start.objective.loss == "absolute" else errors
    points, moved = start.places.points, np.zeros_like(start.base)
    nearest, emphasis = _nearest(points, centres), start.rows.emphasis[:, None]
    sums = np.zeros((len(start.trains), len(centres), errors.shape[1]))
    for rows, fits in start.alike:
        sums[fits] += _sums(errors[rows] * emphasis[rows], nearest[rows], len(centres))
    cells = 8 * len(centres) + start.outputs[:1].size
    for own, (_, test) in zip(sums, start.folds, strict=False):
        for rows in (test[part] for part in batches(len(test), cells)):
            weights = Regions(centres, own).weights(start.by_row[rows], points[rows])
            moved[rows] = np.vecmat(weights, start.outputs[rows]) - start.base[rows]
    return Regions(centres, sums[-1][:, start.called]), moved
