"""The figures that every study has."""

from collections.abc import Iterator

import numpy as np

from desip.report import statistics
from desip.report.figures.style import GREY, Colours, Picture, legend, name_rows, panels, plain_log
from desip.report.results import BASELINE, Comparison, Results, in_words
from desip.report.wording import signed


def trade_off(one: Comparison, colours: Colours) -> Picture:
    table = one.overall
    figure, (gain, size) = panels(2, 2, 0.24 * len(table) + 0.3, sharey=True, width_ratios=[2, 1])
    shades, rows = [colours[name] for name in table.index], range(len(table))
    gain.axvline(0, color=GREY, linewidth=0.8)
    gain.hlines(rows, table["low"], table["high"], shades)
    gain.scatter(table["gain"], rows, c=shades, zorder=3)
    gain.set_xlabel(f"Gain over {in_words(one.reference)} ({one.scale.gain_name})")
    gain.grid(axis="x")
    size.bar_label(size.barh(rows, table["size"], 0.6, color=shades), fmt="%.1f", padding=2)
    size.set(xlabel="Members evaluated per row", xlim=(0, 1.2 * table["size"].max()))
    size.tick_params(axis="y", length=0)
    name_rows(gain, list(table.index))
    caption = f"Gain against members evaluated, for {one.title}. Lines are 95% intervals."
    return Picture(f"trade_off_{one.key}", caption, figure, "answer")


def gains(one: Comparison) -> Picture:
    table = one.scale.percent(one.merit[one.rivals].sub(one.merit[one.reference], axis=0))
    figure, (axes,) = panels(1, 1, 0.25 * len(table) + 0.9)
    reach = np.quantile(np.abs(table), 0.95) or 1
    image = axes.imshow(table, cmap="RdBu", vmin=-reach, vmax=reach, aspect="auto")
    for (row, column), value in np.ndenumerate(table):
        text = signed(value, one.scale.own_unit) if abs(value) < 99.5 else f"{value:+.0f}"
        ink = "white" if abs(value) > 0.6 * reach else "black"
        axes.text(
            column, row, text, ha="center", va="center", color=ink, size=min(8, 90 / table.shape[1])
        )
    axes.set_xticks(
        range(len(one.rivals)), one.rivals, rotation=35, ha="right", rotation_mode="anchor"
    )
    name_rows(axes, one.datasets)
    figure.colorbar(image, extend="both", aspect=max(10, len(table)))
    caption = (
        f"Gain over {in_words(one.reference)} ({one.scale.gain_name}) per data set, "
        f"for {one.title}. Blue is better."
    )
    return Picture(f"gains_{one.key}", caption, figure, "scores")


def critical_difference(one: Comparison, colours: Colours) -> Picture:
    from scikit_posthocs import critical_difference_diagram  # Slow to load, and one table has none.

    figure, (axes,) = panels(1, 1, 0.14 * len(one.methods) + 1)
    critical_difference_diagram(
        statistics.mean_ranks(one.merit),
        statistics.pairwise_wilcoxon(one.merit),
        ax=axes,
        color_palette={name: colours[name] for name in one.methods},
        label_fmt_left="{label} ({rank:.1f}) ",
        label_fmt_right=" ({rank:.1f}) {label}",
    )
    for label in axes.texts:
        label.set_color("black")
    caption = (
        f"Mean ranks for {one.title}; 1 is best. A bar joins methods that Wilcoxon's test with "
        "Holm's correction over all pairs cannot tell apart."
    )
    return Picture(f"ranks_{one.key}", caption, figure, "scores")


def usage(results: Results, one: Comparison) -> Picture:
    table = one.own_rows(results.tables["usage"]).pivot_table("share", "method", "member")
    methods = [method for method in one.methods if method != BASELINE]
    figure, (axes,) = panels(1, 1, 0.22 * len(methods) + 0.6)
    image = axes.imshow(table.loc[methods], cmap="cividis", vmin=0, vmax=1, aspect="auto")
    name_rows(axes, methods)
    axes.set_xlabel("Member")
    axes.locator_params(axis="x", integer=True)
    figure.colorbar(image, label="Share of rows")
    caption = (
        f"How often each member is chosen, for {one.title}, over all repeats and data sets. "
        "Bagged members are interchangeable, so for them a row is nearly even."
    )
    return Picture(f"usage_{one.key}", caption, figure, "members")


