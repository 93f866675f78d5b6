"""Run a rule on the selection rows nearest to a new row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from desip.core.arrays import batches
from desip.core.deferred import by_batches
from desip.core.errors import InputError, unknown
from desip.core.targets import correctness
from desip.selection.competence.dynamic import Dynamic
from desip.selection.competence.region import Region
from desip.selection.competence.rules import AS_DESLIB, FOR_CLASSIFIERS, FOR_REGRESSORS, RULES, Rule
from desip.selection.competence.selecting import crossing
from desip.selection.evidence import Rows
from desip.selection.regions import Regional


@dataclass
class ByCompetence(Dynamic, Regional):
    rule: str = "dw"
    frienemy: bool = False  # First prune the members that do not tell the neighbours apart.
    as_deslib: bool = False  # Where DESlib departs from the papers, follow it.

    targets = class_sizes = np.empty(0, int)  # Models of format 2 have neither, and need neither.

    @property
    def steps(self) -> Rule:
        return (AS_DESLIB if self.as_deslib else RULES)[self.rule]

    @property
    def consulted(self) -> np.ndarray | None:
        return np.array([True]) if self.steps.asks_members else super().consulted

    def check(self, classifies: bool) -> None:
        if self.rule not in (known := FOR_CLASSIFIERS if classifies else FOR_REGRESSORS):
            raise unknown(
                f"{'classification' if classifies else 'regression'} rule", self.rule, known
            )
        if not classifies and (self.frienemy or self.as_deslib or self.votes):
            raise InputError("frienemy, as_deslib and votes are settings for classification.")

    def learn(self, rows: Rows) -> None:
        self.check(classifies := rows.outputs.ndim == 3)
        self.index_rows(rows)
        self.targets, self.row_weights = rows.targets, rows.sampling.weights
        self.record = np.ascontiguousarray(
            by_batches(self.steps.record, rows.outputs, rows.targets)
        )
        if classifies:
            self.class_sizes = np.bincount(rows.targets, rows.emphasis, rows.outputs.shape[2])
        if self.frienemy:
            self.right = by_batches(correctness, rows.outputs, rows.targets)

    def weigh(self, inputs: np.ndarray, outputs: np.ndarray | None) -> np.ndarray:
        if outputs is None and self.consulted is not None:
            raise InputError("This method reads the members' outputs, so `choose` needs them.")
        return self._weigh_regions(*self.regions(inputs, outputs), outputs)

    def weigh_own(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        sample, neighbours, distances = self.own_regions(rows)
        return sample, self._weigh_regions(neighbours, distances, rows.outputs[sample])

    def in_batches(
        self, neighbours: np.ndarray, distances: np.ndarray, outputs: np.ndarray | None
    ) -> Iterator[Region]:
        for rows in batches(len(neighbours), 8 * neighbours.shape[1] * self.record[0].size):
            near = neighbours[rows]
            yield Region(
                near,
                distances[rows],
                np.ones(near.shape) if self.row_weights is None else self.row_weights[near],
                self.record.take(near, axis=0),
                np.empty(0) if outputs is None else np.asarray(outputs[rows]),
                self.targets,
                self.class_sizes,
                self.seed,
            )

    def pruned(self, competence: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
        if not self.frienemy:
            return competence
        kept = crossing(self.right[neighbours], self.targets[neighbours][..., None])
        return np.where(kept, competence, 0 if self.as_deslib else -np.inf)

    def _weigh_regions(
        self, neighbours: np.ndarray, distances: np.ndarray, outputs: np.ndarray | None
    ) -> np.ndarray:
        rule, weights = self.steps, [np.empty((0, self.record.shape[1]))]
        for region in self.in_batches(neighbours, distances, outputs):
            competence = self.pruned(rule.competence(region), region.neighbours)
            weights.append(rule.select(competence, *(step(region) for step in rule.also)))
        return np.concatenate(weights)
