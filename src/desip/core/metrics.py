"""What a method selects for and a study reports.

A measure takes `predictions`, rows x candidates (x classes), the `targets`, and the rows'
`weights`. It gives a value per candidate. With more than two classes, those made for two are
averaged over the classes that occur. A value is NaN where these rows leave the metric undefined,
and infinite for a candidate that a scorer refuses.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from desip.core.errors import InputError
from desip.core.importing import is_import_path
from desip.core.targets import (
    Task,
    as_votes,
    correctness,
    event_of,
    residuals,
    squared_errors,
    within_range,
)

Measure = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
Reads = Literal["amounts", "probabilities", "ranks", "labels"]
Smooth = Literal["squared", "absolute", "log"]
_LOST = 1e30  # Beyond any real loss, and still safe to sum and to square.
# The scorings that change if two classes swap places.
_OF_AN_EVENT = (
    "f1",
    "average_precision",
    "precision",
    "recall",
    "jaccard",
    "negative_likelihood_ratio",
)


def _mse(predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ squared_errors(predictions, targets) / weights.sum()


def _rmse(predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(_mse(predictions, targets, weights))


def _r2(predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    variance = np.average((targets - np.average(targets, weights=weights)) ** 2, weights=weights)
    return 1 - _mse(predictions, targets, weights) / (variance or np.nan)


def _mae(predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ np.abs(residuals(predictions, targets)) / weights.sum()


def _brier(predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Halved for two classes, as in scikit-learn."""
    return _mse(predictions, targets, weights) / (2 if predictions.shape[2] == 2 else 1)


