"""The settings that vary a method, under the same keys in a config and in an estimator."""

import inspect
from collections.abc import Mapping
from dataclasses import fields, replace
from pkgutil import resolve_name
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, PositiveInt, ValidationError

from desip.core.errors import InputError, unknown
from desip.core.importing import imported
from desip.core.targets import Task
from desip.selection.budget.limit import Costs, checked_costs, checked_limit
from desip.selection.method import Method
from desip.selection.pruning import keywords

_RENAMED = {"metric": "distance"}  # From these keys to the selectors' fields.
_OF_ANY_METHOD = {"voting", "budget", "costs"}

Limit = Annotated[float | None, BeforeValidator(checked_limit)]
CheckedCosts = Annotated[Costs, BeforeValidator(checked_costs)]


class Settings(BaseModel):
    """None leaves a setting as the method has it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    parameters: dict[str, Any] | None = None
    size: Literal["auto"] | int | float | None = None
    n_neighbors: PositiveInt | None = None
    metric: Literal["manhattan", "euclidean", "mahalanobis", "outputs"] | None = None
    relevant_only: bool | None = None
    frienemy: bool | None = None
    as_deslib: bool | None = None
    rounds: PositiveInt | None = None
    correct: bool | None = None
    voting: Literal["soft", "hard"] | None = None
    budget: Limit = None
    costs: CheckedCosts = None


def parse_settings(name: str, given: Mapping[str, Any]) -> Settings:
    if extra := [key for key in given if key not in Settings.model_fields]:
        raise unknown("setting", str(extra[0]), Settings.model_fields)
    try:
        return Settings(**given)
    except ValidationError as error:
        problems = "; ".join(f"{one['loc'][0]}: {one['msg']}" for one in error.errors())
        raise InputError(f"Method '{name}' has a wrong setting. {problems}.") from None


def varied(name: str, base: Method, settings: Settings, task: Task) -> Method:
    own = Settings.model_fields.keys() - _OF_ANY_METHOD
    given = settings.model_dump(exclude_none=True, include=own)
    taken = {field.name for field in fields(resolve_name(str(base.selector)))}
    if extra := [key for key in given if _RENAMED.get(key, key) not in taken]:
        raise InputError(f"Method '{name}' does not take {', '.join(sorted(extra))}.")
    method = base.with_settings(**{_RENAMED.get(key, key): value for key, value in given.items()})
    if settings.voting and task == "classification":
        method = replace(method, votes=settings.voting == "hard", votes_for_labels=False)
    if method.ordered:
        path = method.settings["ordering"]
        ordering, parameters = imported(path), method.settings.get("parameters", {})
        try:
            inspect.signature(ordering).bind(None, None, **keywords(ordering, 0, parameters))
        except TypeError as error:
            raise InputError(
                f"Method '{name}' cannot call {path}(outputs, targets, ...): {error}"
            ) from error
    return method.within(settings.budget, settings.costs)
