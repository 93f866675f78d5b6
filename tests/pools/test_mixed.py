from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge

import desip
from desip.core.folds import TESTS, TRAINS, Sampling
from desip.core.losses import Absolute, Logistic, Squared
from desip.core.progress import listening
from desip.core.trees.growing import grow
from desip.core.trees.sums import Trees, descend
from desip.pools.mixed import boosting, networks, training
from desip.pools.mixed.features import View
from desip.pools.mixed.lesson import Lesson
from desip.pools.mixed.linear import _PENALTIES, Linear
from desip.pools.mixed.members import with_calendar
from desip.pools.mixed.portfolio import FOR_AMOUNTS, FOR_CLASSES
from desip.pools.pool import Training
from desip.pools.registry import POOLS
from samples import houses


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(boosting, "_MOST_ROUNDS", 30)
    monkeypatch.setattr(networks, "_MOST_STAGES", 3)


def trained(values, y, kinds=None, n_classes=0, absolute=False, **more):
    classes = np.arange(n_classes) if n_classes else None
    kinds = np.array(kinds or ["number"] * values.shape[1])
    return training.train_mixed(
        Training(values, y, classes, None, 0, kinds=kinds, **more), absolute
    )


def noisy_line(n_rows=200, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, 3))
    return values, 2 * values[:, 0] + rng.normal(0, 0.5, n_rows)


def leaves_of(tests, depth, bins):
    """Each row's leaf, by a plain walk."""
    nodes, done, width = [0] * bins.shape[1], 0, 1
    for _ in range(depth):
        level = tests[done : done + width].astype(int)
        lefts = np.cumsum([0, *(1 + (level[:, 3] > 0))])
        for row, node in enumerate(nodes):
            low, high, first, count = level[node]
            nodes[row] = lefts[node] + (first <= int(bins[low + 256 * high, row]) < first + count)
        done, width = done + width, lefts[-1]
    return np.array(nodes)


def gain(slopes, inside, fewest=3, penalty=1.0):
    if min(inside.sum(), (~inside).sum()) < fewest:
        return 0
    first, second, both = (
        part.sum() ** 2 / (len(part) + penalty)
        for part in (slopes[inside], slopes[~inside], slopes)
    )
    return max(0, first + second - both)


@given(st.integers(0, 10**6), st.booleans())
def test_a_tree_takes_the_best_tests(seed, symmetric):
    rng = np.random.default_rng(seed)
    layout = np.array([[9, 0, 0], [7, 1, 0], [6, 0, 1]])  # Plain, with gaps, and nominal.
    bins = np.array([rng.integers(1 - gaps, n, 60) for n, gaps, _ in layout], np.uint8)
    slopes, rows = rng.normal(size=(1, 60)).astype("f4"), np.arange(60, dtype=np.uint32)
    candidates = np.tile(np.arange(3), (3, 1)), np.zeros((3, 3)), 255.0
    tests = grow(bins, layout, rows, slopes, np.ones_like(slopes), *candidates, symmetric, 3, 1.0)
    ranges = [column < end for column in bins for end in range(9)]
    ranges += [(bins[1] > 0) & (bins[1] < end) for end in range(7)]
    ranges += [bins[2] == level for level in range(6)]
    for depth in range(3):
        above, below = leaves_of(tests, depth, bins), leaves_of(tests, depth + 1, bins)
        nodes = [above == node for node in np.unique(above)]
        gains = np.array([[gain(slopes[0, own], one[own]) for one in ranges] for own in nodes])
        best = gains.sum(axis=0).max() if symmetric else gains.max(axis=1).sum()
        found = sum(gain(slopes[0, own], below[own] == below[own].max()) for own in nodes)
        assert found == pytest.approx(best, abs=1e-3)
    descend(tests, 3, bins, nodes := np.empty(60, np.uint32))
    assert nodes.tolist() == below.tolist()


@pytest.mark.parametrize(
    "damage",
    [
        {"depth": 2},
        {"depth": 0},
        {"tests": np.array([[1, 0, 0, 2]], np.uint8)},
        {"values": np.ones((1, 1), "f4")},
        {"start": np.zeros(2, "f4")},
    ],
)
def test_a_damaged_tree_is_refused(damage):
    view = View(np.array([[1, 2]], np.uint8), np.zeros((2, 1)))
    tests, values = np.array([[0, 0, 0, 2]], np.uint8), np.array([[3, 5]], "f4")
    trees = Trees(tests, values, 1, np.zeros(1, "f4"))
    assert trees.at(view.bins).tolist() == [[5, 3]]
    with pytest.raises(ValueError, match="damaged"):
        replace(trees, **damage).at(view.bins)


