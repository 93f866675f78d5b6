"""A budget bounds what a model calls and stores."""

import copy
import pickle
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.datasets import load_digits, make_friedman1
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import (
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    VotingRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeRegressor

import desip
from desip import AdaptiveClassifier, AdaptiveRegressor, Precomputed
from desip.core.errors import InputError
from desip.ensemble import fit_selector
from desip.pools.outputs import PoolOutputs
from desip.selection.budget.out_of_bag import average_loss, stand_ins
from desip.selection.budget.search import best_team
from desip.selection.evidence import Evidence
from desip.selection.registry import METHODS
from running import ROOT
from samples import regression_rows, seeds, voting_rows

X, Y = make_friedman1(1200, noise=1, random_state=0)
NEW, X, Y = X[200:], X[:200], Y[:200]
CALLED = set()


class Noisy:
    """A fitted member that knows the target, with noise of its own. It notes when it is called."""

    def __init__(self, name, noise, ballast=0):
        self.name, self.noise, self.ballast = name, noise, np.zeros(ballast)

    def predict(self, X):
        CALLED.add(self.name)
        truth = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
        own = np.sin(1e4 * (1 + sum(self.name.encode())) * X[:, 5])
        return truth + 10 * X[:, 3] + 5 * X[:, 4] + self.noise * own


class Untrainable(Ridge):
    def fit(self, X, y):
        raise AssertionError("It was trained.")


def noisy(**ballast):
    noises = {"alpha": 1, "beta": 2, "gamma": 2, "delta": 2, "omega": 3}
    return [(name, Noisy(name, noise, ballast.get(name, 0))) for name, noise in noises.items()]


def kept(model):
    return np.flatnonzero(model.weights_).tolist()


def least_error(gram, members):
    root = np.linalg.cholesky(gram[np.ix_(members, members)])
    return 1 / nnls(root.T, np.linalg.solve(root, np.ones(len(members))))[0].sum()


@given(seeds)
def test_the_search_is_affordable_and_near_the_best_of_all_subsets(seed):
    rng = np.random.default_rng(seed)
    errors = rng.normal(size=(60, 4)) @ rng.normal(size=(4, 7)) + rng.normal(1, 1, (60, 7))
    gram, costs = errors.T @ errors, rng.integers(0, 4, 7) * 1.0
    team = best_team(gram, costs, 4)
    every = (list(one) for size in range(1, 8) for one in combinations(range(7), size))
    best = min(least_error(gram, one) for one in every if costs[one].sum() <= 4)
    assert costs[team.members].sum() <= 4
    assert best * 0.999 < least_error(gram, team.members) < best * 1.1


def test_costs_decide_between_one_dear_member_and_several_cheap_ones():
    def chosen(budget, costs):
        return kept(AdaptiveRegressor(noisy(), budget=budget, costs=costs).fit(X, Y))

    assert chosen(1, None) == [0]
    assert chosen(3, [3, 2, 2, 2, 2]) == [0]
    assert chosen(0.3, np.array([0.4, 0.1, 0.1, 0.1, 0.3])) == [1, 2, 3]
    by_name = {"omega": 3, "1": 1, "2 (gamma)": 1, "delta": 1, "alpha": 4}
    assert chosen(3, by_name) == chosen(3, pd.Series(by_name)) == [1, 2, 3]


def test_others_are_neither_called_nor_stored(tmp_path):
    model = AdaptiveRegressor(noisy(omega=10**5), budget=2, random_state=0).fit(X, Y)
    CALLED.clear()
    expected, weights = model.predict(NEW), model.selection(NEW)
    assert {noisy()[place][0] for place in kept(model)} == CALLED and len(CALLED) == 2
    assert weights.shape == (1000, 5) and np.flatnonzero(weights.any(0)).tolist() == kept(model)
    outputs = np.column_stack([one.predict(NEW) for one in model.estimators_])
    np.testing.assert_allclose((weights * outputs).sum(1) + model.correction(NEW), expected)

    pickled = pickle.dumps(model)
    assert len(pickled) < 10**5
    np.testing.assert_array_equal(pickle.loads(pickled).selection(NEW), weights)
    with pytest.raises(InputError, match="left out of the pickle"):
        pickle.loads(pickled).fit(X, Y)
    assert kept(copy.deepcopy(model).fit(X, Y)) == kept(copy.copy(model).fit(X, Y)) == kept(model)

    desip.save(model, tmp_path / "small")
    loaded = desip.load(tmp_path / "small", trust=f"{__name__}.Noisy")
    assert len(loaded.ensemble.members) == 2
    np.testing.assert_array_equal(loaded.predict(NEW), expected)


def test_without_a_budget_a_useless_member_is_not_saved_either(tmp_path):
    useless = DummyRegressor(strategy="constant", constant=1e3).fit(X, Y)
    good = [
        RandomForestRegressor(3, random_state=seed).fit(NEW, Noisy("", 0).predict(NEW))
        for seed in (0, 1)
    ]
    voters = [(str(place), FrozenEstimator(one)) for place, one in enumerate([*good, useless])]
    for pool in (voters, VotingRegressor(voters)):
        model = AdaptiveRegressor(pool, random_state=0).fit(X, Y)
        assert kept(model) == kept(pickle.loads(pickle.dumps(model)).fit(X, Y)) == [0, 1]
        desip.save(model, tmp_path / "model")
        loaded = desip.load(tmp_path / "model")
        assert len(loaded.ensemble.members) == 2
        np.testing.assert_allclose(loaded.predict(NEW), model.predict(NEW))


def test_a_budget_that_the_model_fits_changes_nothing():
    free = AdaptiveRegressor([*noisy(), Noisy("wild", 900)], random_state=0).fit(X, Y)
    held = clone(free).set_params(budget=len(kept(free))).fit(X, Y)
    assert len(kept(free)) < 6 and held.estimated_gain_ == free.estimated_gain_
    np.testing.assert_array_equal(held.predict(NEW), free.predict(NEW))


def test_size_and_time_are_measured(monkeypatch):
    model = AdaptiveRegressor(noisy(alpha=10**4), budget=50, costs="size").fit(X, Y)
    assert model.costs_[0] == pytest.approx(80, abs=1) and 0 not in kept(model)

    clock, predict = [0.0], Noisy.predict

    def ticking(self, X):
        clock[0] += len(X) * (9e-6 if self.name == "alpha" else 2e-6)
        return predict(self, X)

    monkeypatch.setattr(Noisy, "predict", ticking)
    monkeypatch.setattr("desip.pools.costs.perf_counter", lambda: clock[0])
    model = AdaptiveRegressor(noisy(), budget=6.5, costs="time").fit(X, Y)
    assert model.costs_ == pytest.approx([9, 2, 2, 2, 2]) and kept(model) == [1, 2, 3]
    with pytest.raises(InputError, match="cheapest costs 2 ms per 1,000 rows"):
        model.set_params(budget=1).fit(X, Y)


@pytest.mark.parametrize(
    ("budget", "costs", "words"),
    [
        (0.5, None, "buys no member"),
        (1, [2, 3], "The cheapest costs 2"),
        (0, "time", "above 0"),
        *((wrong, None, "budget must be a number") for wrong in (True, -1, np.nan, "2")),
        *((2, [1, wrong], "Each of the costs") for wrong in (-1, np.nan, np.inf, True, "1", None)),
        *((2, wrong, "costs must be") for wrong in ("speed", 3, {1, 2})),
        *((2, wrong, "the pool has 2 members") for wrong in ([], [1], [1, 1, 1])),
        (2, {"a": 1}, "lacks these members"),
        (2, {"a": 1, "c": 1}, "no member 'c'"),
        (2, {"a": 1, "0": 1, "b": 1}, "twice"),
        (None, [1, 1], "Give a budget"),
    ],
)
def test_bad_values_stop_before_any_training(budget, costs, words):
    voters = [("a", Untrainable()), ("b", Untrainable())]
    for pool in (voters, VotingRegressor(voters)):
        with pytest.raises(InputError, match=words):
            AdaptiveRegressor(pool, budget=budget, costs=costs).fit(X, Y)


@pytest.mark.parametrize("pool", ["mixed", "networks", "trees", BaggingRegressor(Untrainable())])
def test_the_size_of_a_pool_is_known_before_its_training(pool, monkeypatch):
    monkeypatch.delattr("desip.ensemble.train_pool")
    with pytest.raises(InputError, match=r"costs (has 3 entries|lacks)|no member 'a'"):
        AdaptiveRegressor(pool, budget=2, costs=dict.fromkeys("abc", 1)).fit(X, Y)


def test_predictions_need_only_the_kept_columns():
    known, new = (pd.DataFrame({k: one.predict(rows) for k, one in noisy()}) for rows in (X, NEW))
    model = AdaptiveRegressor(Precomputed(), budget=2).fit(known, Y)
    needed = new.iloc[:, kept(model)]
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(needed), model.predict(new)
    )
    with pytest.raises(InputError, match="cannot be measured"):
        model.set_params(costs="time").fit(known, Y)


