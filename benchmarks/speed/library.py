"""The estimators beside their peers. The members' own predictions count on both sides."""

from functools import partial
from time import perf_counter

import deskit
import numpy as np
from deslib.dcs import OLA
from deslib.des import KNORAE, KNORAU, METADES
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.neural_network import MLPClassifier

import desip
from common import by_name, sklearn_networks
from desip.pools.adapter import members_of
from desip.selection.competence import ByCompetence
from desip.selection.evidence import Evidence, Rows
from speed.measure import fit_and_predict, generated, row

# Rows to select on and to predict, inputs, and members (32 stands for 45 classifiers).
SIZES = [
    (200, 5, 8),
    (2000, 10, 32),
    (2000, 200, 32),
    (2000, 20, 320),
    (20_000, 5, 32),
    (20_000, 10, 32),
    (20_000, 50, 32),
    (200_000, 10, 32),
]
MOST_PEER_ROWS = 20_000


def ours(make, **settings):
    return lambda pool, X, y: (
        make(FrozenEstimator(pool), random_state=0, **settings).fit(X, y).predict
    )


def untouched(make):
    """For a pool that is itself the thing to train."""
    return lambda pool, X, y: make(len(pool)).fit(X, y).predict


def rule(name):
    def fit(pool, X, y):
        members = members_of(pool).classifying(pool.classes_)
        fitted = ByCompetence(rule=name).fit(Evidence(Rows(X, y, members.outputs(X))))

        def predict(X):
            choice = fitted.choose(X)
            return choice.combine(members.outputs(X, choice.weights > 0)).argmax(axis=1)

        return predict

    return fit


def dews(pool, X, y):
    def outputs(X):
        return by_name(np.column_stack([tree.predict(X) for tree in pool]))

    router = deskit.DEWSI(task="regression")
    router.fit(X, y, outputs(X))
    return lambda X: router.predict(X, outputs(X))


def deslib(make):
    return lambda pool, X, y: make(pool.estimators_, random_state=0, n_jobs=1).fit(X, y).predict


def numpy_pruning(pool, X, y):
    """Greedy ordering in plain NumPy. It predicts with the whole forest."""
    voting = hasattr(pool, "classes_")
    outputs = np.stack([tree.predict_proba(X) if voting else tree.predict(X) for tree in pool])
    total, left = 0, list(range(len(pool)))
    for size in range(1, len(pool) + 1):
        grown = (total + outputs[left]) / size
        losses = (grown.argmax(axis=2) != y) if voting else (grown - y) ** 2
        total = total + outputs[left.pop(losses.sum(axis=1).argmin())]
    return pool.predict


def bagged_networks(members):
    return sklearn_networks(0).set_params(regressor__n_estimators=members)


def bagged_classifiers(members):
    return BaggingClassifier(
        MLPClassifier((5,), "tanh", solver="lbfgs", max_iter=100),
        members,
        max_features=0.8,
        bootstrap=False,
    )


CASES = {
    0: [
        ("DESIPRegressor(size=8)", ours(desip.DESIPRegressor, size=8), "deskit DEWS-I", dews),
        ("AdaptiveRegressor", ours(desip.AdaptiveRegressor), "deskit DEWS-I", dews),
        (
            "PrunedRegressor(size=0.2)",
            ours(desip.PrunedRegressor, size=0.2),
            "NumPy, whole forest",
            numpy_pruning,
        ),
        (
            "NetworkBagRegressor",
            untouched(desip.NetworkBagRegressor),
            "scikit-learn",
            untouched(bagged_networks),
        ),
    ],
    3: [
        ("AdaptiveClassifier", ours(desip.AdaptiveClassifier), "DESlib META-DES", deslib(METADES)),
        ("knora_u", rule("knora_u"), "DESlib", deslib(KNORAU)),
        ("knora_e", rule("knora_e"), "DESlib", deslib(KNORAE)),
        ("ola", rule("ola"), "DESlib", deslib(OLA)),
        (
            "PrunedClassifier(size=0.2)",
            ours(desip.PrunedClassifier, size=0.2),
            "NumPy, whole forest",
            numpy_pruning,
        ),
        (
            "CriterionClassifier",
            ours(desip.CriterionClassifier),
            "NumPy, whole forest",
            numpy_pruning,
        ),
        (
            "NetworkMixClassifier",
            untouched(desip.NetworkMixClassifier),
            "scikit-learn",
            untouched(bagged_classifiers),
        ),
    ],
}


def problem(rows, inputs, members, classes):
    members = 45 if classes and members == 32 else members
    forest = (RandomForestClassifier if classes else RandomForestRegressor)(
        members, max_features=0.3, random_state=0
    )
    forest.fit(*generated(min(rows, 20_000), inputs, 0, classes))
    return forest, *generated(rows, inputs, 1, classes), generated(rows, inputs, 2)[0]


def against_peers(wanted):
    for classes, cases in CASES.items():
        cases = [case for case in cases if wanted(case[0])]
        *small, X_new = problem(300, 5, 8, classes)
        for _, fit, _, _ in cases:
            fit(*small)(X_new)  # Loads the compiled code, which is timed on its own.
        for rows, inputs, members in SIZES if cases else []:
            *given, X_new = problem(rows, inputs, members, classes)
            size, peers = f"{rows} x {inputs} x {len(given[0])}", {}
            for name, fit, peer, their_fit in cases:
                if rows <= MOST_PEER_ROWS and their_fit not in peers:
                    peers[their_fit] = fit_and_predict(partial(their_fit, *given), X_new)
                for step, cost in fit_and_predict(partial(fit, *given), X_new).items():
                    yield row(
                        f"{name}: {step}", size, cost, peer, peers.get(their_fit, {}).get(step)
                    )


def two_cores():
    for rows in (20_000, 200_000):
        yield from _on_two_cores(*problem(rows, 10, 32, 0))


def _on_two_cores(pool, X, y, X_new):
    for name, make in {
        "NetworkBagRegressor": desip.NetworkBagRegressor,
        "DESIPRegressor(size=8)": partial(desip.DESIPRegressor, FrozenEstimator(pool), size=8),
        "AdaptiveRegressor": partial(desip.AdaptiveRegressor, FrozenEstimator(pool)),
    }.items():
        models = [make(random_state=0, n_jobs=jobs) for jobs in (2, 1)]
        if not np.array_equal(*(model.fit(X, y).predict(X_new) for model in models)):
            raise RuntimeError(f"{name} gives another result on two cores.")
        two, one = (
            fit_and_predict(lambda model=model: model.fit(X, y).predict, X_new, perf_counter)[
                "fit and predict"
            ]
            for model in models
        )
        yield row(f"{name}: two cores", f"{len(X)} x 10 x 32", two, "one core", one)
