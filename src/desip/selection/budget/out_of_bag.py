"""Judge a few members of a bagged pool fairly.

Where a member saw a row, its output is filled in with the average of those that did not. That is
far steadier than one member, so it would flatter any subset.
"""

from collections.abc import Callable

import numpy as np

from desip.core.arrays import equal_weights
from desip.core.deferred import mapped

_LEAST_SHARE = 0.5  # Of the out-of-bag loss. A line through two noisy points can reach 0.


def _ranks(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's members, with the marked ones first and in random order."""
    return (rng.random(mask.shape, np.float32) - mask).argsort(axis=1)


def stand_ins(
    outputs: np.ndarray, unseen: np.ndarray, kept: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The kept members' outputs. Others that did not see a row stand in, as long as they last."""
    spare, lacking = unseen & ~kept, ~unseen[:, kept]
    turn = lacking.cumsum(axis=1) - 1
    others = np.take_along_axis(_ranks(spare, rng), turn, axis=1)
    served = lacking & (turn < spare.sum(axis=1, keepdims=True))
    members = np.where(served, others, np.flatnonzero(kept))
    return mapped(lambda some, own: some[np.arange(len(some))[:, None], own], outputs, members)


def average_loss(
    loss: Callable[[np.ndarray], float], unseen: np.ndarray, n_kept: int, rng: np.random.Generator
) -> float:
    """The whole pool's, to set against that of `n_kept` stand-ins. `loss` takes rows' weights.

    Only a third of the members judge a row. An average's loss is about linear in 1 over their
    number, and halving them gives the slope.
    """
    counts, places = unseen.sum(axis=1, keepdims=True), _ranks(unseen, rng).argsort(axis=1)
    half = (counts + 1) // 2
    halves = places < half, unseen & (places >= counts - half)
    whole, halved = (
        loss(equal_weights(unseen)),
        np.mean([loss(equal_weights(one)) for one in halves]),
    )
    if not (step := np.mean(1 / half - 1 / counts)):
        return whole
    # The stand-ins run out too, and only the difference in steadiness must be the true one.
    wanted = np.mean(1 / counts.clip(max=n_kept)) - (1 / n_kept - 1 / unseen.shape[1])
    lower = max(0, halved - whole) / step * (np.mean(1 / counts) - wanted)
    return float(max(whole - lower, _LEAST_SHARE * whole))
