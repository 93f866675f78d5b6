"""Loss against members and against prediction time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from desip.report.figures.style import GREY, Colours, Picture, panels, plain_log
from desip.report.results import Results
from desip.report.smallest import NEAR, Front, fronts_of, undominated

_RING: dict[str, Any] = {"marker": "o", "fillstyle": "none", "color": "black", "linestyle": ""}
_BEATEN: dict[str, Any] = {"marker": "o", "markersize": 3.5, "color": "#bbbbbb", "linestyle": ""}
_STEPS: dict[str, Any] = {"color": GREY, "linewidth": 0.9, "drawstyle": "steps-post", "zorder": 1}
_BAND = "#cfe8db"
_LEAST_MILLISECONDS = 1e-3
_FONT_SIZE = 7.5
_LETTER, _LINE = 0.018, 0.06  # At that size, as shares of a panel's width and height.


def _names(front: Front, points: pd.DataFrame) -> pd.Series:
    """For the models on the front, cheapest first. Those on one spot share a label."""
    on_front = points[undominated(points["cost"], points["loss"])]
    several, names = len(points.index.unique("pool")) > 1, {}
    for _, tied in on_front.groupby("cost"):
        model = front.smallest if front.smallest in tied.index else tied.index[0]
        names[model] = (
            (front.name(model) if several else model[1])
            + " (no budget)" * (model[1] in front.barred)
            + f" and {len(tied) - 1} more" * (len(tied) > 1)
        )
    return pd.Series(names)


def _label(axes: Axes, points: pd.DataFrame, names: pd.Series, dearest: float) -> None:
    """Below and left of the front, where no model lies. The axis grows to make room."""
    places, right = np.log(points["cost"].to_numpy()), np.log(1.5 * dearest)
    widths = np.minimum(_LETTER * (names.str.len().to_numpy() + 4), 0.8)
    left = np.min((places - widths * right) / (1 - widths))
    axes.set(xscale="log", xlim=np.exp([left, right]))
    bottom, top = axes.get_ylim()
    line = (top - bottom) * min(_LINE, 1 / (len(names) + 1))
    steps = line * np.arange(len(names))
    heights = np.minimum.accumulate(points["loss"].to_numpy() - line / 2 + steps) - steps
    heights = np.maximum(heights, bottom + line / 2 + steps[::-1])
    ends = np.exp(places - 2 * _LETTER * (right - left))
    axes.plot([ends, points["cost"]], [heights, points["loss"]], color=GREY, linewidth=0.4)
    for end, height, name in zip(ends, heights, names, strict=True):
        axes.text(end, height, name, fontsize=_FONT_SIZE, ha="right", va="center")


def _panel(axes: Axes, front: Front, column: str, colours: Colours) -> None:
    points = front.models.assign(cost=front.models[column].clip(_LEAST_MILLISECONDS))
    names, dearest = _names(front, points), points["cost"].max()
    named, rest = points.loc[names.index], points.drop(names.index)
    costs, losses = named["cost"], named["loss"]
    axes.axhspan(front.allowed["loss"].min(), front.bound, color=_BAND, zorder=0)
    axes.plot(rest["cost"], rest["loss"], **_BEATEN)
    axes.plot([*costs, dearest], [*losses, losses.min()], **_STEPS)
    axes.scatter(costs, losses, 26, [colours[method] for _, method in names.index], zorder=3)
    axes.plot(*points.loc[front.smallest, ["cost", "loss"]], markersize=11, **_RING)
    _label(axes, named, names, dearest)
    plain_log(axes.xaxis)
    axes.minorticks_off()  # They are slow to draw.


def _picture(front: Front, colours: Colours, given: bool) -> Picture:
    figure, (members, time) = panels(2, 2, 2.6, sharey=True)
    low, high = front.models["loss"].min(), max(front.models["loss"].max(), front.bound)
    span = high - low or 1
    members.set_ylim(low - 0.2 * span, high + 0.06 * span)  # The lowest labels need room.
    _panel(members, front, "kept", colours)
    _panel(time, front, "milliseconds", colours)
    members.xaxis.set_major_formatter(lambda count, _: f"{count:g}" * bool(count >= 1))
    members.set(xlabel="Members kept", ylabel=front.label[0].upper() + front.label[1:])
    work = "per 1,000 rows, blending alone" if given else "to predict 1,000 rows"
    time.set_xlabel(f"Milliseconds {work}")
    near = f"within {NEAR:.0%} of {front.best}"
    keys = {
        near: Patch(color=_BAND),
        "smallest of those": Line2D([], [], markersize=9, **_RING),
        "off the front": Line2D([], [], **_BEATEN),
    }
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys))
    timed = "the method's alone" if given else "that of the members called and of the method"
    caption = (
        f"Loss against size and speed, for {front.title}. The line is the Pareto front, whose "
        f"models are named. Each grey one is beaten by one of them. Losses in the band are {near}, "
        f"and the ring marks the smallest model there, {front.name(front.smallest)}. "
        f"The time is {timed}, as measured during the study, without reading and encoding the rows."
    )
    return Picture(f"smallest_{front.key}", caption, figure, "answer")


def pictures(results: Results, colours: Colours) -> Iterator[Picture]:
    for front in fronts_of(results):
        yield _picture(front, colours, bool(front.table and results.member_names(front.table)))
