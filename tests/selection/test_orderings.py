"""Each ordering against its definition as plain loops."""

import random

import numpy as np
import pytest
from deap import algorithms, base, creator, tools
from hypothesis import given
from hypothesis import strategies as st

from desip.selection.orderings import elimination, genetic, greedy, voting
from samples import regression_rows, seeds, voting_rows


def order_of(ordering, rows):
    return list(ordering(rows.outputs[None], rows.targets[None])[0])


def plain_greedy(members, cost):
    order = []
    while len(order) < members:
        order.append(
            min((k for k in range(members) if k not in order), key=lambda k: cost([*order, k]))
        )
    return order


@pytest.mark.parametrize(
    ("ordering", "loss"),
    [
        (greedy.ordered_aggregation, np.square),
        (greedy.reduced_error, abs),
        (greedy.literal_reduced_error, np.positive),
    ],
)
@given(seeds, st.integers(1, 12), st.booleans())
def test_greedy_orderings(ordering, loss, seed, count, coarse):
    rows = regression_rows(seed, count, coarse=coarse)
    errors = rows.outputs - rows.targets[:, None]
    assert order_of(ordering, rows) == plain_greedy(
        7, lambda some: loss(errors[:, some].sum(axis=1)).sum()
    )


@given(seeds, st.sampled_from([1, 3, 30]))
def test_elimination_refits_a_ridge_combiner(seed, count):
    rows = regression_rows(seed, count)
    errors = rows.outputs - rows.targets[:, None]
    penalty, kept, dropped = (errors**2).sum() / count, list(range(7)), []
    while kept:
        gram = errors[:, kept].T @ errors[:, kept] + penalty * np.eye(len(kept))
        dropped.append(kept.pop(np.abs(np.linalg.solve(gram, np.ones(len(kept)))).argmin()))
    assert order_of(elimination.recursive_elimination, rows) == dropped[::-1]


def test_elimination_on_one_row_follows_the_error_and_not_the_output():
    outputs, targets = np.array([[[100.1, 109, 99.8, 100.3]]]), np.array([[100.0]])
    assert elimination.recursive_elimination(outputs, targets)[0, -1] == 1


@pytest.mark.parametrize(
    "ordering", [greedy.ordered_aggregation, elimination.recursive_elimination]
)
@pytest.mark.parametrize("error", [0, 2])
def test_ties_go_to_the_lower_index(ordering, error):
    assert list(ordering(np.full((1, 9, 5), 1.0 + error), np.ones((1, 9)))[0]) == [0, 1, 2, 3, 4]


def votes_right(rows, some):
    return rows.outputs[:, some].sum(axis=1).argmax(axis=1) == rows.targets


@given(seeds, st.integers(2, 4))
def test_classifier_orderings(seed, classes):
    rows = voting_rows(seed, classes=classes)
    signs = np.where(rows.outputs.argmax(axis=2) == rows.targets[:, None], 1, -1)

    def rescued(some):
        wrong = ~votes_right(rows, some[:-1]) if some[:-1] else True
        return -(wrong & votes_right(rows, some[-1:])).sum()

    def distance(some):
        return round(((signs[:, some].sum(axis=1) / 7 - 0.075) ** 2).sum(), 9)

    assert order_of(voting.reduced_error, rows) == plain_greedy(
        7, lambda some: -votes_right(rows, some).sum()
    )
    assert order_of(voting.complementariness, rows) == plain_greedy(7, rescued)
    assert order_of(voting.margin_distance, rows) == plain_greedy(7, distance)


creator.create("Lowest", base.Fitness, weights=(-1,))
creator.create("Genes", list, fitness=creator.Lowest)


def weighted_error(errors, genes):
    weights = np.clip(genes, 0, None)
    return np.mean((errors @ weights / weights.sum()) ** 2)


def deap_ga(errors):
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda genes: (weighted_error(errors, genes),))
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("mate", tools.cxBlend, alpha=genetic.BLEND)
    toolbox.register(
        "mutate", tools.mutGaussian, mu=0, sigma=genetic.MUTATION_SCALE, indpb=genetic.MUTATION_RATE
    )
    population = [
        creator.Genes(random.random() for _ in errors.T) for _ in range(genetic.POPULATION)
    ]
    best = tools.HallOfFame(1)
    algorithms.eaSimple(
        population, toolbox, 1, 1, genetic.GENERATIONS, halloffame=best, verbose=False
    )
    return best[0].fitness.values[0]


@pytest.mark.parametrize("count", [1, 60])
def test_the_batched_ga_does_as_well_as_deap_on_the_same_budget(count):
    random.seed(0)
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(8, count, 32)) * rng.uniform(0.3, 2, 32) + rng.normal(
        size=(8, count, 1)
    )
    weights = genetic.evolve_weights(errors, np.zeros((8, count)))
    assert (weights >= 0).all() and np.allclose(weights.sum(axis=1), 1)
    plain = (errors.mean(axis=2) ** 2).mean(axis=1)
    ours = np.mean([weighted_error(*pair) for pair in zip(errors, weights, strict=True)] / plain)
    assert ours <= np.mean([deap_ga(one) for one in errors] / plain) + 0.005
    assert ours < 0.95


def test_the_ga_orders_by_weight_wherever_a_problem_stands_in_the_batch():
    rows = regression_rows(0)
    problems = rows.outputs[:, None], rows.targets[:, None]
    weights, (orders, sizes) = genetic.evolve_weights(*problems), genetic.genetic(*problems)
    assert (np.diff(np.take_along_axis(weights, orders, axis=1)) <= 0).all()
    np.testing.assert_array_equal(sizes, (weights >= 1 / 7).sum(axis=1))
    np.testing.assert_array_equal(
        genetic.genetic(*(part[11:12] for part in problems))[0], orders[11:12]
    )
