"""NSGA-II on DEAP, with a whole generation scored at once. One objective makes it an elitist GA."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import moocore
import numpy as np
from deap import algorithms, base

CROSSOVER_RATE = 0.8
_one_at_a_time = threading.Lock()


class Fitness(base.Fitness):
    """DEAP's operators reset this. The scores themselves stay in one array per generation."""

    weights = (1.0,)


class Individual(list):
    __slots__ = ("fitness",)
    fitness: Fitness


def individual(genes: list) -> Individual:
    """Also serves to clone, where DEAP's deep copy would take most of the run."""
    made = Individual(genes)
    made.fitness = Fitness()
    return made


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """DEAP draws from the global generator. Borrow it, and hand it back as it was."""
    with _one_at_a_time:
        state = random.getstate()
        random.seed(seed)
        try:
            yield
        finally:
            random.setstate(state)


def crowded_order(scores: np.ndarray) -> np.ndarray:
    """Best first: by Pareto front, and within one by crowding distance."""
    if scores.shape[1] == 1:
        return np.argsort(-scores[:, 0], kind="stable")
    front, crowding = moocore.pareto_rank(scores, maximise=True), np.zeros(len(scores))
    for objective in scores.T:
        order = np.lexsort((objective, front))
        values, fronts = objective[order], front[order]
        first, last = np.searchsorted(fronts, fronts), np.searchsorted(fronts, fronts, "right") - 1
        span = values[last] - values[first]
        gaps = (np.roll(values, -1) - np.roll(values, 1)) / np.where(span > 0, span, np.inf)
        gaps[first] = gaps[last] = np.inf
        crowding[order] += gaps
    return np.lexsort((-crowding, front))


@dataclass(frozen=True)
class Evolved:
    population: list[Individual]
    scores: np.ndarray  # Individuals x objectives.
    evaluations: int


def evolve(
    toolbox: base.Toolbox,
    score: Callable[[list[Individual]], np.ndarray],
    size: int,
    generations: int,
    seed: int,
    patience: int | None = None,
) -> Evolved:
    """`toolbox` has `genes`, `mate` and `mutate`. `patience` is generations without gain."""
    toolbox.clone = individual
    rng = np.random.default_rng(seed)
    with _seeded(seed):
        population = [individual(toolbox.genes()) for _ in range(size)]
        scores, evaluations = score(population), size
        order = crowded_order(scores)
        best, stalled = max(scores.tolist()), 0
        for _ in range(generations):
            winners = order[rng.integers(size, size=(2, size)).min(axis=0)]
            parents = [population[index] for index in winners.tolist()]
            children = algorithms.varAnd(parents, toolbox, CROSSOVER_RATE, mutpb=1.0)
            # Copies would crowd the variety out of an elitist population.
            distinct = {tuple(child): child for child in children}
            for known in population:
                distinct.pop(tuple(known), None)
            if children := list(distinct.values()):
                everyone = population + children
                scores, evaluations = (
                    np.vstack([scores, score(children)]),
                    evaluations + len(children),
                )
                survivors = crowded_order(scores)[:size]
                population = [everyone[index] for index in survivors.tolist()]
                scores, order = scores[survivors], np.arange(size)
            leader = max(scores.tolist())
            best, stalled = (leader, 0) if leader > best else (best, stalled + 1)
            if stalled == patience:
                break
    return Evolved(population, scores, evaluations)
