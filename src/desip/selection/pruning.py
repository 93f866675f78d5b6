"""Static pruning: order the pool once, and keep the first members."""

from dataclasses import dataclass, field
from inspect import signature
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np

from desip.parallel import thread_map
from desip.selection.evidence import Evidence, Rows, Selector, StaticSelector, batches
from desip.selection.sizes import Size, curve, fixed_size, keep_first

FOLDS = 5


@dataclass
class Ordered(Selector):
    """What static and dynamic pruning share: an ordering, run on regions of rows."""

    ordering: str = ""  # The import path of a function as in `desip.selection.orderings`.
    parameters: dict[str, Any] = field(default_factory=dict)
    size: Size = "auto"

    def order(self, rows: Rows, regions: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """An order for each row of indices in `regions`, and the ordering's own sizes if any."""
        ordering = resolve_name(self.ordering)
        seeded = {"seed": self.seed} if "seed" in signature(ordering).parameters else {}

        def run(batch: slice) -> tuple[np.ndarray, ...]:
            problems = rows.outputs[regions[batch]], rows.targets[regions[batch]]
            answer = ordering(*problems, **seeded, **self.parameters)
            return answer if isinstance(answer, tuple) else (answer,)

        work = batches(len(regions), 8 * regions.shape[1] * rows.outputs[0].size)
        orders, *sizes = map(np.concatenate, zip(*thread_map(run, work, self.threads), strict=True))
        return orders.astype(np.int16, copy=False), sizes[0] if sizes else None


@dataclass
class Pruning(Ordered, StaticSelector):
    def fit(self, evidence: Evidence) -> Self:
        size = fixed_size(self.size, evidence.members)
        orders, own = self.order(evidence.ranked, np.arange(len(evidence.ranked))[None])
        if size is None:
            size = self._cross_validated_size(evidence) if own is None else own[0]
        self.choice = keep_first(orders, size)
        return self

    def _cross_validated_size(self, evidence: Evidence) -> int:
        rows = len(evidence.held_out)
        if rows < FOLDS:
            return evidence.members
        shuffled = np.random.default_rng(self.seed).permutation(rows)
        folds = shuffled[: rows - rows % FOLDS].reshape(FOLDS, -1)
        others = np.stack([np.delete(folds, fold, axis=0).ravel() for fold in range(FOLDS)])
        orders, _ = self.order(evidence.ranked, others)
        outputs, targets = evidence.held_out.outputs, evidence.held_out.targets
        errors = [
            curve(outputs[fold], targets[fold], order)
            for fold, order in zip(folds, orders, strict=True)
        ]
        return int(np.sum(errors, axis=0).argmin()) + 1
