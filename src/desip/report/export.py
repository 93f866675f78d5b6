"""Write tables so that users' text stays text in a spreadsheet, in Markdown and in LaTeX."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pandas as pd

from desip.core.files import write_text

_NAME_COLUMNS = ["dataset", "pool", "method"]
_BOLD = "\x02"  # Marks a cell while its text is escaped. No name holds a control character.


@dataclass(frozen=True)
class Listing:
    """A table of the report."""

    name: str  # The stem of its files.
    title: str
    caption: str
    cells: pd.DataFrame  # As text, ready to print.
    winners: pd.DataFrame | None = None  # True for the cells that LaTeX sets in bold.


def _no_formula(cell: object) -> object:
    formula = isinstance(cell, str) and re.match(r"[=@\t\r]|[-+](?![\d.]*%?$|[\d.]+e-?\d+$)", cell)
    return f"'{cell}" if formula else cell


def as_csv(frame: pd.DataFrame, header: bool = True) -> str:
    frame = frame.rename(columns=_no_formula)
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].map(_no_formula)
    return frame.to_csv(index=False, header=header, lineterminator="\n")


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    write_text(path, as_csv(frame))


def read_csv(file: IO[bytes]) -> pd.DataFrame:
    """Read back what `write_csv` wrote. No name starts with a quote of its own."""
    names = dict.fromkeys(_NAME_COLUMNS, lambda name: name.removeprefix("'"))
    frame = pd.read_csv(file, converters=names, keep_default_na=False, na_values=[""])
    return frame.fillna(dict.fromkeys(_NAME_COLUMNS, ""))


def laid_out(cells: pd.DataFrame, style: str) -> str:
    from tabulate import tabulate  # `desip predict` starts sooner without it.

    numbers = [cells[name].str.match(r"[-+<]?\d|$").all() for name in cells]
    align = ["right" if number else "left" for number in numbers]
    return tabulate(cells.to_numpy(), list(cells), style, disable_numparse=True, colalign=align)


def _in_markdown(text: str) -> str:
    return re.sub(r"([\\`*_|<>&\[\]$~])", r"\\\1", text)


def _latex(listing: Listing) -> str:
    cells = listing.cells
    if listing.winners is not None:
        cells = cells.mask(listing.winners.reindex_like(cells).eq(True), cells + _BOLD)
    latex = re.sub(rf"(& +)([^&\n]+){_BOLD}", r"\1\\textbf{\2}", laid_out(cells, "latex_booktabs"))
    # After a line break, LaTeX would take a bracket or a star for an argument.
    latex = re.sub(r"(?m)^ +(?=[\[*])", " {}", latex)
    return latex.replace("|", r"\textbar{}").replace("±", r"$\pm$")


def write_listing(folder: Path, listing: Listing) -> None:
    cells, caption = listing.cells, f"{listing.title}. {listing.caption}"
    write_csv(folder / f"{listing.name}.csv", cells)
    markdown = laid_out(cells.map(_in_markdown).rename(columns=_in_markdown), "pipe")
    write_text(folder / f"{listing.name}.md", f"{markdown}\n\n{_in_markdown(caption)}\n")
    write_text(
        folder / f"{listing.name}.tex", f"% {' '.join(caption.split())}\n{_latex(listing)}\n"
    )
