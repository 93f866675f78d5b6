"""From a config to the jobs of its studies. The Snakefile asks, and holds no logic."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, cast

from desip.core.errors import InputError, unknown
from desip.data.catalogue import catalogue
from desip.data.splits import Split
from desip.ensemble import holds_out
from desip.pools.foresight import check_costs
from desip.pools.limits import Load
from desip.pools.pool import Pool
from desip.pools.precomputed import from_outputs
from desip.pools.registry import STRONG_POOL
from desip.selection import oracle
from desip.selection.citations import bibliography
from desip.selection.method import Method
from desip.selection.registry import citations_of
from desip.selection.sizes import fixed_size
from desip.study.budgets import check_costs_count, in_study, split_name
from desip.study.cache import DIGESTS
from desip.study.command import command_end, command_start
from desip.study.config import (
    DEFAULT_METHODS,
    DEFAULT_POOLS,
    METHODS_FOR_UNLIKE_MEMBERS,
    Config,
    Study,
)
from desip.study.definitions import find_method, find_pool, pools_for
from desip.study.job import Job
from desip.study.jobs import Jobs
from desip.study.scoring import is_loss, reported, selected_for
from desip.study.sources import Source, find_source
from desip.study.sweeps import spelt_out

ROWS_PER_BLOCK, MAX_BLOCK = 400_000, 250


@dataclass(frozen=True)
class Part:
    """One data set and pool of a study."""

    dataset: str
    pool: str
    methods: list[str]
    table: Job
    scores: list[Job]  # Two, if some methods hold rows out of the pool and others do not.


class Plan:
    """`parts` checks a whole study, so a mistake stops the run before any training."""

    def __init__(
        self, config: Config, environment: str = "", configfiles: Sequence[Path] = ()
    ) -> None:
        self.config, self.jobs, self.configfiles = config, Jobs(environment), configfiles
        self.source = cache(lambda dataset: find_source(dataset, config))
        self._pool = cache(lambda name, task: find_pool(name, task, config))
        self._method = cache(
            lambda name, task: find_method(split_name(name, config)[0], task, config)
        )
        self.parts = cache(self._checked_parts)
        self.last_jobs = cache(self._last_jobs)
        self.targets = {name: [name] for name in config.studies} | config.suites
        _check_studies(config.run, self.targets)
        for suite in config.suites.values():
            _check_studies(suite, config.studies)

    def job(self, wildcards: Mapping[str, str]) -> Job:
        """On a cluster a job is asked for by its path alone, so the studies are searched."""
        digest = [wildcards[name] for name in DIGESTS if name in wildcards][-1]
        named = [study for target in self.config.run for study in self.targets[target]]
        for study in (*named, *self.config.studies):
            if digest in self.jobs.by_digest:
                break
            dataset = wildcards.get("dataset")
            if dataset in self.config.studies[study].datasets or study == wildcards.get("study"):
                with suppress(InputError):
                    self.parts(study) if dataset else self.last_jobs(study)
        if digest not in self.jobs.by_digest:
            raise InputError("The config, the code or a table changed during the run. Run again.")
        return self.jobs.by_digest[digest].at(wildcards.get("block", ""))

    def pool(self, dataset: str, name: str) -> Pool:
        source = self.source(dataset)
        return (
            from_outputs(len(source.members)) if source.members else self._pool(name, source.task)
        )

    def method(self, study: Study, dataset: str, name: str) -> Method:
        found = cast(Method, self._method(name, self.source(dataset).task))
        return in_study(name, found, study, self.config)

    def _checked_parts(self, study: str) -> list[Part]:
        _check_studies([study], self.config.studies)
        try:
            return list(self._parts(self.config.studies[study]))
        except InputError as error:
            raise InputError(f"Study '{study}': {error}") from error

    def _parts(self, study: Study) -> Iterator[Part]:
        if study.paper and (own := self.config.datasets.keys() & catalogue() & {*study.datasets}):
            raise InputError(f"Your data set '{min(own)}' hides the paper's. Rename it.")
        check_costs_count(study, self.config)
        tasks = {self.source(dataset).task for dataset in study.datasets}
        for method in self._named(study):
            if not any(self._method(method, task) for task in tasks):
                raise InputError(f"Method '{method}' is not for {' or '.join(tasks)}.")
        for task in sorted(tasks):
            if not self._method(study.reference, task):
                raise InputError(f"The reference '{study.reference}' is not for {task}.")
        given = {field.name: getattr(study, field.name) for field in fields(Split)}
        protocol = Split(**given | {"tie_copies": study.ties_copies})
        for dataset in study.datasets:
            source = self.source(dataset)
            _check_split(dataset, source, study)
            table = self.jobs.prepare(dataset, source)
            # A user's table is seeded without its name, so renaming a file changes no result.
            split = self.jobs.split(table, protocol, "" if source.own else dataset)
            # `desip run` also measures what `desip fit` ships by default.
            usual = DEFAULT_POOLS[source.task] + [STRONG_POOL] * bool(self.config.typed)
            for pool in pools_for(source.recipe, study.pools, usual):
                methods = self._methods(study, source, pool)
                scores = self._scores(study, split, dataset, pool, methods)
                yield Part(dataset, pool, methods, table, scores)

    def _named(self, study: Study) -> list[str]:
        """Without the oracle. A user's method of that name stays, to be refused."""
        names = spelt_out(study.methods or [], self.config)
        return [name for name in names if name != oracle.ORACLE or name in self.config.methods]

    def _methods(self, study: Study, source: Source, pool: str) -> list[str]:
        """The full pool and the reference always run."""
        unlike = source.members or pool == STRONG_POOL
        usual = METHODS_FOR_UNLIKE_MEMBERS if unlike else DEFAULT_METHODS[source.task]
        # Beside the training of the strong pool, a small model costs `desip run` little.
        strong = not source.members and STRONG_POOL in (study.pools or [STRONG_POOL])
        if self.config.typed and strong and study.budget is None:
            usual = [*usual, f"adaptive@{max(1, self._pool(pool, source.task).size // 4)}"]
        names = dict.fromkeys(["full", *(self._named(study) or usual), study.reference])
        return [name for name in names if self._method(name, source.task)]

    def _scores(
        self, study: Study, split: Job, dataset: str, pool_name: str, methods: list[str]
    ) -> list[Job]:
        source, pool = self.source(dataset), self.pool(dataset, pool_name)
        chosen = (self.method(study, dataset, name) for name in methods)
        pool.check(source.n_rows, source.n_inputs, source.n_classes, *chosen)
        by_protocol = study.holds_out and source.task == "classification"
        scoring, metric = study.scoring or "", selected_for(study.scoring, source.classes)
        plain = [self.jobs.fit_plain(split)] if source.own else []
        groups: dict[bool, dict[str, Method]] = {}
        for name in methods:
            method = _priced(self.method(study, dataset, name).under(metric), pool, source)
            if method.ordered:
                fixed_size(method.settings.get("size", "auto"), pool.size)
            groups.setdefault(by_protocol or holds_out(pool, method), {})[name] = method
        scores = []
        for hold_out, group in groups.items():
            budgets = (method.budget for method in group.values())
            measured = sorted({str(one.measured) for one in budgets if one and one.measured})
            trained = self.jobs.train(split, pool_name, pool.under(metric), hold_out, measured)
            choices = [
                self.jobs.select(trained, *named, scoring) for named in sorted(group.items())
            ]
            bounded = oracle.ORACLE in (study.methods or []) and "full" in group
            scores.append(self.jobs.evaluate(trained, choices, plain, scoring, bounded))
        return scores

    def _last_jobs(self, name: str) -> dict[str, Job]:
        """The jobs whose files `results/STUDY` shows."""
        parts, study = self.parts(name), self.config.studies[name]
        # The strong pool takes most of `desip run`'s time, so every core gets a block of it.
        strong = self.config.typed if any(part.pool == STRONG_POOL for part in parts) else None
        most = math.ceil(study.splits / strong.cores) if strong else MAX_BLOCK
        scores = [
            job.at(block)
            for part in parts
            for block in _blocks(study, self.source(part.dataset), part.scores, most)
            for job in part.scores
        ]
        summary = self.jobs.summarise(
            name,
            scores,
            list({part.dataset: part.table for part in parts}.values()),
            parts=[[part.dataset, part.pool, part.methods] for part in parts],
            repeats=study.splits,
            about=self._about(name),
        )
        return {"summary": summary, "report": self.jobs.page(summary, self._commands(name))}

    def _commands(self, name: str) -> dict[str, Any]:
        """They name files, so they are kept out of the summary, which a move must not rerun."""
        study, commands = self.config.studies[name], dict[str, Any]()
        for part in self.parts(name):
            if (source := self.source(part.dataset)).own:
                start = command_start(source, study, self.config)
                ends = commands.setdefault(part.dataset, {"start": start, "ends": {}})["ends"]
                ends[part.pool] = {
                    one: command_end(part.pool, one, budget, self.config, self.configfiles)
                    for one in part.methods
                    for budget in [self.method(study, part.dataset, one).budget]
                }
        return commands

    def _citations(self, name: str) -> dict[str, list[str]]:
        """By method. One name can have a source for each task."""
        found: dict[str, dict[str, None]] = {}
        study = self.config.studies[name]
        for part in self.parts(name):
            for one in part.methods:
                own = citations_of(self.method(study, part.dataset, one))
                found.setdefault(one, {}).update(dict.fromkeys(own))
        if oracle.ORACLE in (study.methods or []):
            found[oracle.BOUND] = {oracle.CITATION: None}
        bibliography(one for own in found.values() for one in own)  # It refuses a clash of keys.
        return {method: [*own] for method, own in found.items()}

    def _about(self, name: str) -> dict[str, Any]:
        parts, study = self.parts(name), self.config.studies[name]
        methods = {
            one: self.method(study, part.dataset, one) for part in parts for one in part.methods
        }
        sources = {dataset: self.source(dataset) for dataset in study.datasets}
        classifies = any(source.n_classes for source in sources.values())
        return {
            "name": name,
            "protocol": study.protocol(classifies),
            "study": study.model_dump(exclude={"block_size", "pinned"})
            | {"tie_copies": study.ties_copies},
            "metrics": {
                metric.name: {
                    "title": metric.title,
                    "task": source.task,
                    "is_loss": is_loss(metric),
                    "own_unit": metric.best not in (0, 1),
                }
                for source in sources.values()
                for metric in reported(study.scoring, source.classes)
            },
            "methods": {
                one: {"origin": method.origin, "settings": method.settings}
                | ({"budget": asdict(method.budget)} if method.budget else {})
                for one, method in methods.items()
            },
            "citations": self._citations(name),
            "pools": {
                f"{part.pool} for {sources[part.dataset].task}": pool.settings
                for part in parts
                for pool in [self.pool(part.dataset, part.pool)]
            },
            "sources": {
                dataset: {
                    "credit": one.credit,
                    "sha256": one.sha256,
                    "recipe": asdict(one.recipe),
                    "own": one.own,
                }
                for dataset, one in sources.items()
            },
        }

    def resources(
        self, dataset: str, pool: str | None = None, block: str = "0-1"
    ) -> tuple[int, int]:
        """Megabytes and minutes, with room to spare. A job holds one repeat at a time."""
        source, (start, stop) = self.source(dataset), map(int, block.split("-"))
        n_members = self.pool(dataset, pool).size if pool else len(source.members)
        cells = source.n_rows * (source.n_inputs + n_members * max(1, source.n_classes))
        work = (stop - start) * (1e5 + cells * (1 + source.n_inputs / 10))
        load = Load(n_members, source.n_rows, source.n_classes, source.n_inputs)
        load = replace(load, leaves=self.pool(dataset, pool).leaves) if pool else load
        return math.ceil(load.bytes / 10**6), 5 + math.ceil(work / 1e7)


