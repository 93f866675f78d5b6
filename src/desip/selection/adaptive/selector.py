"""Static weights, plus whichever local changes prove themselves on rows they did not see."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from desip.parallel import serial_blas, thread_map
from desip.selection.adaptive.blending import blend, confidence, cross_validated
from desip.selection.adaptive.kernels import KernelResiduals
from desip.selection.adaptive.local import NEIGHBOURS, averagers, by_agreement, by_local_error
from desip.selection.adaptive.residuals import Residuals
from desip.selection.adaptive.static import FOLDS, static_weights, worth_calling
from desip.selection.evidence import Choice, Evidence, Rows, Selector, equal_weights, residuals
from desip.selection.neighbours import Neighbours
from desip.selection.relevance import relevance

TUNING_ROWS = 2500
KERNEL_ROWS = 5000
REWEIGHTINGS = 1 + len(NEIGHBOURS)  # The first candidates: they move weight between members.


def _unit_scale(points: np.ndarray) -> float:
    return 1 / (np.sqrt(points[:KERNEL_ROWS].var(axis=0).sum()) or 1)


def _by_class(outputs: np.ndarray) -> np.ndarray:
    return outputs.reshape(*outputs.shape[:2], -1)


@dataclass
class Adaptive(Selector):
    correct: bool = True  # Add an estimate of the local residual to the weighted sum.

    @property
    def consulted(self) -> np.ndarray:
        return self.weights > 0

    def fit(self, evidence: Evidence) -> Self:
        rng = np.random.default_rng(self.seed)
        order = rng.permutation(len(evidence.held_out))
        rows, tuning = evidence.held_out[order], np.arange(min(len(order), TUNING_ROWS))
        outputs, members = _by_class(rows.outputs), evidence.members
        wanted = (
            rows.targets[:, None]
            if rows.outputs.ndim == 2
            else np.eye(outputs.shape[2])[rows.targets]
        )
        average = outputs.mean(axis=1, dtype=float)
        with serial_blas():
            if evidence.out_of_bag is None or evidence.in_sample is None:
                weights, by_fold, base = static_weights(rows, wanted, rng)
                own_weights = by_fold[tuning % FOLDS]
                known = Residuals((wanted - base)[:, None], np.ones((len(tuning), 1)))
            else:  # A third of the rows each is too few to tell bagged members apart overall.
                weights, base = np.full(members, 1 / members), average
                own_weights = equal_weights(evidence.out_of_bag[order[tuning]])
                fitted = evidence.in_sample[order]
                known = Residuals(
                    -_by_class(residuals(fitted.outputs, fitted.targets)), own_weights
                )
            errors = _by_class(residuals(evidence.ranked.outputs, evidence.ranked.targets))
            self.errors = np.einsum("nmc,nmc->nm", errors, errors)[order]
            groups = self._candidates(rows, base, own_weights, known)

            changes, left = np.hstack(groups), (wanted - base)[tuning]
            ours = left - cross_validated(changes, left, REWEIGHTINGS)
            plain = (wanted - average)[tuning]
            trust = confidence(ours, plain)
            shares = trust * blend(changes, left, REWEIGHTINGS)

        remaining = trust * ours + (1 - trust) * plain
        self.gain = float(1 - (remaining**2).sum() / (plain**2).sum()) if plain.any() else 0.0
        self.weights = worth_calling(trust * weights + (1 - trust) / members)
        self.shares, *by_kernel = np.split(shares, np.cumsum([one.shape[1] for one in groups[:-1]]))
        for kernel, own in zip(self.kernels, by_kernel, strict=True):
            kernel.blend(own)
        return self

    def _candidates(
        self, rows: Rows, base: np.ndarray, weights: np.ndarray, known: Residuals
    ) -> list[np.ndarray]:
        """Fit every change to `base`, and return what each would do to the left-out tuning rows."""
        self.centre, self.level, self.trend_scale = (
            rows.inputs.mean(axis=0),
            base.mean(axis=0),
            _unit_scale(base),
        )
        stretches = np.ones_like(self.centre), np.sqrt(relevance(rows.inputs, base))
        self.stretches = np.array(
            [one * _unit_scale(rows.inputs[:KERNEL_ROWS] * one) for one in stretches]
        )
        smooth, near, trend = self._spaces(rows.inputs, base)

        tuning, outputs = np.arange(len(weights)), _by_class(rows.outputs)[: len(weights)]
        self.index, self.residuals = Neighbours(near, euclidean=True), known.final(known.columns)
        nearby = averagers(self.index, near[tuning], tuning, self.threads)
        moved = [by_agreement(weights, outputs, base[tuning])]
        moved += [by_local_error(weights, average @ self.errors) for average in nearby]
        changes = [np.vecmat(own - weights, outputs) for own in moved]
        if outputs.shape[2] > 1:
            changes[0][:] = 0  # Among classifiers, agreement only sharpens the same vote.
        changes += [known.held_out(average @ known.columns) * self.correct for average in nearby]
        self.kernels = [KernelResiduals(points) for points in smooth if self.correct]

        def fit_kernel(space: int) -> np.ndarray:
            return self.kernels[space].fit(smooth[space][:KERNEL_ROWS], trend[:KERNEL_ROWS], known)

        return [
            np.stack(changes, axis=1),
            *thread_map(fit_kernel, range(len(self.kernels)), self.threads),
        ]

    def _spaces(
        self, inputs: np.ndarray, base: np.ndarray
    ) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        """Two spaces for the kernels, one for the neighbours, and the scaled prediction."""
        plain, relevant = (inputs - self.centre) * self.stretches[:, None]
        trend = (base - self.level) * self.trend_scale
        return [plain, 0.7 * np.hstack([relevant, trend])], relevant, trend

    def choose(self, inputs: np.ndarray, outputs: np.ndarray | None = None) -> Choice:
        outputs = np.asarray(outputs)
        by_class = _by_class(outputs)
        base = np.einsum("m,nmc->nc", self.weights, by_class)
        smooth, near, trend = self._spaces(inputs, base)
        agreeing, by_error, by_residual = np.split(self.shares, [1, REWEIGHTINGS])
        weights = np.tile(self.weights * (1 - agreeing - by_error.sum()).clip(0), (len(base), 1))
        offset = np.zeros_like(base)
        if agreeing.any():
            weights += agreeing * by_agreement(self.weights, by_class, base)
        if by_error.any() or by_residual.any():
            nearby = averagers(self.index, near, None, self.threads)
            for average, moved, corrected in zip(nearby, by_error, by_residual, strict=True):
                if moved:
                    weights += moved * by_local_error(self.weights, average @ self.errors)
                offset += corrected * (average @ self.residuals)

        def smoothed(space: int) -> np.ndarray:
            return self.kernels[space].predict(smooth[space], trend)

        with serial_blas():
            offset += sum(thread_map(smoothed, range(len(self.kernels)), self.threads))
        return Choice(weights, offset=offset[:, 0] if outputs.ndim == 2 else offset)
