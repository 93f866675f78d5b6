"""Single members as scikit-learn's estimators."""

import warnings
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from desip.core.targets import as_votes
from desip.estimators.serving.feeding import own_columns
from desip.estimators.serving.parts import as_fitted
from desip.pools.adapter import last_step
from desip.pools.bag import Network
from desip.pools.members import Member
from desip.pools.perceptrons import Layers, Perceptron


def _mlp(kind: type, layers: Layers, **classes: np.ndarray) -> Any:
    """One step of training sets the network up, and `layers` then replace its weights."""
    network = kind(hidden_layer_sizes=[*map(len, layers[:-1])], activation="tanh", random_state=0)
    network.partial_fit(np.zeros((1, layers[0].shape[1] - 1)), [0], **classes)
    return as_fitted(
        network,
        coefs_=[layer[:, :-1].T.astype(float) for layer in layers],
        intercepts_=[layer[:, -1].astype(float) for layer in layers],
    )


def _plain_model(model: Any) -> Any:
    if isinstance(model, Network):
        incoming, outgoing = np.split(model.weights, [-model.units - 1])
        return _mlp(MLPRegressor, [incoming.reshape(model.units, -1), outgoing[None]])
    if isinstance(model, Perceptron):
        *hidden, last = model.layers
        if len(last) == 2:  # scikit-learn gives two classes one output.
            last = np.diff(last.astype(float), axis=0)
        return _mlp(MLPClassifier, [*hidden, last], classes=model.classes_)
    return model


def is_tree(member: Member) -> bool:
    """Of classes. Its leaves can hold its vote, so it needs no step to cast one."""
    kind = type(member.model)
    return issubclass(kind, DecisionTreeClassifier) and kind.__module__.startswith("sklearn.tree")


def plain_member(member: Member, width: int, votes: bool) -> Any:
    """It takes what the pool's steps give, which under bagging has `width` columns."""
    model = _plain_model(member.model)
    if is_tree(member):  # desip holds probabilities in single precision, which decides near ties.
        leaves = (model := deepcopy(model)).tree_.value
        shares = leaves if member.votes else leaves.astype(np.float32)
        leaves[:] = as_votes(shares) if votes or member.votes else shares
    if member.columns is None or np.array_equal(member.columns, range(width)):
        return model
    return make_pipeline(own_columns(member.columns, width), model)


def predicts_a_column(model: Any) -> bool:
    """A model that was fitted on a column of targets answers with one, which voting cannot take."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        last = last_step(model)
        return np.ndim(last.predict(np.zeros((1, last.n_features_in_)))) > 1
    return False
