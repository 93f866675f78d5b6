"""Early stopping for folds that train in step.

All folds stop at one stage. If each chose its own, its test rows would flatter it more.
"""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from desip.core.arrays import typical_size

Stage = TypeVar("Stage")


def best_stage(
    stages: Iterable[tuple[np.ndarray, Stage]], patience: int, least_gain: float = 0.0
) -> tuple[int, Stage]:
    """The best of `stages` and its index. Each comes after the losses of all folds' test rows.

    The search ends after `patience` stages that gain less than `least_gain` of the loss.
    """
    lowest, place = np.inf, 0
    for index, (losses, stage) in enumerate(stages):
        margin = least_gain and least_gain * typical_size(losses)
        if (value := losses.mean()) < lowest - margin or not index:
            lowest, place, best = value, index, stage
        if index - place >= patience:
            break
    return place, best
