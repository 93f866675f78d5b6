"""What a method may learn from, and what it answers.

Member outputs are rows x members for regression, and rows x members x classes (probabilities or
votes) for classification, where a target is the index of a class.
"""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np

from desip.core.deferred import mapped
from desip.core.errors import InputError
from desip.core.folds import Fold, Sampling
from desip.core.metrics import SQUARED_ERROR, Metric
from desip.core.targets import Task, as_votes

LEAST_PROBABILITY = 1e-15
DECIMALS = 12  # Rounding must not decide a tied vote: that goes to the first class.


@dataclass(frozen=True)
class Rows:
    inputs: np.ndarray  # Rows x features: the space in which rows are near or far.
    targets: np.ndarray
    outputs: np.ndarray
    sampling: Sampling = field(default_factory=Sampling)

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: np.ndarray | slice) -> "Rows":
        return Rows(self.inputs[rows], self.targets[rows], self.outputs[rows], self.sampling[rows])

    def voted(self) -> "Rows":
        return replace(self, outputs=mapped(as_votes, self.outputs))

    def in_memory(self) -> "Rows":
        return replace(self, outputs=np.asarray(self.outputs))

    @property
    def emphasis(self) -> np.ndarray:
        """How much each row counts, with a mean of 1."""
        return self.sampling.emphasis(len(self))

    def folds(self, rng: np.random.Generator) -> list[Fold]:
        return self.sampling.folds(len(self), rng, self.targets if self.outputs.ndim == 3 else None)


@dataclass(frozen=True)
class Evidence:
    """`held_out` has outputs of members that did not learn from the row.

    `in_sample` has the pool's own training rows, where they are known. A bagged pool has the same
    rows in both, and `held_out` is filled in wherever a member is not `out_of_bag`.
    """

    held_out: Rows
    in_sample: Rows | None = None
    out_of_bag: np.ndarray | None = None  # Rows x members.
    rank_in_sample: bool = False  # As the DESIP paper does with its pool.
    pool_weights: np.ndarray | None = None  # Positive, if the pool has weights of its own.
    metric: Metric | None = None  # What to select for. Without one, squared error.

    @property
    def n_members(self) -> int:
        return self.held_out.outputs.shape[1]

    @property
    def weights(self) -> np.ndarray:
        """What each member counts for in the whole pool, up to a factor."""
        return np.ones(self.n_members) if self.pool_weights is None else self.pool_weights

    @property
    def ranked(self) -> Rows:
        """The rows of `held_out`, with the outputs that orderings rank on."""
        return self.in_sample if self.rank_in_sample and self.in_sample else self.held_out

    @property
    def by_squared_error(self) -> bool:
        return self.metric is None or self.metric.name in ("mse", "rmse", "r2", "brier")

    @property
    def by_labels(self) -> bool:
        return self.metric is not None and self.metric.reads == "labels"

    def losses(self, predictions: np.ndarray, rows: Rows) -> np.ndarray:
        """For each candidate in `predictions`, rows x candidates (x classes). Less is better."""
        metric = self.metric or SQUARED_ERROR
        return metric.losses(predictions, rows.targets, rows.sampling.weights)

    def among(self, rows: np.ndarray) -> "Evidence":
        """With only these rows of `held_out`. A bagged pool's `in_sample` loses the others too."""
        kept = replace(self, held_out=self.held_out[rows])
        if self.out_of_bag is None:
            return kept
        in_sample = self.in_sample and self.in_sample[rows]
        return replace(kept, in_sample=in_sample, out_of_bag=self.out_of_bag[rows])

    def voted(self) -> "Evidence":
        in_sample = self.in_sample and self.in_sample.voted()
        return replace(self, held_out=self.held_out.voted(), in_sample=in_sample)

    def in_memory(self) -> "Evidence":
        """With real arrays for any outputs that were deferred."""
        in_sample = self.in_sample and self.in_sample.in_memory()
        return replace(self, held_out=self.held_out.in_memory(), in_sample=in_sample)


@dataclass(frozen=True)
class Choice:
    """A method's answer. A static method gives one row, which stands for all."""

    weights: np.ndarray  # Rows x members.
    orders: np.ndarray | None = None  # Rows x members, best first.
    offset: np.ndarray | None = None  # Rows (x classes), added to the weighted sum.
    tilt: np.ndarray | None = None  # A factor for each class, which moves the threshold.
    votes: bool = False  # Each member casts one vote for its likeliest class.

    def combine(self, outputs: np.ndarray) -> np.ndarray:
        """Predictions, or rows x classes probabilities."""
        weights = np.broadcast_to(self.weights, outputs.shape[:2])
        combined = np.einsum(
            "nm,nm...->n...", weights, as_votes(outputs) if self.votes else outputs
        )
        if self.offset is not None:
            combined += self.offset
        if combined.ndim == 1:
            return combined
        combined = combined if self.tilt is None else combined * self.tilt
        combined = np.maximum(combined, LEAST_PROBABILITY)
        return (combined / combined.sum(axis=1, keepdims=True)).round(DECIMALS)


