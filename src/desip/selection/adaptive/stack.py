"""A linear second layer on the members' scores. For classes it pools in log odds."""

import numpy as np

from desip.core.targets import averaged
from desip.selection.adaptive.parts.blend import Part
from desip.selection.adaptive.parts.curves import Linear
from desip.selection.adaptive.shares import fit_shares, side_by_side
from desip.selection.adaptive.start import Start

# In rows' worth of noise: on a member's own factor, on pooling them all, and on the calibration.
EACH, POOLED, CALIBRATION = 10.0, 4.0, 25.0


class Stack:
    def fit(self, start: Start) -> np.ndarray:
        self.start, level = start, start.space.level
        self.way = level / np.linalg.norm(level) if level.any() else np.ones_like(level)
        leads, way = start.places.leads, np.broadcast_to(self.way, start.scores.shape)
        shared = start.pooled, start.scores - level, way
        changes, count = side_by_side(leads, *(one[:, None] for one in shared)), leads.shape[1]
        penalty = np.r_[np.full(count, max(EACH, count)), POOLED, CALIBRATION, CALIBRATION]
        self.factors, by_row = fit_shares(changes, start, penalty, signed=True)
        return averaged(changes, by_row)[:, None]

    def blended(self, shares: np.ndarray) -> list[Part]:
        *own, pooling, stretch, shift = shares[0] * self.factors
        by_lead = own + pooling * self.start.weights[self.start.called][: len(own)]
        return [Linear(by_lead, float(stretch / self.start.space.trend_scale), shift * self.way)]
