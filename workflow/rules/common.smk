import os
import sys
from pathlib import Path

import desip
from snakemake.settings.types import DeploymentMethod

from desip.errors import refusing
from desip.study.config import NAME_PATTERN, parse_config
from desip.study.jobs import Jobs
from desip.study.launch import headline
from desip.study.plan import BLOCK, POOL, SCORES, TABLE, Plan

sys.path.insert(0, os.getcwd())  # Jobs find the user's own modules there too.
with refusing():
    plan = Plan(parse_config(config))
jobs = Jobs(plan)
wanted = {}

# These reach the jobs through the environment, because a change in them is no reason to rerun.
os.environ.update(DESIP_MIRROR=plan.config.mirror or "", DESIP_PYTHON=sys.executable)
if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    os.environ.update(DESIP_PYTHON="python", DESIP_SOURCE=str(Path(desip.__file__).parents[1]))

ENVIRONMENT = "../../envs/desip.yaml"
STAGE = (
    # Snakemake clears PYTHONPATH in a conda environment, which has the libraries but not desip.
    'PYTHONPATH="${{DESIP_SOURCE:-${{PYTHONPATH:-}}}}" '
    '"$DESIP_PYTHON" -m desip.study.run {params.job:q} '
    "--input {input:q} --output {output:q} --log {log:q}"
)


wildcard_constraints:
    study=NAME_PATTERN,
    dataset=NAME_PATTERN,
    pool=NAME_PATTERN,
    method=NAME_PATTERN,
    split="[0-9a-f]{8}",
    block=r"\d+-\d+",


def reports_of(targets):
    studies = [study for target in targets for study in plan.targets[target]]

    def reports(wildcards):
        with refusing():
            wanted.update({study: plan.parts(study) for study in studies})
        return [f"results/{study}/report.html" for study in studies]

    return reports


def memory(wildcards, attempt):
    return attempt * plan.resources(wildcards.dataset, wildcards.get("pool"))[0]


def minutes(wildcards, attempt):
    pool, block = wildcards.get("pool"), wildcards.get("block", "0-1")
    return attempt * plan.resources(wildcards.dataset, pool, block)[1]


def show_readings():
    names = dict.fromkeys(name for parts in wanted.values() for name, _ in parts)
    for reading in filter(None, (plan.source(name).reading for name in names)):
        print(reading, flush=True)


def show_headlines():
    for study in wanted:
        folder = Path("results", study)
        if (folder / "report.html").exists():
            print(headline(folder), flush=True)
