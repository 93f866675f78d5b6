"""`to_sklearn` gives the same predictions without desip, or says why it cannot."""

import pickle
import re
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from desip import (
    CriterionClassifier,
    DESIPRegressor,
    NetworkBagRegressor,
    NetworkMixClassifier,
    Precomputed,
    PrunedClassifier,
    PrunedRegressor,
    SelectionClassifier,
    SelectionRegressor,
)
from desip.core.errors import InputError
from running import ROOT
from samples import houses

ARRAY, AMOUNTS = make_friedman1(600, 5, noise=2, random_state=0)
FRAME = pd.DataFrame(ARRAY, columns=list("ecabd"))
THREE = np.array(["low", "mid", "high"])[np.digitize(AMOUNTS, [12, 17])]
TWO = np.where(AMOUNTS > 19, "yes", "no")
RARE = np.where(np.arange(600) == 7, "a rarity", THREE)
GAPPED = FRAME.mask(np.random.default_rng(0).random(FRAME.shape) < 0.1)
MIXED = GAPPED.assign(
    e=FRAME["e"].astype("f4"),
    town=pd.Series(THREE).mask(GAPPED["a"].isna()),
    code=pd.Categorical(np.arange(600) % 3),
    many=[f"shop {row % 60}" for row in range(600)],
    flag=AMOUNTS > 14,
)
OLD, NEW = slice(200), slice(200, None)


def forest(kind=RandomForestClassifier, **settings):
    return kind(8, random_state=0, **settings)


def frozen(model, y, X=FRAME, rows=slice(400, None)):
    return FrozenEstimator(model.fit(X[rows], y[rows]))


def neighbours():
    return [KNeighborsClassifier(5), KNeighborsClassifier(10), GaussianNB()]


def named(models):
    return [(f"m{place}", model) for place, model in enumerate(models)]


def regressors():
    return [Ridge(), KNeighborsRegressor(), DecisionTreeRegressor(random_state=0)]


