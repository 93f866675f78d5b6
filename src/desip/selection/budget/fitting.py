"""Fit a method on the members that a budget buys."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from desip.core.arrays import equal_weights
from desip.core.deferred import by_batches
from desip.core.errors import InputError
from desip.core.targets import as_wanted, averaged
from desip.selection.budget.choosing import Shortlist
from desip.selection.budget.out_of_bag import average_loss, stand_ins
from desip.selection.evidence import Evidence, Rows, Within
from desip.selection.threshold import Fit

_TINY = 1e-300  # Two perfect averages then have a ratio of 1.


@dataclass
class Budgeted(Within):
    costs: np.ndarray  # Of all the pool's members.
    gain: float | None  # On the whole pool's average, if the method estimates one.


def _narrowed(evidence: Evidence, kept: np.ndarray, rng: np.random.Generator) -> Evidence:
    def own(rows: Rows) -> Rows:
        return replace(rows, outputs=rows.outputs[:, kept])

    held_out, unseen = own(evidence.held_out), evidence.out_of_bag
    if unseen is not None:
        held_out = replace(
            held_out, outputs=stand_ins(evidence.held_out.outputs, unseen, kept, rng)
        )
        unseen = unseen[:, kept] | ~unseen[:, kept].any(axis=1, keepdims=True)
    return replace(
        evidence,
        held_out=held_out,
        in_sample=evidence.in_sample and own(evidence.in_sample),
        out_of_bag=unseen,
        pool_weights=None if evidence.pool_weights is None else evidence.pool_weights[kept],
    )


def _gain_on_all(
    gain: float, narrowed: Evidence, evidence: Evidence, shortlist: Shortlist, seed: int
) -> float:
    """From the `gain` on the kept members' average, which the rows that chose them flatter."""
    spread = by_batches(partial(np.ptp, axis=1), shortlist.rows.outputs)
    if not shortlist.folds or not spread.any():
        return gain  # Nothing can tell the two averages apart.
    tested = np.concatenate([fold.test for fold in shortlist.folds])
    rows = shortlist.rows[tested]
    wanted, everyone = as_wanted(rows.targets, rows.outputs), equal_weights(evidence.weights)

    def loss(outputs: np.ndarray, weights: np.ndarray) -> float:
        as_one_member = averaged(outputs, weights).reshape(-1, 1, *outputs.shape[2:])
        return float(evidence.losses(as_one_member, rows)[0])

    def squared(weights: np.ndarray) -> float:
        """For ratios. The log loss of a few uncorrected members is too wild to give one."""
        errors = averaged(rows.outputs, weights) - wanted
        return float(rows.emphasis @ np.square(errors).sum(axis=1)) + _TINY

    left = (1 - gain) * loss(narrowed.held_out.outputs[tested], equal_weights(narrowed.weights))
    # What the method gains on the average, it no longer owes to the members' luck.
    luck = squared(shortlist.unseen_weights()) / squared(shortlist.weights)
    left *= max(1, luck * min(1, 1 - gain))
    whole = loss(rows.outputs, everyone)
    if (unseen := evidence.out_of_bag) is not None:
        rng = np.random.default_rng([seed, 4])
        whole *= average_loss(squared, unseen[tested], narrowed.n_members, rng) / squared(everyone)
    return 1 - left / whole if whole else 0.0 - (left > 0)


def fit_within(fit: Fit, evidence: Evidence, costs: np.ndarray, room: float, seed: int) -> Budgeted:
    """`fit` gives a new selector each time. One that needs no more than `room` is left as it is."""
    fitted, n_members = fit(evidence), evidence.n_members
    if costs[fitted.used(n_members)].sum() <= room:
        return Budgeted(fitted, np.ones(n_members, bool), costs, getattr(fitted, "gain", None))
    shortlist = Shortlist(evidence, costs, room, seed)
    kept = shortlist.weights > 0
    narrowed = _narrowed(evidence, kept, np.random.default_rng([seed, 3]))
    try:
        fitted = fit(narrowed)
    except InputError as error:
        raise InputError(f"The budget leaves a pool of {kept.sum()}. {error}") from error
    if (gain := getattr(fitted, "gain", None)) is not None:
        gain = _gain_on_all(gain, narrowed, evidence, shortlist, seed)
    return Budgeted(fitted, kept, costs, gain)