def _priced(method: Method, pool: Pool, source: Source) -> Method:
    """Only the plan knows the names of members whose predictions a table holds."""
    if (budget := method.budget) is None:
        return method
    check_costs(budget, pool, source.task == "classification", source.members)
    costs = budget.stated(source.members).tolist() if source.members else budget.costs
    return replace(method, budget=replace(budget, costs=costs))


def _check_studies(names: list[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown("study", name, known)


def _check_split(dataset: str, source: Source, study: Study) -> None:
    if study.folds and source.recipe.time:
        raise InputError(f"'{dataset}' is split by time, which does not go with `folds`.")
    if (study.folds or 0) > (units := source.n_groups or source.n_rows):
        raise InputError(
            f"'{dataset}' has {units} rows or groups, too few for {study.folds} folds."
        )


def _blocks(study: Study, source: Source, scores: Sequence[Job], most: int) -> list[str]:
    """Ranges of repeats. Those with work done are kept, so that more repeats cost only the new."""
    size = study.block_size or max(1, min(most, ROWS_PER_BLOCK // source.n_rows))
    folder = Path(scores[0].needs["training"][0].at("0-0").file()).parents[1]

    def work_done(block: str) -> int:
        seen = set[str]()
        jobs = [job for last in scores for job in last.at(block).upstream(seen) if job.needs]
        return sum(Path(job.file()).exists() for job in jobs)

    begun: dict[int, list[int]] = {}
    for path in folder.glob("[0-9]*-*[0-9]"):
        first, last = map(int, path.name.split("-"))
        begun.setdefault(first, []).extend([last] * (last <= study.splits))
    blocks, start = [], 0
    while start < study.splits:
        stops = begun.get(start) or [min(start + size, study.splits)]
        stop = max(stops, key=lambda stop: (len(stops) > 1 and work_done(f"{start}-{stop}"), stop))
        blocks.append(f"{start}-{stop}")
        start = stop
    return blocks
