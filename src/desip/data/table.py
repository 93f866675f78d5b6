"""A data set as plain arrays, ready to split."""

from pathlib import Path

import numpy as np
import pandas as pd

from desip.data.arff import parse_arff
from desip.data.catalogue import Entry
from desip.data.columns import Columns
from desip.files import Arrays


def read_frame(entry: Entry, path: Path) -> pd.DataFrame:
    if path.suffix == ".arff":
        return parse_arff(path.read_text(encoding="utf-8"))
    frame = pd.read_csv(path, header=0 if entry.header else None, na_values="?")
    return frame.rename(columns=str)


def prepare(entry: Entry, frame: pd.DataFrame) -> Arrays:
    """`values` (rows x variables), which of them are `nominal`, `targets` and `classes`.

    Nothing is fitted here. A class target is an index into `classes`, the labels that occur.
    """
    frame = frame.drop(columns=entry.drop).astype(dict.fromkeys(entry.numeric, float))
    frame = frame.dropna(subset=None if entry.complete_rows else entry.target)
    target = frame.pop(entry.target)
    if entry.task == "classification":
        classes, targets = np.unique(target.to_numpy(str), return_inverse=True)
    else:
        classes, targets = np.array([], "U1"), target.to_numpy(float)
    columns = Columns.of(frame)
    return {
        "values": columns.values(frame),
        "nominal": columns.nominal,
        "targets": np.log1p(targets) if entry.log_target else targets,
        "classes": classes,
    }
