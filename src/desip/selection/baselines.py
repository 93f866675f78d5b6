"""Static baselines: the full pool, its best member, greedy selection and stacking."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from desip.core.arrays import batches, equal_weights
from desip.core.metrics import METRICS
from desip.core.targets import as_wanted, residuals
from desip.selection.balance import keeping_balance, tilted
from desip.selection.evidence import Choice, Evidence, Rows, StaticSelector


def error_gram(rows: Rows, emphasis: np.ndarray | None = None) -> np.ndarray:
    """Members x members: weights `w` that sum to 1 have the summed squared error `w @ gram @ w`.

    `emphasis` weights each row, or each row and class.
    """
    n_members = rows.outputs.shape[1]
    gram = np.zeros((n_members, n_members))
    for part in batches(len(rows), rows.outputs[:1].size):
        errors = residuals(rows.outputs[part], rows.targets[part]).swapaxes(0, 1)
        errors = errors.reshape(*errors.shape[:2], -1)
        if emphasis is not None:
            errors = errors * np.sqrt(emphasis[part]).reshape(errors.shape[1], -1)
        flat = errors.reshape(n_members, -1).astype(float, copy=False)
        gram += flat @ flat.T
    return gram


def _each_member(losses: Callable[[np.ndarray], np.ndarray], outputs: np.ndarray) -> np.ndarray:
    parts = batches(outputs.shape[1], outputs[:, 0].size)
    return np.concatenate([losses(outputs[:, part]) for part in parts])


class FullPool(StaticSelector):
    def fit(self, evidence: Evidence) -> Self:
        self.choice = Choice(equal_weights(evidence.weights)[None])
        return self


class SingleBest(StaticSelector):
    """Without a metric, by squared error or by accuracy."""

    def fit(self, evidence: Evidence) -> Self:
        rows = keeping_balance(evidence).held_out
        metric = (
            evidence.metric
            or METRICS["accuracy" if rows.outputs.ndim == 3 else "neg_mean_squared_error"]
        )
        losses = _each_member(
            lambda some: metric.losses(some, rows.targets, rows.emphasis), rows.outputs
        )
        self.choice = tilted(Choice(np.eye(evidence.n_members)[[losses.argmin()]]), evidence)
        return self


@dataclass
class GreedyWithReplacement(StaticSelector):
    """Caruana et al. (2004), keeping the best of the first `rounds` rounds."""

    rounds: int = 25

    def fit(self, evidence: Evidence) -> Self:
        rows, counts = keeping_balance(evidence).held_out, np.zeros(evidence.n_members)
        gram = error_gram(rows, rows.sampling.weights) if evidence.by_squared_error else None

        def with_each(size: int) -> np.ndarray:
            if gram is not None:
                return (counts @ gram @ counts + 2 * gram @ counts + gram.diagonal()) / size**2
            total = np.einsum("m,nm...->n...", counts, rows.outputs)[:, None]
            return _each_member(
                lambda some: evidence.losses((total + some) / size, rows), rows.outputs
            )

        lowest = np.inf
        for size in range(1, self.rounds + 1):
            losses = with_each(size)
            counts[losses.argmin()] += 1
            if losses.min() < lowest:
                lowest, best = losses.min(), counts / size
        self.choice = tilted(Choice(best[None]), evidence)
        return self


class Stacking(StaticSelector):
    """A ridge combiner with a weight per member and an intercept. The metric picks the penalty."""

    def fit(self, evidence: Evidence) -> Self:
        rows = keeping_balance(evidence).held_out
        if not (folds := rows.folds(np.random.default_rng(self.seed))):
            self.choice = FullPool().fit(evidence).choice  # No row can judge another.
            return self
        outputs, emphasis = rows.outputs, rows.emphasis
        wanted = as_wanted(rows.targets, outputs).reshape(outputs[:, 0].shape)
        centre, level = (
            np.einsum("n,n...->...", equal_weights(emphasis), one) for one in (outputs, wanted)
        )

        def products(among: np.ndarray) -> np.ndarray:
            """Of the members and, last, the target."""
            total = np.zeros((evidence.n_members + 1,) * 2)
            for part in (among[part] for part in batches(len(among), centre.size)):
                both = np.hstack([outputs[part] - centre, (wanted[part] - level)[:, None]])
                flat = (np.moveaxis(both, 0, -1) * np.sqrt(emphasis[part])).reshape(len(total), -1)
                total += flat @ flat.T
            return total

        whole = products(np.arange(len(rows)))
        penalties = (whole.diagonal()[:-1].mean() or 1) * np.logspace(-7, 2, 19)

        def solve(products: np.ndarray) -> np.ndarray:
            values, vectors = np.linalg.eigh(products[:-1, :-1])
            return (products[-1, :-1] @ vectors) / (values + penalties[:, None]) @ vectors.T

        def choice(weights: np.ndarray) -> Choice:
            return Choice(weights[None], offset=np.asarray(level - weights @ centre)[None])

        # Ranks cannot see that a strong penalty flattens the probabilities.
        by_ranks = evidence.metric and evidence.metric.reads == "ranks"
        judge, losses = replace(evidence, metric=None) if by_ranks else evidence, 0 * penalties
        for train, test in folds:
            rest = len(train) + len(test) == len(rows)
            solutions, judged = (
                solve(whole - products(test) if rest else products(train)),
                rows[test],
            )
            tried = np.stack([choice(one).combine(judged.outputs) for one in solutions], axis=1)
            losses += emphasis[test].sum() * judge.losses(tried, judged)
        strongest_best = len(losses) - 1 - losses[::-1].argmin()
        self.choice = tilted(choice(solve(whole)[strongest_best]), evidence)
        return self
