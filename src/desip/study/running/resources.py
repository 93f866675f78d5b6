"""What a job may need, for a cluster's queue, and what it usually takes, for the progress bar."""

import math
from collections.abc import Mapping
from dataclasses import replace

from desip.pools.limits import Load
from desip.pools.registry import STRONG_POOL
from desip.study.plan import Plan

# From details/timings.csv and the logs, on tables of 200 to 20,000 rows.
_ONCE = {"plot": 2.0, "tabulate": 1.0}
_PER_REPEAT = {"fit_plain": 0.15, "train": 0.05, "archive": 0.02}  # For each 1,000 rows.
_STRONG_TRAINING, _LIGHT, _START = 0.5, 0.003, 0.05


def _repeats(wildcards: Mapping[str, str]) -> int:
    start, stop = map(int, wildcards.get("block", "0-1").split("-"))
    return stop - start


def _load(wildcards: Mapping[str, str], plan: Plan) -> Load:
    """A job holds one repeat at a time."""
    source = plan.source(wildcards["dataset"])
    load = Load(len(source.members), source.n_rows, source.n_classes, source.n_inputs)
    if "pool" not in wildcards:
        return load
    pool = plan.pool(wildcards["dataset"], wildcards["pool"])
    return replace(load, n_members=pool.size, leaves=pool.leaves)


def megabytes(wildcards: Mapping[str, str], plan: Plan) -> int:
    return math.ceil(_load(wildcards, plan).bytes / 10**6)


def minutes(wildcards: Mapping[str, str], plan: Plan) -> int:
    """With room to spare."""
    load = _load(wildcards, plan)
    cells = load.n_rows * (load.n_inputs + load.n_members * max(1, load.n_classes))
    return 5 + math.ceil(_repeats(wildcards) * (1e5 + cells * (1 + load.n_inputs / 10)) / 1e7)


def usual_seconds(rule: str, wildcards: Mapping[str, str], plan: Plan) -> float:
    if "block" not in wildcards:
        return _ONCE.get(rule, _START)
    strong = rule == "train" and wildcards["pool"] == STRONG_POOL
    each = _STRONG_TRAINING if strong else _PER_REPEAT.get(rule, _LIGHT)
    return _START + _repeats(wildcards) * each * (0.5 + _load(wildcards, plan).n_rows / 1000)
