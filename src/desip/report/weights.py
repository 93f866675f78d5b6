"""The weights of members that have names."""

from collections.abc import Iterator

from desip.report.export import Listing
from desip.report.fitted import written_weight
from desip.report.results import Comparison, Results


def listings(results: Results, one: Comparison) -> Iterator[Listing]:
    for dataset, usage in one.own_rows(results.tables["usage"]).groupby("dataset", sort=False):
        if names := results.member_names(str(dataset)):
            table = usage.pivot(index="member", columns="method", values="weight")
            table = table[list(one.overall.index)].set_axis(names)
            table = table.sort_values(list(table), ascending=False, kind="stable").map(
                written_weight
            )
            yield Listing(
                f"weights_{dataset}_{one.key}",
                f"Weights of the members of {dataset}",
                "Means over the test rows and the repeats. The best method comes first.",
                table.rename_axis(index="Member", columns=None).reset_index(),
            )
