"""From a config to the jobs of its studies. The Snakefile asks, and holds no logic."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import cast

from desip.core.errors import InputError, unknown
from desip.data.catalogue import catalogue
from desip.data.splits import Split
from desip.ensemble import holds_out
from desip.pools.pool import Pool
from desip.pools.precomputed import from_outputs
from desip.pools.registry import STRONG_POOL
from desip.selection import oracle
from desip.selection.method import Method
from desip.selection.sizes import fixed_size
from desip.study.about import about
from desip.study.blocks import blocks_of
from desip.study.budgets import check_costs_count, check_pool_costs, in_study, split_name
from desip.study.cache import DIGESTS
from desip.study.command import fit_commands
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
from desip.study.part import Part
from desip.study.scoring import selected_for
from desip.study.sources import Source, find_source
from desip.study.sweeps import spelt_out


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
                names = self._methods(study, source, pool)
                methods = {name: self.method(study, dataset, name) for name in names}
                scores = self._scores(study, split, dataset, pool, methods)
                yield Part(dataset, pool, source, self.pool(dataset, pool), methods, table, scores)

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
        self, study: Study, split: Job, dataset: str, pool_name: str, methods: dict[str, Method]
    ) -> list[Job]:
        source, pool = self.source(dataset), self.pool(dataset, pool_name)
        pool.check(source.n_rows, source.n_inputs, source.n_classes, *methods.values())
        by_protocol = study.holds_out and source.task == "classification"
        scoring, metric = study.scoring or "", selected_for(study.scoring, source.classes)
        plain = [self.jobs.fit_plain(split)] if source.own else []
        groups: dict[bool, dict[str, Method]] = {}
        for name, defined in methods.items():
            method = _priced(defined.under(metric), pool_name, pool, source)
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
        typed, strong = self.config.typed, any(part.pool == STRONG_POOL for part in parts)
        at_least = typed.cores if typed and strong else 1
        scores = [
            job.at(block)
            for part in parts
            for block in blocks_of(study, part.source, part.scores, at_least)
            for job in part.scores
        ]
        summary = self.jobs.summarise(
            name,
            scores,
            list({part.dataset: part.table for part in parts}.values()),
            parts=[[part.dataset, part.pool, [*part.methods]] for part in parts],
            repeats=study.splits,
            about=about(name, study, parts),
        )
        # They name files, so they are kept out of the summary, which a move must not rerun.
        commands = fit_commands(study, parts, self.config, self.configfiles)
        return {"summary": summary, "report": self.jobs.page(summary, commands)}


def _priced(method: Method, pool_name: str, pool: Pool, source: Source) -> Method:
    """Only the plan knows the names of members whose predictions a table holds."""
    if (budget := method.budget) is None:
        return method
    check_pool_costs(budget, pool_name, pool, source.task == "classification", source.members)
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
