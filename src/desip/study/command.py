"""The `desip fit` command that trains what a study measured."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from desip.data.recipe import Recipe
from desip.selection.budget.limit import Budget
from desip.study.budgets import options_of, split_name
from desip.study.config import Config, Study, read_yaml
from desip.study.part import Part
from desip.study.sources import Source
from desip.study.sweeps import own_methods

_WHEN_FALSE = {"day_first": "--month-first", "header": "--no-header"}


def _reading_options(recipe: Recipe) -> Iterator[str]:
    usual = asdict(Recipe(""))
    for key, value in asdict(recipe).items():
        option = f"--{key.replace('_', '-')}"
        if value == usual[key]:
            continue
        if isinstance(value, bool):
            yield option if value else _WHEN_FALSE[key]
        else:
            for one in value if isinstance(value, list) else [value]:
                yield from (option, one)


def _start(source: Source, study: Study, config: Config) -> str:
    """All that does not depend on the pool and the method."""
    table = config.typed.table if config.typed else source.path
    words = ["desip", "fit", f"./{table}" if table.startswith("-") else table]
    words += _reading_options(source.recipe)
    words += ["--scoring", study.scoring] if study.scoring else []
    words += ["--seed", str(study.seed % 2**32)] if study.seed else []
    return shlex.join(words)


def _end(
    pool: str,
    name: str,
    budget: Budget | None,
    study: Study,
    config: Config,
    configfiles: Sequence[Path],
) -> str:
    method, named = split_name(name, config)
    words = ["--pool", pool, "--method", method]
    if budget and (named, study.budget) != (None, None):  # Otherwise its definition holds it.
        words += options_of(budget)
    if pool in config.pools or {method, method.removeprefix("desip_")} & own_methods(config).keys():
        file = config.typed.configfile if config.typed else _defining(configfiles)
        words += ["--configfile", file] if file else []
    return shlex.join(words)


def fit_commands(
    study: Study, parts: Sequence[Part], config: Config, configfiles: Sequence[Path]
) -> dict[str, Any]:
    """For each of the user's tables, a `start`, and `ends` by pool and method."""
    commands: dict[str, Any] = {}
    for part in (part for part in parts if part.source.own):
        start = _start(part.source, study, config)
        commands.setdefault(part.dataset, {"start": start, "ends": {}})["ends"][part.pool] = {
            name: _end(part.pool, name, method.budget, study, config, configfiles)
            for name, method in part.methods.items()
        }
    return commands


def _defining(configfiles: Sequence[Path]) -> str | None:
    """The last one that has pools or methods."""
    found = [file for file in configfiles if read_yaml(Path(file)).keys() & {"pools", "methods"}]
    return os.path.relpath(found[-1]) if found else None
