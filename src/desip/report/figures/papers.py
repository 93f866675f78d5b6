"""Figures about the two papers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from desip.report.figures.style import GREY, Colours, Picture, legend, name_rows, panels, plain_log
from desip.report.papers import criteria, desip
from desip.report.results import Comparison, Results
from desip.selection.criteria import COMBINED, MEASURES

_MARKERS = dict(zip(COMBINED, "s^o", strict=True))
MOST_FRONTS = 6


def against_published(one: Comparison, paper: pd.DataFrame, colours: Colours) -> Picture:
    ours = one.wide("mean").reindex_like(paper)
    gap = ours / paper if one.regression else ours - paper
    figure, (axes,) = panels(1, 1, 0.24 * len(gap) + 0.4)
    rows, shifts = np.arange(len(gap)), np.linspace(-0.25, 0.25, gap.shape[1])
    dots = {
        name: axes.scatter(gap[name], rows + shift, s=12, color=colours[name])
        for name, shift in zip(gap, shifts, strict=True)
    }
    axes.axvline(float(one.regression), color=GREY, linewidth=0.8)
    axes.set_xlabel(
        "Our MSE over the paper's" if one.regression else "Our accuracy minus the paper's"
    )
    if one.regression:
        axes.set_xscale("log")
        plain_log(axes.xaxis)
    name_rows(axes, list(gap.index))
    axes.grid(axis="y")
    legend(figure, dots)
    caption = f"Our results against the published ones, for {one.title}. The line is agreement."
    return Picture(f"published_{one.key}", caption, figure, "paper")


def pareto_fronts(one: Comparison, fronts: pd.DataFrame, colours: Colours) -> Picture:
    first = list(fronts[fronts["repeat"] == 0].groupby("dataset", sort=False))[:MOST_FRONTS]
    figure, each = panels(len(first), 3, 2.2)
    marks = {}
    for axes, (dataset, front) in zip(each, first, strict=True):
        front = front.sort_values("correlation")
        (marks["Pareto front"],) = axes.plot(
            front["correlation"], front["top_accuracy"], ".-", color=GREY, linewidth=0.6
        )
        for (point, marker), area in zip(_MARKERS.items(), (110, 60, 40), strict=True):
            at, colour = front[front[point]], colours.get(f"rank_{point}", GREY)
            marks[point] = axes.scatter(
                at["correlation"],
                at["top_accuracy"],
                area,
                "none",
                marker,
                edgecolors=colour,
                linewidths=1.5,
                zorder=3,
            )
        axes.set(title=dataset, xlabel="Correlation", ylabel="Accuracy of the top 5%")
        axes.margins(0.12)
        axes.locator_params(nbins=3)
        axes.ticklabel_format(useOffset=False)
    legend(figure, marks)
    caption = f"The Pareto front and its three chosen points on the first fold, with {one.pool}."
    if len(one.datasets) > MOST_FRONTS:
        caption += f" These are the first {MOST_FRONTS} data sets; details/fronts.csv has all."
    return Picture(f"fronts_{one.key}", caption, figure, "criteria")


def learnt_weights(one: Comparison, fronts: pd.DataFrame, colours: Colours) -> Picture:
    figure, each = panels(
        len(MEASURES), 4, 0.22 * len(one.datasets) + 0.8, sharey=True, sharex=True
    )
    marks = {}
    for axes, measure in zip(each, MEASURES, strict=True):
        axes.axvline(0, color=GREY, linewidth=0.8)
        for point, marker in _MARKERS.items():
            weight = fronts[fronts[point]].groupby("dataset")[measure].mean()[one.datasets]
            marks[point] = axes.scatter(
                weight, range(len(weight)), 12, colours.get(f"rank_{point}", GREY), marker
            )
        axes.set(title=measure, xlim=(-1.05, 1.05), xticks=[-1, 0, 1], xlabel="Weight")
        name_rows(axes, one.datasets)
        axes.grid(axis="y")
    legend(figure, marks)
    caption = (
        f"The learnt weights with {one.pool}, averaged over folds. Each is per standard deviation "
        "of its measure, and a criterion's four weights have sizes that sum to 1."
    )
    return Picture(f"weights_{one.key}", caption, figure, "criteria")


def pictures(results: Results, colours: Colours) -> Iterator[Picture]:
    for name, theirs in (("desip", desip.theirs), ("criteria", criteria.theirs)):
        for one in results.of_paper(name):
            if (paper := theirs(one)).size:
                yield against_published(one, paper, colours)
    for one in results.comparisons:
        if len(fronts := one.own_rows(results.tables["fronts"])):
            yield pareto_fronts(one, fronts, colours)
            yield learnt_weights(one, fronts, colours)
