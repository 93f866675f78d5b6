import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from desip.pools import perceptrons
from desip.pools.bag import Network, NetworkBag, by_feature
from desip.pools.levenberg import cholesky, conjugate, gram, jacobian, network
from desip.pools.levenberg import training as levenberg
from desip.pools.levenberg.product import multiply, padded
from desip.pools.outputs import PoolOutputs
from samples import seeds


def plain_network(weights, inputs, units):
    incoming = weights[: -units - 1].reshape(units, -1)
    return (
        np.tanh(inputs @ incoming[:, :-1].T + incoming[:, -1]) @ weights[-units - 1 : -1]
        + weights[-1]
    )


def plain_jacobian(weights, inputs, units):
    steps = 1e-6 * np.eye(len(weights))
    return (
        np.array(
            [
                plain_network(weights + h, inputs, units)
                - plain_network(weights - h, inputs, units)
                for h in steps
            ]
        )
        / 2e-6
    )


def outputs_of(bag, inputs):
    return Network.predict_together(bag.members, inputs)


def sample_of(inputs, targets, counts, units):
    table = jacobian.Table(inputs, targets)
    return jacobian.Sample.of(table, np.arange(len(inputs)), counts, units)


@given(seeds, st.integers(1, 6), st.integers(1, 5))
def test_the_jacobian_equals_finite_differences(seed, features, units):
    rng = np.random.default_rng(seed)
    inputs, weights = rng.normal(size=(19, features)), rng.normal(size=(features + 2) * units + 1)
    np.testing.assert_allclose(
        Network(weights, units).predict(inputs), plain_network(weights, inputs, units), atol=1e-3
    )

    emphasis, turned = np.sqrt(rng.integers(1, 4, 19)), by_feature(inputs)
    hidden, found = np.empty((units, 19)), np.empty((len(weights), 15))
    network.forward(weights, turned, hidden, np.empty(19))
    network.fill_jacobian(weights, turned, emphasis, hidden, 4, 19, found)
    expected = plain_jacobian(weights, inputs, units) * emphasis
    np.testing.assert_allclose(found, expected[:, 4:], atol=3e-3)


@njit
def compiled_multiply(out, left, right):
    multiply(out, left, right)


@given(seeds, st.integers(0, 12), st.integers(0, 40), st.integers(0, 50))
def test_the_product_equals_numpys_and_stays_in_bounds(seed, height, depth, width):
    rng, width = np.random.default_rng(seed), padded(width)
    left, right, out = rng.normal(size=(3, 70, 70)).astype("f4")
    expected = out.copy()
    expected[:height, :width] = left.T[:height, :depth] @ right[:depth, :width]
    compiled_multiply(out[:height, :width], left.T[:, :depth], right)
    np.testing.assert_allclose(out, expected, atol=1e-4)


@pytest.fixture
def interpreted(monkeypatch):
    """Lets the trainer's parts run as Python, which also checks their indices."""

    def plain_multiply(out, left, right):
        out[:] = left[: len(out)] @ right[: left.shape[1], : out.shape[1]]

    for module in cholesky, gram, jacobian:
        monkeypatch.setattr(module, "multiply", plain_multiply)


def linearised(rows, features, units):
    """A point as the trainer holds it, and its plain J'J and gradient under a decay of 0.5."""
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(rows, features)), rng.normal(size=rows)
    counts, weights = rng.integers(1, 4, rows), rng.normal(0, 0.5, (features + 2) * units + 1)
    slopes = plain_jacobian(weights, inputs, units)
    gradient = slopes * counts @ (plain_network(weights, inputs, units) - targets) + weights / 2
    sample = sample_of(inputs, targets, counts, units)
    factors, residuals = np.empty((2 * units + 1, padded(rows)), "f4"), np.empty(padded(rows), "f4")
    jacobian.evaluate(sample, weights, factors, residuals)
    return sample, (weights, factors, residuals, gradient), slopes * counts @ slopes.T


