"""A fitted member is the average of several models, each of which reads its own features."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from desip.core.arrays import blocks
from desip.core.parallel import serial_blas
from desip.pools.mixed.features import Features, View
from desip.pools.mixed.link import Link

_ROWS_IN_CACHE = 4096
_FURTHEST_DAY = 1e9  # NumPy's dates reach further.


class Scorer(Protocol):
    def scores(self, view: View) -> np.ndarray:
        """Outputs x rows."""


def with_calendar(values: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """Add the day of the week, of the month and of the year, and the time of day, of `dates`."""
    values = np.asarray(values, float)
    if not len(dates):
        return values
    moments = values[:, dates].clip(-_FURTHEST_DAY, _FURTHEST_DAY)
    whole = np.floor(moments)
    days = np.nan_to_num(whole).astype(int).astype("M8[D]")
    firsts = [days.astype(unit).astype("M8[D]").astype(int) for unit in ("M8[M]", "M8[Y]")]
    return np.hstack([values, whole % 7, *(whole - first for first in firsts), moments - whole])


def calendar_is_nominal(dates: np.ndarray) -> np.ndarray:
    return np.repeat([True, False, False, False], len(dates))


@dataclass(frozen=True)
class Views:
    """The same rows through each model's features."""

    each: list[View]

    def __len__(self) -> int:
        return len(self.each[0])

    def __getitem__(self, rows: np.ndarray | slice) -> "Views":
        return Views([view[rows] for view in self.each])


@dataclass(frozen=True)
class Viewer:
    """The step that values pass once for all members."""

    dates: np.ndarray  # The variables that count days.
    features: list[Features]

    def transform(self, values: np.ndarray) -> Views:
        values = with_calendar(values, self.dates)
        return Views([features.view(values) for features in self.features])


@dataclass(frozen=True)
class Bagged:
    """One member. Its classes are indices."""

    models: list[Scorer]
    link: Link
    log_odds: bool

    @property
    def classes_(self) -> np.ndarray | None:
        return np.arange(self.link.n_classes) if self.link.n_classes else None

    def predict_proba(self, views: Views) -> np.ndarray:
        with serial_blas():
            parts = [self._average(views[rows]) for rows in blocks(len(views), _ROWS_IN_CACHE)]
        return np.concatenate(parts)

    def predict(self, views: Views) -> np.ndarray:
        found = self.predict_proba(views)
        return found.argmax(axis=1) if self.link.n_classes else found

    def _average(self, views: Views) -> np.ndarray:
        pairs = zip(self.models, views.each, strict=True)
        scores = [model.scores(view) for model, view in pairs]
        return self.link.outputs(np.mean(scores, axis=0, dtype=float), self.log_odds)