@pytest.mark.parametrize(("loss", "outputs"), [(Squared(), 1), (Logistic(), 1), (Logistic(), 3)])
def test_a_networks_slopes_are_those_of_its_loss(loss, outputs):
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in ((4, 5), (6, outputs))]
    inputs, wanted = rng.normal(size=(9, 3)), np.eye(3)[:outputs, np.arange(9) % 3]
    *fed, scores = networks.activations(layers, inputs)
    found = [np.empty_like(layer) for layer in layers]
    networks.backward(layers, fed, loss.slopes(scores.T, wanted)[0].T, found)
    moves = [1e-7 * rng.normal(size=layer.shape) for layer in layers]
    moved = networks.activations([*map(np.add, layers, moves)], inputs)[-1]
    fall = (loss.by_row(scores.T, wanted) - loss.by_row(moved.T, wanted)).sum()
    expected = sum(map(np.vdot, found, moves)) * (2 if isinstance(loss, Squared) else 1)
    assert fall == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("loss", [Squared(), Logistic()])
def test_the_linear_model_is_scikit_learns(loss):
    values, y = noisy_line()
    weights, penalty = np.linspace(0.5, 1.5, 200, dtype="f4"), _PENALTIES[4]
    if isinstance(loss, Squared):
        expected = Ridge(penalty).fit(values, y, weights).predict(values)
    else:
        y = y > 1
        theirs = LogisticRegression(C=1 / penalty).fit(values, y, weights)
        expected = theirs.decision_function(values)
    view = View(np.empty((0, 200), np.uint8), values.astype("f4"))
    lesson = Lesson(view, y[None].astype("f4"), weights, np.empty(0), view)
    stages = list(Linear().stages(lesson, loss, None))
    np.testing.assert_allclose(stages[4].scores[0], expected, atol=0.02)


def test_the_absolute_loss_starts_at_the_weighted_median():
    assert Absolute().start(np.array([[1.0, 2, 9]]), np.array([1.0, 1, 3])).tolist() == [9]