@pytest.mark.parametrize(
    "rows",
    [{}, {"groups": np.arange(200) // 4}, {"time": np.arange(200)}, {"sample_weight": 1 + X[:, 0]}],
)
@pytest.mark.parametrize(
    ("model", "y"),
    [
        (AdaptiveRegressor(desip.NetworkBagRegressor(8), scoring="mae"), Y),
        (AdaptiveRegressor([Ridge(), *(DecisionTreeRegressor(max_depth=k) for k in (2, 4, 6))]), Y),
        (AdaptiveClassifier(desip.NetworkMixClassifier(6), scoring="roc_auc"), Y > 14),
        (AdaptiveClassifier("trees", scoring="f1"), np.digitize(Y, [12, 17])),
    ],
)
def test_with_every_way_to_hold_rows_out(model, y, rows):
    model = clone(model).set_params(budget=2, random_state=0).fit(X, y, **rows)
    assert 1 <= len(kept(model)) <= 2 and model.estimated_gain_ < 1
    assert not np.delete(model.selection(NEW), kept(model), axis=1).any()
    assert model.score(X, y) > 0.6
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(NEW), model.predict(NEW)
    )


@pytest.mark.parametrize(
    ("task", "name"), [(task, one) for task in METHODS for one in METHODS[task]]
)
def test_every_method_honours_a_budget(task, name, monkeypatch):
    monkeypatch.setattr("desip.selection.criteria.learning.GENERATIONS", 2)
    rows = (regression_rows if task == "regression" else voting_rows)(0, rows=60)
    for budget in (1, 3):
        method = METHODS[task][name].under(None).within(budget)
        fitted = fit_selector(method, Evidence(rows[:30], rows[30:]), 0, costs=np.ones(7))
        used = fitted.used(7)
        assert 1 <= used.sum() <= budget
        blinded = rows.outputs.copy()
        blinded[:, ~used] = 0
        seeing, blind = (fitted.choose(rows.inputs, one) for one in (rows.outputs, blinded))
        np.testing.assert_array_equal(seeing.combine(rows.outputs), blind.combine(blinded))


def test_the_luck_of_the_chosen_members_is_no_gain():
    """All members are alike, so 3 have a known loss. On 60 rows, the luckiest 3 look far better."""
    gains = []
    for seed in range(8):
        shared, y, *own = np.random.default_rng(seed).normal(size=(42, 60))
        model = AdaptiveRegressor(Precomputed(), correct=False, budget=3, random_state=0)
        gains.append(model.fit((100 * y + shared + np.array(own)).T, 100 * y).estimated_gain_)
    assert np.mean(gains) == pytest.approx(1 - (1 + 1 / 3) / (1 + 1 / 40), abs=0.12)


@pytest.mark.parametrize("frozen", [False, True])
def test_the_estimated_gain_under_log_loss_is_near_the_real_one(frozen):
    X, new, y, answers = train_test_split(
        *load_digits(return_X_y=True), train_size=700, random_state=1
    )
    forest = RandomForestClassifier(40, random_state=0).fit(X, y)
    if frozen:
        X, new, y, answers = train_test_split(new, answers, train_size=300, random_state=1)
    pool = FrozenEstimator(forest) if frozen else forest
    model = AdaptiveClassifier(pool, scoring="log_loss", budget=3, random_state=1).fit(X, y)
    ours, whole = (log_loss(answers, one.predict_proba(new)) for one in (model, forest))
    assert model.estimated_gain_ == pytest.approx(1 - ours / whole, abs=0.2)


@pytest.mark.parametrize("size", [1, 4, 30])
def test_out_of_bag_outputs_do_not_flatter_a_few_members(size):
    rng, n_rows, n_members = np.random.default_rng(0), 8000, 32
    errors = rng.normal(size=(n_rows, 1)) + rng.normal(size=(n_rows, n_members))
    known = PoolOutputs.out_of_bag(errors, list(rng.integers(n_rows, size=(n_members, n_rows))))
    few = stand_ins(known.held_out, known.bagged_out, np.arange(n_members) < size, rng)
    whole = average_loss(
        lambda weights: np.mean(np.vecdot(weights, known.held_out) ** 2),
        known.bagged_out,
        size,
        rng,
    )
    ratio = (1 + 1 / size) / (1 + 1 / n_members)
    assert np.mean(few.mean(axis=1) ** 2) / whole == pytest.approx(ratio, rel=0.03)


def test_the_example_in_the_docs():
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/budget.md").read_text(), re.S)
    exec(block, {})
