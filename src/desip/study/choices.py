"""Turn the names of pools and methods, built in or configured, into what a job needs."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pkgutil import resolve_name
from typing import Any

from desip.data.recipe import Task
from desip.errors import InputError
from desip.pools.limits import check_network, check_pool
from desip.selection.pruning import keywords
from desip.selection.registry import METHODS, Method, pruning, with_desip
from desip.study.config import Config, OwnPool, unknown

_BUILT_IN_POOLS = {"networks": OwnPool(pool="networks"), "trees": OwnPool(pool="trees")}
_USUAL_SIZE = {"regression": 32, "classification": 45}


@dataclass(frozen=True)
class Pool:
    trainer: str  # The import path of a function from `Training` to members and their `Outputs`.
    settings: dict[str, Any]
    members: int  # For planning. An ensemble's default size is a guess.

    @property
    def needs_validation(self) -> bool:
        """Whether its members all see every row, so that nothing else can judge them."""
        return self.trainer.endswith("train_mix")

    def classes(self) -> list[str]:
        return list(_classes(self.settings))

    def check(self, rows: int, inputs: int, classes: int) -> None:
        check_pool(self.members, rows, classes)
        if "hidden" in self.settings:
            check_network(inputs, self.settings["hidden"])


def _classes(spec: Any) -> Iterator[str]:
    if isinstance(spec, dict) and "class" in spec:
        yield spec["class"]
    for part in spec.values() if isinstance(spec, dict) else spec if isinstance(spec, list) else []:
        yield from _classes(part)


def _imported(path: str) -> Any:
    try:
        return resolve_name(path)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(f"Cannot import '{path}': {error}") from error


def _check_model(spec: Any, task: Task) -> None:
    from sklearn.base import is_classifier, is_regressor

    from desip.pools.fitting import build

    try:
        built = build(spec)
    except TypeError as error:
        raise InputError(f"Cannot build the pool: {error}") from error
    wrong = is_classifier if task == "regression" else is_regressor
    for model in built if isinstance(built, list) else [built]:
        if hasattr(model, "__sklearn_tags__") and wrong(model):
            raise InputError(f"{type(model).__name__} cannot be in a pool for {task}.")


def find_pool(name: str, task: Task, config: Config) -> Pool:
    pools = _BUILT_IN_POOLS | config.pools
    if (own := pools.get(name)) is None:
        raise unknown("pool", name, pools)
    size, regression = own.n_estimators or _USUAL_SIZE[task], task == "regression"
    if own.pool == "networks" and regression:
        settings = {"n_estimators": size, "hidden": own.hidden or 5}
        return Pool("desip.pools.bag:train_bag", settings, size)
    if own.pool == "networks":
        return Pool("desip.pools.mixed:train_mix", {"n_estimators": size}, size)

    given, kind = own.model_dump(by_alias=True), "Regressor" if regression else "Classifier"
    spec: Any = given["ensemble"] or given["members"]
    if own.pool == "trees":
        spec = {
            "class": f"sklearn.ensemble.RandomForest{kind}",
            "parameters": {"n_estimators": size},
        }
    elif own.bag:
        parameters = {"estimator": given["bag"], "n_estimators": size}
        spec = {"class": f"sklearn.ensemble.Bagging{kind}", "parameters": parameters}
    size = len(spec) if own.members else spec["parameters"].get("n_estimators", 100)
    pool = Pool("desip.pools.fitting:train_estimators", {"pool": spec}, size)
    if not own.pool:
        for path in pool.classes():
            _imported(path)
        _check_model(given["bag"] or spec, task)
    return pool


def _own_orderings(config: Config) -> dict[str, Method]:
    return with_desip(
        {
            name: pruning(own.ordering, "user").with_settings(batched=False)
            for name, own in config.methods.items()
            if own.ordering
        }
    )


def method_names(config: Config) -> set[str]:
    return {
        *METHODS["regression"],
        *METHODS["classification"],
        *config.methods,
        *_own_orderings(config),
    }


def find_method(name: str, task: Task, config: Config, via: tuple[str, ...] = ()) -> Method | None:
    """None if the method is for the other task."""
    if name not in (known := method_names(config)):
        raise unknown("method", name, known)
    if name in config.methods and any(name in table for table in METHODS.values()):
        raise InputError(f"'{name}' is a built-in method. Give yours another name.")
    if name in via:
        raise InputError(f"Method '{name}' is defined in terms of itself.")
    orderings = _own_orderings(config)
    own = config.methods.get(name)
    if own is None and name in orderings:
        own = config.methods[name.removeprefix("desip_")]
    if own is None:
        return METHODS[task].get(name)
    base = find_method(own.method, task, config, (*via, name)) if own.method else orderings[name]
    if base is None:
        return None
    settings = own.model_dump(exclude_none=True, exclude={"method", "ordering"})
    if extra := set(settings) - {field.name for field in fields(resolve_name(base.selector))}:
        raise InputError(f"Method '{name}' does not take {', '.join(sorted(extra))}.")
    method = base.with_settings(**settings)
    if path := method.settings.get("ordering"):
        ordering, parameters = _imported(path), method.settings.get("parameters", {})
        try:
            inspect.signature(ordering).bind(None, None, **keywords(ordering, 0, parameters))
        except TypeError as error:
            raise InputError(
                f"Method '{name}' cannot call {path}(outputs, targets, ...): {error}"
            ) from error
    return method
