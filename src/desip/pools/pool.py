"""A pool as the registry and the config describe it, and what its trainer is given."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from desip.core.folds import Sampling
from desip.core.metrics import Metric
from desip.pools.limits import (
    PER_INPUT,
    PER_INPUT_IN_FOLDS,
    Leaves,
    Load,
    bytes_per_output,
    check_network,
)
from desip.selection.method import Method


@dataclass(frozen=True)
class Training:
    X: Any  # The inputs, the values if the pool is `native`, or `X` if it is not `encoded`.
    y: np.ndarray
    classes: np.ndarray | None  # The sorted labels that `y` can hold. None for regression.
    variable: np.ndarray | None  # The table's variable behind each input.
    seed: int
    threads: int = 1
    sampling: Sampling = field(default_factory=Sampling)
    validation: np.ndarray | None = None  # Which rows the pool must not learn from.
    kinds: np.ndarray | None = None  # Of the variables, for a `native` pool: nominal, date, ...


@dataclass(frozen=True)
class Pool:
    trainer: str  # The import path of a function from `Training` to `Members` and `PoolOutputs`.
    settings: dict[str, Any]
    n_members: int = 0  # For planning, if `settings` has no `n_estimators`.
    tags: dict[str, str] = field(default_factory=dict)  # Its members' classes in saved models.
    needs_validation: bool = False  # Every member sees every row, so only others can judge it.
    encoded: bool = True  # Members get inputs and class indices, and not `X` and `y` as given.
    own: dict[str, Any] = field(default_factory=dict)  # Its own `seed` or `threads`.
    native: bool = False  # Members get values, with levels and gaps as they are, and not inputs.
    leaves: Leaves = field(default_factory=Leaves)  # If it grows scikit-learn's trees.

    @property
    def size(self) -> int:
        return self.settings.get("n_estimators", self.n_members)

    def under(self, metric: Metric | None) -> "Pool":
        """A pool with the setting `absolute` can train for the absolute error."""
        if "absolute" in self.settings and metric is not None and metric.smooth == ("absolute",):
            return replace(self, settings=self.settings | {"absolute": True})
        return self

    def load(self, n_rows: int, n_inputs: int, n_classes: int, *methods: Method) -> Load:
        """Of training it, and of selecting from it by each of `methods` in turn."""
        per_input = PER_INPUT_IN_FOLDS if self.native else PER_INPUT
        per_output = max((bytes_per_output(one, n_inputs) for one in methods), default=0)
        return Load(self.size, n_rows, n_classes, n_inputs, per_input, per_output, self.leaves)

    def check(self, n_rows: int, n_inputs: int, n_classes: int, *methods: Method) -> None:
        self.load(n_rows, n_inputs, n_classes, *methods).check()
        if "hidden" in self.settings:
            check_network(n_inputs, self.settings["hidden"])
