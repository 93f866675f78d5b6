import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from desip.selection.adaptive.kernels import PENALTIES, KernelResiduals
from desip.selection.adaptive.residuals import Residuals
from desip.selection.adaptive.selector import Adaptive
from desip.selection.adaptive.static import simplex_weights
from desip.selection.evidence import Evidence, Rows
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
    np.testing.assert_allclose(simplex_weights(cost), best.x, atol=1e-3)


def test_the_kernels_leave_one_out_equals_refitting():
    rng = np.random.default_rng(0)
    points, trend, left = rng.normal(size=(25, 3)), rng.normal(size=(25, 1)), rng.normal(size=25)
    found = KernelResiduals(points).fit(
        points, trend, Residuals(left[:, None, None], np.ones((25, 1)))
    )
    distances = cdist(points, points)
    kernels = [
        kernel + trend @ trend.T for kernel in (np.exp(-(distances**2) / 2), np.exp(-distances))
    ]
    for row in range(25):
        rest = np.arange(25) != row
        expected = [
            kernel[row, rest]
            @ np.linalg.solve(kernel[rest][:, rest] + penalty * np.eye(24), left[rest])
            for kernel in kernels
            for penalty in PENALTIES
        ]
        np.testing.assert_allclose(found[row, :, 0], expected, atol=5e-3)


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
    choice = Adaptive(seed).fit(Evidence(rows)).choose(rows.inputs, rows.outputs)
    assert (choice.weights >= 0).all() and np.isfinite(choice.combine(rows.outputs)).all()
    np.testing.assert_allclose(choice.weights.sum(axis=1), 1)
