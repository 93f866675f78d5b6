"""A table whose columns are named but may still be text, and the account of its rows."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice
from typing import Generic, TypeVar

import pandas as pd

from desip.data.reading.pieces import Pieces

_LISTED = 10
Frame = TypeVar("Frame", pd.DataFrame, Pieces)


@dataclass
class Raw(Generic[Frame]):
    """The index of `frame` is each row's number in the file. A category is never parsed."""

    frame: Frame
    separator: str = ""
    notes: list[str] = field(default_factory=list)
    hand_made: bool = False  # A sheet or delimited text, which may hold rows of totals.


def skipped(rows: Collection[int], reason: str) -> list[str]:
    """The note on these rows, if there are any."""
    listed = ", ".join(map(str, islice(rows, _LISTED))) + ", ..." * (len(rows) > _LISTED)
    return [f"Skipped {counted(len(rows), 'row')} {reason}: {listed}."] if len(rows) else []


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"
