"""Notice held-out outputs that give their own row's target away.

A member that averages a cell of rows, less those that it is asked about, answers lower where
their targets are higher. A second layer can read the target off that, but not on new rows.
"""

import numpy as np

from desip.selection.adaptive.parts.places import Places
from desip.selection.adaptive.parts.weights import squared_distances

_SAMPLE = 1000
_CLEARLY, _MOSTLY = 5.5, 0.2  # In standard errors, and as a share of the pairs.


def leaks(places: Places, outputs: np.ndarray, wanted: np.ndarray) -> bool:
    """Whether some member, between near rows, mostly falls where the target rises."""
    places, outputs = places.without_leads()[:_SAMPLE], np.asarray(outputs[:_SAMPLE])
    wanted = wanted[:_SAMPLE].astype(float)
    line = places.trend.sum(axis=1)
    distances = np.where(line == line[:, None], np.inf, 0)
    for view in (places.points, places.trend):  # Near in the inputs, and then in the scores too.
        distances += squared_distances(view, view).round(9)
        near = distances.argmin(axis=1)
        signs = np.sign(np.matvec(outputs[near] - outputs, wanted[near] - wanted))
        pairs = np.abs(signs).sum(axis=0)
        if (signs.sum(axis=0) < -np.maximum(_CLEARLY * np.sqrt(pairs), _MOSTLY * pairs)).any():
            return True
    return False
