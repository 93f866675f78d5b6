"""Networks: rectified ones that Adam trains for any loss, and the small ones of `pools.bag`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice, pairwise

import numpy as np

from desip.core.arrays import shaped_like
from desip.core.folds import Sampling
from desip.core.losses import Loss
from desip.pools import bag
from desip.pools.mixed.features import View
from desip.pools.mixed.lesson import Learner, Lesson, Stage

_REACH = 3  # Inputs are squeezed to within this many deviations, as in RealMLP (Holzmüller 2024).
# These and the powers below were set on the design tables of benchmarks/automl.py.
_MOST_STAGES, _STEPS_IN_STAGE, _BATCH = 50, 20, 128
_RATE, _DECAY = 0.01, 0.05
_MEMORY = 0.7  # The share of earlier stages in the averaged weights.
_SMALL_INPUTS, _SMALL_ROWS = 32, 5000  # More would make the small networks the slowest member.

Layers = list[np.ndarray]  # Each is (units below + 1) x units, the bias last.


def squeezed(inputs: np.ndarray) -> np.ndarray:
    return inputs / np.sqrt(1 + np.square(inputs / _REACH))


def activations(layers: Layers, inputs: np.ndarray) -> list[np.ndarray]:
    """From `inputs`, rows x features, through each rectified layer to the scores."""
    found = [inputs]
    for layer in layers:
        summed = found[-1] @ layer[:-1]
        summed += layer[-1]
        found.append(summed if layer is layers[-1] else np.maximum(summed, 0, out=summed))
    return found


def backward(layers: Layers, fed: list[np.ndarray], blame: np.ndarray, out: Layers) -> None:
    """Carry `blame`, the slopes at the scores, back to each weight."""
    for layer, below, slopes in zip(layers[::-1], fed[::-1], out[::-1], strict=True):
        np.matmul(below.T, blame, out=slopes[:-1])
        blame.sum(axis=0, out=slopes[-1])
        if layer is not layers[0]:
            blame = np.dot(blame, layer[:-1].T)
            blame *= below > 0


@dataclass(frozen=True)
class Rectified:
    layers: Layers

    def scores(self, view: View) -> np.ndarray:
        # In single precision, a row's score would depend on the rows around it.
        return activations(self.layers, squeezed(view.inputs.astype(float)))[-1].T


def _batches(n_rows: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from np.array_split(rng.permutation(n_rows), max(1, n_rows // size))


def _adam(weights: np.ndarray, slopes: np.ndarray, rate: float) -> Iterator[None]:
    """Each turn moves `weights` by what `slopes` then holds (Kingma and Ba 2015)."""
    momentum, energy = np.zeros_like(weights), np.zeros_like(weights)
    for step in count(1):
        slopes += 1e-12  # A dead unit's sums would turn denormal, which is slow.
        momentum *= 0.9
        momentum += slopes
        energy *= 0.99
        energy += slopes * slopes
        weights *= 1 - rate * _DECAY
        weights += rate * (1 - 0.99**step) ** 0.5 * momentum / (np.sqrt(energy) + 1e-4)
        yield


@dataclass(frozen=True)
class Network(Learner):
    hidden: tuple[int, ...]
    sparsity: float  # How fast all the weights of an input fade, unless the loss holds them.

    def stages(self, lesson: Lesson, loss: Loss, rng: np.random.Generator) -> Iterator[Stage]:
        inputs, tested = squeezed(lesson.train.inputs), squeezed(lesson.test.inputs)
        hidden = [16 * round(units * lesson.size**0.15 / 16) for units in self.hidden]
        widths = pairwise([inputs.shape[1], *hidden, len(lesson.wanted)])
        first = [rng.normal(size=(below + 1, units)) / below**0.5 for below, units in widths]
        first[-1] *= 0.1
        first[-1][-1] = loss.start(lesson.wanted, lesson.weights)

        weights = np.concatenate([layer.ravel() for layer in first], dtype=np.float32)
        slopes, averaged = np.zeros_like(weights), weights
        layers, by_layer = shaped_like(first, weights), shaped_like(first, slopes)
        optimiser, incoming = _adam(weights, slopes, _RATE), layers[0][:-1]
        batches = _batches(len(inputs), round(_BATCH * lesson.size**0.3), rng)
        n_steps, fading = (
            round(_STEPS_IN_STAGE * lesson.size**0.4),
            self.sparsity / lesson.size**0.5,
        )
        for stage in range(_MOST_STAGES):
            total = np.zeros_like(weights)
            for rows in islice(batches, n_steps):
                *fed, scores = activations(layers, inputs.take(rows, axis=0))
                blame = loss.slopes(scores.T, lesson.wanted.take(rows, axis=1))[0]
                backward(layers, fed, (blame * lesson.weights[rows]).T, by_layer)
                next(optimiser)
                norms = np.sqrt(np.einsum("iu,iu->i", incoming, incoming))[:, None]
                incoming *= np.maximum(1 - _RATE * fading / (norms + 1e-6), 0.01)
                total += weights
            # Averaging the weights does what a falling rate would, and can stop at any stage.
            memory = min(_MEMORY, stage / (stage + 3))
            averaged = memory * averaged + (1 - memory) / n_steps * total
            model = Rectified(shaped_like(first, averaged))
            yield Stage.built(activations(model.layers, tested)[-1].T, model)


@dataclass(frozen=True)
class SmallBag:
    networks: list[bag.Network]

    def scores(self, view: View) -> np.ndarray:
        inputs = squeezed(view.inputs[:, :_SMALL_INPUTS].astype(float))
        return bag.Network.predict_together(self.networks, inputs).mean(axis=1)[None]


@dataclass(frozen=True)
class SmallNetworks(Learner):
    """For amounts only. They fit smooth targets closely from few rows."""

    n_networks: int
    hidden: int
    least_squares = True

    def stages(self, lesson: Lesson, loss: Loss, rng: np.random.Generator) -> Iterator[Stage]:
        rows = rng.permutation(len(lesson.train))[:_SMALL_ROWS]
        inputs = squeezed(lesson.train.inputs[rows, :_SMALL_INPUTS])
        trainer = bag.NetworkBag(self.n_networks, self.hidden, seed=int(rng.integers(2**31)))
        trainer.fit(inputs, lesson.wanted[0, rows].astype(float), Sampling(lesson.weights[rows]))
        model = SmallBag(trainer.members)
        yield Stage.built(model.scores(lesson.test), model)
