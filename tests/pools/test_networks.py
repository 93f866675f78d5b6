import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from desip.pools import levenberg, perceptrons
from desip.pools.bag import Network, NetworkBag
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


def turned(inputs):
    return np.ascontiguousarray(np.vstack([inputs.T, np.ones(len(inputs))]), "f4")


@given(seeds, st.integers(1, 6), st.integers(1, 5))
def test_the_jacobian_equals_finite_differences(seed, features, units):
    rng = np.random.default_rng(seed)
    inputs, weights = rng.normal(size=(19, features)), rng.normal(size=(features + 2) * units + 1)
    np.testing.assert_allclose(
        Network(weights, units).predict(inputs), plain_network(weights, inputs, units), atol=1e-3
    )

    emphasis = np.sqrt(rng.integers(1, 4, 19)).astype("f4")
    hidden, jacobian = np.empty((units, 19), "f4"), np.empty((len(weights), 15), "f4")
    levenberg.forward(weights.astype("f4"), turned(inputs), hidden, np.empty(19, "f4"))
    levenberg.fill_jacobian(weights.astype("f4"), turned(inputs), emphasis, hidden, 4, 19, jacobian)
    expected = plain_jacobian(weights, inputs, units) * emphasis
    np.testing.assert_allclose(jacobian, expected[:, 4:], atol=3e-3)


def test_conjugate_gradients_solve_the_normal_equations():
    rng = np.random.default_rng(0)
    inputs, weights, side = rng.normal(size=(30, 4)), rng.normal(size=13), rng.normal(size=13)
    emphasis, hidden = np.sqrt(rng.integers(1, 4, 30)).astype("f4"), np.empty((2, 30), "f4")
    point = weights.astype("f4"), turned(inputs), emphasis, hidden
    levenberg.forward(*point[:2], hidden, np.empty(30, "f4"))
    jacobian = plain_jacobian(weights, inputs, 2) * emphasis
    expected = np.linalg.solve(jacobian @ jacobian.T + 20 * np.eye(13), side)
    np.testing.assert_allclose(
        levenberg.conjugate_gradients(point, 20.0, side.astype("f4")), expected, atol=2e-4
    )


def test_wide_tables_train():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(1500, 100))
    targets = np.tanh(inputs[:, :10].sum(axis=1) / 2)
    predicted = outputs_of(NetworkBag(3).fit(inputs[:1000], targets[:1000]), inputs[1000:]).mean(
        axis=1
    )
    assert np.mean((predicted - targets[1000:]) ** 2) < 0.05 * targets.var()


@pytest.mark.parametrize("rows", [12, 60, 2000])  # The rows x rows form, the usual one, and chunks.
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
    levenberg.train(
        ours, turned(inputs), targets.astype("f4"), np.sqrt(counts).astype("f4"), 3, 0.001
    )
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
def test_the_units_of_the_target_do_not_matter(scale, shift):
    inputs = np.random.default_rng(0).normal(size=(80, 2))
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
