"""The one fit path: train a pool, fit a selector on its outputs, and predict.

The estimators and `desip fit` call `fit_ensemble`. The workflow's stages call its three steps one
by one, so that a study measures what a user ships.
"""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from desip.core.arrays import blocks, count_rows, take_rows
from desip.core.folds import Sampling, validation_rows
from desip.core.metrics import find_metric
from desip.core.progress import between
from desip.core.targets import as_votes
from desip.data.effects import Supervision
from desip.data.splits import tying_rows
from desip.pools.costs import costs_of
from desip.pools.foresight import check_costs
from desip.pools.members import Members
from desip.pools.outputs import PoolOutputs
from desip.pools.pool import Pool, Training
from desip.selection.budget.limit import FIT_WITHIN
from desip.selection.evidence import Choice, Chooser, Evidence, Fixed, Selector, Within
from desip.selection.method import Method
from desip.selection.shapes import check_choice
from desip.selection.threshold import with_threshold

if TYPE_CHECKING:
    from desip.data.frames import FrameEncoder, FrameValues, Key

_ROWS_AT_ONCE, _OUTPUTS_AT_ONCE = 100_000, 2**24


def holds_out(pool: Pool, method: Method) -> bool:
    """Whether a third of the rows is kept from the pool."""
    return pool.needs_validation or method.needs_validation


def train_pool(pool: Pool, training: Training, hold_out: bool) -> tuple[Members, PoolOutputs]:
    validation = validation_rows(training.y, training.seed, training.sampling) if hold_out else None
    training = replace(training, validation=validation, **pool.own)
    return resolve_name(pool.trainer)(training, **pool.settings)


def fit_selector(
    method: Method, evidence: Evidence, seed: int, threads: int = 1, costs: Any = None
) -> Chooser:
    """A method with a budget needs the members' `costs`."""
    given = method.selector
    kind = resolve_name(given) if isinstance(given, str) else type(given)

    def fit(evidence: Evidence) -> Selector:
        selector = kind(**method.settings) if isinstance(given, str) else deepcopy(given)
        selector.seed, selector.threads = seed, threads
        selector.fit(evidence)
        return selector

    def tuned(evidence: Evidence) -> Chooser:
        evidence = evidence if method.in_batches else evidence.in_memory()
        return fit(evidence) if built_in else with_threshold(fit, evidence, seed)

    built_in = kind.__module__.startswith("desip.")  # These see to their own thresholds.
    if built_in and evidence.out_of_bag is not None and not evidence.rank_in_sample:
        evidence = replace(evidence, in_sample=None)  # None of them reads this second copy.
    evidence = evidence.voted() if method.votes else evidence
    if method.budget is None:
        return tuned(evidence)
    method.budget.check_affordable(costs)
    return resolve_name(FIT_WITHIN)(tuned, evidence, costs, method.budget.room, seed)


def cast(outputs: np.ndarray, votes: bool) -> np.ndarray:
    """The outputs as a method sees and combines them."""
    return as_votes(outputs) if votes else outputs


