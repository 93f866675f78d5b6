"""One set of weights for all rows, shrunk toward the plain average by cross-validation."""

import numpy as np
import scipy  # Its optimize module loads on first use, which predicting never reaches.

from desip.selection.baselines import error_gram
from desip.selection.evidence import Rows, equal_weights

FOLDS = 5
PENALTIES = np.array([0.3, 1, 3, 10, 30, 100])  # In rows' worth of the members' disagreement.
SMALLEST = 0.05  # Of an equal share.
_DRAWS = 400


def worth_calling(weights: np.ndarray) -> np.ndarray:
    return equal_weights(np.where(weights >= SMALLEST / weights.shape[-1], weights, 0))


def non_negative(system: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return scipy.optimize.nnls(system, wanted, maxiter=50 * system.shape[1])[0]


def simplex_weights(cost: np.ndarray) -> np.ndarray:
    """The non-negative `w` that sums to 1 and minimises `w @ cost @ w`."""
    members = len(cost)
    root = np.linalg.cholesky(cost / (cost.diagonal().mean() or 1) + 1e-9 * np.eye(members)).T
    # The cost is homogeneous, so asking softly for the sum changes only the solution's scale.
    system, wanted = np.vstack([root, np.ones(members)]), np.eye(1, members + 1, members)[0]
    return equal_weights(non_negative(system, wanted))


def _chance_of_being_best(losses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Per column of `losses`, under a normal model of the means' sampling error."""
    losses = losses - losses.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(np.cov(losses.T, bias=True) / len(losses))
    root = vectors * np.sqrt(values.clip(0)) @ vectors.T
    draws = losses.mean(axis=0) + rng.normal(size=(_DRAWS, len(root))) @ root
    return np.bincount(draws.argmin(axis=1), minlength=len(root)) / _DRAWS


def static_weights(
    rows: Rows, wanted: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights, those of each fold, and the cross-validated predictions. Rows are shuffled."""
    count, members = rows.outputs.shape[:2]
    folds = [slice(fold, None, FOLDS) for fold in range(min(FOLDS, count))]
    grams = [error_gram(rows[fold]) for fold in folds]
    whole, centring = np.sum(grams, axis=0), np.eye(members) - 1 / members
    disagreement = max(np.trace(centring @ whole), 0) / count

    def path(gram: np.ndarray) -> np.ndarray:
        found = [simplex_weights(gram + penalty * disagreement * centring) for penalty in PENALTIES]
        return np.array([np.full(members, 1 / members), *found[::-1]])

    paths = [
        path(np.sum([*grams[:fold], *grams[fold + 1 :]], axis=0)) for fold in range(len(folds))
    ]
    outputs = rows.outputs.reshape(count, members, -1)
    tried = np.empty((count, len(paths[0]), outputs.shape[2]))
    for fold, weights in zip(folds, paths, strict=True):
        tried[fold] = weights @ outputs[fold]
    chance = _chance_of_being_best(((tried - wanted[:, None]) ** 2).sum(axis=2), rng)
    weights, by_fold = worth_calling(chance @ path(whole)), worth_calling(chance @ np.array(paths))
    predictions = np.empty_like(wanted, float)
    for fold, own in zip(folds, by_fold, strict=True):
        predictions[fold] = own @ outputs[fold]
    return weights, by_fold, predictions
