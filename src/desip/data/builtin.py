"""Data sets that need no download."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from sklearn import datasets


def _shipped(load: Callable) -> pd.DataFrame:
    return load(as_frame=True).frame


def _generated(make: Callable, noise: float) -> pd.DataFrame:
    inputs, targets = make(n_samples=300, noise=noise, random_state=0)
    return pd.DataFrame(inputs).add_prefix("x").assign(target=targets)


# The noise of problems 2 and 3 is about a third of the signal's standard deviation.
LOADERS: dict[str, Callable[[], pd.DataFrame]] = {
    "diabetes": partial(_shipped, datasets.load_diabetes),
    "friedman1": partial(_generated, datasets.make_friedman1, 1.0),
    "friedman2": partial(_generated, datasets.make_friedman2, 125.0),
    "friedman3": partial(_generated, datasets.make_friedman3, 0.1),
    "wine_builtin": partial(_shipped, datasets.load_wine),
    "breast_cancer": partial(_shipped, datasets.load_breast_cancer),
}
