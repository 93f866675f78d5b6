"""The members' weighted average or vote, in the plainest form that predicts the same."""

from fractions import Fraction
from functools import partial
from math import lcm
from operator import methodcaller
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import LabelEncoder, normalize
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor
from sklearn.utils import Bunch

from desip.estimators.serving.feeding import expecting
from desip.estimators.serving.members import is_tree, predicts_a_column
from desip.estimators.serving.parts import as_fitted, step
from desip.pools.adapter import AsArray, last_step
from desip.pools.members import Member
from desip.selection.evidence import DECIMALS, LEAST_PROBABILITY, Choice

_MOST_COPIES = 1000  # Of one member, if its weight is a count.
_SMOOTH = ("sklearn.linear_model.", "sklearn.neural_network.")  # Their probabilities never tie.


def _whole(weights: np.ndarray) -> np.ndarray:
    """As whole numbers if they are shares of a count, so that rounding decides no tied vote."""
    ratios = weights / weights.min()
    scale = lcm(*(Fraction(ratio).limit_denominator(_MOST_COPIES).denominator for ratio in ratios))
    counts = ratios * min(scale, _MOST_COPIES)
    return counts.round() if np.allclose(counts, counts.round(), 1e-12, 0) else weights


def _named(models: list[Any]) -> list[tuple[str, Any]]:
    return [(f"member {place}", model) for place, model in enumerate(models)]


def _holding(whole: Any, **attributes: Any) -> Any:
    named = Bunch(**dict(whole.estimators))
    return as_fitted(whole, estimators_=[*named.values()], named_estimators_=named, **attributes)


def voting(models: list[Any], weights: np.ndarray, classes: np.ndarray | None) -> Any:
    """skl2onnx needs the weights as an array, and `flatten_transform` off."""
    counts = _whole(weights) if np.ptp(weights) else None
    if classes is None:
        return _holding(ensemble.VotingRegressor(_named(models), weights=counts))
    whole = ensemble.VotingClassifier(
        _named(models), voting="soft", weights=counts, flatten_transform=False
    )
    return _holding(whole, classes_=classes, le_=as_fitted(LabelEncoder(), classes_=classes))


def _forest(trees: list[Any], fed: AsArray, classes: np.ndarray | None) -> Any:
    extra = isinstance(trees[0], ExtraTreeRegressor | ExtraTreeClassifier)
    task = "Regressor" if classes is None else "Classifier"
    forest = getattr(ensemble, ("ExtraTrees" if extra else "RandomForest") + task)(len(trees))
    own = {name: getattr(trees[0], name) for name in forest.estimator_params}
    forest.set_params(**own | {"random_state": None})
    labels = {} if classes is None else {"classes_": classes, "n_classes_": len(classes)}
    as_fitted(forest, estimator_=forest.estimator, estimators_=trees, n_outputs_=1, **labels)
    return expecting(forest, fed)


def forests(trees: list[Any], weights: np.ndarray, fed: AsArray, classes: np.ndarray | None) -> Any:
    """One forest, or one for each weight."""
    groups = {one: np.flatnonzero(weights == one) for one in weights.tolist()}
    each = [_forest([trees[place] for place in own], fed, classes) for own in groups.values()]
    if len(each) == 1:
        return each[0]
    return voting(each, np.array([one * len(own) for one, own in groups.items()]), classes)


def is_average(
    members: list[Member], choice: Choice, classes: np.ndarray | None, votes: bool
) -> bool:
    """Whether `voting` and `forests` can give it, apart from a moved threshold."""
    weights = choice.weights[0]
    if (choice.offset is not None and choice.offset.any()) or weights.min() < 0:
        return False
    if classes is None:
        columns = any(predicts_a_column(one.model) for one in members)
        return abs(weights.sum() - 1) < 1e-12 and not columns
    if not all(np.array_equal(one.classes, classes) for one in members):  # type: ignore[arg-type]
        return False
    others = [one for one in members if not is_tree(one)]
    if any(votes or one.votes or not hasattr(one.model, "predict_proba") for one in others):
        return False
    homes = (type(last_step(one.model)).__module__ for one in others)
    return not others or any(home.startswith((*_SMOOTH, "desip.pools.")) for home in homes)


def stacking(models: list[Any], choice: Choice) -> Any:
    offset = 0.0 if choice.offset is None else float(choice.offset[0])
    line = as_fitted(
        LinearRegression(), coef_=choice.weights[0], intercept_=offset, n_features_in_=len(models)
    )
    whole = ensemble.StackingRegressor(_named(models), LinearRegression(), cv="prefit")
    return _holding(whole, final_estimator_=line, stack_method_=["predict"] * len(models))


def _outputs(member: Member, model: Any, classes: np.ndarray, votes: bool) -> Any:
    """The steps from a member's inputs to its share for each class."""
    own, count = member.classes, len(classes)
    if member.votes or own is None or not hasattr(model, "predict_proba"):
        labels = np.asarray(classes if member.labels is None else range(len(member.labels)))
        meant = classes if member.labels is None else member.labels
        steps = [
            step(model.predict),
            step(np.ravel),
            step(as_fitted(LabelEncoder(), classes_=labels).transform),
            step(partial(np.take, 1.0 * (meant[:, None] == classes)), axis=0),
        ]
        return make_pipeline(*steps)
    steps = [
        step(model.predict_proba),
        step(np.asarray, dtype=np.float32),  # As desip holds them, which decides near ties.
        step(np.dot, b=1.0 * (own[:, None] == classes)),
    ]
    vote = [step(np.argmax, axis=1), step(partial(np.take, np.eye(count)), axis=0)]
    return make_pipeline(*steps, *(vote if votes else []))


def summing(
    members: list[Member], models: list[Any], choice: Choice, classes: np.ndarray, votes: bool
) -> list[Any]:
    """Steps to the weighted sum of the members' shares, for those that `voting` cannot take."""
    each = [_outputs(*pair, classes, votes) for pair in zip(members, models, strict=True)]
    weights = np.kron(choice.weights.T, np.eye(len(classes)))
    offset = [] if choice.offset is None else [step(partial(np.add, choice.offset))]
    union = FeatureUnion(_named(each)).set_output(transform="default")
    return [union, step(np.dot, b=weights), *offset]


def deciding(tilt: np.ndarray | None, classes: np.ndarray) -> list[Any]:
    """Steps from summed shares to a classifier with the answers of `Choice.combine`."""
    slopes = np.array([[-1.0, 1]]) if len(classes) == 2 else np.eye(len(classes))
    # The softmax of the logarithms gives the probabilities back.
    softmax = as_fitted(
        LogisticRegression(),
        coef_=slopes,
        intercept_=np.zeros(len(slopes)),
        classes_=classes,
        n_features_in_=len(classes),
    )
    return [
        *([] if tilt is None else [step(partial(np.multiply, tilt))]),
        step(partial(np.maximum, LEAST_PROBABILITY)),
        step(normalize, norm="l1"),
        step(methodcaller("round", DECIMALS)),
        step(partial(np.maximum, np.finfo(float).tiny)),
        step(np.log),
        softmax,
    ]
