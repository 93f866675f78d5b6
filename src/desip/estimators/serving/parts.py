"""What the exported models are put together from."""

from collections.abc import Callable
from typing import Any

from sklearn.preprocessing import FunctionTransformer

from desip.core.errors import InputError


def as_fitted(estimator: Any, **attributes: Any) -> Any:
    vars(estimator).update(attributes)
    return estimator


def step(function: Callable, **keywords: Any) -> FunctionTransformer:
    """It gives what `function` gives, whatever `transform_output` is set to."""
    return FunctionTransformer(function, kw_args=keywords or None).set_output(transform="default")


def impossible(cause: str, way_out: str) -> InputError:
    return InputError(
        f"There is no scikit-learn model with these predictions: {cause}. {way_out}, "
        "or serve the model with `desip.save` and `desip.load`."
    )
