"""The members' scale. Scores are outputs x rows, and two classes share one output."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from desip.core.arrays import typical_size
from desip.core.losses import probabilities

_LEAST_SHARE = 1e-7  # Below this, a forest's share of a class is rounding error.


@dataclass(frozen=True)
class Link:
    """Between the targets and the scale on which members work."""

    n_classes: int  # 0 for regression.
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, targets: np.ndarray, n_classes: int, absolute: bool) -> Self:
        if n_classes:
            return cls(n_classes)
        centre = np.median(targets) if absolute else targets.mean()
        spread = typical_size(np.abs(targets - centre)) if absolute else targets.std()
        return cls(0, float(centre), float(spread) or 1.0)

    def wanted(self, targets: np.ndarray) -> np.ndarray:
        """Outputs x rows: the scaled amounts, or indicators of the classes."""
        if not self.n_classes:
            return ((targets - self.centre) / self.spread).astype(np.float32)[None]
        labels = np.arange(self.n_classes)[int(self.n_classes == 2) :]
        return (targets == labels[:, None]).astype(np.float32)

    def outputs(self, scores: np.ndarray, log_odds: bool) -> np.ndarray:
        """Amounts, or rows x classes. Scores that are not `log_odds` estimate `wanted` itself."""
        scores = scores.astype(float)
        if not self.n_classes:
            return self.centre + self.spread * scores[0]
        shares = probabilities(scores) if log_odds else scores.clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
        shares = np.vstack([1 - shares, shares]) if self.n_classes == 2 else shares
        return (shares / shares.sum(axis=0)).T
