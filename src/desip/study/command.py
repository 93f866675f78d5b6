"""The `desip fit` command that trains what a study measured."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from desip.data.recipe import Recipe
from desip.selection.budget.limit import Budget
from desip.study.budgets import options_of, split_name
from desip.study.config import Config, Study, read_yaml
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


def command_start(source: Source, study: Study, config: Config) -> str:
    """All that does not depend on the pool and the method."""
    table = config.typed.table if config.typed else source.path
    words = ["desip", "fit", f"./{table}" if table.startswith("-") else table]
    words += _reading_options(source.recipe)
    words += ["--scoring", study.scoring] if study.scoring else []
    words += ["--seed", str(study.seed % 2**32)] if study.seed else []
    return shlex.join(words)


def command_end(
    pool: str, name: str, budget: Budget | None, config: Config, configfiles: Sequence[Path]
) -> str:
    method = split_name(name, config)[0]
    words = ["--pool", pool, "--method", method, *(options_of(budget) if budget else [])]
    if pool in config.pools or {method, method.removeprefix("desip_")} & own_methods(config).keys():
        file = config.typed.configfile if config.typed else _defining(configfiles)
        words += ["--configfile", file] if file else []
    return shlex.join(words)


def _defining(configfiles: Sequence[Path]) -> str | None:
    """The last one that has pools or methods."""
    found = [file for file in configfiles if read_yaml(Path(file)).keys() & {"pools", "methods"}]
    return os.path.relpath(found[-1]) if found else None