@pytest.mark.parametrize("shape", [(40, 1, 1), (40, 6, 3), (33, 2, 7), (15, 6, 3), (16, 17, 2)])
def test_the_exact_step_solves_the_normal_equations(interpreted, shape):
    sample, point, curvature = linearised(*shape)
    if sample.n_rows < len(curvature):
        gram.fill_by_rows(space := gram.row_gram(sample), point[1])
    else:
        gram.fill_by_weights(space := gram.weight_gram(sample, sample.n_rows), sample, point[1])
    step, damped = np.empty(len(curvature)), curvature + 2 * np.eye(len(curvature))
    # Over a whole basis of probes, the estimate of the trace is exact.
    basis = np.eye(size := len(space.matrix)) * size**0.5
    effective = [cholesky.exact_step(space, sample, point, 0.5, 2, one, step) for one in basis]
    np.testing.assert_allclose(step, np.linalg.solve(damped, point[3]), atol=1e-3)
    assert np.mean(effective) == pytest.approx(np.linalg.solve(damped, curvature).trace(), abs=1e-2)


def test_equations_that_rounding_made_indefinite_give_no_step(interpreted):
    matrix, factor = np.zeros((2, 2, 16), "f4")
    matrix[:, :2] = [[1, 2], [0, 1]]
    assert np.isnan(cholesky.solve(matrix, factor, 0.1, np.ones(2), np.ones(2)))


def test_conjugate_gradients_solve_the_normal_equations_from_any_start(interpreted):
    sample, (_, factors, _, gradient), curvature = linearised(30, 4, 2)
    expected, space = (
        np.linalg.solve(curvature + 20 * np.eye(13), gradient),
        conjugate.Conjugate.on(30, 13),
    )
    for start, rounds in (np.zeros(13), 10), (np.ones(13), 10), (-3 * expected, 1):
        conjugate.solve(sample, factors, *space[:2], 20.0, gradient, rounds, start)
        np.testing.assert_allclose(start, expected, atol=2e-4)


def test_conjugate_gradients_reach_the_error_of_exact_steps(monkeypatch):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2000, 44)) / np.arange(1, 45) @ rng.normal(size=(44, 44))
    sums = inputs @ rng.normal(size=(44, 3))
    targets = np.tanh(1.5 * sums / sums.std(axis=0)).sum(axis=1) + rng.normal(0, 0.1, 2000)

    def error():
        bag = NetworkBag(8).fit(inputs[:1000], targets[:1000])
        return np.mean((outputs_of(bag, inputs[1000:]).mean(axis=1) - targets[1000:]) ** 2)

    approximate = error()
    monkeypatch.setattr(levenberg, "WIDEST_GRAM", 50)
    assert approximate != (exact := error()) and approximate < 1.03 * exact


@pytest.mark.parametrize("shape", [(30, 9), (300, 9), (600, 60)])  # Each way to solve a step.
def test_threads_do_not_change_the_members(shape):
    inputs = np.random.default_rng(0).normal(size=shape)
    one, two = (NetworkBag(4, threads=n).fit(inputs, np.sin(inputs[:, 0])) for n in (1, 2))
    np.testing.assert_array_equal(outputs_of(one, inputs), outputs_of(two, inputs))


def test_wide_tables_train():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(1500, 100))
    targets = np.tanh(inputs[:, :10].sum(axis=1) / 2)
    predicted = outputs_of(NetworkBag(3).fit(inputs[:1000], targets[:1000]), inputs[1000:]).mean(
        axis=1
    )
    assert np.mean((predicted - targets[1000:]) ** 2) < 0.05 * targets.var()


