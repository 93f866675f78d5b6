"""The data sets that a study can name without describing them."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Literal

Task = Literal["regression", "classification"]


@dataclass(frozen=True)
class Entry:
    """Where a data set comes from, and how its table becomes inputs and a target."""

    task: Task
    target: str
    credit: str = ""
    builtin: str = ""  # A key of `builtin.LOADERS`, in place of the next three.
    file: str = ""  # Its path below a mirror.
    url: str = ""
    sha256: str = ""
    header: bool = True  # Without one, columns are named 0, 1, ...
    drop: list[str] = field(default_factory=list)
    numeric: list[str] = field(default_factory=list)  # Numbers, whatever the file declares.
    complete_rows: bool = False  # Keep only the rows with no missing value.
    log_target: bool = False  # Predict log(1 + target).


@cache
def catalogue() -> dict[str, Entry]:
    text = (files(__package__) / "catalogue.toml").read_text(encoding="utf-8")
    return {name: Entry(**entry) for name, entry in tomllib.loads(text).items()}
