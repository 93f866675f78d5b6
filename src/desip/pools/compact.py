"""Hold a pool's outputs in little room. A full-grown tree gives all but one class 0."""

from typing import Any

import numpy as np
from scipy import sparse

from desip.core import deferred
from desip.core.arrays import blocks, count_rows, take_rows
from desip.pools.members import Members

_PROBED_ROWS = 100
_CELLS_AT_ONCE = 2**22  # Calling a member on fewer rows would cost more than its answers.
_MOST_FILLED = 1 / 8  # An entry takes 16 bytes while the parts are joined, and a dense cell 4.


def compact_outputs(members: Members, X: Any) -> np.ndarray:
    """`members.outputs(X)`. If they are many and mostly 0, they are kept sparse and deferred."""
    rows = np.arange(count_rows(X))
    n_classes = 0 if members.classes is None else len(members.classes)
    shape, width = (len(members), n_classes), len(members) * n_classes

    def flat(some: np.ndarray) -> np.ndarray:
        return members.outputs(take_rows(X, some)).reshape(len(some), width)

    if len(rows) * width <= deferred.MOST_HELD:
        return members.outputs(X)
    if np.mean(flat(rows[:: len(rows) // _PROBED_ROWS + 1]) != 0) > _MOST_FILLED:
        return members.outputs(X)
    parts = blocks(len(rows), _CELLS_AT_ONCE // width + 1)
    table = sparse.vstack([sparse.csr_array(flat(rows[part])) for part in parts], "csr")
    return deferred.deferred(
        lambda some: table[some].toarray().reshape(len(some), *shape), (len(rows), *shape)
    )
