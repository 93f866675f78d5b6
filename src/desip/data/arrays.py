"""Arrays that need no conversion."""

from typing import Any

import numpy as np


def is_plain(X: Any, dimensions: int = 2) -> bool:
    """An array of numbers, in which scikit-learn's slow checks of form would find nothing."""
    return type(X) is np.ndarray and X.ndim == dimensions and X.size > 0 and X.dtype.kind in "fiub"
