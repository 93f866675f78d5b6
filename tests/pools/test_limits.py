"""Every route refuses a job that is too large, and trains nothing first."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import desip
from desip.core.errors import InputError
from desip.core.memory import MEMORY_GB, MEMORY_VARIABLE
from desip.pools.pool import Pool
from desip.pools.registry import POOLS
from desip.pools.sizing import sized
from desip.selection.registry import METHODS
from desip.study.config import parse_config
from desip.study.plan import Plan

X = np.random.default_rng(0).normal(size=(600, 3))
CLASSES = np.arange(600) % 20


@pytest.fixture
def no_training(monkeypatch):
    def began(*_, **__):
        pytest.fail("Training began.")

    monkeypatch.setattr("desip.ensemble.train_pool", began)
    for kind in (desip.NetworkBagRegressor, desip.NetworkMixClassifier):
        monkeypatch.setattr(kind, "_train", began)


def pools(count):
    forest = ensemble.RandomForestRegressor(count)
    return [
        forest,
        make_pipeline(StandardScaler(), forest),
        ensemble.BaggingRegressor(Ridge(), count),
        ensemble.AdaBoostRegressor(n_estimators=count),
        ensemble.VotingRegressor([(str(k), Ridge()) for k in range(count)]),
        [Ridge()] * count,
        desip.NetworkBagRegressor(count),
        make_pipeline(StandardScaler(), desip.NetworkBagRegressor(count)),
    ]


@pytest.mark.parametrize("kind", range(len(pools(1))))
def test_a_users_pool_is_refused_by_its_parameters(kind, no_training):
    with pytest.raises(InputError, match="5,001 members, and the limit is 5,000"):
        desip.AdaptiveRegressor(pools(5001)[kind]).fit(X, X[:, 0])
    many = np.arange(200_000.0)
    with pytest.raises(InputError, match=r"200,000 rows with 2,000 members.* the limit is 16 GB"):
        desip.PrunedRegressor(pools(2000)[kind]).fit(many[:, None], many)


@pytest.mark.parametrize(
    "model",
    [
        desip.AdaptiveClassifier(),
        desip.AdaptiveRegressor(),
        desip.AdaptiveRegressor("mixed"),
        desip.AdaptiveRegressor(desip.Precomputed()),
        desip.CriterionClassifier("networks"),
        desip.DESIPRegressor("trees"),
        desip.NetworkBagRegressor(),
        desip.NetworkMixClassifier(),
    ],
)
def test_every_kind_of_estimator_heeds_the_memory_allowed(model, no_training, monkeypatch):
    monkeypatch.setenv(MEMORY_VARIABLE, "1")
    with pytest.raises(InputError, match=f"the limit is 1 GB.*{MEMORY_VARIABLE}=2"):
        model.fit(X + CLASSES[:, None], CLASSES)


def test_a_pool_that_hides_its_size_is_refused_before_its_members_are_called():
    class Secretive(Ridge):
        def fit(self, X, y):
            self.estimators_ = [Ridge()] * 5001  # Unfitted, so a call would fail otherwise.
            return self

    with pytest.raises(InputError, match="the limit is 5,000"):
        desip.PrunedRegressor(Secretive()).fit(X, X[:, 0])


def test_desip_fit_refuses(cli, no_training, monkeypatch):
    monkeypatch.setenv(MEMORY_VARIABLE, "1")
    with pytest.raises(InputError, match="the limit is 1 GB"):
        cli("fit", "old.csv", "--target", "price")


def planned(pool, method="adaptive"):
    study = {"datasets": ["cal_housing"], "pools": ["own"], "methods": [method]}
    methods = {"near": {"method": "desip_oa", "metric": "outputs"}}
    config = {"studies": {"mine": study}, "pools": {"own": pool}, "methods": methods}
    return Plan(parse_config(config)).parts("mine")


@pytest.mark.parametrize("name", ["old.csv", "old.parquet"])
def test_a_file_is_refused_before_it_is_read_whole(cli, name, monkeypatch):
    pd.read_csv("old.csv").to_parquet("old.parquet")
    cli("fit", "old.csv", "--target", "price", "--pool", "trees", "--method", "full")
    monkeypatch.setenv(MEMORY_VARIABLE, "0.00001")
    with pytest.raises(InputError, match=r"About 15\d rows of \d columns may need"):
        cli("fit", name, "--target", "price")
    assert cli("predict", "old.desip", name).count("\n") == 151


def test_a_study_is_refused_while_planning(monkeypatch):
    forest = {"class": "sklearn.ensemble.ExtraTreesRegressor", "parameters": {"n_estimators": 4000}}
    for pool in ({"ensemble": forest}, {"pool": "trees", "n_estimators": 5000}):
        with pytest.raises(InputError, match="the limit is 16 GB"):
            planned(pool)
    monkeypatch.setenv(MEMORY_VARIABLE, "20")
    assert planned({"ensemble": forest})
    with pytest.raises(InputError, match="the limit is 20 GB"):
        planned({"ensemble": forest}, "near")


@pytest.mark.parametrize("given", ["16GB", "0", "nan"])
def test_the_memory_allowed_must_be_a_positive_number(given, monkeypatch):
    monkeypatch.setenv(MEMORY_VARIABLE, given)
    with pytest.raises(InputError, match="number of gigabytes"):
        desip.AdaptiveRegressor().fit(X, X[:, 0])


@pytest.mark.parametrize(
    ("pool", "n_rows", "n_classes"),
    [
        (name, 2_000_000, 2 * classes)
        for name in ("trees", "networks", "mixed")
        for classes in (0, 1)
    ]
    + [("trees", 100_000, 100)],
)
def test_the_documented_sizes_are_allowed(pool, n_rows, n_classes):
    task = "classification" if n_classes else "regression"
    load = POOLS[task][pool].load(n_rows, 20, n_classes, METHODS[task]["adaptive"])
    assert load.bytes < MEMORY_GB * 1e9


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [
        (ensemble.RandomForestClassifier(4), 20),
        (ensemble.RandomForestClassifier(4, max_depth=3), 20),
        (ensemble.RandomForestRegressor(4, max_samples=0.5), 0),
        (ensemble.RandomForestRegressor(4, max_leaf_nodes=30), 0),
        (ensemble.ExtraTreesRegressor(4, min_samples_leaf=3), 0),
        (ensemble.BaggingRegressor(n_estimators=4, max_samples=50, bootstrap=False), 0),
        (ensemble.BaggingRegressor(DecisionTreeRegressor(min_samples_leaf=0.1), 4), 0),
        (ensemble.BaggingClassifier(DecisionTreeClassifier(), 4), 2),
    ],
)
def test_trees_fitted_to_noise_are_as_large_as_foreseen(model, n_classes):
    foreseen = sized(Pool("", {}), model).leaves.bytes(len(X), n_classes)
    model.set_params(random_state=0).fit(
        X, CLASSES % (n_classes or 20) + X[::-1, 0] * (not n_classes)
    )
    states = [tree.tree_.__getstate__() for tree in model.estimators_]
    found = np.mean([state["nodes"].nbytes + state["values"].nbytes for state in states])
    assert 0.4 * foreseen < found < 1.03 * foreseen
    frozen = sized(Pool("", {}), FrozenEstimator(model))
    assert (frozen.size, frozen.leaves.bytes(len(X), n_classes)) == (4, 0)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_targets_whose_squares_do_not_fit_a_double_are_refused(unit, cli, no_training):
    with pytest.raises(InputError, match="other units"):
        desip.AdaptiveRegressor().fit(X, unit * X[:, 0])
    np.savetxt("far.csv", X * [1, 1, unit], delimiter=",", header="a,b,y", comments="")
    with pytest.raises(InputError, match="other units"):
        cli("fit", "far.csv", "--target", "y")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-59, 1e59])
def test_within_the_limits_the_unit_does_not_matter(unit):
    y, model = X[:100].sum(axis=1), desip.AdaptiveRegressor(desip.Precomputed(), random_state=0)
    outputs = y[:, None] + X[100:200]
    expected = model.fit(outputs, y).predict(outputs)
    found = model.fit(unit * outputs, unit * y).predict(unit * outputs)
    np.testing.assert_allclose(found / unit, expected, atol=1e-4)
