"""One look for all figures, and one colour per method."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

RC: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "text.parse_math": False,  # A dollar sign in a name stays a dollar sign.
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
}
WIDTH = 7.5
GREY = "#777777"

# From the colour-blind-safe palettes of Okabe and Ito, and of Paul Tol.
_PALETTE = [
    "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#117733", "#999933", "#882255",
    "#332288", "#44AA99", "#AA4499", "#DDCC77", "#CC6677", "#88CCEE",
]  # fmt: skip
_USUAL = [
    ["oa", "re", "rfe", "ga", "desip_oa", "desip_re", "desip_rfe", "desip_ga"],
    [
        "rank_med",
        "rank_corr",
        "rank_top",
        "rank_ea",
        "search_med",
        "search_corr",
        "search_top",
        "search_ea",
        "rank_di",
    ],
]
_FIXED = {"full": "#000000", "adaptive": "#D55E00"}
_FIXED |= {name: colour for names in _USUAL for name, colour in zip(names, _PALETTE, strict=False)}

Colours = dict[str, str]


def method_colours(methods: list[str]) -> Colours:
    """The papers' methods keep their colours in every study. Others take those left over."""
    taken = {_FIXED.get(name) for name in methods}
    spare = cycle(sorted(_PALETTE, key=taken.__contains__))
    return {name: _FIXED.get(name) or next(spare) for name in methods}


@dataclass(frozen=True)
class Picture:
    name: str  # The stem of its files.
    caption: str
    figure: Figure
    section: str


def panels(count: int, across: int, height: float, **shared: Any) -> tuple[Figure, list]:
    """`count` axes in rows of up to `across`, each row `height` inches tall."""
    across = min(across, count)
    down = -(-count // across)
    figure = Figure((WIDTH, down * height + 0.5), layout="constrained")
    axes = list(np.ravel(figure.subplots(down, across, **shared)))
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def name_rows(axes: Any, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def legend(figure: Figure, handles: dict[str, Any]) -> None:
    across = max(1, min(6, 85 // (max(map(len, handles)) + 7)))
    figure.set_figheight(figure.get_figheight() + 0.18 * -(-len(handles) // across))
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=across)


def plain_log(axis: Axis) -> None:
    """Label a logarithmic axis without mathematical text."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=[1] if high > 100 * low else [1, 2, 5]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
