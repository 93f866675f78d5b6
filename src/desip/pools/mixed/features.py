"""What members read of a table's values, as learnt from one fold's training rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from desip.core.errors import InputError
from desip.core.trees.binning import Binning
from desip.data.effects import Supervision, level_effects, looked_up
from desip.data.encoding import MAX_LEVELS, Encoder, missing_as_level

_MOST_COLUMNS = 2**16  # A test names its column in two bytes.
_MOST_INPUTS = 512  # The linear model's time grows with the cube of this.
_FEWEST_RANKED = 10  # A number with fewer values gains nothing from its rank.


@dataclass(frozen=True)
class View:
    bins: np.ndarray  # Columns x rows, for trees. Bin 0 is for missing values.
    inputs: np.ndarray  # Rows x inputs, for the others. The most telling come first.

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: np.ndarray | slice) -> "View":
        return View(np.ascontiguousarray(self.bins[:, rows]), self.inputs[rows])


def _places(codes: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Levels, above their places in a line. Any other level has the place 0.

    Few levels are lined up by their effects. Many would overfit that way, and go by frequency.
    """
    levels, counts = np.unique(codes, return_counts=True)
    keys = counts if len(levels) > MAX_LEVELS else level_effects(codes, outcome)[1]
    ranks = np.argsort(np.argsort(keys, kind="stable")) - np.count_nonzero(keys < 0)
    return np.stack([levels, ranks + 0.5])


def _columns(
    values: np.ndarray, encoded: np.ndarray, encoder: Encoder, places: dict[int, np.ndarray]
) -> list[np.ndarray]:
    """One for each variable, and then the effects of those with many levels."""
    columns = list(values.T)
    for variable, table in places.items():
        columns[variable] = looked_up(missing_as_level(columns[variable]), table)
    return columns + [encoded[:, place] for place in encoder.effects]


def _by_correlation(inputs: np.ndarray, outcomes: list[np.ndarray]) -> np.ndarray:
    """The inputs that vary, strongest first, or else the first input."""
    centred = inputs - inputs.mean(axis=0)
    products = np.square(np.array(outcomes, np.float32) @ centred).sum(axis=0)
    varying = np.flatnonzero(np.ptp(inputs, axis=0))
    strength = products[varying] / np.einsum("ni,ni->i", centred, centred)[varying].clip(1e-30)
    return varying[np.argsort(-strength, kind="stable")] if len(varying) else np.zeros(1, int)


@dataclass(frozen=True)
class Features:
    encoder: Encoder
    places: dict[int, np.ndarray]  # By nominal variable.
    binning: Binning
    ranked: np.ndarray  # The variables whose ranks are inputs too.
    kept: np.ndarray  # The inputs in use.
    bounds: np.ndarray  # Their lowest and highest values, so that no row is extrapolated far.

    @classmethod
    def fit(
        cls, values: np.ndarray, nominal: np.ndarray, supervision: Supervision
    ) -> tuple[Self, View]:
        """With the view of the training rows, in which no effect holds its own row's target."""
        encoder, outcomes = Encoder.fit(values, nominal, supervision), supervision.outcomes()
        commonest = max(outcomes, key=np.count_nonzero)
        places = {
            variable: _places(missing_as_level(values[:, variable]), commonest)
            for variable in np.flatnonzero(nominal).tolist()
        }
        encoded = encoder.transform(values, supervision)
        if len(columns := _columns(values, encoded, encoder, places)) > _MOST_COLUMNS:
            raise InputError(
                f"The pool 'mixed' would read {len(columns):,} columns, and the limit is "
                f"{_MOST_COLUMNS:,}. Drop columns or use another pool."
            )
        binning = Binning.fit(columns)
        ranked = np.flatnonzero(~nominal & (binning.n_bins[: len(nominal)] > _FEWEST_RANKED))
        unsorted = cls(encoder, places, binning, ranked, np.empty(0, int), np.empty((2, 0)))
        inputs = unsorted._all_inputs(encoded, bins := binning.bins(columns))
        kept = _by_correlation(inputs, outcomes)[:_MOST_INPUTS]
        inputs = inputs.take(kept, axis=1)
        low, high = inputs.min(axis=0), inputs.max(axis=0)
        bounds = np.stack([2 * low - high, 2 * high - low])
        return replace(unsorted, kept=kept, bounds=bounds), View(bins, inputs)

    @property
    def layout(self) -> np.ndarray:
        return self.binning.layout(list(self.places))

    def view(self, values: np.ndarray) -> View:
        encoded = self.encoder.transform(values)
        bins = self.binning.bins(_columns(values, encoded, self.encoder, self.places))
        inputs = self._all_inputs(encoded, bins).take(self.kept, axis=1)
        return View(bins, inputs.clip(*self.bounds, out=inputs))

    def _all_inputs(self, encoded: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """The encoder's, an indicator of each column's gaps, and ranks with a spread of 1."""
        own = bins[self.ranked].T
        ranks = (own / self.binning.n_bins[self.ranked] - 0.5) * np.sqrt(12) * (own > 0)
        gaps = bins[self.binning.gap_bins == 0].T == 0
        with np.errstate(over="ignore"):  # The bounds take an infinity back.
            return np.hstack([encoded, gaps, ranks], dtype=np.float32)
