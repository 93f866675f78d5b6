"""A correction by boosted trees."""

from dataclasses import dataclass
from math import prod

import numpy as np

from desip.core.deferred import by_batches
from desip.core.trees.binning import Binning
from desip.core.trees.sums import Trees
from desip.selection.adaptive.parts.places import Places

_MOST_LEADS = 24  # Beyond this, the members' own columns would crowd out the inputs.


def _spread(leads: np.ndarray) -> np.ndarray:
    flat = leads.reshape(len(leads), -1)
    return np.sqrt(np.vecdot(flat, flat))


def columns(places: Places) -> list[np.ndarray]:
    """The ensemble's scores, each member's lead on them, their spread, and the inputs."""
    leads, width = places.leads, prod(places.leads.shape[1:])
    own = np.asarray(leads).reshape(len(places), width).T if width <= _MOST_LEADS else ()
    return [*places.trend.T, *own, by_batches(_spread, leads), *places.inputs.T]


@dataclass(frozen=True)
class Boosted:
    binning: Binning
    trees: Trees

    def predict(self, places: Places) -> np.ndarray:
        return self.trees.at(self.binning.bins(columns(places))).T
