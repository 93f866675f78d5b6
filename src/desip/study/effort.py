"""A rough guess at a job's seconds, which gives it its share of the progress bar."""

from collections.abc import Mapping

from desip.pools.registry import STRONG_POOL
from desip.study.plan import Plan

# From details/timings.csv and the logs, on tables of 200 to 20,000 rows.
_ONCE = {"plot": 2.0, "tabulate": 1.0}
_PER_REPEAT = {"fit_plain": 0.15, "train": 0.05, "archive": 0.02}  # For each 1,000 rows.
_STRONG_TRAINING, _LIGHT, _START = 0.5, 0.003, 0.05


def effort(rule: str, wildcards: Mapping[str, str], plan: Plan) -> float:
    if "block" not in wildcards:
        return _ONCE.get(rule, _START)
    start, stop = map(int, wildcards["block"].split("-"))
    strong = rule == "train" and wildcards["pool"] == STRONG_POOL
    each = _STRONG_TRAINING if strong else _PER_REPEAT.get(rule, _LIGHT)
    return _START + (stop - start) * each * (0.5 + plan.source(wildcards["dataset"]).n_rows / 1000)
