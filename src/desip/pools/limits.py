"""Sizes past which a pool is refused before it trains."""

from desip.errors import InputError

MAX_MEMBERS = 5_000
MAX_OUTPUTS = 2 * 10**9  # Rows x members x classes, all held in memory.
MAX_WEIGHTS = 12_000  # A training step costs up to the cube of this.


def check_pool(members: int, rows: int, classes: int) -> None:
    if members > MAX_MEMBERS:
        raise InputError(f"The pool has {members:,} members, and the limit is {MAX_MEMBERS:,}.")
    if (outputs := members * rows * max(1, classes)) > MAX_OUTPUTS:
        raise InputError(
            f"Rows x members x classes is {outputs:,}, and the limit is {MAX_OUTPUTS:,}. "
            "Use fewer rows or members."
        )


def check_network(inputs: int, hidden: int) -> None:
    if (weights := (inputs + 2) * hidden + 1) > MAX_WEIGHTS:
        raise InputError(
            f"A network on {inputs:,} inputs with {hidden} hidden units has {weights:,} weights, "
            f"and the limit is {MAX_WEIGHTS:,}. Drop columns or use another pool."
        )
