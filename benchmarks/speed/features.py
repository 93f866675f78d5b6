"""Blending, the strong pool, saving and reading, on real tables that no code was profiled on."""

import tempfile
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import skops.io
from sklearn import ensemble, linear_model, neural_network
from sklearn.frozen import FrozenEstimator

import desip
import stacks
import tables
from desip.core.metrics import find_metric
from desip.data.recipe import Recipe
from desip.data.table import load_table
from speed.measure import cost, row
from strong_pools import Side, members

# Amounts in groups, amounts in time, and classes. Each is timed with a few rows and with many.
SCORINGS = {"VietNamI": "mse", "gss_wages": "mae", "Fertility": "roc_auc"}
ROWS = 500, 10_000
_TAUGHT = 1000  # Further rows, on which the members are trained.


def _sides(name, rows):
    """The rows for the members, to select on and to predict, with numbers for inputs."""
    case = tables.load(name, 2.2 * (rows + _TAUGHT))
    X = pd.get_dummies(case.X, dtype=float).iloc[:, :50]
    X = ((X - X.mean()) / X.std()).fillna(0).to_numpy()
    y = np.unique(case.y, return_inverse=True)[1] if case.classes else case.y
    whole = Side(X, y, X[:, :0], case.groups, case.time)
    order = np.random.default_rng(0).permutation(len(y))
    return case.classes, *(whole[one[:rows]] for one in np.split(order, [_TAUGHT, _TAUGHT + rows]))


def _with_outputs(side, models):
    outputs = [getattr(one, "predict_proba", one.predict)(side.inputs) for one in models]
    return Side(side.inputs, side.targets, np.stack(outputs, axis=1), side.groups, side.time)


def as_frame(side):
    given = side.outputs if side.outputs.ndim == 2 else side.outputs[..., 1]
    parts = pd.DataFrame(given).add_prefix("pred_"), pd.DataFrame(side.inputs).add_prefix("x")
    return pd.concat(parts, axis=1)


def predictions(name, rows):
    """Ten strong members' outputs on the rows to select on, and on those to predict."""
    classes, taught, *sides = _sides(name, rows)
    models = [one.fit(taught.inputs, taught.targets) for one in members(2 * classes)]
    return classes, *(_with_outputs(side, models) for side in sides)


def _blends(name, scoring, rows):
    classes, known, new = predictions(name, rows)
    metric = find_metric(scoring, np.arange(2) if classes else None, known.targets)
    X, X_new = as_frame(known), as_frame(new)
    pool, kind = (
        desip.Precomputed([*X.filter(like="pred_")]),
        "Classifier" if classes else "Regressor",
    )
    adaptive, selection = (
        partial(getattr(desip, one + kind), pool, scoring=scoring, random_state=0)
        for one in ("Adaptive", "Selection")
    )
    related = {"groups": known.groups, "time": known.time, "sample_weight": 1 + X.index % 3}
    layers = cost(partial(stacks.two_layers, known, new, metric))
    for work, model, given, peer in [
        ("adaptive", adaptive(), {}, None),
        ("adaptive, budget=3", adaptive(budget=3), {}, None),
        ("adaptive, weighted and related rows", adaptive(), related, None),
        ("greedy", selection("greedy"), {}, stacks.greedy),
        ("stacking", selection("stacking"), {}, stacks.linear_stack),
    ]:
        ours = cost(lambda m=model, given=given: m.fit(X, known.targets, **given).predict(X_new))
        theirs = cost(partial(peer, known, new, metric)) if peer else layers
        size = f"{name}, {rows} rows, {scoring}"
        yield row(f"Precomputed: {work}", size, ours, (peer or stacks.two_layers).__name__, theirs)


def blending():
    for name, scoring in SCORINGS.items():
        for rows in ROWS:
            yield from _blends(name, scoring, rows)


def their_stack(classes):
    """Four of the kinds of member in `mixed`, over as many folds."""
    kind = "Classifier" if classes else "Regressor"
    models = [
        getattr(ensemble, f"HistGradientBoosting{kind}")(),
        getattr(ensemble, f"RandomForest{kind}")(min_samples_leaf=5, max_features=0.3),
        getattr(neural_network, f"MLP{kind}")(hidden_layer_sizes=(64, 64), early_stopping=True),
        linear_model.LogisticRegression() if classes else linear_model.Ridge(),
    ]
    return getattr(ensemble, f"Stacking{kind}")([(str(at), one) for at, one in enumerate(models)])


def strong_pool():
    for name in SCORINGS:
        for rows in ROWS:
            classes, _, known, new = _sides(name, rows)
            ours = (desip.AdaptiveClassifier if classes else desip.AdaptiveRegressor)("mixed")
            ours, theirs = (
                cost(partial(_fit_and_predict, model, known, new))
                for model in (ours, their_stack(classes))
            )
            yield row("adaptive on mixed", f"{name}, {rows} rows", ours, "four, stacked", theirs)


def _fit_and_predict(model, known, new):
    return model.fit(known.inputs, known.targets).predict(new.inputs)


def shipping():
    for rows in ROWS:
        _, _, known, new = _sides("VietNamI", rows)
        forest = ensemble.RandomForestRegressor(max_features=0.3).fit(known.inputs, known.targets)
        pruned = desip.PrunedRegressor(FrozenEstimator(forest), size=0.2)
        small, size = pruned.fit(new.inputs, new.targets).to_sklearn(), f"VietNamI, {rows} rows"
        ours, theirs = (cost(partial(one.predict, new.inputs)) for one in (small, forest))
        yield row("to_sklearn: predict with a fifth", size, ours, "the whole forest", theirs)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model")
            trusted = partial(skops.io.load, trusted=["sklearn.tree._tree.Tree"])
            ours = cost(partial(_round_trip, desip.save, desip.load, pruned, path))
            for peer, dump, load in (
                ("skops", skops.io.dump, trusted),
                ("joblib", joblib.dump, joblib.load),
            ):
                theirs = cost(partial(_round_trip, dump, load, small, path))
                yield row("save and load 20 trees", size, ours, peer, theirs)


def _round_trip(dump, load, model, path):
    path.unlink(missing_ok=True)
    dump(model, path)
    return load(path)


FORMATS = {
    "csv": (pd.DataFrame.to_csv, pd.read_csv),
    "de.csv": (
        partial(pd.DataFrame.to_csv, sep=";", decimal=","),
        partial(pd.read_csv, sep=";", decimal=","),
    ),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "xlsx": (pd.DataFrame.to_excel, pd.read_excel),
}


def reading():
    """pandas is told the dialect, and finds no dates, amounts, totals or identifiers."""
    for rows in (2000, 20_000, 200_000):
        case = tables.load("flights", rows)
        frame = case.X.assign(time_hour=case.X["time_hour"].dt.tz_localize(None), y=case.y)
        for suffix, (write, read) in FORMATS.items():
            if suffix == "xlsx" and rows > 20_000:
                continue
            with tempfile.TemporaryDirectory() as folder:
                write(frame, path := Path(folder, f"table.{suffix}"), index=False)
                ours = cost(partial(load_table, path, Recipe("y")))
                theirs = cost(partial(read, path))
            yield row(f"read {suffix}", f"flights, {rows} rows", ours, "pandas", theirs)
