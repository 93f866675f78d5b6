"""One set of weights for all rows, shrunk toward the pool's own by cross-validation."""

import numpy as np

from desip.core.arrays import equal_weights
from desip.core.deferred import by_batches
from desip.core.folds import Fold
from desip.core.metrics import Smooth
from desip.core.targets import as_wanted, averaged, by_class
from desip.selection.adaptive import smooth
from desip.selection.adaptive.pivoting import non_negative
from desip.selection.baselines import error_gram
from desip.selection.evidence import Rows

PENALTIES = np.array([100, 30, 10, 3, 1, 0.3])  # In rows' worth of the members' disagreement.
SMALLEST = 0.05  # Of an equal share.
_DRAWS = 400


def worth_calling(weights: np.ndarray) -> np.ndarray:
    return equal_weights(np.where(weights >= SMALLEST / weights.shape[-1], weights, 0))


def simplex_weights(cost: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """The non-negative `w` that sums to 1 and minimises `w @ cost @ w`. `guess` is another's."""
    cost = cost / (cost.trace() or 1)
    cost.flat[:: len(cost) + 1] += 1e-9 / len(cost)
    # The cost is homogeneous, so rewarding the sum changes only the solution's scale.
    return equal_weights(non_negative(cost, np.ones(len(cost)), guess > 0))


def _chance_of_being_best(losses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Per column of `losses`, under a normal model of the means' sampling error."""
    losses = losses - losses.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(np.cov(losses.T, bias=True) / len(losses))
    root = vectors * np.sqrt(values.clip(0)) @ vectors.T
    draws = losses.mean(axis=0) + rng.normal(size=(_DRAWS, len(root))) @ root
    return np.bincount(draws.argmin(axis=1), minlength=len(root)) / _DRAWS


def _distance_from(prior: np.ndarray) -> np.ndarray:
    """The matrix under which `w @ matrix @ w` is |w - prior|², if `w` and `prior` sum to 1."""
    tilt = prior - 1 / len(prior)
    return np.eye(len(prior)) - 1 / len(prior) - tilt - tilt[:, None] + tilt @ tilt


def typical_disagreement(gram: np.ndarray) -> float:
    """Half the median squared distance between two members, which a wild one does not move."""
    apart = (gram.diagonal() + gram.diagonal()[:, None]) / 2 - gram
    return float(np.median(apart[apart > 0])) if (apart > 0).any() else 0.0


def static_weights(
    rows: Rows,
    prior: np.ndarray,
    folds: list[Fold],
    loss: Smooth,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and for each row those that were fitted without its fold."""
    n_rows, n_members = rows.outputs.shape[:2]
    outputs, straying = by_class(rows.outputs), _distance_from(prior)
    wanted = as_wanted(rows.targets, rows.outputs)

    def path(gram: np.ndarray, count: int, penalties: np.ndarray = PENALTIES) -> np.ndarray:
        disagreement = (n_members - 1) * typical_disagreement(gram) / count
        found = [prior]
        for penalty in penalties:
            found.append(simplex_weights(gram + penalty * disagreement * straying, found[-1]))
        return np.array(found)

    emphasis, current = None if rows.sampling.weights is None else rows.emphasis, prior
    for _ in range(smooth.ROUNDS[loss]):
        emphasis = rows.emphasis[:, None] * smooth.emphasis(
            loss, averaged(outputs, current), wanted
        )
        current = path(error_gram(rows, emphasis), n_rows, np.ones(1))[-1]

    def gram(among: np.ndarray) -> np.ndarray:
        return error_gram(rows[among], None if emphasis is None else emphasis[among])

    tested = np.concatenate([fold.test for fold in folds])
    if len(tested) == n_rows and all(len(train) + len(test) == n_rows for train, test in folds):
        own = [gram(fold.test) for fold in folds]  # One pass over the rows serves every fold.
        grams, whole = [np.sum(own[:k] + own[k + 1 :], axis=0) for k in range(len(own))], sum(own)
    else:
        grams, whole = [gram(fold.train) for fold in folds], error_gram(rows, emphasis)
    paths = np.array([path(one, len(fold.train)) for one, fold in zip(grams, folds, strict=True)])

    def judged(path: np.ndarray, test: np.ndarray) -> np.ndarray:
        def of(outputs: np.ndarray, wanted: np.ndarray) -> np.ndarray:
            return smooth.row_losses(loss, path @ outputs, wanted)

        return by_batches(of, outputs[test], wanted[test, None]) * rows.emphasis[test, None]

    losses = np.vstack([judged(one, fold.test) for one, fold in zip(paths, folds, strict=True)])
    if not rows.sampling.independent:
        units = rows.sampling[tested].units(len(tested))
        losses = np.column_stack([np.bincount(units, column) for column in losses.T])
    chance = _chance_of_being_best(losses, rng)
    weights = worth_calling(chance @ path(np.asarray(whole), n_rows))
    by_row = np.tile(prior, (n_rows, 1))
    for fold, fitted in zip(folds, worth_calling(chance @ paths), strict=True):
        by_row[fold.test] = fitted
    return weights, by_row
