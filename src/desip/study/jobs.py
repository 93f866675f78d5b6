"""Each stage's job: what it needs, its parameters, and the code that goes into its digest."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from desip import __version__
from desip.core.files import file_digest
from desip.core.importing import is_import_path
from desip.data.splits import Split
from desip.pools.pool import Pool
from desip.selection.method import Method
from desip.study import cache
from desip.study.definitions import code_of
from desip.study.fingerprint import digest, fingerprint
from desip.study.job import Job
from desip.study.sources import Source


def _assets(pattern: str, package: str = "desip.report") -> str:
    return digest([*map(file_digest, sorted(Path(str(files(package))).glob(pattern)))])


def _own(scoring: str) -> list[str]:
    return [scoring] if is_import_path(scoring) else []


class Jobs:
    """`environment` stands for the libraries, if the jobs get them from conda."""

    def __init__(self, environment: str = "") -> None:
        self.environment = environment
        self.by_digest: dict[str, Job] = {}

    def _code(self, stage: str, *more: str) -> str:
        return fingerprint(f"desip.study.stages.{stage}", *more, environment=self.environment)

    def _add(
        self,
        patterns: Sequence[str],
        names: dict[str, str],
        code: str,
        needs: Mapping[str, Sequence[Job]],
        **params: Any,
    ) -> Job:
        job = Job.of(patterns, names, code, needs, params)
        self.by_digest[job.digest] = job
        return job

    def prepare(self, dataset: str, source: Source) -> Job:
        job = self._add(
            [cache.TABLE, cache.READING],
            {"dataset": dataset},
            self._code("prepare") + Path(source.path).suffix.lower(),
            {},
            recipe=asdict(source.recipe),
            builtin=source.builtin,
            sha256=source.sha256,
        )
        # A file counts by its content, so its place is no part of the digest.
        self.by_digest[job.digest] = replace(job, params=job.params | {"path": source.path})
        return job

    def split(self, table: Job, protocol: Split, seed_name: str) -> Job:
        return self._add(
            [cache.TRAINING, cache.ANSWERS],
            {},
            self._code("split"),
            {"table": [table]},
            protocol=asdict(protocol),
            seed_name=seed_name,
        )

    def train(self, split: Job, name: str, pool: Pool, hold_out: bool, measured: list[str]) -> Job:
        return self._add(
            [cache.OUTPUTS],
            {"pool": name},
            self._code("train", *code_of(pool)),
            {"training": [split], **split.needs},
            trainer=pool.trainer,
            settings=pool.settings,
            native=pool.native,
            hold_out=hold_out,
            measured=measured,
        )

    def fit_plain(self, split: Job) -> Job:
        return self._add([cache.PLAIN], {}, self._code("fit_plain"), {"training": [split]})

    def learn(self, trained: Job, function: str, scoring: str) -> Job:
        names, needs = {"step": function.rpartition(":")[2]}, self._pool_files(trained)
        code = self._code("learn", function, *_own(scoring))
        return self._add([cache.LEARNT], names, code, needs, step=function, scoring=scoring)

    def select(self, trained: Job, name: str, method: Method, scoring: str) -> Job:
        step = None if method.budget else method.learns  # It would be about other members.
        learnt = [self.learn(trained, step, scoring)] if step else []
        return self._add(
            [cache.ARCHIVED if method.dynamic else cache.PRUNED],
            {"method": name},
            self._code("select", *code_of(method), *_own(scoring)),
            self._pool_files(trained) | {"learnt": learnt},
            selector=method.selector,
            settings=method.settings,
            votes=method.votes,
            budget=asdict(method.budget) if method.budget else {},
            scoring=scoring,
        )

    def evaluate(
        self, trained: Job, choices: Sequence[Job], plain: Sequence[Job], scoring: str, oracle: bool
    ) -> Job:
        learnt = {job.digest: job for choice in choices for job in choice.needs["learnt"]}
        needs = self._pool_files(trained) | {"choices": choices, "learnt": [*learnt.values()]}
        code, needs = self._code("evaluate", *_own(scoring)), needs | {"plain": plain}
        return self._add([cache.SCORES], {}, code, needs, scoring=scoring, oracle=oracle)

    @staticmethod
    def _pool_files(trained: Job) -> dict[str, Sequence[Job]]:
        return {"outputs": [trained], "training": trained.needs["training"]}

    def summarise(
        self, study: str, scores: Sequence[Job], tables: Sequence[Job], **params: Any
    ) -> Job:
        needs, code = {"scores": scores, "readings": tables}, self._code("summarise") + __version__
        return self._add([cache.SUMMARY], {"study": study}, code, needs, **params)

    def page(self, summary: Job, commands: dict[str, Any]) -> Job:
        needs: dict[str, Sequence[Job]] = {"summary": [summary]}
        published = _assets("published/*.csv")
        code = self._code("tabulate") + published + _assets("*.bib", "desip.selection")
        tables = self._add([cache.TABLES], {}, code, needs, commands=commands)
        figures = self._add([cache.FIGURES], {}, self._code("plot") + published, needs)
        needs = needs | {"tables": [tables], "figures": [figures]}
        return self._add([cache.PAGE], {}, self._code("page") + _assets("*.jinja"), needs)
