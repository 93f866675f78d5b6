"""How far to trust a change."""

import numpy as np
from scipy.special import ndtr

from desip.selection.evidence import Rows

# The support at which trust begins. A few changed votes move an error
# rate much further than they move a squared error.
LEAST_ROWS = 3
LEAST_MISTAKES = 8
_MOSTLY_APART = 0.67  # Groups per row. Above this, as with a few copies, rows count as unrelated.


def _by_unit(losses: np.ndarray, rows: Rows) -> np.ndarray:
    return np.bincount(rows.sampling.units(len(rows)), rows.emphasis * losses)


def standard_error(ours: np.ndarray, before: np.ndarray, rows: Rows) -> float:
    """Of the share of the loss `before` that is removed, given each row's two losses."""
    ours, before = _by_unit(ours, rows), _by_unit(before, rows)
    if (whole := before.sum()) <= 0:
        return 0.0
    return float(np.linalg.norm(ours - before * ours.sum() / whole) / whole)


def trust(ours: np.ndarray, before: np.ndarray, rows: Rows, mistakes: np.ndarray | None) -> float:
    """From 0 to 1, given each row's cross-validated losses and, if labels count, the `mistakes`.

    Support is the number of rows that carry the loss `before`, times the factor by which it
    exceeds ours. One outlier that dwarfs all other errors counts as one row, and so does a group.
    The result is then scaled by the chance that there is any gain.
    """
    ours, before = _by_unit(ours, rows), _by_unit(before, rows)
    if (whole := before.sum()) <= 0:
        return 0.0
    if mistakes is None:
        carriers, least = 1 / ((before / whole) ** 2).sum(), LEAST_ROWS
    else:
        carriers, least = max(1, int(np.count_nonzero(_by_unit(mistakes, rows)))), LEAST_MISTAKES
    support = carriers / (max(ours.sum(), 0) / whole + 1e-12)
    found = float(max(0, support - least) / (support + least))
    gains = before - ours
    sure = gains.sum() / (np.sqrt(len(gains) * gains.var()) + 1e-300)  # In standard errors.
    if len(gains) > _MOSTLY_APART * len(rows):
        return found * float(ndtr(sure))
    # Groups and periods differ in ways that the rows within them do not show.
    return found * (1 - sure**-2) if sure > 1 else 0.0
