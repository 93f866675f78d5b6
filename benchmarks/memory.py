"""The peak memory of one process that fits and predicts, beside what the limits foresee."""

import resource
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator

from desip import SelectionClassifier, SelectionRegressor
from desip.cli import app
from desip.pools.registry import POOLS
from desip.selection.registry import METHODS

INPUTS = 20


def halves(n_rows, n_classes):
    if n_classes:
        kind = {"n_informative": 15, "n_classes": n_classes, "n_clusters_per_class": 1}
        X, y = make_classification(2 * n_rows, INPUTS, random_state=0, **kind)
    else:
        X, y = make_friedman1(2 * n_rows, INPUTS, noise=1, random_state=0)
    return (X[:n_rows], y[:n_rows]), (X[n_rows:], y[n_rows:])


def by_estimator(given, n_members, known, other):
    pool = given.pool
    if given.frozen:
        forest = RandomForestClassifier if given.classes else RandomForestRegressor
        pool = FrozenEstimator(forest(n_members, random_state=0).fit(*other))
    kind = SelectionClassifier if given.classes else SelectionRegressor
    model = kind(pool, given.method, random_state=0).fit(*known)
    (model.predict_proba if given.classes else model.predict)(other[0])
    trees = [one.tree_ for one in model.estimators_ if hasattr(one, "tree_")]
    size = sum(tree.value.nbytes + tree.__getstate__()["nodes"].nbytes for tree in trees)
    return f"trees {size / 1e9:.2f} GB"


def by_command(given, task, known):
    with TemporaryDirectory() as folder:
        table, out = Path(folder, "table.csv"), Path(folder, "model.desip")
        pd.DataFrame(known[0]).add_prefix("x").assign(y=known[1]).to_csv(table, index=False)
        settings = f"--target y --task {task} --pool {given.pool} --method {given.method} --cores 1"
        app(["fit", str(table), "--out", str(out), *settings.split()], standalone_mode=False)
        return f"file {out.stat().st_size / 1e9:.2f} GB"


if __name__ == "__main__":
    options = ArgumentParser(description=__doc__)
    options.add_argument("--rows", type=int, default=50_000)
    options.add_argument("--classes", type=int, default=100, help="0 for regression")
    options.add_argument("--pool", default="trees")
    options.add_argument("--method", default="adaptive")
    options.add_argument("--frozen", action="store_true", help="a forest fitted on other rows")
    options.add_argument("--command", action="store_true", help="by `desip fit`")
    given = options.parse_args()
    task = "classification" if given.classes else "regression"
    pool, method = POOLS[task][given.pool], METHODS[task][given.method]
    known, other = halves(given.rows, given.classes)
    if given.command:
        size = by_command(given, task, known)
    else:
        size = by_estimator(given, pool.size, known, other)
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # Linux counts in KiB.
    foreseen = pool.load(given.rows, INPUTS, given.classes, method).bytes
    print(
        f"peak {peak / 1e9:.2f} GB, foreseen {foreseen / 1e9:.2f} GB, {size}, "
        f"{time.process_time():.0f} CPU seconds"
    )
