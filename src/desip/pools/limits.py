"""Sizes past which a job is refused before it trains. `docs/limits.md` has the measurements."""

import math
from dataclasses import dataclass

from desip.core.errors import InputError
from desip.core.memory import check_memory
from desip.selection.method import Method

MAX_MEMBERS = 5_000  # Selecting takes up to the cube of this in time.
MAX_WEIGHTS = 12_000  # So does a network's training step.

# Bytes, for the hungriest method or pool of each kind, rounded up.
_FIXED = 10**9  # The libraries, and the batches in hand.
_PER_PAIR_OF_MEMBERS = 130
_PER_ROW, _PER_ROW_AND_CLASS, _PER_ROW_AND_MEMBER = 1200, 140, 20
PER_INPUT, PER_INPUT_IN_FOLDS = 50, 110  # The second where five folds' inputs are held at once.
PER_OUTPUT, _PER_INDEXED_OUTPUT = 16, 40  # The second where outputs place the rows.
_PER_NODE, _PER_NODE_AND_CLASS = 64, 8  # As scikit-learn lays a tree out.
BOOTSTRAP_SHARE = 1 - 1 / math.e  # Of the rows, which a bootstrap draws at least once.


@dataclass(frozen=True)
class Leaves:
    """The most that each of a pool's trees can grow."""

    per_row: float = 0.0
    most: float = math.inf

    def bytes(self, n_rows: int, n_classes: int) -> float:
        # Even where classes are pure noise, two neighbours may share one, and so a leaf.
        leaves = min(self.most, self.per_row * n_rows * (1 - 1 / n_classes if n_classes else 1))
        return 2 * leaves * (_PER_NODE + _PER_NODE_AND_CLASS * max(1, n_classes))


def bytes_per_output(method: Method, n_inputs: int) -> int:
    by_outputs = method.settings.get("distance") == "outputs" or method.tag == "meta-des"
    return _PER_INDEXED_OUTPUT if by_outputs or (method.dynamic and not n_inputs) else PER_OUTPUT


@dataclass(frozen=True)
class Load:
    """What decides the memory that a fit takes."""

    n_members: int
    n_rows: int
    n_classes: int  # 0 for regression.
    n_inputs: int = 0
    per_input: int = PER_INPUT
    per_output: int = PER_OUTPUT  # 0 if nothing selects, so that no outputs are held.
    leaves: Leaves = Leaves()

    @property
    def bytes(self) -> float:
        width = self.n_classes or 2  # An amount is a double, and a probability a single.
        by_row = _PER_ROW + _PER_ROW_AND_CLASS * width + self.per_input * self.n_inputs
        by_member = self.leaves.bytes(self.n_rows, self.n_classes)
        if self.per_output:
            by_member += self.n_rows * (_PER_ROW_AND_MEMBER + self.per_output * width)
            by_member += self.n_members * _PER_PAIR_OF_MEMBERS
        return _FIXED + self.n_rows * by_row + self.n_members * by_member

    def check(self) -> None:
        if self.n_members > MAX_MEMBERS:
            raise InputError(
                f"The pool has {self.n_members:,} members, and the limit is {MAX_MEMBERS:,}."
            )
        counts = {"members": self.n_members, "inputs": self.n_inputs, "classes": self.n_classes}
        sizes = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        check_memory(self.bytes, f"{self.n_rows:,} rows with {sizes}")


def check_network(n_inputs: int, hidden: int) -> None:
    if (weights := (n_inputs + 2) * hidden + 1) > MAX_WEIGHTS:
        raise InputError(
            f"A network on {n_inputs:,} inputs with {hidden} hidden units has {weights:,} weights, "
            f"and the limit is {MAX_WEIGHTS:,}. Drop columns or use another pool."
        )
