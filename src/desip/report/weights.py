"""The weights of members that have names."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from desip.ensemble import Ensemble
from desip.report.export import Listing
from desip.selection.budget.limit import Budget

if TYPE_CHECKING:  # `desip fit` does without the statistics.
    from desip.report.results import Comparison, Results
    from desip.selection.budget.fitting import Budgeted

_SAMPLE = 2_000  # Rows. Their mean weight is within about 0.01 of that of all rows.


def _written(weight: float) -> str:
    return f"{weight:.3f}" if weight else "0"


def weights_by_name(ensemble: Ensemble, X: pd.DataFrame, budget: Budget | None) -> str:
    """For `desip fit`: the members that are kept, heaviest first, and what they cost."""
    sample = X.sample(min(len(X), _SAMPLE), random_state=0)
    by_row = np.concatenate([choice.weights for choice in ensemble.choices(sample)])
    names = [member.name for member in ensemble.members.members]
    table = pd.DataFrame({"weight": by_row.mean(axis=0), "label": names})
    kind = "mean weights" if np.ptp(by_row, axis=0).any() else "weights"
    used, total = ensemble.used, []
    if budget:
        costs, unit = cast("Budgeted", ensemble.chooser).costs, f" {budget.unit}".rstrip()
        table["label"] += [f" (costs {cost:.4g})" * bool(budget.costs) for cost in costs]
        total = [f"They cost {costs[used].sum():.6g} of a budget of {budget.limit:g}{unit}."]
    table = table[used].sort_values("weight", ascending=False, kind="stable")
    lines = [f"{_written(weight):>7}  {label}" for weight, label in table.to_numpy()]
    title = f"Uses {len(table)} of {len(names)} members, with these {kind}:"
    return "\n".join([title, *lines, *total])


def on_file_size(kilobytes: float, budget: Budget, dynamic: bool) -> str:
    """For `desip fit`, whose file holds more than a budget counts."""
    size = f"The file takes {kilobytes:,.1f} kB."
    if budget.measured != "size" or kilobytes <= budget.limit:
        return size
    size += " A budget counts the members alone, and the rest is"
    if not dynamic:
        return f"{size} the encoding and the file's own structure."
    return (
        f"{size} the encoding and what the method stores, such as its corrections. "
        "A static method, such as --method greedy, stores only weights."
    )


def listings(results: "Results", one: "Comparison") -> Iterator[Listing]:
    for dataset, usage in one.own_rows(results.tables["usage"]).groupby("dataset", sort=False):
        if names := results.member_names(str(dataset)):
            table = usage.pivot(index="member", columns="method", values="weight")
            table = table[list(one.overall.index)].set_axis(names)
            table = table.sort_values(list(table), ascending=False, kind="stable").map(_written)
            yield Listing(
                f"weights_{dataset}_{one.key}",
                f"Weights of the members of {dataset}",
                "Means over the test rows and the repeats. The best method comes first.",
                table.rename_axis(index="Member", columns=None).reset_index(),
            )
