"""scikit-learn estimators over the pools and the selection methods."""

# ruff: noqa: F401
from desip.estimators.adaptive import AdaptiveClassifier, AdaptiveRegressor
from desip.estimators.criterion import CriterionClassifier
from desip.estimators.networks import NetworkBagRegressor, NetworkMixClassifier
from desip.estimators.pruned import DESIPRegressor, PrunedClassifier, PrunedRegressor