@dataclass(frozen=True)
class Ensemble:
    """Fitted members and the way to choose among them."""

    members: Members
    chooser: Chooser
    classes: np.ndarray | None  # None for regression.
    encoder: "FrameEncoder | None"  # None if neither the members nor the chooser read inputs.
    encoded: bool  # The members get the inputs, and not `X` as given.
    votes: bool = False
    scale: bool = True  # The chooser's inputs are standardised.
    features: "list[Key] | None" = None  # The encoder's columns, if others hold the outputs.
    native: bool = False  # The members get the values from which the inputs are made.

    @property
    def feeder(self) -> "FrameValues | None":
        """What `X` passes before it reaches the members."""
        return _feeder(self.encoder, self.encoded, self.native)

    @property
    def used(self) -> np.ndarray:
        """A mask of the members that some row may need."""
        return self.chooser.used(len(self.members))

    @property
    def columns(self) -> "set[Key] | None":
        """The only columns that predicting reads, if the members' outputs are columns too."""
        if self.features is None:
            return None
        models = self.members.keep(np.flatnonzero(self.used)).models
        return {*self.features, *(key for model in models for key in model.columns)}

    def choices(self, X: Any) -> Iterator[Choice]:
        """One for each part of the rows, with weights for every row."""
        for part in self._parts(X):
            choice = self._choose(*self._views(part))[0]
            shape = count_rows(part), len(self.members)
            yield replace(choice, weights=np.broadcast_to(choice.weights, shape))

    def predict(self, X: Any) -> np.ndarray:
        """Amounts, or rows x classes probabilities. Only the chosen members are called."""
        combined = []
        for part in self._parts(X):
            fed, inputs = self._views(part)
            choice, outputs = self._choose(fed, inputs)
            if outputs is None:
                members, wanted = self.members, choice.weights != 0
                if (used := wanted.any(axis=0)).any() and not used.all():
                    members, wanted = members.keep(np.flatnonzero(used)), wanted[:, used]
                    choice = replace(choice, weights=choice.weights[:, used], orders=None)
                outputs = cast(members.outputs(fed, wanted), self.votes)
            combined.append(choice.combine(outputs))
        return np.concatenate(combined)

    def keep(self, kept: np.ndarray) -> Self:
        """A static ensemble without its other members. These are numbered afresh, in order."""
        choice = self.chooser.choose(np.empty((1, 0)))
        orders = None if choice.orders is None else np.arange(len(kept))[None]
        fixed = Fixed(replace(choice, weights=choice.weights[:, kept], orders=orders))
        return replace(self, members=self.members.keep(kept), chooser=fixed)

    def frozen_members(self) -> Members:
        """The members as a pool that takes `X` as given, and predicts the labels themselves."""
        if not self.encoded:
            return self.members
        members = [replace(one, labels=self.classes) for one in self.members.members]
        return Members(members, [self.feeder, *self.members.steps])

    def lean(self) -> Self:
        """Without the models that a budget left out, which keep their places."""
        if not isinstance(self.chooser, Within) or self.used.all():
            return self
        return replace(self, members=self.members.only(self.used))

    def plain(self) -> Self:
        """What predicting needs and no more, as plain arrays where it can be."""
        small = replace(self, chooser=self.chooser.plain())
        while isinstance(within := small.chooser, Within):
            members = small.members.keep(np.flatnonzero(within.kept))
            small = replace(small, members=members, chooser=within.chooser)
        if isinstance(small.chooser, Fixed) and small.chooser.choice.weights.any():
            small = small.keep(np.flatnonzero(small.chooser.choice.weights[0]))
        if isinstance(small.chooser, Fixed) and small.features:
            small = replace(small, encoder=None, features=[])
        return replace(small, members=small.members.with_plain_trees(complete=self.encoded))

    def _parts(self, X: Any) -> Iterator[Any]:
        cells = len(self.members) * (1 if self.classes is None else len(self.classes))
        rows, size = np.arange(count_rows(X)), min(_ROWS_AT_ONCE, _OUTPUTS_AT_ONCE // cells + 1)
        for part in blocks(len(rows), size):
            yield X if len(rows) <= size else take_rows(X, rows[part])

    def _views(self, X: Any) -> tuple[Any, np.ndarray]:
        if self.features is None:
            return _views(X, self.encoder, self.feeder, self.scale)
        from desip.data.frames import as_table, picked

        X = as_table(X)
        return X, _views(picked(X, self.features), self.encoder, None, self.scale)[1]

    def _choose(self, fed: Any, inputs: np.ndarray) -> tuple[Choice, np.ndarray | None]:
        outputs, classes = None, () if self.classes is None else (len(self.classes),)
        if (consulted := self.chooser.consulted) is not None:
            outputs = cast(self.members.outputs(fed, consulted[None]), self.votes)
        choice = self.chooser.choose(inputs, outputs)
        check_choice(choice, (len(inputs), len(self.members), *classes))
        return choice, outputs


def _feeder(encoder: "FrameEncoder | None", encoded: bool, native: bool) -> "FrameValues | None":
    if encoder is None or not encoded:
        return None
    return encoder.native() if native else encoder


def _views(
    X: Any,
    encoder: "FrameEncoder | None",
    feeder: "FrameValues | None",
    scale: bool,
    supervision: Supervision | None = None,
) -> tuple[Any, np.ndarray]:
    """What the members get, and the inputs that the chooser gets."""
    if encoder is None:
        return X, np.empty((count_rows(X), 0))
    inputs = (encoder if scale else encoder.unscaled()).transform(X, supervision)
    if feeder is None:
        return X, inputs
    return inputs if scale and feeder is encoder else feeder.transform(X, supervision), inputs


def fit_ensemble(
    X: Any,
    targets: np.ndarray,
    classes: np.ndarray | None,
    pool: Pool,
    method: Method,
    seed: int,
    threads: int = 1,
    *,
    sampling: Sampling,
    scoring: Any = None,
    scale: bool = True,
) -> Ensemble:
    """`targets` are amounts, or indices into the labels in `classes`."""
    # The stages do without pandas.
    from desip.data.frames import FrameEncoder, as_table, comparable, picked

    metric = find_metric(scoring, classes)  # A wrong one stops before any training.
    method, pool = method.under(metric), pool.under(metric)
    given = pool.settings.get("given")  # The members, if columns of `X` hold their outputs.
    if method.budget:
        check_costs(method.budget, pool, classes is not None, [*given.members] if given else [])
    table, outputs, features = None, None, None
    reads_inputs, by_label = pool.encoded or method.dynamic, not pool.encoded
    if given:
        table = as_table(X)
        X, outputs = picked(table, given.features), given.outputs(table)
        features = given.features if method.dynamic else []
        reads_inputs, by_label = bool(features), False
    sampling = tying_rows(sampling, lambda: comparable(X), targets, outputs)
    del outputs  # The pool reads them again.
    supervision = Supervision(targets, classes is not None, seed, sampling)
    encoder = FrameEncoder.fit(X, supervision) if reads_inputs else None
    n_inputs = len(encoder.encoder.variable) if encoder else 0
    pool.check(len(targets), n_inputs, 0 if classes is None else len(classes), method)
    feeder = _feeder(encoder, pool.encoded, pool.native)
    fed, inputs = _views(X, encoder, feeder, scale, supervision)
    y, labels = targets, classes
    if classes is not None:
        labels = classes if by_label else np.arange(len(classes))
        y = labels[targets]
    variable = encoder.encoder.variable if encoder else None
    kinds = encoder.kinds(X) if encoder and pool.native else None
    fed = fed if table is None else table
    training = Training(fed, y, labels, variable, seed, threads, sampling, kinds=kinds)
    trained = 0.0 if given else 0.85 if pool.native else 0.5  # About its share of the time.
    with between(0, trained):
        members, known = train_pool(pool, training, holds_out(pool, method))
    if members.classes is not None and by_label:  # Fitted members may know more classes.
        classes, targets = members.classes, np.searchsorted(members.classes, y)
    evidence = known.evidence(inputs, targets, sampling, find_metric(scoring, classes, targets))
    costs = method.budget and costs_of(method.budget, members, fed)
    with between(trained, 1):
        selector = fit_selector(method, evidence, seed, threads, costs)
    return Ensemble(
        members,
        selector,
        classes,
        encoder,
        pool.encoded,
        method.votes,
        scale,
        features,
        pool.native,
    )
