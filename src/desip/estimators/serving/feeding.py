"""The steps between `X` and the members."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import check_array
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.validation import validate_data

from desip.data.columns import level_codes
from desip.data.frames import FrameEncoder
from desip.data.names import plain
from desip.estimators.serving.parts import as_fitted, impossible, step
from desip.pools.adapter import AsArray


def expecting(estimator: Any, fed: AsArray) -> Any:
    """It refuses other columns than those of training."""
    names = {} if fed.names is None else {"feature_names_in_": np.array(fed.names, object)}
    return as_fitted(estimator, n_features_in_=fed.width, **names)


def _checking(fed: AsArray) -> Any:
    check = partial(validate_data, expecting(BaseEstimator(), fed), reset=False)
    dtype = np.float32 if fed.for_trees else None
    return step(check, accept_sparse="csr", dtype=dtype, ensure_all_finite=False)


def own_columns(columns: np.ndarray, width: int) -> ColumnTransformer:
    picking = ColumnTransformer([("own", "passthrough", columns.tolist())], sparse_threshold=1)
    return picking.set_output(transform="default").fit(np.zeros((1, width)))


def _amounts() -> Pipeline:
    """In double precision, as desip scales them. The cast refuses dates."""
    return make_pipeline(
        step(pd.DataFrame),
        step(methodcaller("fillna", np.nan)),  # Among objects, scikit-learn refuses pd.NA.
        step(check_array, ensure_all_finite="allow-nan"),
        step(methodcaller("astype", float, casting="same_kind")),
        SimpleImputer(),
    )


def _levels(encoder: FrameEncoder, variable: int, levels: list[str]) -> Pipeline:
    """A new spelling is refused, since desip might take it for a known level."""
    floats = [f"{level}.0" for level in levels if level.removeprefix("-").isdigit()]
    spellings = sorted({*levels, *floats})
    values = np.zeros((len(spellings) + 1, len(encoder.columns.levels)))
    values[:, variable] = [*level_codes(pd.Series(spellings, dtype="str"), levels), np.nan]
    inputs = encoder.encoder.unscaled().transform(values)[:, encoder.encoder.variable == variable]
    return make_pipeline(
        step(np.asarray, dtype=object),
        step(pd.DataFrame),
        step(methodcaller("astype", "str")),
        OneHotEncoder(categories=[np.array([*spellings, np.nan], object)]),
        step(safe_sparse_dot, b=inputs),
    )


def _encoding(encoder: FrameEncoder, kinds: Mapping[str, str]) -> list[Any]:
    names, levels, inner = encoder.names, encoder.columns.levels, encoder.encoder
    for name in names or []:
        if kinds.get(name) in ("date", "duration"):
            raise impossible(
                f"desip turns the {kinds[name]}s in column '{name}' into numbers",
                "Give that column as numbers",
            )
    places = sorted(range(len(levels)), key=lambda place: plain(names[place]) if names else place)

    def branches() -> Iterator[tuple[str, Pipeline, list[int]]]:
        for numeric, run in groupby(range(len(levels)), lambda variable: levels[variable] is None):
            if numeric:
                own = [places[variable] for variable in run]
                yield f"amounts {own[0]}", _amounts(), own
            else:
                for one in run:
                    own = [places[one]]
                    yield f"levels {own[0]}", _levels(encoder, one, levels[one] or []), own

    # Fitted on this one row, the imputers fill in what desip does.
    fills = dict(zip(inner.variable.tolist(), inner.fill.tolist(), strict=True))
    row = {
        place: np.nan if levels[one] is not None else fills[one] for one, place in enumerate(places)
    }
    sample = pd.DataFrame([[row[place] for place in sorted(row)]], columns=names)
    columns = ColumnTransformer(list(branches())).set_output(transform="default")
    scaler = StandardScaler().set_output(transform="default").fit(inner.centre[None])
    return [
        columns.fit(sample if names else sample.to_numpy()),
        as_fitted(scaler, scale_=inner.spread, var_=inner.spread**2),
    ]


def plain_steps(steps: list[Any], kinds: Mapping[str, str]) -> Iterator[Any]:
    """`kinds` are those of the columns of `X`, by name."""
    for one in steps:
        if isinstance(one, FrameEncoder):
            yield from _encoding(one, kinds)
        else:
            yield _checking(one) if isinstance(one, AsArray) else one
