"""The criteria paper's networks: a third each with no, one and two hidden layers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any, Self

import numpy as np

from desip.core.arrays import batches, shaped_like
from desip.core.parallel import serial_blas
from desip.core.progress import over
from desip.pools.members import Members
from desip.pools.outputs import PoolOutputs
from desip.pools.pool import Training

EPOCHS = 100
DECAY = 0.1  # Keeps the weights finite where classes are separable.
VARIABLE_SHARE = 0.8

Layers = list[np.ndarray]  # Each is (networks x) units x (units below + 1), the bias last.
Space = Callable[[int, tuple[int, ...]], np.ndarray]  # A work array, by its number and shape.


def _product(left: np.ndarray, right: np.ndarray, space: Space | None, number: int) -> np.ndarray:
    return np.matmul(left, right, out=space and space(number, (*left.shape[:-1], right.shape[-1])))


def activations(layers: Layers, inputs: np.ndarray, space: Space | None = None) -> list[np.ndarray]:
    """From `inputs`, features x rows, through each tanh layer to the class probabilities."""
    found = [inputs]
    for depth, layer in enumerate(layers):
        summed = _product(layer[..., :-1], found[-1], space, depth)
        summed += layer[..., -1:]
        found.append(summed if layer is layers[-1] else np.tanh(summed, out=summed))
    scores = found[-1]
    scores -= scores.max(axis=-2, keepdims=True)
    scores[scores < -30] = -30  # Denormal probabilities would slow every later product.
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=-2, keepdims=True)
    return found


def add_gradients(
    layers: Layers,
    inputs: np.ndarray,
    wanted: np.ndarray,
    slopes: Layers,
    space: Space | None = None,
) -> None:
    """Of the summed cross-entropy. `wanted` is classes x rows: a row's weight, at its class."""
    *below, blame = activations(layers, inputs, space)
    blame *= wanted.sum(axis=0)
    blame -= wanted
    for layer, fed, slope in zip(layers[::-1], below[::-1], slopes[::-1], strict=True):
        slope[..., :-1] += blame @ fed.mT
        slope[..., -1] += blame.sum(axis=-1)
        if fed is not inputs:
            np.subtract(1, np.square(fed, out=fed), out=fed)
            blame = np.multiply(_product(layer[..., :-1].mT, blame, space, -1), fed, out=fed)


def _resilient_descent(first: Layers, inputs: np.ndarray, wanted: np.ndarray) -> Layers:
    """Rprop (Riedmiller and Braun 1993). A weight that starts at 0 stays there."""
    weights = np.concatenate(first, axis=None)
    steps, slope, before = np.float32(0.02) * (weights != 0), *np.zeros((2, len(weights)), "f4")
    layers, slopes = shaped_like(first, weights), shaped_like(first, slope)
    parts = batches(inputs.shape[1], 8 * max(layer[..., 0].size for layer in layers))
    # New arrays of this size would cost as much in page faults as the sums themselves.
    space = cache(lambda number, shape: np.empty(shape, np.float32))
    for _ in range(EPOCHS):
        np.multiply(DECAY, weights, out=slope)
        for rows in parts:
            add_gradients(layers, inputs[:, rows], wanted[:, rows], slopes, space)
        sign = np.sign(slope)
        turn = sign * before
        steps *= 1 + np.float32(0.2) * (turn > 0) - np.float32(0.5) * (turn < 0)
        before = sign * (turn >= 0)
        steps[steps > 1] = 1
        weights -= before * steps
    return layers


def hidden_units(depth: int, variables: int, classes: int, rng: np.random.Generator) -> list[int]:
    """Equations 2 to 4 of the paper."""
    root, (first, second) = np.sqrt(variables * classes), rng.random(2)
    two_layers = [root / 2 + 4 * first * root / classes, second * root / classes + classes]
    return [max(1, int(units)) for units in ([], [2 * first * root], two_layers)[depth]]


@dataclass(frozen=True)
class Perceptron:
    """One member. It takes encoded inputs, and its classes are indices."""

    layers: Layers

    @property
    def classes_(self) -> np.ndarray:
        return np.arange(len(self.layers[-1]))

    def predict_proba(self, inputs: np.ndarray) -> np.ndarray:
        return activations(self.layers, inputs.T)[-1].T

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return self.predict_proba(inputs).argmax(axis=1)


@dataclass
class NetworkMix:
    n_estimators: int = 45
    seed: int = 0
    members: list[Perceptron] = field(default_factory=list)

    def fit(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        variable: np.ndarray,
        classes: int,
        weights: np.ndarray | None = None,
    ) -> Self:
        rng = np.random.default_rng(self.seed)
        turned = np.ascontiguousarray(inputs.T, np.float32)
        wanted = np.eye(classes, dtype=np.float32)[:, targets]
        if weights is not None:
            wanted *= weights / weights.mean()
        variables = int(variable.max()) + 1
        self.members = []
        groups = enumerate(np.array_split(range(self.n_estimators), 3))
        for depth, group in over(groups, [1, 2, 3]):
            if not len(group):
                break
            widths = np.array(
                [
                    [len(turned), *hidden_units(depth, variables, classes, rng), classes]
                    for _ in group
                ]
            )
            # The networks of one depth train as one stack, padded with weights of zero.
            layers = []
            for below, above in pairwise(widths.T):
                layer = np.zeros((len(group), above.max(), below.max() + 1), np.float32)
                for one, fed, units in zip(layer, below, above, strict=True):
                    one[:units, np.r_[:fed, -1]] = rng.normal(size=(units, fed + 1)) / fed**0.5
                layers.append(layer)
            for one in layers[0]:
                used = rng.permutation(variables) < max(1, round(VARIABLE_SHARE * variables))
                one[:, :-1] *= used[variable]
            with serial_blas():
                layers = _resilient_descent(layers, turned, wanted)
            self.members += [Perceptron(list(own)) for own in zip(*layers, strict=True)]
        return self


def train_mix(training: Training, **settings: Any) -> tuple[Members, PoolOutputs]:
    validation, classes = np.asarray(training.validation), np.asarray(training.classes)
    taught, variable = ~validation, np.asarray(training.variable)
    mix = NetworkMix(seed=training.seed, **settings)
    mix.fit(
        training.X[taught],
        training.y[taught],
        variable,
        len(classes),
        training.sampling[taught].weights,
    )
    members = Members.of(mix.members, classes, training.threads)
    return members, PoolOutputs.validated(members.outputs(training.X), validation)
