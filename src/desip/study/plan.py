"""Which files a study needs, and each job's settings. The Snakefile asks, and holds no logic."""

import math
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path
from typing import cast

from desip.data.catalogue import catalogue
from desip.data.recipe import Task
from desip.data.splits import Split
from desip.errors import InputError
from desip.selection.registry import Method
from desip.selection.sizes import fixed_size
from desip.study.choices import Pool, find_method, find_pool
from desip.study.config import DEFAULT_METHODS, DEFAULT_POOLS, Config, Study, unknown
from desip.study.fingerprint import digest
from desip.study.sources import CACHE, Source, find_source

TABLE = f"{CACHE}/{{dataset}}/table"
BLOCK = f"{CACHE}/{{dataset}}/{{split}}/{{block}}"
POOL = f"{BLOCK}/{{pool}}"
SCORES = "results/{study}/.scores/{dataset}/{pool}/{split}_{block}"
ROWS_PER_BLOCK, MAX_BLOCK = 400_000, 250


@dataclass(frozen=True)
class Part:
    """One data set and pool of a study."""

    dataset: str
    pool: str
    split: str
    methods: list[str]
    blocks: list[str]


class Plan:
    """`parts` checks a whole study, so a mistake stops the run before any training."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.source = cache(lambda dataset: find_source(dataset, config))
        self._pool = cache(lambda name, task: find_pool(name, task, config))
        self._method = cache(lambda name, task: find_method(name, task, config))
        self.parts = cache(self._checked_parts)
        self.splits = dict(map(_split_of, config.studies.values()))
        self.targets = {name: [name] for name in config.studies} | config.suites
        _check_studies(config.run, self.targets)
        for suite in config.suites.values():
            _check_studies(suite, config.studies)

    def _checked_parts(self, study: str) -> dict[tuple[str, str], Part]:
        _check_studies([study], self.config.studies)
        try:
            parts = self._parts(study, self.config.studies[study])
        except InputError as error:
            raise InputError(f"Study '{study}': {error}") from error
        return {(part.dataset, part.pool): part for part in parts}

    def pool(self, dataset: str, name: str) -> Pool:
        return self._pool(name, self.source(dataset).task)

    def method(self, dataset: str, name: str) -> Method:
        return cast(Method, self._method(name, self.source(dataset).task))

    def _parts(self, name: str, study: Study) -> list[Part]:
        key, _ = _split_of(study)
        if study.paper and (own := self.config.datasets.keys() & catalogue() & {*study.datasets}):
            raise InputError(f"Your data set '{min(own)}' hides the paper's. Rename it.")
        tasks = {self.source(dataset).task for dataset in study.datasets}
        for method in study.methods or []:
            if not any(self._method(method, task) for task in tasks):
                raise InputError(f"Method '{method}' is not for {' or '.join(tasks)}.")
        parts = []
        for dataset in study.datasets:
            source = self.source(dataset)
            _check_split(dataset, source, study)
            methods = self._methods(study, source.task)
            for pool in study.pools or DEFAULT_POOLS[source.task]:
                found = self.pool(dataset, pool)
                found.check(source.rows, source.inputs, source.classes)
                for method in methods:
                    fixed_size(
                        self.method(dataset, method).settings.get("size", "auto"), found.members
                    )
                folder = Path(
                    SCORES.format(study=name, dataset=dataset, pool=pool, split="", block="")
                ).parent
                parts.append(Part(dataset, pool, key, methods, _blocks(study, source, folder, key)))
        return parts

    def _methods(self, study: Study, task: Task) -> list[str]:
        """The full pool always runs: every gain is measured against it."""
        names = dict.fromkeys(["full", *(study.methods or DEFAULT_METHODS[task])])
        return [name for name in names if self._method(name, task)]

    def score_files(self, study: str) -> list[str]:
        return [
            f"{SCORES}.npz".format(study=study, block=block, **vars(part))
            for part in self.parts(study).values()
            for block in part.blocks
        ]

    def resources(
        self, dataset: str, pool: str | None = None, block: str = "0-1"
    ) -> tuple[int, int]:
        """Megabytes and minutes, with room to spare. A job holds one repeat at a time."""
        source, (start, stop) = self.source(dataset), map(int, block.split("-"))
        members = self.pool(dataset, pool).members if pool else 0
        cells = source.rows * (source.inputs + members * max(1, source.classes))
        work = (stop - start) * (1e5 + cells * (1 + source.inputs / 10))
        return 700 + cells * 80 // 10**6, 5 + math.ceil(work / 1e7)


def _split_of(study: Study) -> tuple[str, Split]:
    split = Split(**{field.name: getattr(study, field.name) for field in fields(Split)})
    return digest(asdict(split))[:8], split


def _check_studies(names: list[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown("study", name, known)


def _check_split(dataset: str, source: Source, study: Study) -> None:
    if study.folds and source.recipe.time:
        raise InputError(f"'{dataset}' is split by time, which does not go with `folds`.")
    if (study.folds or 0) > (units := source.groups or source.rows):
        raise InputError(
            f"'{dataset}' has {units} rows or groups, too few for {study.folds} folds."
        )


def _blocks(study: Study, source: Source, scored: Path, split: str) -> list[str]:
    """Ranges of repeats. Those already scored are kept, so that more repeats cost only the new."""
    size = study.block_size or max(1, min(MAX_BLOCK, ROWS_PER_BLOCK // source.rows))
    found = (re.fullmatch(rf"{split}_(\d+)-(\d+)\.npz", file.name) for file in scored.glob("*.npz"))
    done = sorted((int(match[1]), int(match[2])) for match in found if match)
    ends = {start: stop for start, stop in done if stop <= study.splits}
    blocks, start = [], 0
    while start < study.splits:
        stop = ends.get(start, min(start + size, study.splits))
        blocks.append(f"{start}-{stop}")
        start = stop
    return blocks