class Chooser:
    """What a fitted method predicts with."""

    def choose(self, inputs: np.ndarray, outputs: np.ndarray | None = None) -> Choice:
        raise NotImplementedError

    @property
    def consulted(self) -> np.ndarray | None:
        """A mask of the members whose outputs `choose` needs, if any. It weights no others."""
        return None

    def plain(self) -> "Chooser":
        """What a saved model holds of it."""
        return self

    def used(self, n_members: int) -> np.ndarray:
        """A mask of the members that some row may need."""
        plain = self.plain()
        if isinstance(plain, Within):
            return plain.widened(plain.chooser.used(int(plain.kept.sum())))
        used = plain.choice.weights[0] != 0 if isinstance(plain, Fixed) else plain.consulted
        return np.broadcast_to(True if used is None or not used.any() else used, n_members)


@dataclass
class Fixed(Chooser):
    """One choice for all rows."""

    choice: Choice

    def choose(self, inputs: np.ndarray, outputs: np.ndarray | None = None) -> Choice:
        return self.choice


@dataclass
class Tilted(Chooser):
    """Another's choices, at a moved threshold."""

    chooser: Chooser
    tilt: np.ndarray

    def choose(self, inputs: np.ndarray, outputs: np.ndarray | None = None) -> Choice:
        choice = self.chooser.choose(inputs, outputs)
        return replace(choice, tilt=self.tilt) if choice.tilt is None else choice

    @property
    def consulted(self) -> np.ndarray | None:
        return self.chooser.consulted

    def plain(self) -> "Tilted":
        return Tilted(self.chooser.plain(), self.tilt)


@dataclass
class Within(Chooser):
    """The choices of one that knows only some of the pool's members."""

    chooser: Chooser
    kept: np.ndarray  # A mask of those.

    def widened(self, own: np.ndarray) -> np.ndarray:
        """From a last axis of the kept members to one of all, with zeros for the others."""
        whole = np.zeros((*own.shape[:-1], len(self.kept)), own.dtype)
        whole[..., self.kept] = own
        return whole

    def choose(self, inputs: np.ndarray, outputs: np.ndarray | None = None) -> Choice:
        if self.kept.all():
            return self.chooser.choose(inputs, outputs)
        choice = self.chooser.choose(inputs, None if outputs is None else outputs[:, self.kept])
        return replace(choice, weights=self.widened(choice.weights), orders=None)

    @property
    def consulted(self) -> np.ndarray | None:
        own = self.chooser.consulted
        return None if own is None else self.widened(own)

    def plain(self) -> "Within":
        return Within(self.chooser.plain(), self.kept)


@dataclass
class Selector(Chooser):
    """A method. Its fields are its settings; what it learns is plain arrays."""

    tasks: ClassVar[tuple[Task, ...]] = ("regression", "classification")

    # By keyword only, so that a subclass's own fields come first.
    seed: int = field(default=0, kw_only=True)
    threads: int = field(default=1, kw_only=True)

    def fit(self, evidence: Evidence) -> Self:
        raise NotImplementedError

    @property
    def consulted(self) -> np.ndarray | None:
        """All members, unless a subclass needs fewer."""
        return np.array([True])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Its settings, as scikit-learn's searches ask for them."""
        names = signature(type(self)).parameters.keys() - {"seed", "threads"}
        return {name: getattr(self, name) for name in sorted(names) if hasattr(self, name)}

    def set_params(self, **settings: Any) -> Self:
        """It is built again, so what `__post_init__` derives follows the settings."""
        if extra := settings.keys() - self.get_params():
            raise InputError(
                f"{type(self).__name__} has no parameter '{min(extra)}'. "
                f"Its parameters are the fields of a @dataclass: {[*self.get_params()]}."
            )
        kept = {name: getattr(self, name) for name in signature(type(self)).parameters}
        vars(self).update(vars(type(self)(**kept | settings)))
        return self

    def __sklearn_clone__(self) -> Self:
        """A selector need not follow scikit-learn's rules for constructors."""
        return deepcopy(self)


class StaticSelector(Selector):
    """A method whose `fit` leaves one `choice` for all rows."""

    choice: Choice

    @property
    def consulted(self) -> None:
        return None

    def choose(self, inputs: np.ndarray, outputs: np.ndarray | None = None) -> Choice:
        return self.choice

    def plain(self) -> Fixed:
        return Fixed(self.choice)
