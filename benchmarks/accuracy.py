"""Test error of the adaptive estimators and their peers, over the plain average's.

Pools train on half of the rows and are frozen; a quarter selects and a quarter tests.
"""

import deskit
import numpy as np
import pandas as pd
from deslib.dcs import OLA
from deslib.des import KNORAE, KNORAU, METADES
from joblib import Memory
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeCV

import frozen_pools
from common import by_name, downloadable, geometric_mean, load, parser, parts, show
from desip import AdaptiveClassifier, AdaptiveRegressor
from desip.core.metrics import SQUARED_ERROR
from desip.pools.adapter import members_of
from desip.selection.baselines import GreedyWithReplacement, Stacking
from desip.selection.evidence import Evidence, Rows

OURS = {
    "adaptive": {},
    "adaptive, correct=False": {"correct": False},
    "adaptive, budget=8": {"budget": 8},
}


class Lookup:
    """A member for DESlib that replays stored probabilities, so all kinds of pool suit it."""

    def __init__(self, row_of, probabilities):
        self.row_of, self.probabilities = row_of, probabilities
        self.classes_ = np.arange(probabilities.shape[1])

    def fit(self, X, y):
        return self

    def __sklearn_tags__(self):
        return KNORAU().__sklearn_tags__()

    def predict_proba(self, X):
        return self.probabilities[[self.row_of[row.tobytes()] for row in X]]

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


def ours(pool, select, X_test, classes, seed):
    frozen = (
        [FrozenEstimator(one) for one in pool] if isinstance(pool, list) else FrozenEstimator(pool)
    )
    adaptive = AdaptiveClassifier if classes else AdaptiveRegressor
    return {
        name: adaptive(frozen, random_state=seed, **settings).fit(*select).predict(X_test)
        for name, settings in OURS.items()
    }


def peers(task, pool, select, X_test, classes):
    (X, y), members = select, members_of(pool)
    members = members.classifying(np.arange(classes)) if classes else members
    known, new = members.outputs(X), members.outputs(X_test)
    # With a metric, greedy selection and stacking minimise plain squared error, as their peers do.
    evidence = Evidence(Rows(X, y, known), metric=SQUARED_ERROR)
    found = {
        "average": new.mean(axis=1),
        "greedy": GreedyWithReplacement().fit(evidence).choice.combine(new),
    }
    scoring = {"metric": "log_loss"} if classes else {}
    router = deskit.DEWSI(task=task, k=min(10, len(y) - 1), **scoring)
    router.fit(X, y, by_name(known))
    found["deskit DEWS-I"] = np.asarray(router.predict(X_test, by_name(new)))
    if not classes:
        ridge = RidgeCV(np.logspace(-3, 3, 13) * y.var())
        return found | {"ridge stacking": ridge.fit(known, y).predict(new)}

    found["ridge stacking"] = Stacking().fit(evidence).choose(X_test).combine(new)
    # DESlib renumbers the classes that it is shown, so each class gets a row far from all others.
    absent = np.setdiff1d(np.arange(classes), y)
    far = 1e6 + np.arange(len(absent))[:, None] * np.ones(X.shape[1])
    X, y = np.vstack([X, far]), np.r_[y, absent]
    outputs = np.concatenate(
        [known, np.repeat(np.eye(classes)[absent, None], len(members), 1), new]
    )
    row_of = {row.tobytes(): index for index, row in enumerate(np.vstack([X, X_test]))}
    replayed = [Lookup(row_of, outputs[:, member]) for member in range(len(members))]
    for name, peer in {
        "META-DES": METADES,
        "KNORA-U": KNORAU,
        "KNORA-E": KNORAE,
        "OLA": OLA,
    }.items():
        try:
            found[f"DESlib {name}"] = (
                peer(replayed, random_state=0, n_jobs=1).fit(X, y).predict(X_test)
            )
        except (ValueError, IndexError):  # META-DES cannot train where the members always agree.
            found[f"DESlib {name}"] = found["average"]
    return found


def error(predicted, y, classes):
    if not classes:
        return np.mean((predicted - y) ** 2)
    return np.mean((predicted.argmax(axis=1) if predicted.ndim == 2 else predicted) != y)


def with_peers(task, train, select, X_test, classes, seed):
    pools = frozen_pools.fitted(task, seed, *train)
    return {
        kind: (pool, peers(task, pool, select, X_test, classes)) for kind, pool in pools.items()
    }


def run(task, mirror, seeds, memory):
    rows, names = [], downloadable(task)
    for name in names:
        table = load(name, mirror)
        classes = len(table["classes"])
        for seed in range(seeds):
            train, select, (X, y) = parts(table, [0.5, 0.25, 0.25], seed)
            fitted = memory.cache(with_peers)(task, train, select, X, classes, seed)
            for kind, (pool, theirs) in fitted.items():
                found = ours(pool, select, X, classes, seed) | theirs
                rows.append(
                    {"dataset": name, "pool": kind}
                    | {k: error(p, y, classes) for k, p in found.items()}
                )
    errors = pd.DataFrame(rows).groupby(["dataset", "pool"], sort=False).mean()
    ratios = errors.drop(columns="average").div(errors["average"], axis=0)
    # Every third data set of the catalogue had no part in designing the adaptive method.
    unseen = ratios.loc[names[2::3]]
    summary = ratios.groupby("pool").agg(geometric_mean).T
    summary["all"], summary["worst"] = geometric_mean(ratios), ratios.max()
    summary["unseen third"], summary["its worst"] = geometric_mean(unseen), unseen.max()
    print(f"{task}, {len(names)} data sets, {seeds} seeds\n")
    show(summary)
    show(ratios["adaptive"].unstack())
    small = ratios["adaptive, budget=8"].unstack()
    thirds = {"design": small.drop(names[2::3]), "unseen third": small.loc[names[2::3]]}
    print("With budget=8\n")
    show(pd.concat({key: own.agg([geometric_mean, "max"]) for key, own in thirds.items()}))


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=5)
    options.add_argument("--task", nargs="+", default=["regression", "classification"])
    options.add_argument("--cache", help="a folder that keeps the pools and the peers' results")
    given = options.parse_args()
    for task in given.task:
        run(task, given.mirror, given.seeds, Memory(given.cache, verbose=0))
