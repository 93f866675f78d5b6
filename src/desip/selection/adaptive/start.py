"""The static ensemble that every candidate change starts from."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from desip.core.arrays import equal_weights
from desip.core.deferred import by_batches, mapped
from desip.core.folds import Fold
from desip.core.metrics import Smooth
from desip.core.targets import as_wanted, averaged, by_class
from desip.selection.adaptive.objective import scale_and_objective
from desip.selection.adaptive.parts.blend import Part, stand_ins
from desip.selection.adaptive.space import learn_space
from desip.selection.adaptive.static import static_weights, worth_calling
from desip.selection.adaptive.trust import trust
from desip.selection.evidence import Evidence
from desip.selection.placing import tell_rows_apart

TELLING = 2.0  # Standard errors.
_TRACE = 1e-30  # The weight of a member that only the corrections read. It moves no prediction.
_MOST_DOUBLES = 2**21  # Rows x classes. A fit holds about twenty such arrays.


def _marked(folds: list[Fold], n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Fits x rows: each fold's training rows, and then all. Second is a row's test fold, or -1."""
    trains, tests = np.zeros((len(folds) + 1, n_rows), bool), np.full(n_rows, -1)
    for index, (train, test) in enumerate(folds):
        trains[index, train], tests[test] = True, index
    trains[-1] = True
    return trains, tests


class Start:
    """`weights` serve new rows. The rest follows `by_row`, the weights without a row's fold."""

    def __init__(
        self, evidence: Evidence, folds: list[Fold], loss: Smooth, rng: np.random.Generator
    ) -> None:
        rows, metric, prior = evidence.held_out, evidence.metric, equal_weights(evidence.weights)
        self.rows, self.folds, self.rng = rows, folds, rng
        self.tested = np.concatenate([fold.test for fold in folds])
        self.trains, self.fold = _marked(folds, len(rows))
        self.outputs, self.wanted = by_class(rows.outputs), as_wanted(rows.targets, rows.outputs)
        # For what reads only their targets and their sampling.
        self.bare_rows = replace(rows, inputs=rows.inputs[:, :0], outputs=np.empty((len(rows), 0)))
        self.average = self.averaged(self.outputs, prior)
        self.labels_count = rows.outputs.ndim == 3 and (not metric or metric.reads == "labels")
        # Bagged members are interchangeable, and their outputs here are partly filled in.
        self.bagged = evidence.out_of_bag is not None

        self.weights, self.by_row = prior, np.tile(prior, (len(rows), 1))
        if not self.bagged:
            self.weights, self.by_row = static_weights(rows, prior, folds, loss, rng)
            if self.labels_count:
                self._hold_back(prior)
        self.base = self.average if self.bagged else self.averaged(self.outputs, self.by_row)
        self.scale, self.objective = scale_and_objective(rows, self.base, loss)
        self.scores = self.scale.scores(self.base)
        self.down, self.curvature = self.objective.slopes(self.scores)

        leads = np.empty((len(rows), 0, self.scores.shape[1]), np.float32)
        self.pooled = np.zeros(self.scores.shape, self.scores.dtype)
        if not self.bagged:
            leads = mapped(self._leads, self.outputs, self.scores)
            self.weights = self.weights.clip(_TRACE * self._telling(leads))
            self.pooled, leads = self.averaged(leads, self.by_row), leads[:, self.weights > 0]
        self.called = self.weights > 0
        self._place(leads)

    def mistakes(self, predictions: np.ndarray) -> np.ndarray | None:
        """Those on the tested rows, if it is labels that count."""
        wrong = predictions.argmax(axis=1) != self.rows.targets
        return wrong[self.tested] if self.labels_count else None

    @cached_property
    def alike(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Sets of rows that train the same fits, each with the numbers of those fits."""
        order = np.lexsort(self.trains)
        changes = np.diff(self.trains[:, order]).any(axis=0)
        sets = np.split(order, 1 + np.flatnonzero(changes))
        return [(rows, np.flatnonzero(self.trains[:, rows[0]])) for rows in sets]

    def averaged(self, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Its precision is that of all later arrays of rows x scores."""
        single = self.rows.outputs.ndim == 3 and self.wanted.size > _MOST_DOUBLES
        return averaged(outputs, weights.astype(np.float32 if single else float, copy=False))

    def _leads(self, outputs: np.ndarray, scores: np.ndarray) -> np.ndarray:
        leads = self.scale.scores(outputs)
        return np.subtract(leads, scores[:, None], out=leads).astype(np.float32, copy=False)

    def _hold_back(self, prior: np.ndarray) -> None:
        """A handful of mistakes cannot show which members label better."""
        both = self.averaged(self.outputs, self.by_row), self.average
        ours, theirs = (((one - self.wanted) ** 2).sum(axis=1)[self.tested] for one in both)
        step = trust(ours, theirs, self.bare_rows[self.tested], self.mistakes(self.average))
        self.weights, self.by_row = (
            worth_calling(prior + step * (one - prior)) for one in (self.weights, self.by_row)
        )

    def _telling(self, leads: np.ndarray) -> np.ndarray:
        """Which members' leads foretell the ensemble's error, even if by leading the wrong way."""
        agreement = by_batches(partial(np.einsum, "nms,ns->nm"), leads, self.down).T
        units = self.rows.sampling.units(len(leads))
        by_unit = np.array([np.bincount(units, one) for one in agreement])
        return np.abs(by_unit.sum(axis=1)) > TELLING * np.linalg.norm(by_unit, axis=1)

    def _place(self, leads: np.ndarray) -> None:
        inputs, self.stand_in_units = self.rows.inputs, None
        if not tell_rows_apart(inputs):
            inputs = stand_ins(self.scores, leads)
            self.stand_in_units = inputs.std(axis=0) + 1e-6
            inputs /= self.stand_in_units
        self.space, self.importance = learn_space(inputs, self.scores, 1 / self.curvature.mean())
        self.places = self.space.places(inputs, self.scores, leads)


class Candidates(Protocol):
    def fit(self, start: Start) -> np.ndarray:
        """Changes to the scores, rows x candidates x scores, each without the row's fold."""

    def blended(self, shares: np.ndarray) -> list[Part]:
        """What makes these shares of the changes on new rows."""