@pytest.mark.parametrize(
    "rows", [12, 60, 2000]
)  # The rows x rows form, the usual one, and a share.
def test_training_reaches_the_fit_of_a_plain_levenberg_marquardt(rows):
    rng = np.random.default_rng(0)
    inputs, teacher = rng.normal(size=(rows, 3)), rng.normal(size=16)
    targets = plain_network(teacher, inputs, 3) + rng.normal(0, 0.1, rows)
    counts, start = rng.integers(1, 4, rows), teacher + rng.normal(0, 0.3, 16)

    def error(weights):
        return counts @ (plain_network(weights, inputs, 3) - targets) ** 2 / counts.sum()

    plain, damping = start, 1.0
    for _ in range(60):
        jacobian, residuals = (
            plain_jacobian(plain, inputs, 3),
            plain_network(plain, inputs, 3) - targets,
        )
        tried = plain - np.linalg.solve(
            jacobian * counts @ jacobian.T + damping * np.eye(16), jacobian * counts @ residuals
        )
        plain, damping = (
            (tried, damping / 10) if error(tried) < error(plain) else (plain, damping * 10)
        )
    ours = start.astype("f4")
    levenberg.train(ours, sample_of(inputs, targets, counts, 3), 0.001)
    assert error(ours) < 1.1 * error(plain) + 1e-3 < error(start) / 5


def test_a_member_learns_from_its_bootstrap_rows_alone():
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(50, 2)), rng.normal(size=50)
    first = NetworkBag(1).fit(inputs, targets)
    changed = np.where(np.isin(np.arange(50), first.samples()[0])[:, None], inputs, 99)
    np.testing.assert_array_equal(
        outputs_of(NetworkBag(1).fit(changed, targets), inputs), outputs_of(first, inputs)
    )


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e9), (0, 4)])
@pytest.mark.parametrize("copies", [1, 30])  # Of each input. Many make for conjugate gradients.
def test_the_units_of_the_target_do_not_matter(scale, shift, copies):
    inputs = np.tile(np.random.default_rng(0).normal(size=(700, 2)), copies).clip(-2, 2)
    targets = np.sin(inputs[:, 0]) * scale + shift
    predicted = outputs_of(NetworkBag(4).fit(inputs, targets), inputs).mean(axis=1)
    assert np.abs(predicted - targets).max() <= 0.1 * scale


def test_out_of_bag_outputs_hide_what_a_member_saw():
    outputs = np.array([[1.0, 2, 6], [10, 20, 30]])
    found = PoolOutputs.out_of_bag(outputs, [np.array([0, 1]), np.array([1]), np.array([], int)])
    np.testing.assert_array_equal(found.held_out, [[4, 2, 6], [30, 30, 30]])


def test_the_mixed_networks_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(2, 4, 4), (2, 3, 5), (2, 2, 4)]]
    inputs, wanted = rng.normal(size=(3, 9)), np.eye(2)[:, rng.integers(2, size=9)]

    def loss():
        return -(wanted * np.log(perceptrons.activations(layers, inputs)[-1])).sum()

    before, gradients = loss(), [np.zeros_like(layer) for layer in layers]
    perceptrons.add_gradients(layers, inputs, wanted, gradients)
    for layer, gradient in zip(layers, gradients, strict=True):
        for place in np.ndindex(layer.shape):
            layer[place] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[place], abs=1e-4)
            layer[place] -= 1e-7


def test_the_mixed_pool_has_the_papers_shapes():
    rng = np.random.default_rng(0)
    inputs, variable = rng.normal(size=(60, 12)), np.r_[:10, 9, 9]
    members = perceptrons.NetworkMix().fit(inputs, (inputs[:, 0] > 0) * 1, variable, 3).members
    assert [len(member.layers) for member in members] == [1] * 15 + [2] * 15 + [3] * 15
    for member in members:
        used = member.layers[0][:, :-1].any(axis=0)
        assert len(set(variable[used])) == 8
        assert len(set(used[9:])) == 1  # A variable's indicator columns go together.
    units = {int(member.layers[0].any(axis=1).sum()) for member in members[15:30]}
    assert len(units) > 3 and max(units) <= 2 * np.sqrt(30)
