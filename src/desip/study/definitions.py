"""Turn the names of pools and methods, built in or configured, into what a job needs."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from desip.core.errors import InputError, unknown
from desip.core.importing import imported
from desip.core.targets import Task
from desip.data.recipe import Recipe
from desip.pools.pool import Pool
from desip.pools.precomputed import PRECOMPUTED
from desip.pools.registry import DEFAULT_POOL, POOLS, STRONG_POOL
from desip.selection.budget.limit import FIT_WITHIN
from desip.selection.citations import entry
from desip.selection.evidence import Selector
from desip.selection.method import Method
from desip.selection.oracle import ORACLE, refuse_oracle
from desip.selection.registry import METHODS, pruning, with_desip
from desip.selection.settings import varied
from desip.study.config import METHODS_FOR_UNLIKE_MEMBERS, Config, OwnMethod, OwnPool
from desip.study.sweeps import own_methods, spelt_out

_USUAL_SIZE = {"regression": 32, "classification": 45}  # As in the papers.
_GUESSED_SIZE = 100  # Of an ensemble whose parameters do not tell.


def _classes(spec: Any) -> Iterator[str]:
    if isinstance(spec, dict) and "class" in spec:
        yield spec["class"]
    for part in spec.values() if isinstance(spec, dict) else spec if isinstance(spec, list) else []:
        yield from _classes(part)


def code_of(part: Pool | Method) -> list[str]:
    """The import paths that a job reaches by name."""
    if isinstance(part, Pool):
        return [part.trainer, *_classes(part.settings)]
    ordering = [part.settings["ordering"]] if part.ordered else []
    return [str(part.selector), *ordering, *[FIT_WITHIN] * bool(part.budget)]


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


def _configured(spec: Any) -> Pool:
    from desip.pools.fitting import build
    from desip.pools.sizing import sized

    pool = sized(Pool("desip.pools.fitting:train_configured", {"spec": spec}), build(spec))
    return replace(pool, n_members=pool.n_members or _GUESSED_SIZE)


def _built_in(own: OwnPool, task: Task) -> Pool:
    if (pool := POOLS[task].get(str(own.pool))) is None:
        raise unknown("pool", str(own.pool), POOLS[task])
    given = own.model_dump(exclude_none=True, include=set(pool.settings))
    return replace(pool, settings=pool.settings | given)


def pools_for(recipe: Recipe, named: list[str] | None, usual: list[str]) -> list[str]:
    """A table with members has their pool and no other."""
    if recipe.member and named not in (None, [PRECOMPUTED]):
        raise InputError(f"With `member`, the only pool is '{PRECOMPUTED}'. Name no other.")
    if not recipe.member and PRECOMPUTED in (named or []):
        raise InputError(f"The pool '{PRECOMPUTED}' needs `member`: the columns of predictions.")
    return [PRECOMPUTED] if recipe.member else named or usual


def default_pool(method: Method, task: Task) -> str:
    """For `desip fit`. Methods that prune or look up neighbours want many members."""
    suited = [METHODS[task][name].selector for name in METHODS_FOR_UNLIKE_MEMBERS]
    return STRONG_POOL if method.selector in suited else DEFAULT_POOL[task]


def find_pool(name: str, task: Task, config: Config) -> Pool:
    pools = {kind: OwnPool(pool=kind) for kind in POOLS[task]} | config.pools
    if (own := pools.get(name)) is None:
        raise unknown("pool", name, pools)
    if own.pool:
        return _built_in(own, task)
    given = own.model_dump(by_alias=True)
    spec: Any = given["ensemble"] or given["members"]
    if own.bag:
        kind = "Regressor" if task == "regression" else "Classifier"
        size = own.n_estimators or _USUAL_SIZE[task]
        parameters = {"estimator": given["bag"], "n_estimators": size}
        spec = {"class": f"sklearn.ensemble.Bagging{kind}", "parameters": parameters}
    for path in _classes(spec):
        imported(path)
    _check_model(given["bag"] or spec, task)
    return _configured(spec)


def _own_orderings(config: Config) -> dict[str, Method]:
    return with_desip(
        {
            name: pruning(own.ordering, "user")
            for name, own in config.methods.items()
            if own.ordering
        }
    )


def method_names(config: Config) -> set[str]:
    return {
        *METHODS["regression"],
        *METHODS["classification"],
        *config.methods,
        *own_methods(config),
        *_own_orderings(config),
        ORACLE,
    }


def _own_selector(name: str, own: OwnMethod, task: Task) -> Method | None:
    kind, parameters = imported(path := str(own.selector)), own.parameters or {}
    if not (isinstance(kind, type) and issubclass(kind, Selector)):
        raise InputError(f"Method '{name}': {path} is not a subclass of desip.Selector.")
    if reserved := parameters.keys() & {field.name for field in fields(Selector)}:
        raise InputError(f"Method '{name}': desip sets `{min(reserved)}`, so it is no parameter.")
    try:
        selector = kind(**parameters)
    except (TypeError, ValueError) as error:
        hint = " Its parameters are the fields of a @dataclass." * isinstance(error, TypeError)
        raise InputError(f"Method '{name}' cannot build {path}: {error}.{hint}") from error
    method = replace(Method.own(selector), selector=path, settings=parameters)
    return method if task in selector.tasks else None


def find_method(name: str, task: Task, config: Config, via: tuple[str, ...] = ()) -> Method | None:
    """None if the method is for the other task."""
    if name not in (known := method_names(config)):
        raise unknown("method", name, known)
    if name in config.methods and any(name in table for table in (*METHODS.values(), [ORACLE])):
        raise InputError(f"'{name}' is a built-in method. Give yours another name.")
    refuse_oracle(name)
    if (swept := spelt_out([name], config)) != [name]:
        raise InputError(f"'{name}' is a sweep. Name one of its methods: {', '.join(swept)}.")
    if name in via:
        raise InputError(f"Method '{name}' is defined in terms of itself.")
    orderings = _own_orderings(config)
    own = own_methods(config).get(name)
    if own is None and name in orderings:
        own = config.methods[name.removeprefix("desip_")]
    if own is None:
        return METHODS[task].get(name)
    if own.selector:
        base, own = _own_selector(name, own, task), own.model_copy(update={"parameters": None})
    else:
        base = (
            find_method(own.method, task, config, (*via, name)) if own.method else orderings[name]
        )
    if base is None:
        return None
    if own.citation:
        entry(own.citation)  # It refuses a faulty one.
    return replace(varied(name, base, own, task), citation=own.citation or base.citation)
