"""What a learner is given for one fold, and what it answers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from desip.core.losses import Loss
from desip.pools.mixed.features import View
from desip.pools.mixed.members import Scorer

_USUAL_ROWS = 2400  # A fold of 3,000 rows, for which the learners' settings are given.


@dataclass(frozen=True)
class Lesson:
    train: View
    wanted: np.ndarray  # Outputs x training rows.
    weights: np.ndarray  # With a mean of 1.
    layout: np.ndarray  # As `Features.layout`.
    test: View  # Without its targets.

    @property
    def size(self) -> float:
        """How many times the usual rows it has, and at least 1."""
        return max(1.0, len(self.train) / _USUAL_ROWS)


class Stage(NamedTuple):
    scores: np.ndarray  # Of the test rows.
    model: Callable[[], Scorer]  # Built only for the stage that is chosen.

    @classmethod
    def built(cls, scores: np.ndarray, model: Scorer) -> "Stage":
        return cls(scores, lambda: model)


class Learner:
    least_squares: ClassVar[bool] = False  # It cannot follow another loss.

    def stages(self, lesson: Lesson, loss: Loss, rng: np.random.Generator) -> Iterator[Stage]:
        """Ever closer fits of the training rows."""
        raise NotImplementedError