# The estimator, its rows, its targets, and the last step of what it exports.
CASES = {
    "forest": lambda: (
        PrunedRegressor(forest(RandomForestRegressor), size=3),
        *(GAPPED, AMOUNTS, RandomForestRegressor),
    ),
    "extra trees": lambda: (
        PrunedRegressor(frozen(forest(ExtraTreesRegressor), AMOUNTS, ARRAY), size=3),
        *(ARRAY, AMOUNTS, ExtraTreesRegressor),
    ),
    "forest of classes": lambda: (
        PrunedClassifier(forest(min_samples_leaf=3), size=4),
        *(FRAME, THREE, RandomForestClassifier),
    ),
    "votes of trees": lambda: (
        PrunedClassifier(forest(ExtraTreesClassifier, max_depth=3), size=4, voting="hard"),
        *(FRAME, THREE, ExtraTreesClassifier),
    ),
    "criterion": lambda: (
        CriterionClassifier(forest(max_depth=3), "ea", "rank"),
        *(FRAME, TWO == "yes", RandomForestClassifier),
    ),
    "weighted trees": lambda: (
        SelectionClassifier(forest(), "greedy"),
        *(FRAME, THREE, VotingClassifier),
    ),
    "weighted trees of amounts": lambda: (
        SelectionRegressor(forest(RandomForestRegressor), "greedy"),
        *(FRAME, AMOUNTS, VotingRegressor),
    ),
    "imputed forest": lambda: (
        PrunedRegressor(make_pipeline(SimpleImputer(), forest(RandomForestRegressor)), size=3),
        *(GAPPED.to_numpy("f4"), AMOUNTS, RandomForestRegressor),
    ),
    "budget": lambda: (
        SelectionRegressor(forest(RandomForestRegressor), {"method": "full", "budget": 3}),
        *(FRAME, AMOUNTS, RandomForestRegressor),
    ),
    "threshold": lambda: (
        PrunedClassifier(forest(max_depth=4), size=4, scoring="balanced_accuracy"),
        *(FRAME, TWO, LogisticRegression),
    ),
    "forest that lacks a class": lambda: (
        PrunedClassifier(frozen(forest(), RARE), size=4),
        *(FRAME, RARE, LogisticRegression),
    ),
    "bag": lambda: (
        PrunedRegressor(BaggingRegressor(Ridge(), 6, max_features=4, bootstrap_features=True)),
        *(FRAME, AMOUNTS, VotingRegressor),
    ),
    "bag of trees": lambda: (
        PrunedClassifier(BaggingClassifier(n_estimators=6, max_features=3), size=4),
        *(FRAME, THREE, VotingClassifier),
    ),
    "bag that lacks a class": lambda: (
        PrunedClassifier(BaggingClassifier(KNeighborsClassifier(), 6, max_samples=0.3), size=4),
        *(FRAME, RARE, LogisticRegression),
    ),
    "bag without probabilities": lambda: (
        PrunedClassifier(BaggingClassifier(RidgeClassifier(), 6, max_features=2), size=4),
        *(ARRAY, THREE, LogisticRegression),
    ),
    "boosting": lambda: (
        PrunedClassifier(AdaBoostClassifier(n_estimators=8), size=5),
        *(FRAME, THREE, VotingClassifier),
    ),
    "list": lambda: (SelectionRegressor(regressors(), "greedy"), FRAME, AMOUNTS, VotingRegressor),
    "own weights": lambda: (
        PrunedRegressor(VotingRegressor(named(regressors()), weights=[1, np.pi, 2]), size=2),
        *(FRAME, AMOUNTS, VotingRegressor),
    ),
    "stacking": lambda: (
        SelectionRegressor(regressors(), "stacking"),
        *(FRAME, AMOUNTS, StackingRegressor),
    ),
    "a column of predictions": lambda: (
        SelectionRegressor([frozen(KNeighborsRegressor(), AMOUNTS[:, None]), Ridge()], "full"),
        *(FRAME, AMOUNTS, StackingRegressor),
    ),
    "list of classifiers": lambda: (
        PrunedClassifier([LogisticRegression(), *neighbours()], size=4),
        *(FRAME, THREE, VotingClassifier),
    ),
    "near ties": lambda: (
        PrunedClassifier(neighbours()[:2], size=2),
        *(FRAME, THREE, LogisticRegression),
    ),
    "stacked classes": lambda: (
        SelectionClassifier(neighbours(), "stacking", scoring="f1_macro"),
        *(FRAME, THREE, LogisticRegression),
    ),
    "hard votes": lambda: (
        PrunedClassifier([DecisionTreeClassifier(), *neighbours()], size=4, voting="hard"),
        *(FRAME, THREE, LogisticRegression),
    ),
    "a member's own threshold": lambda: (
        PrunedClassifier(
            VotingClassifier(
                named([FixedThresholdClassifier(GaussianNB(), threshold=0.1), *neighbours()]),
                weights=[3, 1, 1, 1],
            ),
            size=4,
        ),
        *(FRAME, TWO, LogisticRegression),
    ),
    "steps": lambda: (
        PrunedRegressor(
            make_pipeline(
                make_column_transformer((OneHotEncoder(), ["code"]), (StandardScaler(), ["a"])),
                forest(RandomForestRegressor),
            ),
            size=3,
        ),
        *(MIXED, AMOUNTS, RandomForestRegressor),
    ),
    "default trees": lambda: (PrunedClassifier(size=6), MIXED, TWO, RandomForestClassifier),
    "trees of an array": lambda: (
        PrunedRegressor("trees", size=4),
        *((GAPPED * 9).round().to_numpy("f4"), AMOUNTS, RandomForestRegressor),
    ),
    "networks": lambda: (
        PrunedRegressor(NetworkBagRegressor(6), size=3),
        *(MIXED, AMOUNTS, VotingRegressor),
    ),
    "frozen networks": lambda: (
        PrunedClassifier(frozen(NetworkMixClassifier(6, random_state=0), TWO), size=6),
        *(FRAME, TWO, VotingClassifier),
    ),
    "votes of networks": lambda: (
        SelectionClassifier(NetworkMixClassifier(6), "full"),
        *(MIXED, THREE, LogisticRegression),
    ),
}


@cache
def fitted(name):
    estimator, X, y, last = CASES[name]()
    return estimator.set_params(random_state=0).fit(X[OLD], y[OLD]), X[NEW], last


def answers(model, X):
    return [getattr(model, how)(X) for how in ("predict", "predict_proba") if hasattr(model, how)]


def assert_same(name, found):
    estimator, X, _ = fitted(name)
    for ours, theirs in zip(answers(estimator, X), found, strict=True):
        if ours.dtype.kind != "f":
            np.testing.assert_array_equal(theirs, ours, name)
        else:  # The regression networks' own tanh is within 1e-4 of the true one.
            near = 2e-4 * AMOUNTS.std() if name == "networks" else 1e-7
            np.testing.assert_allclose(theirs, ours, rtol=0, atol=near, err_msg=name)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.filterwarnings("error::UserWarning")
def test_the_export_predicts_the_same(name):
    estimator, X, last = fitted(name)
    model = estimator.to_sklearn()
    assert type(model[-1] if isinstance(model, Pipeline) else model) is last
    assert_same(name, answers(model, X))
    assert list(getattr(model, "classes_", [])) == list(getattr(estimator, "classes_", []))
    assert repr(model)


def test_the_cases_hold_what_they_are_named_for():
    assert np.ptp(fitted("threshold")[0].selector_.choice.tilt) > 0.1
    assert len(set(fitted("weighted trees")[0].selector_.choice.weights[0]) - {0}) > 1
    assert min(len(one.classes_) for one in fitted("bag that lacks a class")[0].estimators_) == 3
    estimator, X, _ = fitted("near ties")
    assert (np.diff(np.sort(estimator.predict_proba(X)))[:, -1] < 1e-6).sum() > 3


