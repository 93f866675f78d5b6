"""Propose changes to the static ensemble, and give each the share that it earns."""

from itertools import chain

import numpy as np

from desip.core.folds import Fold
from desip.core.metrics import Smooth
from desip.core.parallel import counted_map
from desip.core.progress import between
from desip.core.targets import averaged
from desip.selection.adaptive import bases
from desip.selection.adaptive.boosting import Boosting
from desip.selection.adaptive.leak import leaks
from desip.selection.adaptive.parts.blend import Blend
from desip.selection.adaptive.parts.weights import Leash
from desip.selection.adaptive.regions import find_centres, fit_regions
from desip.selection.adaptive.ridge import Ridge
from desip.selection.adaptive.settling import settle
from desip.selection.adaptive.shares import fit_shares, side_by_side
from desip.selection.adaptive.stack import Stack
from desip.selection.adaptive.start import Candidates, Start
from desip.selection.evidence import Evidence

PENALTY = 15.0  # On each candidate's share, in rows' worth of noise.


def _corrections(start: Start, centres: np.ndarray, spread: np.ndarray) -> list[Candidates]:
    families = (
        bases.bumps(centres, spread, len(start.rows), start.rng),
        bases.ramps(start.places, start.importance),
        bases.lines(start.places),
    )
    ridges: list[Candidates] = [Ridge(*family) for family in families if family[1].size]
    if leaks(start.places, start.outputs, start.wanted):  # Then nothing may read the outputs.
        return ridges if start.stand_in_units is None else []
    return [Stack(), Boosting(), *ridges]


def fit_blend(
    loss: Smooth, evidence: Evidence, folds: list[Fold], correct: bool, seed: int, threads: int
) -> tuple[Blend, float]:
    """The blend that minimises `loss`, and its gain on the pool's average."""
    start = Start(evidence, folds, loss, np.random.default_rng([seed, 1]))
    centres, spread = find_centres(start.places.points, start.rng)
    regions, moved = fit_regions(start, centres)
    makers = _corrections(start, centres, spread) if correct else []
    with between(0.2, 0.9):
        (share, *shares), moved, change = _blended(start, moved, makers, threads)
    step, scale, gain = settle(start, moved, change if correct else None, evidence)
    pairs = zip(makers, shares, strict=True)
    trusted = (maker.blended(step * own) for maker, own in pairs if step and own.any())
    outputs, level = start.rows.outputs, float(start.rows.targets.mean())
    blend = Blend(
        weights=start.weights,
        scale=scale,
        leash=Leash.of(outputs[:, start.called], level) if outputs.ndim == 2 else None,
        space=start.space,
        reads_leads=not start.bagged,
        stand_in_units=start.stand_in_units,
        regions=regions if step and share.any() else None,
        regional=step * min(share.item(), 1),
        corrections=list(chain(*trusted)) if correct else None,
        threads=threads,
    )
    return blend, gain


def _blended(
    start: Start, moved: np.ndarray, makers: list[Candidates], threads: int
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """The shares of the regions and of each maker, and what these two do to unseen rows."""
    regional = (start.scale.scores(start.base + moved) - start.scores).astype(np.float32)
    proposed = [regional[:, None], *counted_map(lambda one: one.fit(start), makers, threads)]
    ends, changes = np.cumsum([one.shape[1] for one in proposed]), side_by_side(*proposed)
    del proposed
    shares, by_row = fit_shares(changes, start, np.full(ends[-1], PENALTY))
    change = averaged(changes, by_row * (np.arange(ends[-1]) > 0))  # All but the regions'.
    return np.split(shares, ends[:-1]), by_row[:, :1].clip(max=1) * moved, change
