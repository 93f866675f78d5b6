"""scikit-learn estimators over the pools and the selection methods."""

from desip.estimators.adaptive import AdaptiveClassifier, AdaptiveRegressor
from desip.estimators.criterion import CriterionClassifier
from desip.estimators.networks import NetworkBagRegressor, NetworkMixClassifier
from desip.estimators.pruned import DESIPRegressor, PrunedClassifier, PrunedRegressor

__all__ = [
    "AdaptiveClassifier",
    "AdaptiveRegressor",
    "CriterionClassifier",
    "DESIPRegressor",
    "NetworkBagRegressor",
    "NetworkMixClassifier",
    "PrunedClassifier",
    "PrunedRegressor",
]