def curves(results: Results, one: Comparison, colours: Colours) -> Iterator[Picture]:
    for dataset, table in one.own_rows(results.tables["curves"]).groupby("dataset", sort=False):
        figure, both = panels(2, 2, 2.3)
        repeats, lines = one.summary["repeats"].max(), {}
        full = one.wide("mean").loc[dataset].get(BASELINE, np.nan)
        ends = table[table["size"] == table["size"].max()].groupby("rows")["mean"].last()
        # Under a threshold or a vote of its own, a curve does not end at the full pool.
        levels = ends.to_dict() if np.isclose(ends.get("test", np.nan), full) else {"test": full}
        for axes, rows in zip(both, ("training", "test"), strict=True):
            for method, line in table[table["rows"] == rows].groupby("method", sort=False):
                size, mean, error = line["size"], line["mean"], line["std"] / np.sqrt(repeats)
                style = "-" if method.startswith("desip") else "--"
                (lines[method],) = axes.plot(
                    size, mean, style, color=colours[method], linewidth=1.3
                )
                axes.fill_between(
                    size, mean - error, mean + error, color=colours[method], alpha=0.1, linewidth=0
                )
            if rows in levels:  # The metric may be undefined on these rows.
                lines[BASELINE] = axes.axhline(levels[rows], color=colours[BASELINE], linewidth=0.8)
            axes.set(title=f"{dataset}, {rows} rows", xlabel="Members", ylabel=one.scale.title)
            axes.locator_params(axis="x", integer=True)
        legend(figure, lines)
        caption = (
            f"{dataset} with {one.pool}: {one.scale.title} against size. Bands are one "
            "standard error over the repeats. Under DESIP a training row is its own neighbour."
        )
        yield Picture(f"curves_{dataset}_{one.key}", caption, figure, "members")


def time_taken(results: Results, colours: Colours) -> Iterator[Picture]:
    """Only for a few data sets that differ enough in size to show a trend."""
    table = (
        results.tables["timings"]
        .query("stage in ['train', 'select'] and method != @BASELINE")
        .copy()
    )
    table["rows"] = table["dataset"].map(lambda name: results.about["sources"][name]["rows"])
    if table["rows"].max() < 50 * table["rows"].min() or table["dataset"].nunique() > 10:
        return
    figure, each = panels(table["pool"].nunique(), 3, 2.6, sharey=True)
    lines = {}
    for axes, (pool, own) in zip(each, table.groupby("pool", sort=False), strict=True):
        for method, line in own.sort_values("rows").groupby("method"):
            look = {
                "color": colours.get(method, GREY),
                "marker": "o" if method else "s",
                "markersize": 3,
            }
            (lines[method or "training"],) = axes.loglog(
                line["rows"], line["median"].clip(1e-5), **look, linewidth=0.8
            )
        axes.set(title=pool, xlabel="Rows")
        plain_log(axes.xaxis)
    each[0].set_ylabel("CPU-seconds per repeat")
    plain_log(each[0].yaxis)
    legend(figure, lines)
    yield Picture(
        "time",
        "Median time to train a pool, and to fit and apply each method.",
        figure,
        "provenance",
    )


def pictures(results: Results, colours: Colours) -> Iterator[Picture]:
    for one in results.comparisons:
        if one.rivals:
            yield trade_off(one, colours)
        if one.rivals and not results.member_names(one.datasets[0]):  # Those have a table.
            yield usage(results, one)
        if one.rivals and len(one.datasets) > 1:
            yield gains(one)
            yield critical_difference(one, colours)
        yield from curves(results, one, colours)
    yield from time_taken(results, colours)
