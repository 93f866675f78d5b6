"""Where rows lie."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Places:
    """Views of some rows. The first three are centred, and their variances sum to about 1."""

    inputs: np.ndarray
    points: np.ndarray  # Along the directions that the ensemble follows.
    trend: np.ndarray  # The ensemble's own scores.
    leads: np.ndarray  # Rows x members x scores: each member's less the ensemble's.

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: slice | np.ndarray) -> "Places":
        return Places(self.inputs[rows], self.points[rows], self.trend[rows], self.leads[rows])

    def without_leads(self) -> "Places":
        """They may be deferred, and so dear to index."""
        return replace(self, leads=np.empty((len(self), 0, 0)))


@dataclass(frozen=True)
class Space:
    """Stretches each input and direction by how much it matters."""

    kept: np.ndarray
    centre: np.ndarray
    projection: np.ndarray
    level: np.ndarray  # The ensemble's mean score.
    input_scale: float
    trend_scale: float

    def places(self, inputs: np.ndarray, scores: np.ndarray, leads: np.ndarray) -> Places:
        centred, trend = inputs[:, self.kept] - self.centre, scores - self.level
        return Places(
            centred * self.input_scale, centred @ self.projection, trend * self.trend_scale, leads
        )
