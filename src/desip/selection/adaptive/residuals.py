"""The residuals that the corrections smooth, in a form that can be judged without leaks."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Residuals:
    """Usually there is one group of residuals, the ensemble's.

    Under bagging a neighbour's residual depends on the row that is left out, through the members
    that trained on it. So each member is a group, and a row is judged by those that never saw it.
    """

    values: np.ndarray  # Rows x groups x outputs.
    views: np.ndarray  # Tuning rows x groups: each row's weights for the groups.

    @property
    def columns(self) -> np.ndarray:
        return self.values.reshape(len(self.values), -1)

    def held_out(self, smoothed: np.ndarray) -> np.ndarray:
        """From the tuning rows' smoothed `columns` to their estimates."""
        return np.vecmat(self.views, smoothed.reshape(-1, *self.values.shape[1:]))

    def final(self, columns: np.ndarray) -> np.ndarray:
        """A new row is unseen by all groups."""
        return columns.reshape(-1, *self.values.shape[1:]).mean(axis=1)
