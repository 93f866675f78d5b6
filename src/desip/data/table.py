"""A data set as plain arrays, checked and ready to split."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desip.core.arrays import Arrays
from desip.core.errors import InputError
from desip.core.folds import Sampling
from desip.core.targets import Task
from desip.data.columns import Columns, as_numbers, kind_of, kinds_of
from desip.data.effects import Supervision
from desip.data.encoding import Encoder
from desip.data.identifiers import why_no_input
from desip.data.keys import guessed_group, row_keys
from desip.data.members.columns import Given, label_codes
from desip.data.members.finding import find_members, matching
from desip.data.names import find_column, plain
from desip.data.reading.again import Reading
from desip.data.reading.cells import Cells
from desip.data.reading.formats import naming, read_raw
from desip.data.reading.layout import with_unique_names
from desip.data.reading.pieces import Pieces
from desip.data.reading.raw import Raw, counted, skipped
from desip.data.reading.remarks import Known
from desip.data.reading.style import Style
from desip.data.reading.totals import CLOSING, SUMMARY, summary_labels, total_rows
from desip.data.reading.values import Survey
from desip.data.recipe import Recipe
from desip.data.splits import tying_rows
from desip.data.target import amounts_of, check_varies, classes_of, labels_of, task_of

MIN_ROWS, MAX_ROWS = 20, 2_000_000
MAX_COLUMNS = 2_000


@dataclass(frozen=True)
class Table:
    target: str  # The name of its column.
    frame: pd.DataFrame  # The variables and any members' columns: typed, and in name order.
    targets: np.ndarray  # Amounts, or indices into `classes`.
    classes: np.ndarray | None  # The labels as text, or None for regression.
    keys: Arrays  # `weights`, and `groups` or `times`, where there are any.
    reading: Reading
    notes: list[str]
    given: Given | None = None  # If some columns hold predictions.

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @cached_property
    def arrays(self) -> Arrays:
        """The table for stages that do without pandas. `values` is rows x variables."""
        variables = self.frame[self.given.features] if self.given else self.frame
        columns = Columns.of(variables)
        return {
            "values": columns.values(variables),
            "nominal": columns.nominal,
            "kinds": kinds_of(variables),
            "targets": self.targets,
            "classes": np.array([], "U1") if self.classes is None else self.classes,
            **self.keys,
            **({"given": self.given.outputs(self.frame)} if self.given else {}),
        }

    def describe(self) -> dict[str, Any]:
        """How the file was read, for the user and for planning."""
        values, nominal = self.arrays["values"], self.arrays["nominal"]
        supervision = Supervision(self.targets, self.classes is not None, seed=0)
        n_copies, labels = self._count_copies(), self.arrays["classes"].tolist()
        found = f"Found {counted(n_copies, 'row')} with an earlier row's inputs and target."
        kinds = self.reading.kinds
        variables = self.given.features if self.given else list(kinds)
        tied = "Copies stay on one side of every split, unless a study turns `tie_copies` off."
        return {
            "task": self.task,
            "target": self.target,
            "rows": len(values),
            "inputs": len(Encoder.fit(values, nominal, supervision).variable),
            "classes": len(labels),
            "labels": labels,
            "shares": (np.bincount(self.targets) / len(values)).tolist() if labels else [],
            "copies": n_copies,
            "groups": int(self.arrays["groups"].max()) + 1 if "groups" in self.arrays else 0,
            "columns": {name: kinds[str(name)] for name in variables},
            "members": list(self.given.members) if self.given else [],
            "notes": self.notes + [f"{found} {tied}"] * bool(n_copies),
        }

    def _count_copies(self) -> int:
        values, given = self.arrays["values"], self.arrays.get("given")
        originals = tying_rows(Sampling(), lambda: values, self.targets, given).groups
        return 0 if originals is None else len(originals) - len(np.unique(originals))


def load_table(path: Path, recipe: Recipe) -> Table:
    with naming(path):
        return prepare(read_raw(path, recipe, Known([recipe.target], recipe.missing)), recipe)


def _resolved(recipe: Recipe, names: list[str]) -> Recipe:
    single = {key: getattr(recipe, key) for key in ("target", "group", "time", "weight")}
    several = {key: getattr(recipe, key) for key in ("drop", "numeric", "nominal")}
    found: dict[str, Any] = {key: name and find_column(name, names) for key, name in single.items()}
    found |= {key: [find_column(name, names) for name in some] for key, some in several.items()}
    if found["target"] in (found["group"], found["time"], *found["drop"]):
        raise InputError("The target cannot also be the group, the time or a dropped column.")
    if found["weight"] and found["weight"] in (
        found["target"],
        found["group"],
        found["time"],
        *found["nominal"],
    ):
        raise InputError("The weight cannot also be the target, the group, the time or nominal.")
    if recipe.group and recipe.time:
        raise InputError("Set `group` or `time`, not both.")
    recipe = replace(recipe, **found)
    return replace(recipe, member=matching(recipe, names))


def _set_styles(recipe: Recipe) -> dict[str, Style]:
    """The kinds that the recipe sets."""
    numeric = recipe.numeric + [recipe.target] * (recipe.task == "regression")
    nominal = recipe.nominal + [recipe.target] * (recipe.task == "classification")
    numeric += [recipe.weight] if recipe.weight else []
    nominal += [recipe.group] if recipe.group else []
    styles = dict.fromkeys(numeric, Style("number")) | dict.fromkeys(nominal, Style("nominal"))
    if recipe.task == "regression" and recipe.target in nominal:
        raise InputError("The target of a regression cannot be listed under `nominal`.")
    return styles


def _totals(raw: pd.DataFrame, typed: pd.DataFrame, recipe: Recipe) -> pd.Index:
    labels = summary_labels(Pieces.of(raw.drop(columns=recipe.nominal)), levels=[])
    totals = total_rows(Pieces.of(typed), labels, unlabelled=True)
    for row, label in labels.drop_duplicates(keep=False).items():
        doubtful = row in typed.index[-CLOSING:] and re.fullmatch(SUMMARY, label, re.I)
        if doubtful and row not in totals and pd.notna(typed.at[row, recipe.target]):
            raise InputError(
                f"Row {row} holds '{label}', but its cells are not the sums or means of the rows "
                "above. Delete the row, or list the column under `nominal` to train on it."
            )
    return totals


def _placeholders(column: pd.Series) -> pd.Series:
    """Where a date such as 9999-12-31 stands for no date."""
    return column.notna() & (kind_of(column) == "date" and np.isnan(as_numbers(column)))


def _inputs(
    frame: pd.DataFrame, recipe: Recipe, guessed: str | None
) -> tuple[list[str], list[str]]:
    """The input columns, and notes on the others."""
    names, notes = [], []
    others = [recipe.target, recipe.group or guessed, recipe.weight, *recipe.drop, *recipe.member]
    for name in frame.columns.drop(others, errors="ignore"):
        column, declared = frame[name], name in (recipe.time, *recipe.numeric, *recipe.nominal)
        if not declared and (reason := why_no_input(name, column)):
            notes.append(f"Left out '{name}': {reason}.")
            continue
        names.append(name)
        if len(unreal := column[_placeholders(column)]):
            count, example = counted(len(unreal), "date"), unreal.iloc[0].date()
            notes.append(f"Took {count} in '{name}', such as {example}, for no value.")
    return names, notes


def _as_labels(raw: pd.DataFrame, labels: pd.Series, recipe: Recipe) -> dict[str, pd.Series]:
    """The members' columns that spell labels which would not survive as amounts or dates."""
    classes = labels.dropna().drop_duplicates()
    numbers = pd.to_numeric(classes, errors="coerce")
    if numbers.notna().all() and numbers.is_unique:
        return {}
    written = {name: Cells(raw[name], recipe.missing).written() for name in recipe.member}
    return {
        name: cells.astype("category")
        for name, cells in written.items()
        if (label_codes(cells.dropna(), classes.to_numpy(str)) >= 0).all()
    }


