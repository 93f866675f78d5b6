"""How far one set of scores leads another, in the terms of their metric."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from desip.report.statistics import Estimate, corrected_t

ROUNDING = 1e-9
_TINY = 1e-300
_WIDEST = 1  # In merit, to either side: a factor of 2.7 in a loss, or 100 points of a score.


class Gain(NamedTuple):
    mean: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        return bool(self.low > ROUNDING)

    @property
    def clearly_negative(self) -> bool:
        return bool(self.high < -ROUNDING)


@dataclass(frozen=True)
class Scale:
    """Losses compare by their ratio, and scores by their difference."""

    title: str
    task: str
    is_loss: bool
    own_unit: bool = False  # A score that does not end at 1, whose hundredths would mean nothing.

    @property
    def unit(self) -> str:
        return "%" if self.is_loss else "" if self.own_unit else " points"

    @property
    def gain_name(self) -> str:
        if self.own_unit:
            return f"difference in {self.title}"
        return f"% less {self.title}" if self.is_loss else f"points of {self.title}"

    def merit(self, means: Any) -> Any:
        """Higher is better, and differences compare across data sets."""
        return -np.log(np.maximum(means, _TINY)) if self.is_loss else means

    def percent(self, lead: Any) -> Any:
        """A difference in merit as a gain: percent of a loss, or points or units of a score."""
        if self.own_unit:
            return 1.0 * np.asarray(lead)
        with np.errstate(over="ignore"):
            return 100 * (1 - np.exp(-np.asarray(lead)) if self.is_loss else np.asarray(lead))

    def gain(self, lead: Estimate, level: float) -> Gain:
        """Without bounds where they are too wide to say anything, unless they prove its sign."""
        low, high = lead.interval(level)
        if low < min(0, lead.mean - _WIDEST) and high >= 0 and not self.own_unit:
            low = high = np.nan
        return Gain(*self.percent([lead.mean, low, high]))


@dataclass(frozen=True)
class Repeats:
    """How much the repeats of one data set say about other rows."""

    observation: pd.Series  # By repeat. Those that share a cut in time are one.
    ratio: float  # For `corrected_t`. NaN if all repeats test the same rows.

    @classmethod
    def of(cls, scores: pd.DataFrame, timed: bool, fresh: bool) -> Self:
        sides = scores.groupby("repeat")[["training_rows", "test_rows"]].first()
        ratio = (sides["test_rows"] / sides["training_rows"]).mean() if fresh else np.nan
        if not timed:
            return cls(sides.index.to_series(), ratio)
        shared = _shared(sides.drop_duplicates().to_numpy()) if fresh else 0
        return cls(sides["training_rows"], np.maximum(ratio, shared / (1 - shared)))

    def lead(self, ours: pd.Series, theirs: pd.Series, scale: Scale) -> Estimate:
        """In merit, from two series of scores by repeat."""
        mean = scale.merit(ours.mean()) - scale.merit(theirs.mean())
        if scale.is_loss:  # To first order, this is how a repeat moves the log of the mean.
            ours, theirs = (one / max(one.mean(), _TINY) for one in (ours, theirs))
        differences = (ours - theirs).groupby(self.observation).mean().dropna()
        if len(differences) < 2:
            return Estimate(mean, np.nan, 0)
        test = corrected_t(differences.to_numpy(), self.ratio)
        return Estimate(mean, test.variance, test.freedom)


def _shared(cuts: np.ndarray) -> float:
    """The mean share of test rows that two cuts have in common, which is more than by chance."""
    shares = [
        max(0, min(start + size, other + length) - max(start, other)) / np.sqrt(size * length)
        for (start, size), (other, length) in combinations(cuts, 2)
    ]
    return float(np.mean(shares)) if shares else 0.0
