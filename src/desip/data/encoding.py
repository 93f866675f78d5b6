"""Imputation, indicator columns and scaling, all learnt from training rows."""

from dataclasses import dataclass, replace
from itertools import cycle
from typing import Self

import numpy as np

from desip.data.effects import Supervision, cross_fitted, level_effects, looked_up

MAX_LEVELS = 50  # A column with more is encoded by its levels' effects on the target.
RARE = 0.05  # Standardised, a rarer 1 among 0s lies over four deviations out.
_MISSING_LEVEL = -2.0


def mean_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each column's finite values; spread 1 if constant."""
    work = np.array(values, float, order="C")
    unknown = np.divmod(np.flatnonzero(~np.isfinite(work)), work.shape[1])
    count = np.maximum(len(work) - np.bincount(unknown[1], minlength=work.shape[1]), 1)
    work[unknown] = 0
    mean = np.einsum("nv->v", work) / count
    work -= mean
    work[unknown] = 0
    spread = np.sqrt(np.einsum("nv,nv->v", work, work) / count)
    # Rounding leaves a constant column a tiny spread, which would blow its noise up.
    return mean, np.where(spread > 1e-13 * np.abs(mean), spread, 1.0)


def missing_as_level(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values, nan=_MISSING_LEVEL)


def _useful_levels(codes: np.ndarray) -> np.ndarray:
    """The commonest levels that occur more than once, so an identifier gives no inputs."""
    levels, counts = np.unique(missing_as_level(codes), return_counts=True)
    if len(levels) <= 2:
        return levels[-1:]
    commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    # One level always stays, so that every variable has a column.
    return np.sort(levels[commonest[: max(1, np.count_nonzero(counts > 1))]])


@dataclass(frozen=True)
class Encoder:
    """Maps variables to inputs. Each array has one entry per input."""

    variable: np.ndarray  # The variable that the input comes from.
    level: np.ndarray  # The level that it indicates, or NaN for a number.
    fill: np.ndarray  # What a missing number becomes.
    centre: np.ndarray
    spread: np.ndarray
    effects: dict[int, np.ndarray]  # By input, the `level_effects` of a column of many levels.

    @classmethod
    def fit(cls, values: np.ndarray, nominal: np.ndarray, supervision: Supervision) -> Self:
        """`values` is rows x variables, with level indices where `nominal` and NaN if missing."""
        levels: list[np.ndarray] = []
        effects: dict[int, np.ndarray] = {}
        for column, is_nominal in zip(values.T, nominal, strict=True):
            if not is_nominal:
                levels.append(np.array([np.nan]))
            elif len(np.unique(column[~np.isnan(column)])) <= MAX_LEVELS:
                levels.append(_useful_levels(column))
            else:
                tables = [
                    level_effects(missing_as_level(column), one) for one in supervision.outcomes()
                ]
                effects.update(enumerate(tables, sum(map(len, levels))))
                levels.append(np.full(len(tables), np.nan))
        variable = np.repeat(np.arange(len(levels)), np.array([*map(len, levels)], int))
        mean, spread = mean_and_spread(values)
        for flag in np.flatnonzero(np.minimum(mean, 1 - mean) < RARE):
            if 0 < mean[flag] < 1 and np.isin(np.nan_to_num(values[:, flag]), (0, 1)).all():
                spread[flag] = 1
        mean, spread, scaled = mean[variable], spread[variable], ~nominal[variable]
        return cls(
            variable,
            np.concatenate([[], *levels]),  # A table of predictions may have no variable.
            mean,
            np.where(scaled, mean, 0.0),
            np.where(scaled, spread, 1.0),
            effects,
        )

    def unscaled(self) -> Self:
        return replace(self, centre=np.zeros_like(self.centre), spread=np.ones_like(self.spread))

    def transform(self, values: np.ndarray, supervision: Supervision | None = None) -> np.ndarray:
        """Rows x inputs. The training rows come with their `supervision`, to be cross-fitted."""
        inputs = np.take(values, self.variable, axis=1).astype(float, copy=False)
        nominal = ~np.isnan(self.level)
        inputs[:, nominal] = missing_as_level(inputs[:, nominal]) == self.level[nominal]
        if supervision is None:
            for place, table in self.effects.items():
                inputs[:, place] = looked_up(missing_as_level(inputs[:, place]), table)
        elif self.effects:
            for place, outcome in zip(self.effects, cycle(supervision.outcomes())):
                inputs[:, place] = cross_fitted(
                    missing_as_level(inputs[:, place]), outcome, supervision
                )
        np.copyto(inputs, self.fill, where=~np.isfinite(inputs))
        inputs -= self.centre
        inputs /= self.spread
        return inputs