def prepare(raw: Raw[pd.DataFrame], recipe: Recipe) -> Table:
    """Nothing is fitted here: the encoding comes from each split's training rows."""
    frame, notes = with_unique_names(raw.frame), list(raw.notes)
    if len(frame) > MAX_ROWS or frame.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"It has {len(frame):,} rows and {frame.shape[1]:,} columns. "
            f"The limits are {MAX_ROWS:,} and {MAX_COLUMNS:,}."
        )
    recipe = _resolved(recipe, list(frame.columns))
    if f"{recipe.target}.1" in frame and list(raw.frame.columns).count(recipe.target) > 1:
        raise InputError(f"Two columns are named '{recipe.target}'. Rename one.")
    dropped = [
        name for name in recipe.drop if name not in (recipe.group, recipe.time, recipe.weight)
    ]

    def read(rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Style], list[str]]:
        kept = rows.drop(columns=dropped)
        return Survey(kept, recipe, _set_styles(recipe)).typed(raw.separator, training=True)

    typed, styles, spellings = read(frame)
    if raw.hand_made and len(totals := _totals(frame, typed, recipe)):
        frame, typed = frame.drop(index=totals), typed.drop(index=totals)
        notes += skipped(totals, "of totals")
    if recipe.weight and len(idle := typed.index[typed[recipe.weight] == 0]):
        if len(idle) == len(frame):
            raise InputError(f"Every weight in column '{recipe.weight}' is 0.")
        frame = frame.drop(index=idle)
        typed, styles, spellings = read(frame)  # They must not sway a column's kind.
        notes += skipped(idle, "of weight 0")
    notes += spellings

    target = typed[recipe.target]
    if classify := task_of(target, frame[recipe.target], recipe.task) == "classification":
        target, remarks = labels_of(Cells(frame[recipe.target], recipe.missing), target, recipe)
        typed[recipe.target], notes = target, notes + remarks
        for name, column in _as_labels(frame, target, recipe).items():
            typed[name], styles[name] = column, Style("nominal")
    if recipe.member and len(bare := typed.index[typed[recipe.member].isna().all(axis=1)]):
        typed = typed.drop(index=bare)  # As the first fold of a series is.
        notes += skipped(bare, "without any prediction")
    guessed, on_groups = guessed_group(typed, recipe)
    names, left_out = _inputs(typed, recipe, guessed)
    # In name order, so that the file's column order cannot change a result.
    names, left_out = sorted(names + recipe.member, key=plain), on_groups + left_out
    used = typed.dropna(subset=[recipe.target, *(names if recipe.complete_rows else [])])
    lacking = "a value" if recipe.complete_rows else "the target"
    notes += left_out
    notes.append(
        f"Used {len(used)} rows, and dropped {len(typed) - len(used)} that lack {lacking}."
    )
    if len(used) < MIN_ROWS:
        raise InputError(f"It has {len(used)} usable rows, and at least {MIN_ROWS} are needed.")
    check_varies(target := used[recipe.target])
    if not names:
        raise InputError(" ".join(["No input column is left beside the target.", *left_out]))

    classes = None
    if classify and recipe.log_target:
        raise InputError(
            "`log_target` is for amounts. If these are amounts, set `task` to regression."
        )
    if classify:
        as_text = frame[recipe.target].dtype == "category" or recipe.target in recipe.nominal
        targets, classes = classes_of(target, as_text)
    else:
        targets = amounts_of(target, recipe.log_target)
    reading = Reading.of(used[names], styles, recipe.missing)
    keys = row_keys(used, recipe, guessed)
    given = None
    if recipe.member:
        given, on_members = find_members(used[names], recipe, target, targets, classes)
        notes += on_members
    return Table(recipe.target, used[names], targets, classes, keys, reading, notes, given)
