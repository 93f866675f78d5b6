"""Choose which members of an ensemble to use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from desip.estimators import *  # noqa: F403

__version__ = "0.1.0"
__all__ = [  # noqa: F405
    "AdaptiveClassifier",
    "AdaptiveRegressor",
    "CriterionClassifier",
    "DESIPRegressor",
    "NetworkBagRegressor",
    "NetworkMixClassifier",
    "PrunedClassifier",
    "PrunedRegressor",
]


def __getattr__(name: str) -> Any:
    # Estimators load on first use, because most workflow jobs never need scikit-learn.
    if name in __all__:
        return getattr(import_module("desip.estimators"), name)
    raise AttributeError(f"module 'desip' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
