"""Static weights, plus whichever local changes prove themselves on rows they did not see."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from desip.parallel import serial_blas, thread_map, together
from desip.selection.adaptive.bases import Bumps, Lines, Ramps
from desip.selection.adaptive.blending import blend
from desip.selection.adaptive.local import NEIGHBOURS, Local, by_agreement
from desip.selection.adaptive.ridge import Ridge
from desip.selection.adaptive.space import Space
from desip.selection.adaptive.start import Start, by_class
from desip.selection.adaptive.static import worth_calling
from desip.selection.adaptive.trust import trust, within
from desip.selection.evidence import (
    Choice,
    Evidence,
    Rows,
    Selector,
    blocks,
    equal_weights,
    residuals,
)

REWEIGHTINGS = 1 + len(NEIGHBOURS)  # The first candidates. Pairs of corrections follow.
_ROWS_AT_ONCE = 2560


def _member_errors(rows: Rows, order: np.ndarray) -> np.ndarray:
    errors = by_class(residuals(rows.outputs, rows.targets))
    return np.einsum("nmc,nmc->nm", errors, errors)[order].astype(float, "C", copy=False)


@dataclass
class Adaptive(Selector):
    correct: bool = True  # Add an estimate of the local residual to the weighted sum.

    @property
    def consulted(self) -> np.ndarray:
        return self.weights > 0

    def fit(self, evidence: Evidence) -> Self:
        rng = np.random.default_rng(self.seed)
        order = rng.permutation(len(evidence.held_out))
        with serial_blas():
            start, errors = together(
                self.threads,
                partial(Start, evidence, order, rng),
                partial(_member_errors, evidence.ranked, order),
            )
            self.space = Space(start.inputs, start.base)
            places = self.space.places(start.inputs, start.base)
            bases = Bumps(places), Ramps(places, self.space.importance), Lines(places)
            local = Local(errors)
            ridges = [Ridge(basis) for basis in bases if self.correct and basis.width]
            fits = [local.fit, *(ridge.fit for ridge in ridges)]
            proposed = thread_map(lambda fit: fit(places, start), fits, self.threads)
            agreeing = by_agreement(start.own_weights, start.outputs, start.own)
            changes = np.hstack([start.reweighted(agreeing), *proposed])
            changes[:, REWEIGHTINGS:] *= self.correct
            shares, change = blend(changes, start.wanted - start.own, REWEIGHTINGS)
        shares *= self._fall_back(start, start.own + change)

        # Every second correction moves to a smoothed target, and so away from the base.
        self.agreeing, self.pull = float(shares[0]), float(shares[REWEIGHTINGS + 1 :: 2].sum())
        near, *smooth = np.split(shares[1:], np.cumsum([one.shape[1] for one in proposed[:-1]]))
        local.blend(near, start)
        for ridge, own in zip(ridges, smooth, strict=True):
            ridge.blend(own)
        self.local = local if near.any() else None
        self.ridges = [ridge for ridge in ridges if ridge.solution.any()]
        return self

    def _fall_back(self, start: Start, ours: np.ndarray) -> float:
        """Settle how far to go from the average toward `ours`, the cross-validated blend."""
        average, wanted = start.outputs.mean(axis=1, dtype=float), start.wanted
        trusted = trust(ours, average, wanted)
        ours, error = average + trusted * (ours - average), ((wanted - average) ** 2).sum()
        self.gain = float(1 - ((wanted - ours) ** 2).sum() / error) if error else 0.0
        self.static = start.weights
        self.weights = worth_calling(trusted * self.static + (1 - trusted) / len(self.static))
        departures = ours - equal_weights(self.consulted) @ start.outputs
        self.reach = float(np.linalg.norm(departures, axis=1).max())
        return trusted

    def choose(self, inputs: np.ndarray, outputs: np.ndarray | None = None) -> Choice:
        outputs = np.asarray(outputs)

        def choose_from(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            return self._choose(inputs[rows], by_class(outputs[rows]))

        with serial_blas():
            found = thread_map(choose_from, blocks(len(inputs), _ROWS_AT_ONCE), self.threads)
        weights, offset = map(np.concatenate, zip(*found, strict=True))
        return Choice(weights, offset=offset[:, 0] if outputs.ndim == 2 else offset)

    def _choose(self, inputs: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        base, even = np.einsum("m,nmc->nc", self.static, outputs), equal_weights(self.consulted)
        places = self.space.places(inputs, base)
        moved = np.tile(self.weights - even, (len(base), 1))
        offset = self.pull * (self.space.level - base)
        if self.agreeing:
            moved += self.agreeing * (by_agreement(self.static, outputs, base) - self.static)
        if self.local:
            by_neighbours, correction = self.local.predict(places, self.static)
            moved += by_neighbours
            offset += correction
        offset += sum(ridge.predict(places) for ridge in self.ridges)
        factor = within(self.reach, np.einsum("nm,nmc->nc", moved, outputs) + offset)
        return (even + factor * moved).clip(0), factor * offset
