"""Static weights, plus whichever changes prove themselves on rows that they did not see."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from desip.core.arrays import equal_weights
from desip.core.parallel import serial_blas
from desip.core.progress import over
from desip.selection.adaptive.blending import fit_blend
from desip.selection.adaptive.parts.blend import Blend
from desip.selection.balance import keeping_balance
from desip.selection.evidence import Choice, Chooser, Evidence, Fixed, Selector, Within


@dataclass
class Adaptive(Selector):
    correct: bool = True  # Add an estimate of the local residual to the weighted sum.

    def fit(self, evidence: Evidence) -> Self:
        self.chooser: Chooser
        rng, balanced = np.random.default_rng(self.seed), keeping_balance(evidence)
        rows = balanced.held_out[rng.permutation(len(evidence.held_out))]
        # No row may be able to judge another, or there may be just one class.
        if not (folds := rows.folds(rng)) or rows.outputs.shape[2:] == (1,):
            self.weights, self.gain = equal_weights(evidence.weights), 0.0
            nothing = np.zeros_like(rows.outputs[:1, 0])
            self.chooser = Fixed(Choice(self.weights[None], offset=nothing))
            return self
        shuffled = replace(evidence, held_out=rows)
        with serial_blas():
            losses = evidence.metric.smooth if evidence.metric else ("squared",)
            tried = [
                fit_blend(loss, shuffled, folds, self.correct, self.seed, self.threads)
                for loss in over(losses, [1] * len(losses))
            ]
        best, self.gain = max(tried, key=lambda pair: pair[1])
        self.chooser, self.weights = best, best.weights
        return self

    @property
    def consulted(self) -> np.ndarray | None:
        return self.chooser.consulted

    def choose(self, inputs: np.ndarray, outputs: np.ndarray | None = None) -> Choice:
        return self.chooser.choose(inputs, outputs)

    def plain(self) -> Chooser:
        if not isinstance(blend := self.chooser, Blend) or (called := blend.consulted).all():
            return self.chooser
        return Within(replace(blend, weights=blend.weights[called]), called)
