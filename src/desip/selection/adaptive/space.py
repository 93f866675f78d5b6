"""Where rows lie, with each input and direction stretched by how much it matters."""

from dataclasses import dataclass

import numpy as np

from desip.selection.relevance import directions, relevance

INPUTS = 128
DIRECTIONS = 32
SCALING_ROWS = 2000


@dataclass(frozen=True)
class Places:
    """Three views of some rows. Each is centred, and its variances sum to about 1."""

    inputs: np.ndarray
    points: np.ndarray  # Along the directions that the ensemble follows.
    trend: np.ndarray  # The ensemble's own prediction.

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: slice) -> "Places":
        return Places(self.inputs[rows], self.points[rows], self.trend[rows])


def _unit_scale(points: np.ndarray) -> float:
    return 1 / (np.sqrt(points.var(axis=0).sum()) or 1)


class Space:
    """Learnt from shuffled `inputs` and the ensemble's predictions for them, `base`."""

    def __init__(self, inputs: np.ndarray, base: np.ndarray) -> None:
        inputs, self.level = inputs[:SCALING_ROWS], base.mean(axis=0)
        stretch = relevance(inputs, base)
        self.kept = np.sort(np.argsort(-stretch * inputs.std(axis=0))[:INPUTS])
        inputs = inputs[:, self.kept]
        axes, slopes = directions(inputs, base, stretch[self.kept])
        # Stretching by the root of the slope leaves room for what the ensemble has missed.
        projection = (axes * np.sqrt(slopes))[:, :DIRECTIONS]
        self.projection = projection * _unit_scale(inputs @ projection)
        self.importance = np.sqrt(axes**2 @ slopes**2) * inputs.var(axis=0)
        self.centre, self.scales = inputs.mean(axis=0), (_unit_scale(inputs), _unit_scale(base))

    def places(self, inputs: np.ndarray, base: np.ndarray) -> Places:
        centred, trend = inputs[:, self.kept] - self.centre, base - self.level
        return Places(centred * self.scales[0], centred @ self.projection, trend * self.scales[1])
