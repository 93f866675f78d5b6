"""Each stage's inputs and settings, from a job's wildcards.

Snakemake reruns a job when its one parameter changes. That parameter is sorted JSON, and holds the
stage's slice of the config and a hash of the code that it runs.
"""

import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

from desip.data.catalogue import catalogue
from desip.files import file_digest
from desip.study.fingerprint import digest, fingerprint
from desip.study.plan import POOL, TABLE, Plan

Wildcards = Any


def _job(stage: str, *code: str, assets: str = "", **settings: Any) -> str:
    hashed = fingerprint(f"desip.study.stages.{stage}", *code) + assets
    return json.dumps({"stage": stage, "code": hashed, "settings": settings}, sort_keys=True)


def _report_files(pattern: str) -> str:
    return digest(
        [file_digest(path) for path in sorted(Path(str(files("desip.report"))).glob(pattern))]
    )


class Jobs:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def download(self, w: Wildcards) -> str:
        # No code hash: the checksum alone says whether a file is right.
        name = next(name for name, entry in catalogue().items() if entry.file == w.file)
        settings = {"name": name, "sha256": catalogue()[name].sha256}
        return json.dumps({"stage": "download", "settings": settings}, sort_keys=True)

    def source_file(self, w: Wildcards) -> list[str]:
        # A user's path goes in the settings instead, where Snakemake leaves its braces alone.
        source = self.plan.source(w.dataset)
        return [source.path] if source.path and not source.reading else []

    def prepare(self, w: Wildcards) -> str:
        source = self.plan.source(w.dataset)
        return _job(
            "prepare",
            recipe=asdict(source.recipe),
            path=source.path,
            builtin=source.builtin,
            sha256=source.sha256,
        )

    def split(self, w: Wildcards) -> str:
        # A user's table is seeded without its name, so renaming a file changes no result.
        name = "" if self.plan.source(w.dataset).reading else w.dataset
        return _job("split", split=asdict(self.plan.splits[w.split]), name=name, block=w.block)

    def train(self, w: Wildcards) -> str:
        pool = self.plan.pool(w.dataset, w.pool)
        return _job(
            "train", pool.trainer, *pool.classes(), trainer=pool.trainer, settings=pool.settings
        )

    def learn(self, w: Wildcards) -> str:
        path = w.step.replace("-", ":")
        return _job("learn", path, step=path)

    def learnt_file(self, w: Wildcards) -> list[str]:
        step = self.plan.method(w.dataset, w.method).learns
        return [f"{POOL}/learn/{step.replace(':', '-')}.npz"] if step else []

    def select(self, w: Wildcards) -> str:
        method = self.plan.method(w.dataset, w.method)
        code = filter(None, [method.selector, method.settings.get("ordering")])
        return _job(
            "select", *code, selector=method.selector, settings=method.settings, votes=method.votes
        )

    def _methods(self, w: Wildcards) -> dict:
        names = self.plan.parts(w.study)[w.dataset, w.pool].methods
        return {name: self.plan.method(w.dataset, name) for name in names}

    def choice_files(self, w: Wildcards) -> list[str]:
        methods = self._methods(w)
        steps = [f"learn/{m.learns.replace(':', '-')}" for m in methods.values() if m.learns]
        made = [f"{'archive' if m.dynamic else 'prune'}/{name}" for name, m in methods.items()]
        return [f"{POOL}/{file}.npz" for file in (*made, *steps[:1])]

    def evaluate(self, w: Wildcards) -> str:
        return _job("evaluate", votes=[method.votes for method in self._methods(w).values()])

    def score_files(self, w: Wildcards) -> list[str]:
        return self.plan.score_files(w.study)

    def reading_files(self, w: Wildcards) -> list[str]:
        return [
            f"{TABLE}.json".format(dataset=name)
            for name in self.plan.config.studies[w.study].datasets
        ]

    def summarise(self, w: Wildcards) -> str:
        parts = [
            {"dataset": p.dataset, "pool": p.pool, "methods": p.methods, "files": len(p.blocks)}
            for p in self.plan.parts(w.study).values()
        ]
        study = self.plan.config.studies[w.study]
        return _job(
            "summarise", parts=parts, size_from_test=study.size_from_test, protocol=study.protocol
        )

    def describe(self, w: Wildcards) -> str:
        study = self.plan.config.studies[w.study]
        parts = self.plan.parts(w.study).values()
        methods = {name: self.plan.method(p.dataset, name) for p in parts for name in p.methods}
        about = {
            "name": w.study,
            "protocol": study.protocol,
            "study": study.model_dump(exclude={"block_size"}),
            "methods": {
                name: {"source": method.source, "settings": method.settings}
                for name, method in methods.items()
            },
            "pools": {
                f"{p.pool} for {self.plan.source(p.dataset).task}": self.plan.pool(
                    p.dataset, p.pool
                ).settings
                for p in parts
            },
            "sources": {
                name: {
                    "credit": source.credit,
                    "sha256": source.sha256,
                    "recipe": asdict(source.recipe),
                }
                for name in study.datasets
                for source in [self.plan.source(name)]
            },
        }
        return _job("describe", about=about)

    def tabulate(self, w: Wildcards) -> str:
        return _job("tabulate", assets=_report_files("published/*.csv"))

    def plot(self, w: Wildcards) -> str:
        return _job("plot", assets=_report_files("published/*.csv"))

    def page(self, w: Wildcards) -> str:
        return _job("page", assets=_report_files("*.jinja"))
