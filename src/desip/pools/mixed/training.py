"""Train each member on every fold, and stop its folds together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from desip.core.errors import InputError
from desip.core.folds import Fold, Sampling, derive_seed, leave_rows_out
from desip.core.losses import Absolute, Logistic, Loss, Squared
from desip.core.parallel import serial_blas, thread_map
from desip.core.progress import over, reach
from desip.core.stopping import best_stage
from desip.data.effects import Supervision
from desip.pools.members import Member, Members
from desip.pools.mixed.features import Features
from desip.pools.mixed.lesson import Learner, Lesson, Stage
from desip.pools.mixed.link import Link
from desip.pools.mixed.members import Bagged, Viewer, calendar_is_nominal, with_calendar
from desip.pools.mixed.portfolio import EFFORTS, FOR_AMOUNTS, FOR_CLASSES
from desip.pools.outputs import PoolOutputs
from desip.pools.pool import Training

_PATIENCE = 3  # Stages without a gain.
_LEAST_GAIN = 1e-4  # Of the loss. Less is not worth the time, or the room in the file.
_USUAL_STAGES = 8  # For the progress bar: a member is about half done after so many.
_REFITS = 2  # With the forward folds, these cost about as much as five plain folds.


def _folds(sampling: Sampling, n_rows: int, seed: int, strata: np.ndarray | None) -> list[Fold]:
    """Rows that cannot be parted as asked must still stop the members, so they are dealt."""
    rng = np.random.default_rng(seed)
    if not (folds := sampling.folds(n_rows, rng, strata) or Sampling().folds(n_rows, rng, strata)):
        raise InputError(f"The pool 'mixed' needs at least 2 rows, and has {n_rows} sample.")
    return folds


def _in_step(
    learner: Learner, lessons: list[Lesson], loss: Loss, seed: int, threads: int
) -> Iterator[list[Stage]]:
    runs = [
        learner.stages(lesson, loss, np.random.default_rng([seed, index]))
        for index, lesson in enumerate(lessons)
    ]
    while len(stages := list(filter(None, thread_map(_advance, runs, threads)))) == len(runs):
        yield stages


def _advance(run: Iterator[Stage]) -> Stage | None:
    return next(run, None)


def _tested(stages: list[Stage]) -> np.ndarray:
    return np.hstack([stage.scores for stage in stages])


@dataclass(frozen=True)
class _Course:
    """What all members share."""

    link: Link
    loss: Loss
    lessons: list[Lesson]  # One for each fold.
    refits: list[Lesson]  # Of all rows, if the folds' models have not seen them all between them.
    wanted: np.ndarray  # Of the tested rows, fold after fold.
    weights: np.ndarray
    threads: int

    def member(self, learner: Learner, seed: int) -> tuple[Bagged, np.ndarray]:
        """With its outputs on the tested rows."""
        loss = Squared() if learner.least_squares else self.loss

        def judged() -> Iterator[tuple[np.ndarray, list[Stage]]]:
            runs = _in_step(learner, self.lessons, loss, seed, self.threads)
            for done, stages in enumerate(runs, 1):
                reach(done / (done + _USUAL_STAGES))
                losses = loss.by_row(_tested(stages), self.wanted)
                yield self.weights * losses.astype(float), stages

        last, best = best_stage(judged(), _PATIENCE, _LEAST_GAIN)
        n_stages, tested = last + 1, _tested(best)
        if self.refits:
            again = _in_step(learner, self.refits, loss, seed, self.threads)
            for stages in islice(again, n_stages):
                best = stages
        member = Bagged([stage.model() for stage in best], self.link, isinstance(loss, Logistic))
        return member, self.link.outputs(tested, member.log_odds)


def _train(training: Training, absolute: bool) -> tuple[Members, PoolOutputs]:
    y, sampling, seed, classes = training.y, training.sampling, training.seed, training.classes
    kinds, classify = np.asarray(training.kinds), classes is not None
    values = with_calendar(training.X, dates := np.flatnonzero(kinds == "date"))
    nominal = np.concatenate([kinds == "nominal", calendar_is_nominal(dates)])
    link = Link.of(y, 0 if classes is None else len(classes), absolute)

    def prepared(fold: Fold) -> tuple[Features, Lesson]:
        own = sampling[fold.train]
        supervision = Supervision(y[fold.train], classify, seed, own)
        features, view = Features.fit(values[fold.train], nominal, supervision)
        weights, test = own.emphasis(len(view)).astype(np.float32), features.view(values[fold.test])
        return features, Lesson(view, link.wanted(y[fold.train]), weights, features.layout, test)

    folds = _folds(sampling, len(y), seed, y if classify else None)
    features, lessons = map(list, zip(*thread_map(prepared, folds, training.threads), strict=True))
    tested = np.concatenate([fold.test for fold in folds])
    refits = []
    if leave_rows_out(folds, len(y)):
        whole, lesson = prepared(Fold(np.arange(len(y)), tested[:0]))
        features, refits = [whole] * _REFITS, [lesson] * _REFITS
    loss = Logistic() if classify else Absolute() if absolute else Squared()
    judges = link.wanted(y[tested]), sampling.emphasis(len(y))[tested]
    course = _Course(link, loss, lessons, refits, *judges, training.threads)

    portfolio, members, outputs = FOR_CLASSES if classify else FOR_AMOUNTS, [], []
    for name, learner in over(portfolio.items(), [EFFORTS.get(name, 1) for name in portfolio]):
        member, own = course.member(learner, derive_seed(seed, name))
        members.append(Member(name, member))
        outputs.append(own[tested.argsort()].astype(np.float32 if classify else float))
    return (
        Members(members, [Viewer(dates, features)], classes, training.threads),
        PoolOutputs.unseen(np.stack(outputs, axis=1), np.sort(tested)),
    )


def train_mixed(training: Training, absolute: bool = False) -> tuple[Members, PoolOutputs]:
    """Amounts are trained for squared or `absolute` error, and classes for log loss."""
    validation = training.validation
    rows = slice(None) if validation is None else ~validation
    X, y, sampling = training.X[rows], training.y[rows], training.sampling[rows]
    taught = replace(training, X=X, y=y, sampling=sampling)
    with serial_blas():
        members, known = _train(taught, absolute)
    if validation is None:
        return members, known
    return members, PoolOutputs.validated(members.outputs(training.X), validation)
