"""The table that `desip predict` writes."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from desip.core.arrays import blocks
from desip.core.errors import InputError
from desip.core.files import check_replaceable
from desip.data.reading.formats import naming
from desip.data.reading.pieces import Pieces
from desip.data.recipe import Recipe
from desip.model.model import Model

_ROWS_AT_ONCE = 8192  # Encoded, a row can take 50 times the room, and `mixed` holds several views.


def _columns(model: Model) -> list[str]:
    labels = [] if model.classes_ is None else model.classes_.tolist()
    return ["row", "prediction", *(f"p({label})" for label in labels)]


def check_destination(path: Path, model: Model) -> None:
    """Only earlier predictions with just these columns are replaced."""

    def objection(path: Path) -> str | None:
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            header = next(csv.reader([file.readline(100_000)]))
        return None if header == _columns(model) else "it does not hold such predictions alone"

    check_replaceable(path, objection)


def _predicted(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
    parts = (rows.iloc[part] for part in blocks(len(rows), _ROWS_AT_ONCE))
    combined = np.concatenate([model.combined(part) for part in parts])
    probabilities = [] if model.classes_ is None else list(combined.T)
    cells = [rows.index, model.answers(combined), *probabilities]
    return pd.DataFrame(dict(zip(_columns(model), cells, strict=True)), rows.index)


def predictions(model: Model, path: Path, recipe: Recipe) -> tuple[Pieces, list[str]]:
    """One row for each data row of the file, and notes on how it was read."""
    if model.reading is None:
        raise InputError(
            "The model was fitted without column names, so it cannot read a file. "
            "Fit it on a data frame, or use `desip.load`."
        )
    if model.steps:
        raise InputError(
            "The model ends a pipeline, whose columns' types are not known, so it cannot read a "
            "file. Use `desip.load`, or move the steps into the pool."
        )
    table, notes = model.reading.read(path, recipe)
    with naming(path):
        fed = table if model.ensemble.encoded else model.reading.as_fitted(table)
        # All are made before any is written, so a failure leaves no part of an answer.
        return Pieces.stored(_predicted(model, piece) for piece in fed), notes
