"""Large outputs are deferred. That must save memory, and change nothing else."""

import pickle
import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator

from desip import AdaptiveClassifier, SelectionClassifier, SelectionRegressor, Selector
from desip.selection.adaptive import bases, boosting, leak, start
from desip.selection.evidence import Choice
from desip.selection.registry import METHODS
from samples import small_batches

X, Y = make_classification(
    360, 6, n_informative=4, n_classes=12, n_clusters_per_class=1, random_state=0
)
AMOUNTS = make_friedman1(360, 6, noise=1, random_state=0)
FOREST = RandomForestClassifier(6, random_state=0)
IN_BATCHES = [
    (task, name)
    for task, own in METHODS.items()
    for name, method in own.items()
    if method.in_batches and name != "ga"  # It is slow, and reads what the other orderings read.
]


@pytest.fixture(autouse=True)
def short_fits(monkeypatch):
    monkeypatch.setattr(boosting, "ROUNDS", 2)
    monkeypatch.setattr(bases, "LANDMARKS", 130)


def answers(model, X, y):
    """Nothing deferred may stay in the model, and a pickle would refuse it."""
    model = pickle.loads(pickle.dumps(model.fit(X[:180], y[:180])))
    return getattr(model, "predict_proba", model.predict)(X[180:])


def check_same(model, X, y):
    expected = answers(model, X, y)
    with small_batches(*((3000, 6000) if y is Y else (300, 600))):
        np.testing.assert_allclose(answers(model, X, y), expected, atol=1e-4)


@pytest.mark.parametrize(("task", "method"), [*IN_BATCHES, ("classification", "stacking")])
def test_a_method_answers_the_same(task, method):
    if task == "regression":
        forest = RandomForestRegressor(6, random_state=0)
        check_same(SelectionRegressor(forest, method, random_state=0), *AMOUNTS)
    else:
        check_same(SelectionClassifier(FOREST, method, scoring="accuracy", random_state=0), X, Y)


@pytest.mark.parametrize("scoring", [None, "neg_log_loss"])
def test_adaptive_answers_the_same_on_a_frozen_forest(scoring):
    frozen = FrozenEstimator(RandomForestClassifier(6, random_state=0).fit(X[180:], Y[180:]))
    check_same(SelectionClassifier(frozen, scoring=scoring, random_state=0), X, Y)


def test_a_budget_buys_the_same():
    check_same(AdaptiveClassifier(FOREST, budget=4, random_state=0), X, Y)


def test_single_precision_changes_little(monkeypatch):
    model = SelectionClassifier(FOREST, random_state=0)
    expected = answers(model, X, Y)
    monkeypatch.setattr(start, "_MOST_DOUBLES", 0)
    found = answers(model, X, Y)
    assert 0 < np.abs(found - expected).max() < 1e-3
    np.testing.assert_allclose(found.sum(axis=1), 1)


class Plain(Selector):
    def fit(self, evidence):
        self.kinds = {type(rows.outputs) for rows in (evidence.held_out, evidence.in_sample)}
        return self

    def choose(self, inputs, outputs=None):
        return Choice(np.full((1, 6), 1 / 6))


def test_a_users_selector_gets_real_arrays():
    with small_batches(3000, 6000):
        assert SelectionClassifier(FOREST, Plain()).fit(X, Y).selector_.kinds == {np.ndarray}


@pytest.mark.parametrize("frozen", [False, True])
def test_adaptive_never_holds_a_forests_outputs(frozen, monkeypatch):
    """Trees take their memory from C, so it is not traced."""
    monkeypatch.setattr(leak, "_SAMPLE", 50)
    monkeypatch.setattr("desip.pools.compact._CELLS_AT_ONCE", 2**17)
    monkeypatch.setattr("desip.selection.adaptive.shares._STEPS", 1)
    X, y = np.random.default_rng(0).normal(size=(1000, 2)), np.arange(1000) % 40
    forest = RandomForestClassifier(100, random_state=0)
    model = SelectionClassifier(FrozenEstimator(forest.fit(-X, y)) if frozen else forest)
    SelectionClassifier(FOREST).fit(X[:100], y[:100] % 3)  # It loads the code.
    with small_batches(2**16, 2**17):
        tracemalloc.start()
        model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 1000 * 100 * 40 * 4
