import re

from desip.core.errors import refusing
from desip.data.catalogue import catalogue
from desip.study import cache as cached
from desip.study.cache import log_of
from desip.study.config import NAME_PATTERN, parse_config
from desip.study.folder import FIXED_FILES
from desip.study.plan import Plan
from desip.study.running import resources as needs
from desip.study.showing import Showing

with refusing():
    plan = Plan(parse_config(config), ENVIRONMENT_TEXT, workflow.overwrite_configfiles)
showing = Showing(plan)
os.environ.update(DESIP_MIRROR=plan.config.mirror or "")


def to_download():
    """No rule makes a file that is there, so Snakemake finds no reason to fetch it again."""
    files = (entry.file for entry in catalogue().values() if entry.file)
    return "|".join(re.escape(file) for file in files if not Path("data", file).exists()) or "$^"


wildcard_constraints:
    **dict.fromkeys(["study", "dataset", "pool", "method"], NAME_PATTERN),
    **dict.fromkeys(cached.DIGESTS, f"[0-9a-f]{{{cached.DIGEST_LENGTH}}}"),
    block=r"\d+-\d+",
    file=to_download(),


def stage(module_and_options):
    # Snakemake clears PYTHONPATH in a conda environment, which has the libraries but not desip.
    python = 'PYTHONPATH="${{DESIP_PATH:-${{PYTHONPATH:-}}}}" "$DESIP_PYTHON"'
    return f"{python} -m desip.study.running.submit {module_and_options} --log {{log:q}}"


def job_of(wildcards):
    with refusing():
        return plan.job(dict(wildcards.items()))


def param(name):
    return lambda wildcards: job_of(wildcards).params[name]


def made_by(name, pattern=None):
    """The files of the jobs needed under `name`."""

    def files(wildcards):
        job = job_of(wildcards)
        return [one.at(job.block).file(pattern) for one in job.needs[name]]

    return files


def path_of(wildcards, output):
    # Snakemake does not record a param that takes `output`, so a moved table reruns nothing.
    return job_of(wildcards).params["path"]


def download_of(wildcards):
    # A user's path is a param instead, where Snakemake leaves its braces alone.
    source = plan.source(wildcards.dataset)
    return [source.path] if source.path and not source.own else []


def reports_of(targets):
    studies = [study for target in targets for study in plan.targets[target]]
    return lambda wildcards: [f"results/{study}/report.html" for study in studies]


def to_publish(half):
    """The archives for one half of `results/STUDY`. What is stale or damaged is forced to rerun."""

    def archives(wildcards):
        with refusing():
            workflow.dag.forcefiles.update(showing.to_redo(wildcards.study, half))
        return showing.archives(wildcards.study, half)

    return archives


def digest_of(half):
    return lambda wildcards: plan.last_jobs(wildcards.study)[half].digest


def memory(wildcards, attempt):
    return attempt * needs.megabytes(dict(wildcards.items()), plan)


def minutes(wildcards, attempt):
    return attempt * needs.minutes(dict(wildcards.items()), plan)
