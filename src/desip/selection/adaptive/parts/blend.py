"""A fitted adaptive model."""

from dataclasses import dataclass

import numpy as np

from desip.core.arrays import batches
from desip.core.parallel import serial_blas, thread_map
from desip.core.targets import by_class
from desip.selection.adaptive.parts.boosted import Boosted
from desip.selection.adaptive.parts.curves import Correction, Linear
from desip.selection.adaptive.parts.places import Space
from desip.selection.adaptive.parts.scales import Scale
from desip.selection.adaptive.parts.weights import Leash, Regions
from desip.selection.evidence import Choice, Chooser

_CELLS_OF_A_ROW = 400  # At least, for its place and its features.
Part = Correction | Linear | Boosted


def stand_ins(scores: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """What places a row if it has no inputs."""
    return np.hstack([scores, np.asarray(leads).reshape(len(scores), -1)])


@dataclass
class Blend(Chooser):
    """Static weights, and the changes to them and to their prediction."""

    weights: np.ndarray
    scale: Scale
    leash: Leash | None  # Probabilities need none.
    space: Space
    reads_leads: bool
    stand_in_units: np.ndarray | None  # If the rows have no inputs.
    regions: Regions | None
    regional: float  # The share of the regions' weights.
    corrections: list[Part] | None  # None leaves a weighted average of the members.
    threads: int = 1

    @property
    def consulted(self) -> np.ndarray:
        return self.weights > 0

    def choose(self, inputs: np.ndarray, outputs: np.ndarray | None = None) -> Choice:
        outputs, called = np.asarray(outputs), self.consulted

        def choose_from(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            own = by_class(outputs[rows])
            return self._choose(inputs[rows], own if called.all() else own[:, called])

        parts = batches(len(inputs), max(_CELLS_OF_A_ROW, outputs[:1].size))
        with serial_blas():
            found = thread_map(choose_from, parts, self.threads)
        weights = np.zeros(outputs.shape[:2])
        weights[:, called], offset = map(np.concatenate, zip(*found, strict=True))
        return Choice(weights, offset=offset[:, 0] if outputs.ndim == 2 else offset)

    def _choose(self, inputs: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        static = self.weights[self.consulted]
        if self.leash:
            pulled, own, middle = self.leash.pulled(outputs[..., 0].astype(float))
            outputs = pulled[..., None]
        scores = self.scale.scores(np.einsum("m,nmc->nc", static, outputs))
        leads = self.scale.scores(outputs if self.reads_leads else outputs[:, :0]) - scores[:, None]
        if self.stand_in_units is not None:
            inputs = stand_ins(scores, leads) / self.stand_in_units
        places, weights = self.space.places(inputs, scores, leads), np.tile(static, (len(leads), 1))
        if self.regions:
            weights += self.regional * (self.regions.weights(static, places.points) - static)
        weighted = predictions = np.einsum("nm,nmc->nc", weights, outputs)
        if self.corrections is not None:
            change = sum(correction.predict(places) for correction in self.corrections)
            predictions = self.scale.predictions(self.scale.scores(weighted) + change, outputs)
        if self.leash:
            lost = np.vecdot(weights, 1 - own)
            weights *= own
            weights[np.arange(len(weights)), middle] += lost
        return weights, predictions - weighted
