"""Lay three families of smooth functions over the rows. Each comes with its penalty's matrix."""

from dataclasses import replace

import numpy as np

from desip.selection.adaptive.parts.curves import Bumps, Lines, Ramps
from desip.selection.adaptive.parts.places import Places
from desip.selection.adaptive.space import SCALING_ROWS

LANDMARKS = 384
RAMPED_INPUTS = 12
RAMPS = 12


def lines(places: Places) -> tuple[Lines, np.ndarray]:
    return Lines(), np.eye(places.inputs.shape[1] + 1)


def ramps(places: Places, importance: np.ndarray) -> tuple[Ramps, np.ndarray]:
    """The knots are the quantiles of the most important inputs."""
    chosen, sample = np.argsort(-importance)[:RAMPED_INPUTS], places.without_leads()[:SCALING_ROWS]
    knots = np.quantile(sample.inputs[:, chosen], np.linspace(0, 1, RAMPS + 1), axis=0).T
    rises = np.diff(knots) > 1e-9
    owner = np.nonzero(rises)[0]
    start, slope = knots[:, :-1][rises, None], 1 / np.diff(knots)[rises, None]
    uncentred = Ramps(chosen[owner], start, slope, np.zeros_like(start))
    share = importance[uncentred.input] / (importance.sum() or 1)
    variance = 2 * share / rises.sum(axis=1)[owner] + 1e-9
    mean = uncentred.features(sample).mean(axis=1, keepdims=True)
    return replace(uncentred, mean=mean), np.diag(1 / variance)


def bumps(
    centres: np.ndarray, spread: np.ndarray, n_rows: int, rng: np.random.Generator
) -> tuple[Bumps, np.ndarray]:
    """The landmarks are the regions' centres, and points drawn around them in place of rows."""
    drawn = np.resize(centres, (min(LANDMARKS, n_rows + 10) - len(centres), len(spread)))
    basis = Bumps(np.vstack([centres, rng.normal(drawn, spread)]))
    return basis, basis.kernel(basis.landmarks) + 1e-5 * np.eye(len(basis.landmarks))
