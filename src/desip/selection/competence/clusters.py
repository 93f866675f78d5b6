"""DES-Clustering: the region is a row's cluster, whose members are chosen beforehand."""

from dataclasses import dataclass

import numpy as np

from desip.core.deferred import by_batches
from desip.core.errors import InputError
from desip.core.targets import correctness
from desip.selection.competence.dynamic import Dynamic
from desip.selection.competence.of_classifiers import shared_mistakes
from desip.selection.competence.selecting import diverse_among_best
from desip.selection.evidence import Rows
from desip.selection.neighbours.index import Neighbours

_CLUSTERS, _SHARE = 5, 0.33  # DESlib's.


def _centres(points: np.ndarray, weights: np.ndarray | None, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans  # A saved model predicts without scikit-learn.
    from threadpoolctl import threadpool_limits

    count = min(_CLUSTERS, len(np.unique(points, axis=0)))
    with threadpool_limits(1):  # Threads would add the rows up in any order.
        return KMeans(count, random_state=seed).fit(points, sample_weight=weights).cluster_centers_


@dataclass
class ByCluster(Dynamic):
    def learn(self, rows: Rows) -> None:
        if rows.outputs.ndim == 2:
            raise InputError("DES-Clustering is for classification.")
        points, right = self.place(rows), by_batches(correctness, rows.outputs, rows.targets)
        centres = _centres(points, rows.sampling.weights, self.seed)
        self.index = Neighbours(centres, self.euclidean)
        nearest, _ = self.index.query(points, 1)
        weights = np.eye(len(centres))[:, nearest[:, 0]] * rows.emphasis  # Clusters x rows.
        hits, diversity = np.vecmat(weights, right), -shared_mistakes(weights, right)
        self.chosen = diverse_among_best(hits, diversity, _SHARE)

    def weigh(self, inputs: np.ndarray, outputs: np.ndarray | None) -> np.ndarray:
        nearest, _ = self.index.query(self.points(inputs, outputs), 1, threads=self.threads)
        return self.chosen[nearest[:, 0]]
