"""The outputs that a trained pool leaves for selection."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from desip.core.deferred import mapped
from desip.core.folds import Fold, Sampling
from desip.core.metrics import Metric
from desip.selection.evidence import Evidence, Rows


def _filled(outputs: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    mask = unseen.reshape(*unseen.shape, *[1] * (outputs.ndim - 2))
    return np.where(mask, outputs, outputs.mean(axis=1, where=mask, keepdims=True))


@dataclass(frozen=True)
class PoolOutputs:
    """`Evidence` as plain arrays, with row indices for the rows. What is unknown is empty.

    Large outputs may be deferred.
    """

    held_rows: np.ndarray
    held_out: np.ndarray
    sample_rows: np.ndarray
    in_sample: np.ndarray
    bagged_out: np.ndarray = field(default_factory=lambda: np.empty((0, 0), bool))
    rank_in_sample: bool = False
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))  # The members' own.

    @classmethod
    def unseen(cls, outputs: np.ndarray, rows: np.ndarray | None = None) -> Self:
        """From members that did not learn from these rows, which by default are all."""
        rows = np.arange(len(outputs)) if rows is None else rows
        return cls(rows, outputs, rows[:0], outputs[:0])

    @classmethod
    def by_folds(cls, folds: list[Fold], judge: Callable[[Fold], np.ndarray]) -> Self:
        """`judge` fits members on a fold's training rows, and gives their outputs on its others."""
        outputs = np.concatenate([judge(Fold(np.sort(train), test)) for train, test in folds])
        tested = np.concatenate([fold.test for fold in folds])
        return cls.unseen(outputs[tested.argsort()], np.sort(tested))

    def redrawn(self) -> Self:
        """For members that are new draws. All being out of bag marks them as interchangeable."""
        return replace(self, bagged_out=np.ones(self.held_out.shape[:2], bool))

    @classmethod
    def validated(cls, outputs: np.ndarray, validation: np.ndarray) -> Self:
        held, seen = np.flatnonzero(validation), np.flatnonzero(~validation)
        return cls(held, outputs[held], seen, outputs[seen])

    @classmethod
    def out_of_bag(
        cls,
        outputs: np.ndarray,
        samples: list[np.ndarray],
        rank_in_sample: bool = False,
        groups: np.ndarray | None = None,
    ) -> Self:
        """Where a member saw a row, or any of its group, put the average of those that did not."""
        rows, unseen = np.arange(len(outputs)), np.ones(outputs.shape[:2], bool)
        for member, sample in enumerate(samples):
            unseen[sample if groups is None else np.isin(groups, groups[sample]), member] = False
        judged = unseen.any(axis=1)
        if groups is not None and judged.any():
            rows, outputs, unseen = rows[judged], outputs[judged], unseen[judged]
        else:
            unseen[~judged] = True  # A row that all members saw has nothing better.
        held_out = mapped(_filled, outputs, unseen)
        return cls(rows, held_out, rows, outputs, unseen, rank_in_sample)

    def evidence(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        sampling: Sampling,
        metric: Metric | None = None,
    ) -> Evidence:
        held_out, in_sample = (
            Rows(inputs[rows], targets[rows], outputs, sampling[rows])
            for rows, outputs in (
                (self.held_rows, self.held_out),
                (self.sample_rows, self.in_sample),
            )
        )
        return Evidence(
            held_out,
            in_sample or None,
            out_of_bag=self.bagged_out if self.bagged_out.size else None,
            rank_in_sample=bool(self.rank_in_sample),
            pool_weights=self.weights if len(set(self.weights)) > 1 else None,
            metric=metric,
        )
