"""What moves the members' weights from row to row."""

from dataclasses import dataclass

import numpy as np

from desip.core.arrays import batches, equal_weights


def by_error(weights: np.ndarray, errors: np.ndarray, floor: float = 0.1) -> np.ndarray:
    """Each weight over the square of `floor` plus the member's error relative to the mean."""
    relative = errors / (np.vecdot(errors, weights)[:, None] + 1e-12 * errors + 1e-300)
    return equal_weights(weights / (relative + floor) ** 2)


def squared_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    found = points @ (-2 * centres.T)
    found += np.vecdot(centres, centres)
    found += np.vecdot(points, points)[:, None]
    return found.clip(0, out=found)


@dataclass(frozen=True)
class Regions:
    """Summaries of the rows around some centres."""

    centres: np.ndarray
    errors: np.ndarray  # Regions x members: the sums of the rows' losses.

    def weights(self, static: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Toward the members that do well near each point."""
        nearness = squared_distances(points, self.centres)
        nearest = nearness.min(axis=1, keepdims=True) + 1e-12
        nearness += nearest
        np.divide(nearest, nearness, out=nearness)
        for _ in range(2):
            np.square(nearness, out=nearness)
        return by_error(static, nearness @ self.errors)


def middle(outputs: np.ndarray, level: float) -> np.ndarray:
    """The member with each row's median amount. Of two, the one nearer to `level`."""
    count = outputs.shape[1]
    both = outputs.argsort(axis=1)[:, [(count - 1) // 2, count // 2]]
    gaps = np.abs(np.take_along_axis(outputs, both, 1) - level)
    return both[np.arange(len(both)), gaps.argmin(axis=1)]


@dataclass(frozen=True)
class Leash:
    """No member counts as further from the middle one than it was on some selection row."""

    lengths: np.ndarray
    level: float

    @classmethod
    def of(cls, outputs: np.ndarray, level: float) -> "Leash":
        def longest(some: np.ndarray) -> np.ndarray:
            centre = some[np.arange(len(some)), middle(some, level)]
            return np.abs(some - centre[:, None]).max(axis=0)

        parts = batches(len(outputs), outputs.shape[1])
        return cls(np.max([longest(outputs[part]) for part in parts], axis=0), level)

    def pulled(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The outputs as they count. Each is a share of its own, and the rest the middle one's."""
        member = middle(outputs, self.level)
        centre = outputs[np.arange(len(outputs)), member, None]
        gaps = np.abs(outputs - centre)
        own = np.divide(self.lengths, gaps, out=np.ones_like(gaps), where=gaps > self.lengths)
        return np.where(own < 1, centre + own * (outputs - centre), outputs), own, member