def test_the_calendar_is_that_of_pandas():
    dates = pd.to_datetime(["1969-12-31 18:00", "2024-02-29 06:00", "2025-01-01 00:00", None])
    days = ((dates - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
    expected = [
        days,
        (dates.day_of_week + 4) % 7,
        dates.day - 1,
        dates.day_of_year - 1,
        dates.hour / 24,
    ]
    np.testing.assert_allclose(with_calendar(days[:, None], np.array([0])).T, expected)


def test_the_registry_knows_its_size():
    assert len(FOR_AMOUNTS) == len(FOR_CLASSES) == POOLS["regression"]["mixed"].size


def test_the_evidence_is_of_models_that_did_not_see_the_row_or_its_group():
    rng, groups = np.random.default_rng(0), np.arange(400) // 5
    values = np.column_stack([rng.normal(size=(80, 4))[groups], groups])
    y, kinds = rng.normal(size=80)[groups], ["number"] * 4 + ["nominal"]

    def unexplained(**more):
        known = trained(values, y, kinds, **more)[1]
        return np.mean((known.held_out - y[known.held_rows, None]) ** 2, axis=0) / y.var()

    assert unexplained().max() < 0.5
    assert unexplained(sampling=Sampling(groups=groups)).min() > 0.9


def test_each_row_is_judged_by_one_of_the_models_that_are_averaged():
    values, y = noisy_line(100)
    members, known = trained(values, y)
    views = members.steps[0].transform(values)
    folds = Sampling().folds(100, np.random.default_rng(0))
    for index, member in enumerate(members.models):
        scores = [model.scores(view) for model, view in zip(member.models, views.each, strict=True)]
        each = np.array([member.link.outputs(one, log_odds=False) for one in scores])
        np.testing.assert_allclose(members.outputs(values)[:, index], each.mean(axis=0))
        for own, (_, test) in zip(each, folds, strict=True):
            np.testing.assert_allclose(known.held_out[test, index], own[test], atol=1e-4)


@pytest.mark.parametrize("by", ["times", "splits"])
def test_the_latest_rows_judge_and_then_teach(by):
    values, y = noisy_line(240)
    late = np.arange(240) >= 200
    values[:, 1], y = late, y + 30 * late
    own = {"times": np.arange(240), "splits": np.where(late, TESTS, TRAINS)[:, None]}
    members, known = trained(values, y, sampling=Sampling(**{by: own[by]}))
    assert known.held_rows.min() >= 40
    assert known.held_out[-40:].mean(axis=0).max() < 3
    assert np.median(members.outputs(values[late]).mean(axis=0)) > 15


def test_held_out_rows_teach_nothing():
    (values, y), validation = noisy_line(90), np.arange(90) % 3 == 0
    first, second = (
        trained(values, one, validation=validation)[1] for one in (y, y + 99 * validation)
    )
    assert first.held_rows.tolist() == np.flatnonzero(validation).tolist()
    np.testing.assert_array_equal(first.held_out, second.held_out)


def test_every_member_heeds_the_weights():
    values, y = noisy_line()
    light = np.arange(200) % 2 == 0
    sampling = Sampling(weights=np.where(light, 1e-3, 1))
    members, _ = trained(values, np.where(light, -y, y), sampling=sampling)
    assert np.mean((members.outputs(values) - y[:, None]) ** 2, axis=0).max() < 0.3 * y.var()


def test_the_absolute_error_resists_outliers():
    values, y = noisy_line()
    spoilt = y + 20 * (np.arange(200) % 10 == 0)
    squared, absolute = (
        np.abs(trained(values, spoilt, absolute=one)[1].held_out - y[:, None]).mean(axis=0)
        for one in (False, True)
    )
    following = [not learner.least_squares for learner in FOR_AMOUNTS.values()]
    assert (absolute < 0.6 * squared)[following].all()


def test_gaps_levels_and_weekdays_are_read_as_they_are():
    def rows(seed):
        rng = np.random.default_rng(seed)
        gap, level, day = (
            rng.random(400) < 0.3,
            rng.integers(12, size=400),
            rng.integers(999, size=400),
        )
        X = {
            "number": np.where(gap, np.nan, rng.normal(size=400)),
            "level": level.astype(str),
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
        }
        return pd.DataFrame(X), 1.0 * gap + level % 2 + (day % 7 > 4)

    model = desip.SelectionRegressor("mixed", "full", random_state=0).fit(*rows(0))
    X, y = rows(1)
    outputs = model.ensemble_.members.outputs(model.encoder_.transform(X))
    assert np.mean((outputs - y[:, None]) ** 2, axis=0).max() < 0.1  # Each part is worth over 0.2.


def test_threads_change_nothing():
    values, y = noisy_line(120)
    one, three = (
        trained(values, np.digitize(y, [-1, 1]), n_classes=3, threads=threads) for threads in (1, 3)
    )
    np.testing.assert_array_equal(one[1].held_out, three[1].held_out)
    np.testing.assert_array_equal(one[0].outputs(values), three[0].outputs(values))


def test_no_leaf_is_of_fewer_than_five_rows():
    values, y = noisy_line(100)
    members, _ = trained(values, y)
    train = Sampling().folds(100, np.random.default_rng(0))[0].train
    bins, nodes = members.steps[0].transform(values[train]).each[0].bins, np.empty(80, np.uint32)
    sums = [member.models[0] for member in members.models if isinstance(member.models[0], Trees)]
    assert len(sums) == 5
    for trees in sums:
        tests = trees.tests
        while len(tests):
            n_tests, n_leaves = descend(tests, trees.depth, bins, nodes)
            assert np.bincount(nodes, minlength=n_leaves).min() >= 5
            tests = tests[n_tests:]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_classes", "scale"),
    [(2, 1, 0, 1), (20, 3, 2, 0), (20, 2, 0, np.nan), (20, 2, 7, 1e100), (210, 2, 200, 1)],
)
def test_awkward_tables(n_rows, n_columns, n_classes, scale):
    rng = np.random.default_rng(0)
    values = scale * rng.normal(size=(n_rows, n_columns))
    y = np.arange(n_rows).clip(max=n_classes - 1) if n_classes else rng.normal(size=n_rows)
    members, known = trained(values, y, n_classes=n_classes)
    strange = np.tile([[np.nan], [np.inf], [-1e300], [0]], n_columns)
    for outputs in (known.held_out, members.outputs(strange)):
        if n_classes:
            assert (outputs > 0).all() and np.allclose(outputs.sum(axis=2), 1, atol=1e-5)
        else:
            assert (np.abs(outputs) < 20).all()


def test_a_telling_column_is_found_among_many(monkeypatch):
    monkeypatch.setattr(training, "FOR_AMOUNTS", dict(list(FOR_AMOUNTS.items())[:1]))
    values = np.random.default_rng(0).integers(2, size=(100, 300)).astype(float)
    known = trained(values, values[:, 299], sampling=Sampling(parts=2))[1]
    assert np.mean((known.held_out[:, 0] - values[:, 299]) ** 2) < 0.05


@pytest.mark.parametrize("classify", [False, True])
def test_it_is_saved_as_plain_arrays_and_can_be_frozen(tmp_path, classify):
    X, new = houses(80), houses(seed=1).drop(columns="price")
    y = X.pop("price")
    kind = desip.SelectionClassifier if classify else desip.SelectionRegressor
    y = np.where(y > y.median(), "dear", "cheap") if classify else y
    model = kind("mixed", "full", scoring="log_loss" if classify else None).fit(X, y)
    assert model.member_names_ == list(FOR_CLASSES if classify else FOR_AMOUNTS)
    again = kind(FrozenEstimator(model), "full", scoring=model.scoring).fit(X, y)
    for one in (model, again):
        desip.save(one, path := tmp_path / "model.desip")
        assert b"skops" not in np.load(path)["outline"].tobytes()
        found, expected = (
            each.predict_proba(new) if classify else each.predict(new)
            for each in (desip.load(path), model)
        )
        np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_progress_rises_steadily_to_the_end():
    shares = []
    with listening(shares.append):
        trained(*noisy_line(20))
    assert len(shares) > 16 and shares == sorted(shares) and shares[-1] == 1
