"""The DESIP paper's pool: small networks, each trained on a bootstrap sample."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from desip.parallel import serial_blas, thread_map
from desip.pools.levenberg import forward, train
from desip.pools.limits import check_network
from desip.pools.outputs import Outputs, Training
from desip.selection.evidence import blocks

_ROWS_IN_CACHE = 2048


@dataclass(frozen=True)
class Network:
    """One member. It takes encoded inputs and predicts in the target's own units."""

    weights: np.ndarray
    units: int

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return network_outputs([self], inputs)[:, 0]


def _by_feature(inputs: np.ndarray, dtype: type) -> np.ndarray:
    turned = np.ones((inputs.shape[1] + 1, len(inputs)), dtype)
    turned[:-1] = inputs.T
    return turned


def network_outputs(networks: list[Network], inputs: np.ndarray) -> np.ndarray:
    """Rows x members."""
    outputs = np.empty((len(networks), len(inputs)))
    for rows in blocks(len(inputs), _ROWS_IN_CACHE):
        turned = _by_feature(inputs[rows], float)
        hidden = np.empty((networks[0].units, turned.shape[1]))
        for network, out in zip(networks, outputs, strict=True):
            forward(network.weights, turned, hidden, out[rows])
    return outputs.T


@dataclass
class NetworkBag:
    """Trains on inputs that are already encoded and scaled."""

    n_estimators: int = 32
    hidden: int = 5
    seed: int = 0
    threads: int = 1
    members: list[Network] = field(default_factory=list)

    def fit(self, inputs: np.ndarray, targets: np.ndarray) -> Self:
        rows, width = inputs.shape
        check_network(width, self.hidden)
        turned = _by_feature(inputs, np.float32)
        mean, spread = targets.mean(), targets.std()
        scaled = ((targets - mean) / (spread or 1)).astype(np.float32)
        # The more inputs, the less each is expected to matter.
        precision = width * min(width / 128, 0.25)

        def train_one(member: int) -> Network:
            rng, counts = self._bootstrap(member, rows)
            drawn = rng.permutation(np.flatnonzero(counts))
            incoming = rng.normal(size=(self.hidden, width + 1))
            incoming[:, :-1] *= 0.7 / np.sqrt(width)
            outgoing = rng.normal(scale=0.2, size=self.hidden)
            weights = np.concatenate([incoming.ravel(), outgoing, [0]], dtype=np.float32)
            sample = turned.take(drawn, axis=1), scaled[drawn]
            train(weights, *sample, np.sqrt(counts[drawn], dtype="f4"), self.hidden, precision)
            weights = weights.astype(float)
            weights[incoming.size :] *= spread
            weights[-1] += mean
            return Network(weights, self.hidden)

        with serial_blas():
            self.members = thread_map(train_one, range(self.n_estimators), self.threads)
        self.rows = rows
        return self

    def _bootstrap(self, member: int, rows: int) -> tuple[np.random.Generator, np.ndarray]:
        rng = np.random.default_rng([self.seed, member])
        return rng, np.bincount(rng.integers(rows, size=rows), minlength=rows)

    def samples(self) -> list[np.ndarray]:
        """The distinct training rows of each member."""
        members = range(self.n_estimators)
        return [np.flatnonzero(self._bootstrap(member, self.rows)[1]) for member in members]

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        return network_outputs(self.members, inputs)


def train_bag(training: Training, **settings: Any) -> tuple[NetworkBag, Outputs]:
    bag = NetworkBag(seed=training.seed, **settings).fit(training.inputs, training.targets)
    return bag, Outputs.out_of_bag(bag.outputs(training.inputs), bag.samples(), rank_in_sample=True)
