from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize, nnls
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as LinearRidge
from sklearn.model_selection import cross_val_predict

from desip.core.folds import Sampling
from desip.core.metrics import METRICS
from desip.selection.adaptive import boosting
from desip.selection.adaptive.bases import bumps, lines, ramps
from desip.selection.adaptive.parts.scales import softmax
from desip.selection.adaptive.pivoting import non_negative
from desip.selection.adaptive.regions import find_centres
from desip.selection.adaptive.ridge import PENALTIES, Ridge
from desip.selection.adaptive.selector import Adaptive
from desip.selection.adaptive.shares import fit_shares
from desip.selection.adaptive.stack import Stack
from desip.selection.adaptive.start import Start
from desip.selection.adaptive.static import simplex_weights
from desip.selection.adaptive.trust import trust
from desip.selection.evidence import Evidence, Rows
from desip.selection.relevance import directions
from samples import regression_rows, seeds, voting_rows


def gain(rows, **settings):
    """The fitted selector, and its true gain over the average on the second half of the rows."""
    select, test = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    fitted = Adaptive(**settings).fit(Evidence(select))
    ours = fitted.choose(test.inputs, test.outputs).combine(test.outputs) - test.targets
    return fitted, 1 - np.mean(ours**2) / np.mean((test.outputs.mean(axis=1) - test.targets) ** 2)


@given(seeds)
def test_simplex_weights_match_a_general_solver(seed):
    errors = regression_rows(seed).outputs
    cost = errors.T @ errors
    sums_to_one = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(
        lambda w: w @ cost @ w,
        np.full(7, 1 / 7),
        bounds=[(0, 1)] * 7,
        constraints=sums_to_one,
        tol=1e-10,
    )
    np.testing.assert_allclose(simplex_weights(cost, np.ones(7)), best.x, atol=1e-3)


@given(seeds, st.integers(1, 60), st.integers(1, 60), st.sampled_from([1e-8, 1e-3, 1]))
def test_pivoting_matches_scipy(seed, rows, columns, ridge):
    rng = np.random.default_rng(seed)
    system = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns)).round()
    system = np.vstack([system, np.sqrt(ridge) * np.eye(columns)])
    wanted = np.r_[rng.normal(size=rows), np.zeros(columns)]
    found = non_negative(system.T @ system, system.T @ wanted, rng.random(columns) < 0.5)
    least = nnls(system, wanted, maxiter=10_000)[1]
    assert (found >= 0).all() and np.linalg.norm(system @ found - wanted) < least + 1e-5


def started(rows, loss="squared"):
    rng = np.random.default_rng(0)
    return Start(Evidence(rows), rows.folds(rng), loss, rng)


def noisy_classes(count=400, classes=3, seed=0):
    """Three members whose log probabilities are the true ones, halved and with noise."""
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(count, classes))
    targets = (2 * inputs + rng.gumbel(size=inputs.shape)).argmax(axis=1)
    outputs = np.exp(inputs[:, None] + rng.normal(0, 0.5, (count, 3, classes)))
    return Rows(inputs, targets, outputs / outputs.sum(axis=2, keepdims=True))


WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, 40)
FAMILIES = [
    lambda start: lines(start.places),
    lambda start: ramps(start.places, np.ones(3)),
    lambda start: bumps(*find_centres(start.places.points, start.rng), 10, start.rng),
]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "sampling", [Sampling(), Sampling(WEIGHTS, np.arange(40) // 4), Sampling(times=np.arange(40))]
)
def test_a_ridge_judges_a_row_by_its_folds_training_rows(family, sampling):
    start = started(replace(regression_rows(0, 40, features=3), sampling=sampling))
    ridge, weights, scores = Ridge(*family(start)), start.rows.emphasis, start.scores[:, 0]
    found, features = ridge.fit(start)[..., 0].T, ridge.basis.features(start.places)
    kernel = features.T @ np.linalg.solve(ridge.penalty, features)
    targets, level = start.objective.wanted[:, 0], np.average(scores, weights=weights)
    expected = np.zeros(found.shape)
    for train, test in start.folds:
        for pair, penalty in zip(expected.reshape(-1, 2, 40), PENALTIES, strict=True):
            system = kernel[train][:, train] + np.diag(penalty / weights[train])
            smoother = np.linalg.solve(system, kernel[train][:, test]).T
            pair[0, test] = smoother @ (targets - scores)[train]
            pair[1, test] = level + smoother @ (targets[train] - level) - scores[test]
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_the_kernel_is_as_documented():
    start = started(regression_rows(0, 40, features=3))
    basis, points = FAMILIES[2](start)[0], start.places.points
    expected = (1 + cdist(basis.landmarks, points) ** 2 / 8) ** -4
    np.testing.assert_allclose(basis.kernel(points), expected)


def test_shares_under_log_loss_match_logistic_regression():
    rows = noisy_classes(classes=2)
    start = started(rows, "log")
    start.scores = 0 * start.scores
    start.down, start.curvature = start.objective.slopes(start.scores)
    shares = fit_shares(0.3 * rows.inputs[..., None], start, np.zeros(2), signed=True)[0]
    plain = LogisticRegression(C=1e9, fit_intercept=False).fit(rows.inputs, rows.targets)
    found = softmax(0.3 * rows.inputs @ shares[:, None])
    np.testing.assert_allclose(found, plain.predict_proba(rows.inputs), atol=0.02)


@pytest.mark.parametrize("maker", [Stack, boosting.Boosting, lambda: None])
@pytest.mark.parametrize("classes", [0, 3])
def test_what_predicts_new_rows_is_what_was_judged(maker, classes):
    rows = noisy_classes(3000) if classes else regression_rows(0, 3000, 3)
    if not classes:
        rows = replace(rows, targets=2 * rows.targets + rows.inputs[:, 0] + 1)
    start = started(rows)
    maker = maker() or Ridge(*lines(start.places))
    changes = maker.fit(start)
    shares = np.linspace(0.2, 0.05, changes.shape[1])
    found = sum(part.predict(start.places) for part in maker.blended(shares))
    judged = shares @ changes
    assert np.linalg.norm(found - judged) < 0.3 * np.linalg.norm(judged)


@given(seeds, st.integers(5, 200), st.integers(1, 8))
def test_a_region_summarises_at_least_five_distinct_rows(seed, count, copies):
    """Each row has a direction of its own, so a centre shows which rows it holds."""
    rng = np.random.default_rng(seed)
    points = rng.permutation(np.tile(np.diag(rng.uniform(0.1, 3, count)), (copies, 1)))
    assert np.count_nonzero(find_centres(points, rng)[0], axis=1).min() >= 5


def test_directions_find_a_mixture_of_inputs():
    inputs, mixture = (
        np.random.default_rng(0).normal(size=(300, 6)),
        np.array([3, -4, 0, 0, 0, 0]) / 5,
    )
    axes, slopes = directions(inputs, np.sin(inputs @ mixture)[:, None], np.ones(6))
    assert abs(axes[:, 0] @ mixture) > 0.98 and slopes[1] < 0.5


def test_trust_counts_the_rows_that_carry_the_error():
    rows, even = regression_rows(0, 30), np.ones(30)
    assert trust(even, even, rows, None) == pytest.approx((30 - 3) / (30 + 3) / 2)  # No gain.
    assert trust(even / 4, even, rows, None) == pytest.approx((120 - 3) / (120 + 3))
    outlier = np.r_[even[1:], 10_000]
    assert trust(0.8 * outlier, outlier, rows, None) == 0
    assert trust(even / 2, even, rows, even < 0) == 0  # There is no mistake to put right.
    assert trust(even, even, rows, np.arange(30) < 12) == pytest.approx((12 - 8) / (12 + 8) / 2)
    grouped = replace(rows, sampling=Sampling(groups=np.arange(30) // 5))
    assert trust(even / 2, even, grouped, None) == pytest.approx((12 - 3) / (12 + 3))


@pytest.mark.parametrize("correct", [False, True])
@pytest.mark.parametrize("members", [2, 5])
def test_a_member_that_turns_wild_on_new_rows_is_held_to_the_others(members, correct):
    rows = regression_rows(0, 300, members)
    fitted = Adaptive(correct=correct).fit(Evidence(rows))
    wild = rows.outputs + 1e6 * np.eye(members)[fitted.weights.argmax()]
    choice = fitted.choose(rows.inputs, wild)
    assert np.abs(choice.combine(wild) - rows.targets).max() < 10
    assert correct or not choice.offset.any()


@pytest.mark.parametrize("scoring", ["neg_mean_squared_error", "neg_mean_absolute_error"])
def test_wild_and_useless_members_cost_nothing(scoring):
    rng, metric = np.random.default_rng(0), METRICS[scoring]
    inputs, y = rng.normal(size=(3000, 2)), rng.normal(0, 5, 3000)
    sound = y[:, None] + rng.normal(size=(3000, 4)) * [0.5, 1, 1, 3]
    wild = sound[:, 1] + 1e4 * (rng.random(3000) < 0.01)

    def loss(outputs):
        fitted = Adaptive().fit(Evidence(Rows(inputs, y, outputs)[:500], metric=metric))
        found = fitted.choose(inputs[500:], outputs[500:]).combine(outputs[500:])
        return metric.losses(found[:, None], y[500:])[0]

    assert loss(np.c_[sound, wild, np.zeros(3000)]) < 1.02 * loss(sound)


def test_junk_gets_no_weight_even_where_it_seems_to_foretell_the_error():
    rows, kept = regression_rows(0, 200, 4), 0
    for seed in range(12):
        errors = rows.targets - rows.outputs[:, 1:].mean(axis=1)
        junk = np.random.default_rng(seed).normal(size=200) + 0.15 * errors / errors.std()
        rows.outputs[:, 0] = 1000 * junk
        fitted = Adaptive().fit(Evidence(rows))
        kept += fitted.consulted[0]
        assert fitted.weights[0] < 1e-20
    assert kept


@pytest.mark.parametrize("scoring", [None, "neg_log_loss", "roc_auc"])
@pytest.mark.parametrize(("classes", "off"), [(2, 0), (2, 0.2), (7, 0)])
def test_a_perfect_member_is_followed(classes, off, scoring):
    rows = noisy_classes(600, classes)
    rows.outputs[:, 0] = np.eye(classes)[rows.targets] * (1 - off) + off / classes
    fitted = Adaptive().fit(Evidence(rows[:400], metric=METRICS.get(scoring)))
    found = fitted.choose(rows.inputs, rows.outputs).combine(rows.outputs)
    assert found[np.arange(600), rows.targets].min() > 0.8


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
@pytest.mark.parametrize("size", [1e6, 1e10])
def test_one_wild_cell_does_no_harm(size, scoring):
    rows = regression_rows(0, 400)
    rows.outputs[3, 0] = size
    fitted, test = Adaptive().fit(Evidence(rows[:200], metric=METRICS.get(scoring))), rows[200:]
    ours = fitted.choose(test.inputs, test.outputs).combine(test.outputs)
    average = test.outputs[:, 1:].mean(axis=1)
    assert np.abs(ours - test.targets).mean() < 1.1 * np.abs(average - test.targets).mean()


def test_timid_members_are_pooled_in_log_odds():
    rows, metric = noisy_classes(6000), METRICS["neg_log_loss"]
    select, test = replace(rows, inputs=rows.inputs[:, :0])[:1500], rows[1500:]
    fitted = Adaptive().fit(Evidence(select, metric=metric))
    found = fitted.choose(test.inputs[:, :0], test.outputs).combine(test.outputs)
    pooled = test.outputs.prod(axis=1) ** (1.75 / 3)  # Near the best power.
    tried = found, pooled / pooled.sum(axis=1, keepdims=True), test.outputs.mean(axis=1)
    ours, ideal, average = metric.losses(np.stack(tried, axis=1), test.targets)
    assert ours < 1.015 * ideal < 0.96 * average


def test_every_row_is_learnt_from():
    """Only 30 of the rows show the step."""
    rng = np.random.default_rng(0)
    inputs = np.c_[rng.normal(size=30_000), np.arange(30_000) % 1000 == 0]
    y = inputs[:, 0] + 3 * inputs[:, 1] + rng.normal(size=30_000)
    fitted = Adaptive().fit(Evidence(Rows(inputs, y, inputs[:, :1])))
    found = fitted.choose(np.array([[0.0, 1]]), np.zeros((1, 1))).offset
    assert found == pytest.approx(3, abs=0.8)


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize(
    ("cells", "folds", "with_inputs"),
    [(1, 1600, 0), (8, 1600, 0), (8, 1600, 1), (32, 20, 1), (32, 5, 0), (32, 5, 1)],
)
def test_outputs_that_give_their_targets_away_are_not_believed(cells, folds, classes, with_inputs):
    rng, fold = np.random.default_rng(0), np.arange(1600) % folds
    cell, (y, new_y) = rng.integers(cells, size=1600), rng.random((2, 1600))
    y, new_y = ((y < 0.5) * 1, (new_y < 0.5) * 1) if classes else (y, new_y)
    sums, counts = np.zeros((2, cells, folds))
    np.add.at(sums, (cell, fold), y)
    np.add.at(counts, (cell, fold), 1)
    sums, counts = (one.sum(axis=1, keepdims=True) - one for one in (sums, counts))
    means = np.stack([(sums + prior / 2) / (counts + prior) for prior in (0, 10)], axis=2)
    known, new = means[cell, fold], means.mean(axis=1)[cell]
    if classes:
        known, new = (np.stack([1 - one, one], axis=2) for one in (known, new))
    inputs = (cell[:, None] >> np.arange(5 * with_inputs) & 1) * 1.0
    evidence = Evidence(Rows(inputs, y, known))
    fitted = Adaptive().fit(evidence)
    both = np.stack([fitted.choose(inputs, new).combine(new), new.mean(axis=1)], axis=1)
    ours, average = evidence.losses(both, Rows(inputs, new_y, new))
    assert ours < 1.01 * average and fitted.gain < 0.04


def test_a_broken_member_does_no_harm_on_few_rows():
    rows = regression_rows(0, 60)
    sound = np.mean((rows.outputs[30:, 1:].mean(axis=1) - rows.targets[30:]) ** 2)
    rows.outputs[:, 0] += np.random.default_rng(1).normal(scale=100, size=60)
    error = np.mean((rows.outputs[30:].mean(axis=1) - rows.targets[30:]) ** 2)
    assert (1 - gain(rows)[1]) * error < 1.5 * sound


@pytest.mark.parametrize("seed", range(4))
def test_it_stays_with_the_average_where_nothing_helps(seed):
    rows = regression_rows(seed, 600, 16)
    noisy = rows.targets + np.random.default_rng(seed + 9).normal(size=600)
    fitted, true = gain(Rows(rows.inputs, noisy, rows.outputs))
    assert true > -0.03 and fitted.gain < 0.03


def test_it_finds_local_experts_among_irrelevant_features():
    rows = regression_rows(0, 1200, 2, features=6)
    truth = 3 * rows.inputs[:, 0]
    noise = (rows.outputs - rows.targets[:, None]) * np.where(
        (truth[:, None] > 0) == [True, False], 0.1, 1
    )
    fitted, true = gain(Rows(rows.inputs, truth, truth[:, None] + noise), correct=False)
    assert true > 0.6 and abs(fitted.gain - true) < 0.15


def test_only_the_correction_can_remove_a_shared_error():
    rows = regression_rows(0, 800)
    biased = Rows(rows.inputs, rows.targets + 2 * np.sin(rows.inputs[:, 0]), rows.outputs)
    assert gain(biased)[1] > 0.8 > 0.1 > gain(biased, correct=False)[1]


def test_a_useless_member_is_not_consulted():
    rows = regression_rows(0, 400)
    rows.outputs[:, 2] = 50 * rows.inputs[:, 0]
    assert list(np.flatnonzero(~gain(rows)[0].consulted)) == [2]


@given(seeds, st.integers(2, 40), st.integers(1, 6), st.booleans(), st.booleans())
def test_weights_are_always_shares(seed, count, members, regression, perfect):
    rows = (
        regression_rows(seed, count, members, coarse=True)
        if regression
        else voting_rows(seed, count, members)
    )
    if perfect:
        rows.outputs[:, 0] = rows.targets if regression else np.eye(3)[rows.targets]
    choice = Adaptive(seed=seed).fit(Evidence(rows)).choose(rows.inputs, rows.outputs)
    assert (choice.weights >= 0).all() and np.isfinite(choice.combine(rows.outputs)).all()
    np.testing.assert_allclose(choice.weights.sum(axis=1), 1)


def test_many_inputs_on_few_rows_do_not_flatter_the_correction():
    def claimed_less_real(seed):
        rng, member = np.random.default_rng(seed), LinearRidge(300)
        inputs = rng.normal(size=(3400, 50))
        y = inputs @ rng.normal(0, 0.1, 50) + rng.normal(size=3400)
        known = cross_val_predict(member, inputs[:400], y[:400])[:, None]
        new = member.fit(inputs[:400], y[:400]).predict(inputs[400:])[:, None]
        fitted = Adaptive().fit(Evidence(Rows(inputs[:400], y[:400], known)))
        both = fitted.choose(inputs[400:], new).combine(new), new[:, 0]
        ours, theirs = (np.mean((one - y[400:]) ** 2) for one in both)
        return fitted.gain - (1 - ours / theirs)

    assert np.mean([claimed_less_real(seed) for seed in range(4)]) < 0.06