def _log_loss(predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    given = predictions[np.arange(len(targets)), :, targets].astype(float)
    return weights @ -np.log(given.clip(np.finfo(float).eps, 1)) / weights.sum()


def _accuracy(predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ correctness(predictions, targets) / weights.sum()


def _balanced(predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _accuracy(predictions, targets, weights / np.bincount(targets, weights)[targets])


def _f1(predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    n_classes, found = predictions.shape[2], []
    truly = np.bincount(targets, weights, n_classes)
    for labels in predictions.argmax(axis=2).T:
        right = np.bincount(labels, weights * (labels == targets), n_classes)
        involved = truly + np.bincount(labels, weights, n_classes)
        each = 2 * right / np.where(involved > 0, involved, np.inf)
        found.append(each[1] if n_classes == 2 else each[involved > 0].mean())
    return np.array(found)


def _ranked(
    area: Callable[[np.ndarray, np.ndarray], float],
    predictions: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """`area` takes the weight of events and of other rows at each distinct score, highest first."""
    if len(present := np.unique(targets)) < 2:
        return np.full(predictions.shape[1], np.nan)

    def of(scores: np.ndarray, events: np.ndarray) -> float:
        rank = np.unique(-scores, return_inverse=True)[1]
        return area(np.bincount(rank, weights * events), np.bincount(rank, weights * ~events))

    labels = [1] if predictions.shape[2] == 2 else present
    each = [[of(one, targets == label) for one in predictions[..., label].T] for label in labels]
    return np.mean(each, axis=0)


def _under_roc(events: np.ndarray, others: np.ndarray) -> float:
    return others @ (events.cumsum() - events / 2) / (events.sum() * others.sum())


def _under_precision(events: np.ndarray, others: np.ndarray) -> float:
    return events @ (events.cumsum() / (events + others).cumsum()) / events.sum()


@dataclass(frozen=True)
class Metric:
    name: str  # In summary.csv.
    title: str
    measure: Measure
    reads: Reads
    best: float = 0.0  # The value of perfect predictions. NaN if that depends on the rows.
    smooth: tuple[Smooth, ...] = ("squared",)  # Losses that can stand for it while fitting.
    event: int | None = None  # Which of two classes it is about, if that matters.

    @property
    def task(self) -> Task:
        return "regression" if self.reads == "amounts" else "classification"

    def values(
        self, predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        if self.event == 0:
            decided = as_votes(predictions) if self.reads == "labels" else predictions
            predictions, targets = decided[..., ::-1], 1 - targets
        return self.measure(
            predictions, targets, np.ones(len(targets)) if weights is None else weights
        )

    def _perfection(
        self, predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray | None
    ) -> float:
        if not np.isnan(self.best):
            return self.best
        perfect = targets if self.reads == "amounts" else np.eye(predictions.shape[2])[targets]
        return self.values(perfect[:, None], targets, weights)[0]

    def losses(
        self, predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """The distance from perfection. Where the metric is undefined, all candidates tie.

        Amounts that a scorer refuses are clipped to the targets' range. Any still refused lose.
        """
        values = self.values(predictions, targets, weights)
        if self.reads == "amounts" and (refused := np.isinf(values)).any():
            clipped = within_range(predictions[:, refused], targets)
            values[refused] = self.values(clipped, targets, weights)
        losses = np.abs(self._perfection(predictions, targets, weights) - values)
        worst = losses[np.isfinite(losses)].max(initial=0)
        return np.nan_to_num(losses, posinf=2 * worst or _LOST)


# By scikit-learn's names. Its other scorers work too, more slowly.
METRICS = {
    "neg_mean_squared_error": Metric("mse", "MSE", _mse, "amounts"),
    "neg_root_mean_squared_error": Metric("rmse", "RMSE", _rmse, "amounts"),
    "neg_mean_absolute_error": Metric("mae", "MAE", _mae, "amounts", smooth=("absolute",)),
    "r2": Metric("r2", "R2", _r2, "amounts", 1),
    "neg_log_loss": Metric("log_loss", "log loss", _log_loss, "probabilities", smooth=("log",)),
    "neg_brier_score": Metric("brier", "Brier score", _brier, "probabilities"),
    "roc_auc": Metric("roc_auc", "AUC", partial(_ranked, _under_roc), "ranks", 1, ("log",)),
    "average_precision": Metric(
        "average_precision",
        "average precision",
        partial(_ranked, _under_precision),
        "ranks",
        1,
        ("log",),
    ),
    "accuracy": Metric("accuracy", "accuracy", _accuracy, "labels", 1),
    "balanced_accuracy": Metric("balanced_accuracy", "balanced accuracy", _balanced, "labels", 1),
    "f1": Metric("f1", "F1", _f1, "labels", 1),
}
SQUARED_ERROR = METRICS["neg_mean_squared_error"]  # Of amounts, or of probabilities.
_BY_NAME = {metric.name: metric for metric in METRICS.values()} | METRICS


def event_for(name: str, classes: Any, counts: Any) -> int | None:
    """The class that the metric of this name is about, if any. `counts` has each class's rows."""
    about_one = name.removeprefix("neg_") in _OF_AN_EVENT or is_import_path(name)
    return event_of(classes, counts) if about_one and len(classes) == 2 else None


def find_metric(
    scoring: Any, classes: np.ndarray | None, targets: np.ndarray | None = None
) -> Metric | None:
    """`scoring` is a name, a scorer or a function, the `module:name` of either, or None.

    `classes` is None for regression. The training rows' `targets` tell which class is the rarer.
    """
    if scoring is None:
        return None
    named, of_event = isinstance(scoring, str), False
    if named and scoring in _BY_NAME:
        metric = _BY_NAME[scoring]
        if (metric.task == "regression") != (classes is None):
            raise InputError(f"The scoring '{scoring}' is for {metric.task}.")
    else:
        from desip.core.scorers import from_scorer, takes_probabilities  # It loads scikit-learn.

        # Names and functions of probabilities expect the label 1, and the rest the user's labels.
        of_event = takes_probabilities(scoring)
        labels = np.arange(len(classes)) if (named or of_event) and classes is not None else classes
        metric = Metric(**from_scorer(scoring, labels, list(_BY_NAME)))
    if classes is None:
        return metric
    counts = np.zeros(2) if targets is None else np.bincount(targets, minlength=2)
    if of_event and len(classes) == 2:
        return replace(metric, event=event_of(classes, counts))
    return replace(metric, event=event_for(metric.name, classes, counts))
