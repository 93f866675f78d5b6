"""From a fitted ensemble to a model that holds nothing of desip's."""

import io
import pickle
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from types import FunctionType
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

from desip.ensemble import Ensemble
from desip.estimators.serving import combining
from desip.estimators.serving.feeding import plain_steps
from desip.estimators.serving.members import plain_member
from desip.estimators.serving.parts import impossible, step
from desip.pools.adapter import AsArray
from desip.pools.members import Member
from desip.selection.evidence import Choice, Fixed, Tilted, Within


class _Inspector(pickle.Pickler):
    """Visits all that a pickle would hold, and stops at any of desip's code."""

    def persistent_id(self, part: Any) -> str | None:
        if not isinstance(part, type | FunctionType):
            return None
        if str(part.__module__).partition(".")[0] == "desip":
            raise impossible(
                f"its pool holds desip's {part.__qualname__}",
                "Select from scikit-learn's models, or from the pool 'trees' or 'networks'",
            )
        return part.__qualname__  # A user's function need not be one that pickle can name.


def _static(ensemble: Ensemble) -> tuple[Ensemble, Choice]:
    """With only the members that have a weight."""
    if ensemble.features is not None:
        raise impossible(
            "its members are columns of predictions",
            "Apply the weights from `selection(X)` to those columns",
        )
    if ensemble.native:
        raise impossible(
            "the members of the pool 'mixed' are desip's own",
            "Select from scikit-learn's models, or from the pool 'trees' or 'networks'",
        )
    chooser = ensemble.chooser
    while isinstance(chooser, Within | Tilted):
        chooser = chooser.chooser
    if not isinstance(chooser.plain(), Fixed):
        raise impossible(
            f"its method, {type(chooser).__name__}, chooses anew for each row",
            "Use a static method such as 'greedy', 'stacking' or pruning",
        )
    small = ensemble.keep(np.flatnonzero(ensemble.used))
    return small, small.chooser.choose(np.empty((1, 0)))


def _labelled(member: Member, classes: np.ndarray | None) -> Member:
    if classes is None or member.labels is None:
        return replace(member, labels=classes)
    return replace(member, labels=classes[member.labels])


def to_sklearn(ensemble: Ensemble, kinds: Mapping[str, str]) -> Any:
    """`kinds` are those of the columns of `X`, by name."""
    ensemble, choice = _static(ensemble)
    pool, classes, votes = ensemble.members, ensemble.classes, ensemble.votes or choice.votes
    if classes is not None and len(classes) == 1:
        return DummyClassifier().fit([[0]], classes)
    members, steps = pool.members, pool.steps
    if ensemble.encoded:  # Its members know the classes by their indices.
        members = [_labelled(one, classes) for one in members]
        steps = [ensemble.feeder, *steps]
    fed = steps[-1] if steps and isinstance(steps[-1], AsArray) else AsArray(None, 0, False)
    models = [plain_member(one, fed.width, votes) for one in members]

    if combining.is_average(members, choice, classes, votes):
        if all(one.bare_tree for one in members):  # A forest checks its own input.
            steps, last = steps[:-1], [combining.forests(models, choice.weights[0], fed, classes)]
        else:
            last = [combining.voting(models, choice.weights[0], classes)]
        if classes is not None and choice.tilt is not None:
            last = [step(last[0].predict_proba), *combining.deciding(choice.tilt, classes)]
    elif classes is None:
        last = [combining.stacking(models, choice)]
    else:
        last = combining.summing(members, models, choice, classes, votes)
        last += combining.deciding(choice.tilt, classes)
    *before, final = *plain_steps(steps, kinds), *last
    model = deepcopy(make_pipeline(*before, final) if before else final)
    _Inspector(io.BytesIO()).dump(model)
    return model
