# What happens before the first job and after the last.

import logging
from contextlib import ExitStack

from desip.study.running import tally
from desip.study.running.workers import workers

LAUNCHED = tally.WANTED in os.environ  # By `desip run`, which brings its own workers.
during_the_run = ExitStack()


def begin(log):
    with refusing():
        showing.begin()
    if workflow.local_exec:
        # The limit spares a cluster's queue. Its timers keep waking the scheduler, and delay the exit.
        workflow.scheduler.job_rate_limiter = None
    if workflow.local_exec and not IN_CONDA and not LAUNCHED:
        os.environ |= during_the_run.enter_context(workers(workflow.cores, Path(), os.environ))
    for job in filter(lambda job: job.log, workflow.dag.needrun_jobs()):
        tally.announce(job.log[0], needs.usual_seconds(job.name, dict(job.wildcards.items()), plan))


def stop(log):
    during_the_run.close()


def end(log):
    stop(log)
    showing.end()


def reworded(record):
    """A job that fails has said why. Snakemake would add its command, and where to find the logs."""
    echoes = (
        "returned non-zero exit status",
        "Error in rule",
        "a job execution failed",
        "At least one job",
    )
    if "Directory cannot be locked" in record.getMessage():
        record.msg = (
            "Error: this folder is locked. If an earlier run was killed, add --unlock. "
            "If it is still running, wait for it."
        )
    return not any(echo in record.getMessage() for echo in echoes)


if LAUNCHED:  # Snakemake is silenced, but its errors still matter.
    errors = logging.StreamHandler()
    errors.setLevel(logging.ERROR)
    errors.addFilter(reworded)
    logger.addHandler(errors)
