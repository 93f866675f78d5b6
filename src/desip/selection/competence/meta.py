"""META-DES: a naive Bayes classifier learns from a member's record when that member is right."""

from dataclasses import dataclass

import numpy as np

from desip.core.deferred import by_batches
from desip.core.errors import InputError
from desip.core.targets import correctness
from desip.selection.competence.records import support
from desip.selection.competence.region import Region
from desip.selection.competence.rules import Rule
from desip.selection.competence.selecting import positive
from desip.selection.competence.selector import ByCompetence
from desip.selection.evidence import Rows
from desip.selection.regions import JUDGED_ROWS

_PROFILES, _LEVELS = 5, 10  # DESlib's.


def _levels(shares: np.ndarray) -> np.ndarray:
    return (_LEVELS * shares.astype(float)).astype(np.uint8)


def _record(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Rows x members x 2: whether the label was right, and the right class's probability."""
    return _levels(np.stack([correctness(outputs, targets), support(outputs, targets)], axis=2))


@dataclass
class MetaDES(ByCompetence):
    """A region holds the rows with the nearest inputs, and then those with the nearest outputs."""

    rule: str = "meta_des"

    @property
    def steps(self) -> Rule:
        return Rule(_record, self._log_odds, positive, asks_members=True)

    def check(self, classifies: bool) -> None:
        if not classifies or self.rule != "meta_des":
            raise InputError("META-DES is for classification, and has no other rule.")

    def learn(self, rows: Rows) -> None:
        super().learn(rows)
        # It serves only to find neighbours, and saved models can hold one of its kind.
        self.profiles = ByCompetence(
            seed=self.seed, threads=self.threads, distance="outputs", n_neighbors=_PROFILES
        )
        self.profiles.index_rows(rows)
        sample, neighbours, distances = self.own_regions(rows, len(rows))
        right = by_batches(correctness, rows.outputs, rows.targets)[sample]
        verdicts = np.stack([~right, right]) * rows.emphasis[sample, None]
        counts, start = np.ones((2, 2 * self.n_near + self.n_alike + 2)), 0  # Laplace's smoothing.
        for region in self.in_batches(neighbours, distances, rows.outputs[sample]):
            own = verdicts[:, start : (start := start + len(region.neighbours))]
            counts += np.einsum("vnm,nfm->vf", own, self._features(region))
        self.slopes = np.diff(np.log(counts / counts.sum(axis=1, keepdims=True)), axis=0)[0]
        self.prior = np.diff(np.log(verdicts.sum(axis=(1, 2)) + 1e-9))

    def own_regions(
        self, rows: Rows, most: int = JUDGED_ROWS
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sample, near, distances = super().own_regions(rows, most)
        _, alike, gaps = self.profiles.own_regions(rows, most)  # One seed gives one sample.
        # Few rows give fewer neighbours, and a new row must get as many.
        self.n_near, self.n_alike = near.shape[1], alike.shape[1]
        return sample, np.hstack([near, alike]), np.hstack([distances, gaps])

    def regions(
        self, inputs: np.ndarray, outputs: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        both = zip(
            super().regions(inputs, outputs), self.profiles.regions(inputs, outputs), strict=True
        )
        rows, distances = (np.hstack([a[:, : self.n_near], b[:, : self.n_alike]]) for a, b in both)
        return rows, distances

    def pruned(self, competence: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
        return super().pruned(competence, neighbours[:, : self.n_near])

    def _features(self, region: Region) -> np.ndarray:
        """New rows x features x members, each a level from 0 to 10."""
        near, right, given = slice(self.n_near), region.record[..., 0], region.record[..., 1]
        weights = region.weights[:, near]
        accuracy = np.vecmat(weights, right[:, near] > 0) / weights.sum(axis=1, keepdims=True)
        confidence = np.ascontiguousarray(region.outputs.transpose(2, 0, 1)).max(axis=0)
        overall = _levels(np.stack([accuracy.round(12), confidence], axis=1))
        return np.concatenate([right, given[:, near], overall], axis=1)

    def _log_odds(self, region: Region) -> np.ndarray:
        return self.prior + np.einsum("f,nfm->nm", self.slopes, self._features(region))
