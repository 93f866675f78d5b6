"""What `desip fit` says of the model that it saved."""

from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from desip.ensemble import Ensemble
from desip.selection.budget.limit import Budget

if TYPE_CHECKING:
    from desip.selection.budget.fitting import Budgeted

_SAMPLE = 2_000  # Rows. Their mean weight is within about 0.01 of that of all rows.


def written_weight(weight: float) -> str:
    return f"{weight:.3f}" if weight else "0"


def weights_by_name(ensemble: Ensemble, X: pd.DataFrame, budget: Budget | None) -> str:
    """The members that are kept, heaviest first, and what they cost."""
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
    lines = [f"{written_weight(weight):>7}  {label}" for weight, label in table.to_numpy()]
    title = f"Uses {len(table)} of {len(names)} members, with these {kind}:"
    return "\n".join([title, *lines, *total])


def on_file_size(kilobytes: float, budget: Budget, dynamic: bool) -> str:
    """The file holds more than a budget counts."""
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
