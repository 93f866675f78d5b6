"""Static baselines: the full pool, its best member, greedy selection and stacking."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from desip.selection.evidence import (
    Choice,
    Evidence,
    Rows,
    Selector,
    StaticSelector,
    batches,
    correctness,
    residuals,
)


def error_gram(rows: Rows) -> np.ndarray:
    """Members x members: weights `w` that sum to 1 have the summed squared error `w @ gram @ w`."""
    members = rows.outputs.shape[1]
    gram = np.zeros((members, members))
    for part in batches(len(rows), rows.outputs[0].size):
        errors = residuals(rows.outputs[part], rows.targets[part])
        flat = errors.swapaxes(0, 1).reshape(members, -1).astype(float, copy=False)
        gram += flat @ flat.T
    return gram


class FullPool(StaticSelector):
    def fit(self, evidence: Evidence) -> Self:
        self.choice = Choice(np.full((1, evidence.members), 1 / evidence.members))
        return self


class SingleBest(StaticSelector):
    def fit(self, evidence: Evidence) -> Self:
        rows = evidence.held_out
        if rows.outputs.ndim == 2:
            best = error_gram(rows).diagonal().argmin()
        else:
            best = correctness(rows.outputs, rows.targets).sum(axis=0).argmax()
        self.choice = Choice(np.eye(evidence.members)[[best]])
        return self


@dataclass
class GreedyWithReplacement(StaticSelector):
    """Caruana et al. (2004), on squared error, keeping the best of the first `rounds` rounds."""

    rounds: int = 25

    def fit(self, evidence: Evidence) -> Self:
        gram, counts, lowest = error_gram(evidence.held_out), np.zeros(evidence.members), np.inf
        for size in range(1, self.rounds + 1):
            counts[(2 * gram @ counts + gram.diagonal()).argmin()] += 1
            if (error := counts @ gram @ counts / size**2) < lowest:
                lowest, self.choice = error, Choice(counts[None] / size)
        return self


class Stacking(Selector):
    """A ridge combiner with a weight per member and an intercept, tuned by leave-one-out."""

    def fit(self, evidence: Evidence) -> Self:
        outputs, targets = evidence.held_out.outputs, evidence.held_out.targets
        wanted = targets if outputs.ndim == 2 else np.eye(outputs.shape[2])[targets]
        centre, level = outputs.mean(axis=0, dtype=float), wanted.mean(axis=0)
        design = np.moveaxis(outputs - centre, 1, -1).reshape(-1, evidence.members)
        wanted = (wanted - level).ravel()
        left, singular, right = np.linalg.svd(design, full_matrices=False)
        penalties = (design.var() or 1) * np.logspace(-3, 5, 17)
        shrink = singular[:, None] / (singular[:, None] ** 2 + penalties)
        projected, kept = left.T @ wanted, shrink * singular[:, None]
        errors = wanted[:, None] - left @ (kept * projected[:, None])
        leverage = np.minimum(left**2 @ kept + 1 / len(targets), 1 - 1e-9)
        best = ((errors / (1 - leverage)) ** 2).sum(axis=0).argmin()
        self.weights = right.T @ (shrink[:, best] * projected)
        self.intercept = level - self.weights @ centre
        return self

    def choose(self, inputs: np.ndarray, outputs: np.ndarray | None = None) -> Choice:
        return Choice(self.weights[None], offset=self.intercept[None])
