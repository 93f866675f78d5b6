"""The loss that the corrections minimise, as a function of the scores."""

from dataclasses import dataclass

import numpy as np

from desip.core.arrays import typical_size
from desip.core.deferred import by_batches
from desip.core.losses import Absolute, Logistic, Loss, Squared
from desip.core.metrics import Smooth
from desip.core.targets import as_wanted
from desip.selection.adaptive.parts.scales import Amounts, Odds, Scale, class_scores, contrasts
from desip.selection.evidence import Rows

# These, like the other constants of the method, suited the design tables.
_LOSSES: dict[Smooth, Loss] = {
    "squared": Squared(),
    "absolute": Absolute(in_slope=0.05, in_curvature=0.3, in_value=0.05),
    "log": Logistic(floor=1e-6),
}
_LEAST_CURVATURE = 0.05  # Or a confident mistake would ask for a step without bound.
_PADDINGS = (1e-4, 1e-3, 0.01, 0.03, 0.1)
_UNSEEN = 0.05  # In rows. These rows may hold no event that the pool ruled out, but new ones will.


@dataclass(frozen=True)
class Objective:
    loss: Smooth
    wanted: np.ndarray  # Rows x scores, or under log loss rows x classes.
    emphasis: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Objective":
        return Objective(self.loss, self.wanted[rows], self.emphasis[rows])

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Of each row, unweighted."""
        return by_batches(self._losses, scores, self.wanted)

    def _losses(self, scores: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        turned = class_scores(scores) if self.loss == "log" else scores.T
        return _LOSSES[self.loss].by_row(turned, wanted.T)

    def slopes(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The way down, rows x scores, and each row's curvature. Their ratio is a Newton step."""
        if self.loss != "log":
            down, curvature = _LOSSES[self.loss].slopes(scores.T, self.wanted.T)
            return (down * self.emphasis).T, curvature[0] * self.emphasis
        down, curvatures = _LOSSES["log"].slopes(class_scores(scores), self.wanted.T)
        down = contrasts(len(down), down.dtype) @ down
        down *= self.emphasis
        return down.T, (curvatures.sum(axis=0) + _LEAST_CURVATURE) * self.emphasis


def scale_and_objective(rows: Rows, base: np.ndarray, loss: Smooth) -> tuple[Scale, Objective]:
    """`base` is the static prediction, rows x classes. Classes are always corrected by log loss."""
    if rows.outputs.ndim == 3:
        objective = Objective("log", as_wanted(rows.targets, rows.outputs), rows.emphasis)
        scales = (Odds(padding, _UNSEEN / base.size) for padding in _PADDINGS)
        best = min(scales, key=lambda one: rows.emphasis @ objective.losses(one.scores(base)))
        return best, objective
    errors = np.abs(rows.targets - base[:, 0])
    typical = (
        typical_size(errors)
        if loss == "absolute"
        else np.sqrt(rows.emphasis @ errors**2 / len(rows))
    )
    unit = max(typical, 1e-9 * np.abs(rows.targets).max()) or 1
    scale = Amounts(float(unit), float(rows.targets.min()), float(rows.targets.max()))
    return scale, Objective(loss, scale.scores(rows.targets[:, None]), rows.emphasis)
