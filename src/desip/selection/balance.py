"""The balance between the classes: keep the pool's own, or move it for the metric."""

from dataclasses import replace

import numpy as np

from desip.core.arrays import batches, equal_weights
from desip.core.targets import as_wanted, averaged
from desip.selection.evidence import Choice, Evidence, Rows

_CLEARLY = 3  # Standard errors.
_LOG_ODDS = np.linspace(-5, 5, 101)
_BLUR = 0.3  # In log odds. The best single threshold on a few events is mostly luck.
_ROWS_PER_LOG_ODDS = 1  # That a move must put right.


def _class_weights(average: np.ndarray, rows: Rows) -> np.ndarray | None:
    """Those under which the pool expects each class as often as it occurs. None if it does."""
    weights, wanted = rows.emphasis, as_wanted(rows.targets, rows.outputs)
    excess = weights[:, None] * (average - wanted)
    units = rows.sampling.units(len(rows))
    by_unit = np.array([np.bincount(units, column) for column in excess.T])
    noise = np.sqrt(by_unit.shape[1]) * by_unit.std(axis=1) + 1
    present = np.unique(rows.targets)
    if (np.abs(by_unit.sum(axis=1)) <= _CLEARLY * noise)[present].all():
        return None
    # The balance is the steady state of the soft confusion matrix. A row's worth of prior joins it.
    flows = ((wanted.T * weights) @ average)[present][:, present] + 1 / len(present)
    system = np.vstack([flows.T - np.diag(flows.sum(axis=1)), flows.sum(axis=1)])
    found = np.ones(average.shape[1])
    found[present] = np.linalg.lstsq(system, np.r_[np.zeros(len(present)), len(rows)])[0]
    return found.clip(1e-6)


def keeping_balance(evidence: Evidence) -> Evidence:
    """Without a metric, weight the classes as the pool does, so that selecting cannot undo that."""
    rows = evidence.held_out
    if evidence.metric or rows.outputs.ndim == 2:
        return evidence
    average = averaged(rows.outputs, equal_weights(evidence.weights))
    if (by_class := _class_weights(average, rows)) is None:
        return evidence

    def weighted(rows: Rows) -> Rows:
        sampling = replace(rows.sampling, weights=rows.emphasis * by_class[rows.targets])
        return replace(rows, sampling=sampling)

    in_sample = evidence.in_sample and weighted(evidence.in_sample)
    return replace(evidence, held_out=weighted(rows), in_sample=in_sample)


def best_tilt(probabilities: np.ndarray, rows: Rows, evidence: Evidence) -> np.ndarray | None:
    """A factor for each class's probability, which is how the decision threshold moves."""
    if not evidence.metric or evidence.metric.reads != "labels":
        return None
    n_classes, logs = probabilities.shape[1], np.zeros(probabilities.shape[1])
    occurring = np.log(np.bincount(rows.targets, rows.emphasis, n_classes) + 1)
    expected = np.log(rows.emphasis @ probabilities + 1)
    # Many classes move together: toward the rare ones, and toward those that the pool underrates.
    ways = [np.array([0.0, 1])] if n_classes == 2 else [-occurring, occurring - expected]
    blur = equal_weights(np.exp(-0.5 * ((_LOG_ODDS[:, None] - _LOG_ODDS) / _BLUR) ** 2))
    for way in (way / np.ptp(way) for way in ways if np.ptp(way) > 1e-9):
        tilts = np.exp(logs + _LOG_ODDS[:, None] * way)
        losses = np.concatenate(
            [
                evidence.losses(probabilities[:, None] * tilts[part], rows)
                for part in batches(len(tilts), probabilities.size)
            ]
        )
        costs = blur @ losses + _ROWS_PER_LOG_ODDS * np.abs(_LOG_ODDS) / len(rows)
        logs = logs + _LOG_ODDS[costs.argmin()] * way
    return np.exp(logs - logs.max())


def tilted(choice: Choice, evidence: Evidence) -> Choice:
    """A static choice, with the threshold that suits the metric."""
    if not evidence.metric or evidence.metric.reads != "labels":
        return choice
    rows = evidence.held_out
    return replace(choice, tilt=best_tilt(choice.combine(rows.outputs), rows, evidence))
