"""What the members of a fitted pool cost."""

import pickle
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from desip.core.arrays import count_rows, take_rows
from desip.core.errors import InputError
from desip.pools.members import Member, Members
from desip.selection.budget.limit import Budget

TIMED_ROWS = 1000
_TRIES, _ENOUGH_SECONDS = 3, 0.05  # The least of a few tries leaves out warming up and noise.


def timed_rows(X: Any) -> Any:
    """Spread over `X`, and taken again if it has too few."""
    n_rows = count_rows(X)
    return take_rows(X, np.arange(TIMED_ROWS) * max(1, n_rows // TIMED_ROWS) % n_rows)


def milliseconds(work: Callable[[], object], warm: bool = False) -> float:
    """By the clock, which also counts what a member waits for. A first call may compile."""
    tries: list[float] = []
    while len(tries) < _TRIES and sum(tries if warm else tries[1:]) < _ENOUGH_SECONDS:
        start = perf_counter()
        work()
        tries.append(perf_counter() - start)
    return 1000 * min(tries)


def times(members: Members, X: Any) -> np.ndarray:
    """Of each member on its own, without the steps that all share."""
    fed = members.fed(timed_rows(X))
    calls = (partial(member.output, fed, members.classes) for member in members.members)
    return np.array([*map(milliseconds, calls)])


def shared_times(members: Members, X: Any, alone: np.ndarray) -> tuple[float, float]:
    """Of the steps, and of the work in each member's time `alone` that members can share."""
    X = timed_rows(X)
    steps, whole = (milliseconds(partial(work, X)) for work in (members.fed, members.outputs))
    saved = (steps + alone.sum() - whole) / max(1, len(alone) - 1)
    return steps, float(np.clip(saved, 0, alone.min()))


def _kilobytes(member: Member) -> float:
    try:
        return len(pickle.dumps(member.model)) / 1000
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(
            f"Member {member.name} has no size, because it cannot be pickled: {error}"
        ) from error


def sizes(members: Members) -> np.ndarray:
    return np.array([*map(_kilobytes, members.members)])


def costs_of(budget: Budget, members: Members, X: Any) -> np.ndarray:
    if budget.measured:
        return times(members, X) if budget.measured == "time" else sizes(members)
    return budget.stated([member.name for member in members.members])
