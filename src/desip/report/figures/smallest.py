"""Loss against members and against prediction time."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from desip.report.figures.style import GREY, Colours, Picture, legend, panels, plain_log
from desip.report.results import Results
from desip.report.smallest import NEAR, Front, fronts_of, undominated

_MARKERS = "os^DvP"  # One for each pool.
_RING: dict[str, Any] = {
    "marker": "o",
    "fillstyle": "none",
    "color": "black",
    "linestyle": "",
}
_STEPS: dict[str, Any] = {"color": GREY, "linewidth": 0.9, "drawstyle": "steps-post", "zorder": 1}
_BAND = "#e3f1ea"
_LEAST_MILLISECONDS = 1e-3


def _panel(
    axes: Axes, front: Front, column: str, colours: Colours, markers: dict[str, str]
) -> None:
    costs, losses = front.models[column].clip(_LEAST_MILLISECONDS), front.models["loss"]
    axes.axhspan(losses.min(), front.bound, color=_BAND, zorder=0)
    on_front = costs[undominated(costs, losses)].sort_values()
    axes.plot([*on_front, costs.max()], [*losses[on_front.index], losses.min()], **_STEPS)
    for pool, own in costs.groupby(level="pool", sort=False):
        shades = [colours[method] for _, method in own.index]
        axes.scatter(own, losses[own.index], 26, shades, marker=markers[pool], linewidths=0)
    axes.plot(costs[front.smallest], losses[front.smallest], markersize=13, **_RING)
    axes.set(xscale="log", xlim=(costs.min() / 1.5, costs.max() * 1.5))
    axes.margins(y=0.08)
    plain_log(axes.xaxis)
    axes.minorticks_off()  # They are slow to draw.


def _picture(front: Front, colours: Colours, given: bool) -> Picture:
    figure, (members, time) = panels(2, 2, 2.6, sharey=True)
    pools, methods = (front.models.index.unique(level) for level in ("pool", "method"))
    markers = dict(zip(pools, cycle(_MARKERS)))
    _panel(members, front, "kept", colours, markers)
    _panel(time, front, "milliseconds", colours, markers)
    members.set(xlabel="Members kept", ylabel=front.label[0].upper() + front.label[1:])
    time.set_xlabel("Milliseconds to predict 1,000 rows")
    keys = {one: Line2D([], [], color=colours[one], linewidth=4) for one in methods}
    for pool in pools if len(pools) > 1 else []:
        keys[f"on {pool}"] = Line2D([], [], color=GREY, marker=markers[pool], linestyle="")
    keys["Pareto front"] = Line2D([], [], **_STEPS)
    keys[f"smallest within {NEAR:.0%}"] = Line2D([], [], markersize=9, **_RING)
    legend(figure, keys)
    timed = "the method's alone" if given else "that of the members called and of the method"
    caption = (
        f"Loss against size and speed, for {front.title}. The line is the Pareto front, the band "
        f"lies within {NEAR:.0%} of the best, and the ring marks {front.name(front.smallest)}. "
        f"The time is {timed}, as measured during the study, without reading and encoding the rows."
    )
    return Picture(f"smallest_{front.key}", caption, figure, "answer")


def pictures(results: Results, colours: Colours) -> Iterator[Picture]:
    for front in fronts_of(results):
        yield _picture(front, colours, bool(front.table and results.member_names(front.table)))
