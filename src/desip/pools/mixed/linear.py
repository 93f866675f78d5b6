"""A linear model under an ever weaker ridge penalty."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from desip.core.losses import Loss, Squared
from desip.pools.mixed.features import View
from desip.pools.mixed.lesson import Learner, Lesson, Stage

_PENALTIES = np.geomspace(3000, 0.005, 13)  # In rows.
_STEPS = 15  # For each penalty, from the last one's solution.


@dataclass(frozen=True)
class Plane:
    coefficients: np.ndarray  # Outputs x inputs.
    intercepts: np.ndarray

    def scores(self, view: View) -> np.ndarray:
        return self.coefficients @ view.inputs.T + self.intercepts[:, None]


class Linear(Learner):
    def stages(self, lesson: Lesson, loss: Loss, rng: np.random.Generator) -> Iterator[Stage]:
        """Nesterov's steps under the loss's largest curvature. One step solves squared error."""
        weights = lesson.weights.astype(float)
        centre = weights @ lesson.train.inputs / weights.sum()
        inputs = lesson.train.inputs - centre
        spreads, axes = np.linalg.eigh((inputs.T * weights) @ inputs)
        turned = np.hstack([inputs @ axes, np.ones((len(inputs), 1))], dtype=np.float32)
        del inputs  # The other folds wait in this same place.
        curvatures = loss.curvature * np.append(spreads.clip(0), weights.sum())
        solution = np.zeros((len(lesson.wanted), len(curvatures)))
        solution[:, -1] = loss.start(lesson.wanted, lesson.weights)
        for penalty in _PENALTIES:
            penalties, last = np.append(np.full(len(spreads), penalty), 0), solution
            for step in range(1 if isinstance(loss, Squared) else _STEPS):
                ahead = solution + step / (step + 3) * (solution - last)
                slopes = loss.slopes(ahead.astype(np.float32) @ turned.T, lesson.wanted)[0]
                downhill = (slopes * lesson.weights) @ turned - penalties * ahead
                last, solution = solution, ahead + downhill / (curvatures + penalties)
            coefficients = solution[:, :-1] @ axes.T
            model = Plane(coefficients, solution[:, -1] - coefficients @ centre)
            yield Stage.built(model.scores(lesson.test), model)
