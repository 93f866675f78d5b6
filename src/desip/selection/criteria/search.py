"""Experiment 2: a bit-string GA over all sub-ensembles of at least two members."""

import random
from collections.abc import Callable

import numpy as np
from deap import base

from desip.selection.criteria.evolution import Individual, evolve

POPULATION = 100
GENERATIONS = 500
PATIENCE = 30
_INFEASIBLE = -1e300


def search_subsets(
    objectives: Callable[[np.ndarray], np.ndarray],
    members: int,
    seed: int,
    generations: int = GENERATIONS,
    patience: int | None = PATIENCE,
) -> tuple[np.ndarray, int]:
    """The mask that is best on the first objective, then the second, and the evaluations spent.

    An individual holds its bit string as one integer, so an operator is a few machine words.
    """
    width = -(-members // 8)

    def genes() -> list[int]:
        two = sum(1 << member for member in random.sample(range(members), min(2, members)))
        return [random.getrandbits(members) | two]

    def mate(mother: Individual, father: Individual) -> tuple[Individual, Individual]:
        swapped = (mother[0] ^ father[0]) & random.getrandbits(members)
        mother[0] ^= swapped
        father[0] ^= swapped
        return mother, father

    def mutate(child: Individual) -> tuple[Individual]:
        while random.random() < 0.5:  # One flip on average.
            child[0] ^= 1 << int(random.random() * members)
        return (child,)

    def masks(population: list[Individual]) -> np.ndarray:
        packed = b"".join([one[0].to_bytes(width, "little") for one in population])
        rows = np.frombuffer(packed, np.uint8).reshape(-1, width)
        return np.unpackbits(rows, axis=1, count=members, bitorder="little").view(bool)

    def score(population: list[Individual]) -> np.ndarray:
        chosen = masks(population)
        return np.where(chosen.sum(axis=1, keepdims=True) >= 2, objectives(chosen), _INFEASIBLE)

    toolbox = base.Toolbox()
    for operator in (genes, mate, mutate):
        toolbox.register(operator.__name__, operator)
    evolved = evolve(toolbox, score, POPULATION, generations, seed, patience)
    best = np.lexsort(-evolved.scores.T[::-1])[0]
    return masks(evolved.population)[best], evolved.evaluations