def test_the_pickles_load_without_desip(tmp_path):
    exported = {name: (fitted(name)[0].to_sklearn(), fitted(name)[1]) for name in CASES}
    code = """
import pickle, sys
sys.modules["desip"] = None
found = {
    name: [getattr(model, how)(X) for how in ("predict", "predict_proba") if hasattr(model, how)]
    for name, (model, X) in pickle.load(sys.stdin.buffer).items()
}
pickle.dump(found, sys.stdout.buffer)
"""
    found = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(exported))
    for name in CASES:
        assert_same(name, pickle.loads(found)[name])


@pytest.mark.parametrize("name", ["extra trees", "votes of trees"])
def test_the_export_shares_nothing_with_the_pool(name):
    estimator, X, _ = fitted(name)
    before = [tree.tree_.value.copy() for tree in estimator.estimators_]
    model = estimator.to_sklearn()
    assert len(model) == model.n_estimators == estimator.size
    for tree in model:
        tree.tree_.value[:] = 0
    for tree, values in zip(estimator.estimators_, before, strict=True):
        np.testing.assert_array_equal(tree.tree_.value, values)
    assert_same(name, answers(estimator.compact().to_sklearn(), X))


@pytest.mark.parametrize("name", ["bag", "default trees", "votes of networks", "threshold"])
def test_the_export_ignores_the_setting_for_outputs(name):
    estimator, X, _ = fitted(name)
    with config_context(transform_output="pandas"):
        found = answers(estimator.to_sklearn(), X)
    assert_same(name, found)


@pytest.mark.parametrize("name", ["forest", "bag", "weighted trees", "forest that lacks a class"])
def test_columns_in_another_order_are_refused(name):
    estimator, X, _ = fitted(name)
    with pytest.raises(ValueError, match="feature names"):
        estimator.to_sklearn().predict(X.iloc[:, ::-1])


def test_a_spelling_that_only_desip_would_know_is_refused():
    estimator, X, _ = fitted("default trees")
    with pytest.raises(ValueError, match="unknown categories"):
        estimator.to_sklearn().predict(X.assign(town="LOW"))


@pytest.mark.parametrize("name", ["default trees", "networks"])
def test_any_kind_of_gap_is_a_gap(name):
    estimator, X, _ = fitted(name)
    model = estimator.to_sklearn()
    for rows in X.astype(object).mask(X.isna(), pd.NA), X.convert_dtypes():
        assert_same(name, answers(model, rows))


def test_dates_without_a_name_are_not_taken_for_numbers():
    dates = houses()[["sold"]].to_numpy()
    model = PrunedRegressor("trees", size=2).fit(dates, AMOUNTS[:60]).to_sklearn()
    with pytest.raises(TypeError, match="Cannot cast"):
        model.predict(dates)


@pytest.mark.parametrize(
    ("estimator", "X", "message"),
    [
        (DESIPRegressor(regressors()), FRAME, "DESIP, chooses anew for each row"),
        (SelectionRegressor(regressors(), "dws"), FRAME, "Use a static method"),
        (PrunedRegressor(Precomputed()), FRAME, "columns of predictions"),
        (PrunedRegressor([Ridge(), NetworkBagRegressor(2)], size=2), FRAME, "NetworkBagRegressor"),
        (PrunedRegressor("trees"), houses(), "dates in column 'sold'"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_what_cannot_be_exported_is_refused(estimator, X, message):
    with pytest.raises(NotFittedError):
        estimator.to_sklearn()
    with pytest.raises(InputError, match=message):
        estimator.fit(X[:60], AMOUNTS[:60]).to_sklearn()


@pytest.mark.parametrize(
    "name",
    [
        *("extra trees", "forest of classes", "votes of trees", "forest"),
        *("weighted trees", "weighted trees of amounts", "imputed forest"),
    ],
)
def test_a_selected_forest_runs_in_onnx_runtime(name):
    from onnxruntime import InferenceSession
    from skl2onnx import to_onnx

    estimator, X, _ = fitted(name)
    X = X.fillna(0.5) if name == "forest" else X
    model, rows = estimator.to_sklearn(), np.asarray(X, np.float32)
    options = {"zipmap": False} if hasattr(model, "classes_") else None
    graph = to_onnx(model, rows[:1], options=options).SerializeToString()
    found = InferenceSession(graph, providers=["CPUExecutionProvider"]).run(None, {"X": rows})
    ours = answers(estimator, X)
    np.testing.assert_allclose(found[-1].reshape(ours[-1].shape), ours[-1], atol=1e-5)
    if options:
        # Weights in single precision can break an exact tie the other way.
        clear = (np.diff(np.sort(ours[1]))[:, -1] > 0) | (name != "weighted trees")
        np.testing.assert_array_equal(found[0][clear], ours[0][clear])


def test_the_example_of_serving():
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/serving.md").read_text(), re.S)
    exec(block, {})
