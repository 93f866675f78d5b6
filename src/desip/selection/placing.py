"""What places a row among the others: its inputs, or failing these the members' outputs."""

import numpy as np

from desip.core.arrays import medians
from desip.core.errors import InputError

_LEAST_APART = 0.1  # A few repeated documents among distinct ones do not make text an input.


def tell_rows_apart(inputs: np.ndarray) -> bool:
    """False if nearly all rows lie at one point. An input that marks a single row is ignored."""
    sample = inputs[:: 1 + len(inputs) // 100]
    unusual = inputs != medians(sample)
    apart = unusual[:, unusual.sum(axis=0) > 1].any(axis=1)
    return len(inputs) == 1 or bool(apart.mean() > _LEAST_APART)


def as_points(outputs: np.ndarray | None) -> np.ndarray:
    if outputs is None:
        raise InputError("This method compares the members' outputs, so `choose` needs them.")
    return np.asarray(outputs, float).reshape(len(outputs), -1)
