"""A table's target: amounts, or classes whose labels stay exactly as they were written."""

import numpy as np
import pandas as pd

from desip.core.errors import InputError
from desip.core.targets import Task, checked_amounts
from desip.data.columns import as_text, folded, kind_of
from desip.data.reading.cells import MISSING, Cells
from desip.data.recipe import Recipe

MAX_CLASSES = 200
FEW_VALUES = 10  # A target of whole numbers with no more values than this is a class.
_COMMON = 0.1  # A word for "no value" in this share of the rows may well be a class.


def _check_one_spelling(values: pd.Series, written: pd.Series) -> None:
    """Where 1.1 and 1.10 both recur among few values, they may be labels, as of sections."""
    if values.nunique() > min(MAX_CLASSES, len(values) / 3):
        return
    text = as_text(written[values.index]).drop_duplicates()
    text = text[text.str.fullmatch(r"\d+(?:\.\d+)+")]
    if (again := values[text.index].duplicated()).any():
        row = again.idxmax()
        first = text[values[text.index] == values[row]].iloc[0]
        raise InputError(
            f"Row {row} of the target '{values.name}' holds '{text[row]}' and another '{first}', "
            "which are one amount or two labels. Set `task` to regression or classification."
        )


def task_of(typed: pd.Series, written: pd.Series, task: Task | None) -> Task:
    if (kind := kind_of(typed)) in ("date", "duration"):
        raise InputError(
            f"The target '{typed.name}' holds {kind}s, not numbers. "
            "If they are labels, set `task` to classification."
        )
    values = typed.dropna()
    few = kind != "number" or (values.nunique() <= FEW_VALUES and (values % 1 == 0).all())
    if not (task or few):
        _check_one_spelling(values, written)
    return task or ("classification" if few else "regression")


def labels_of(cells: Cells, typed: pd.Series, recipe: Recipe) -> tuple[pd.Series, list[str]]:
    """Each row's label or NaN, and notes. Under `nominal`, even NA is a label."""
    written, notes = cells.written(), []
    labels = written if recipe.target in recipe.nominal else written.where(typed.notna())
    lost = written[labels.isna()].dropna()
    distinct = labels.dropna().drop_duplicates()
    # NA can be a class beside words, but not beside numbers or truth values.
    words = not distinct.str.fullmatch(r"[-+.,\d]+|true|false", case=False).all()
    no_class = MISSING - {"na", "n/a"} if words else MISSING
    lost = lost[~lost.str.lower().isin(no_class) & pd.to_numeric(lost, errors="coerce").isna()]
    if len(lost) >= _COMMON * len(labels) > 0:
        raise cells.refuse(
            lost.notna(),
            "which may be a class or stand for no value. "
            "List it under `missing`, or list the column under `nominal` to keep it.",
        )
    if len(lost):
        notes.append(
            f"Took {sorted(set(lost))} in the target for no value. "
            "List the column under `nominal` to keep them as classes."
        )
    if len(kept := distinct[distinct.str.lower().isin(MISSING)]):
        notes.append(f"Kept {sorted(kept)} as classes. List them under `missing` if they are not.")
    if len(alike := distinct[distinct.map(folded).duplicated(keep=False)]):
        notes.append(f"Kept classes that are spelt nearly alike: {sorted(alike)[:10]}.")
    return labels, notes


def check_varies(target: pd.Series) -> None:
    if target.nunique() < 2:
        raise InputError(f"The target '{target.name}' is constant, so there is nothing to predict.")


def classes_of(labels: pd.Series, are_text: bool) -> tuple[np.ndarray, np.ndarray]:
    """Indices and classes in scikit-learn's order, so that a file and a frame give one model."""
    classes = sorted(labels.unique())
    if len(classes) > min(MAX_CLASSES, len(labels) / 2):
        raise InputError(
            f"The target '{labels.name}' has {len(classes)} classes in {len(labels)} rows, such as "
            f"'{labels.iloc[0]}'. The limit is {MAX_CLASSES}, and two rows a class on average. "
            "If they are amounts, set `task` to regression."
        )
    numbers = pd.to_numeric(pd.Series(classes), errors="coerce")
    if not are_text and numbers.notna().all():
        classes = [classes[place] for place in numbers.argsort(kind="stable")]
    return pd.Index(classes).get_indexer(labels), np.array(classes)


def amounts_of(target: pd.Series, log_target: bool) -> np.ndarray:
    if log_target and target.min() <= -1:
        raise InputError("`log_target` needs a target above -1.")
    numbers = target.to_numpy(float)
    return checked_amounts(np.log1p(numbers) if log_target else numbers)
