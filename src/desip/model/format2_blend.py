"""How the `adaptive` of a format 2 file predicts."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from desip.core.arrays import blocks, equal_weights
from desip.core.parallel import serial_blas
from desip.core.targets import by_class
from desip.selection.adaptive.parts.curves import Correction
from desip.selection.adaptive.parts.places import Places, Space
from desip.selection.adaptive.parts.weights import by_error
from desip.selection.evidence import Choice, Chooser
from desip.selection.neighbours.index import Neighbours

_NEIGHBOURS, _LEAVES, _ROWS_AT_ONCE = (4, 12), 3, 2560


class LinesAndTrend:
    def features(self, places: Places) -> np.ndarray:
        return np.vstack([places.inputs.T, places.trend.T, np.ones(len(places))])


@dataclass(frozen=True)
class Local:
    """Move toward the members that do well on a row's neighbours, and by their residual."""

    index: Neighbours
    errors: np.ndarray  # Rows x members.
    moves: np.ndarray  # This and the next have an entry per size of neighbourhood.
    residuals: list[np.ndarray]

    def predict(self, places: Places, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The change to the static `weights`, and the correction."""
        moved, offset = np.zeros((len(places), len(weights))), np.zeros_like(places.trend)
        regions, distances = self.index.query(places.points, max(_NEIGHBOURS), None, _LEAVES)
        for size, move, residuals in zip(_NEIGHBOURS, self.moves, self.residuals, strict=True):
            region, distance = regions[:, :size], distances[:, :size]
            nearness = equal_weights(1 / (distance + 0.1 * distance[:, -1:] + 1e-9) ** 2)
            starts = np.arange(len(places) + 1) * region.shape[1]
            nearby = csr_array(
                (nearness.ravel(), region.ravel(), starts), (len(places), self.index.n_rows)
            )
            if move:
                moved += move * (by_error(weights, nearby @ self.errors) - weights)
            offset += nearby @ residuals
        return moved, offset


@dataclass
class Blend(Chooser):
    static: np.ndarray  # The weights that the changes were measured from.
    weights: np.ndarray  # The same, drawn toward the average as far as they are not trusted.
    space: Space
    agreeing: float  # How far weight moves away from members that stray from the rest.
    pull: float  # How far the corrections move away from the static prediction.
    local: Local | None
    corrections: list[Correction]
    reach: float  # No row moves further than this from the kept members' average.

    @property
    def consulted(self) -> np.ndarray:
        return self.weights > 0

    def choose(self, inputs: np.ndarray, outputs: np.ndarray | None = None) -> Choice:
        outputs = np.asarray(outputs)
        with serial_blas():
            parts = blocks(len(inputs), _ROWS_AT_ONCE)
            found = [self._choose(inputs[rows], by_class(outputs[rows])) for rows in parts]
        weights, offset = map(np.concatenate, zip(*found, strict=True))
        return Choice(weights, offset=offset[:, 0] if outputs.ndim == 2 else offset)

    def _choose(self, inputs: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        base, average = np.einsum("m,nmc->nc", self.static, outputs), equal_weights(self.consulted)
        places = self.space.places(inputs, base, outputs[:, :0])
        moved = np.tile(self.weights - average, (len(base), 1))
        offset = self.pull * (self.space.level - base)
        if self.agreeing and outputs.shape[2] == 1:
            agreed = by_error(self.static, (outputs[..., 0] - base) ** 2, floor=0.5)
            moved += self.agreeing * (agreed - self.static)
        if self.local:
            by_neighbours, correction = self.local.predict(places, self.static)
            moved += by_neighbours
            offset += correction
        offset += sum(correction.predict(places) for correction in self.corrections)
        change = np.einsum("nm,nmc->nc", moved, outputs) + offset
        length = np.linalg.norm(change, axis=1, keepdims=True)
        factor = np.divide(self.reach, length, out=np.ones_like(length), where=length > self.reach)
        return (average + factor * moved).clip(0), factor * offset
