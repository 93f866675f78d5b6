"""Members' outputs against the targets.

Outputs are rows x members for regression, and rows x members x classes (probabilities or votes)
for classification, where a target is the index of a class.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from desip.core.deferred import by_batches
from desip.core.errors import InputError

Task = Literal["regression", "classification"]
_YES = ("1", "1.0", "true", "yes")
_LARGEST = 1e60  # The spread of squared errors takes fourth powers, and doubles end at 1e308.
_INSIDE = 1e-6  # Of the range. Too little to matter to a score that is finite at the edge.


def checked_amounts(targets: np.ndarray) -> np.ndarray:
    if (largest := np.abs(targets).max(initial=0)) and not 1 / _LARGEST <= largest <= _LARGEST:
        raise InputError(
            f"The target reaches a size of {largest:.0e}, and the limits are {1 / _LARGEST:.0e} "
            f"and {_LARGEST:.0e}. Give it in other units."
        )
    return targets


def as_votes(outputs: np.ndarray) -> np.ndarray:
    """Probabilities as one vote for the likeliest class."""
    votes = np.eye(outputs.shape[-1], dtype=np.float32)
    return by_batches(lambda some: votes[some.argmax(axis=-1)], outputs)


def as_wanted(targets: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """The perfect outputs, rows x classes. An amount counts as one class."""
    if outputs.ndim == 2:
        return targets[:, None]
    return targets[:, None] == np.arange(outputs.shape[2])


def by_class(outputs: np.ndarray) -> np.ndarray:
    """Rows x members x classes. An amount counts as one class."""
    return outputs if outputs.ndim == 3 else outputs[:, :, None]


def averaged(outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows x classes, under one weight for each member, or for each row and member."""
    weights = np.broadcast_to(weights, outputs.shape[:2])
    return by_batches(partial(np.einsum, "nm,nmc->nc"), weights, by_class(outputs))


def residuals(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Outputs minus what they should be. `outputs` has a members axis after those of `targets`."""
    if outputs.ndim == targets.ndim + 1:
        return outputs - targets[..., None]
    return outputs - np.eye(outputs.shape[-1], dtype=outputs.dtype)[targets][..., None, :]


def squared_errors(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Rows x members, summed over the classes."""

    def of(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        errors = by_class(residuals(outputs, targets))
        return np.einsum("nmc,nmc->nm", errors, errors)

    return by_batches(of, outputs, targets)


def correctness(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Whether each member's likeliest class is the right one."""
    return outputs.argmax(axis=-1) == targets[..., None]


def within_range(amounts: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Clipped to just inside the targets' range, as a deviance refuses a prediction of 0."""
    margin = _INSIDE * (np.ptp(targets) or 1)
    return np.maximum(
        np.minimum(amounts.astype(float), targets.max() - margin), targets.min() + margin
    )


def event_of(classes: Sequence[Any] | np.ndarray, counts: Sequence[float] | np.ndarray) -> int:
    """Of two classes: the one that means yes, or else the rarer, or else the second."""
    first, second = (str(label).strip().lower() in _YES for label in classes)
    return int(second if first != second else counts[1] <= counts[0])
