"""The DESIP paper's pool: small networks, each trained on a bootstrap sample."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from desip.core.arrays import blocks
from desip.core.errors import InputError
from desip.core.folds import Sampling
from desip.core.parallel import counted_map, serial_blas
from desip.pools.levenberg.jacobian import Sample, Table
from desip.pools.levenberg.network import forward
from desip.pools.levenberg.training import train
from desip.pools.limits import check_network
from desip.pools.members import Members
from desip.pools.outputs import PoolOutputs
from desip.pools.pool import Training

_ROWS_IN_CACHE = 2048


@dataclass(frozen=True)
class Network:
    """One member. It takes encoded inputs and predicts in the target's own units."""

    weights: np.ndarray
    units: int

    @classmethod
    def in_units(cls, weights: np.ndarray, units: int, level: Any, spread: Any) -> Self:
        """From weights that predict (target - level) / spread."""
        weights = weights.astype(float)
        weights[-units - 1 :] *= spread
        weights[-1] += level
        return cls(weights, units)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return self.predict_together([self], inputs)[:, 0]

    @staticmethod
    def predict_together(networks: list["Network"], inputs: np.ndarray) -> np.ndarray:
        """Rows x members. The networks share the turning of the inputs."""
        outputs = np.empty((len(networks), len(inputs)))
        for rows in blocks(len(inputs), _ROWS_IN_CACHE):
            turned = by_feature(inputs[rows])
            hidden = np.empty((max(one.units for one in networks), turned.shape[1]))
            for network, out in zip(networks, outputs, strict=True):
                if len(network.weights) != network.units * (len(turned) + 1) + 1:
                    raise InputError(f"The network was not trained on {inputs.shape[1]} inputs.")
                forward(network.weights, turned, hidden[: network.units], out[rows])
        return outputs.T


# From a member's random numbers, and how often it drew each row, to the member.
Teacher = Callable[[np.random.Generator, np.ndarray], Network]


def by_feature(inputs: np.ndarray) -> np.ndarray:
    turned = np.ones((inputs.shape[1] + 1, len(inputs)))
    turned[:-1] = inputs.T
    return turned


@dataclass
class NetworkBag:
    """Trains on inputs that are already encoded and scaled."""

    n_estimators: int = 32
    hidden: int = 5
    seed: int = 0
    threads: int = 1
    members: list[Network] = field(default_factory=list)

    def fit(
        self, inputs: np.ndarray, targets: np.ndarray, sampling: Sampling | None = None
    ) -> Self:
        self.sampling = sampling or Sampling()
        self.n_rows = n_rows = len(inputs)
        check_network(inputs.shape[1], self.hidden)
        teach = self._teacher(inputs, targets, self.sampling.emphasis(n_rows))

        def train_one(member: int) -> Network:
            return teach(*self._bootstrap(member, n_rows))

        with serial_blas():
            self.members = counted_map(train_one, range(self.n_estimators), self.threads)
        return self

    def _teacher(self, inputs: np.ndarray, targets: np.ndarray, row_weights: np.ndarray) -> Teacher:
        width = inputs.shape[1]
        mean, spread = targets.mean(), targets.std()
        table = Table(inputs, (targets - mean) / (spread or 1))
        # The more inputs, the less each is expected to matter.
        precision = width * min(width / 128, 0.25)
        unit = np.append(np.full(width, 0.7 / np.sqrt(width)), 1)
        first_spreads = np.concatenate([np.tile(unit, self.hidden), np.full(self.hidden, 0.2)])

        def teach(rng: np.random.Generator, counts: np.ndarray) -> Network:
            drawn = (counts > 0).nonzero()[0]
            rng.shuffle(drawn)
            weights = np.zeros(len(first_spreads) + 1, np.float32)
            weights[:-1] = first_spreads * rng.standard_normal(len(first_spreads))
            sample = Sample.of(table, drawn, (counts * row_weights)[drawn], self.hidden)
            train(weights, sample, precision)
            return Network.in_units(weights, self.hidden, mean, spread)

        return teach

    def _bootstrap(self, member: int, n_rows: int) -> tuple[np.random.Generator, np.ndarray]:
        rng = np.random.default_rng([self.seed, member])
        return rng, self.sampling.bootstrap(n_rows, rng)

    def samples(self) -> list[np.ndarray]:
        """The distinct training rows of each member."""
        members = range(self.n_estimators)
        return [np.flatnonzero(self._bootstrap(member, self.n_rows)[1]) for member in members]


def train_bag(
    training: Training, kind: type[NetworkBag] = NetworkBag, **settings: Any
) -> tuple[Members, PoolOutputs]:
    bag = kind(seed=training.seed, threads=training.threads, **settings)
    X, y, sampling = training.X, training.y, training.sampling

    def fit_on(rows: np.ndarray | slice) -> Members:
        return Members.of(bag.fit(X[rows], y[rows], sampling[rows]).members, None, training.threads)

    if sampling.suits_bagging:
        members = fit_on(slice(None))
        outputs = members.outputs(X)
        return members, PoolOutputs.out_of_bag(outputs, bag.samples(), True, sampling.groups)
    rng = np.random.default_rng(training.seed)
    if sampling.times is not None:
        folds = sampling.folds(len(y), rng)
        known = PoolOutputs.by_folds(folds, lambda fold: fit_on(fold.train).outputs(X[fold.test]))
        return fit_on(slice(None)), known.redrawn()
    held = sampling.held_out(len(y), sampling.parts, rng)
    members, rows = fit_on(~held), np.flatnonzero(held)
    return members, PoolOutputs.unseen(members.outputs(X[rows]), rows)
