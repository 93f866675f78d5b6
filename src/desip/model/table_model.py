"""One method on one pool, trained on a whole table by the workflow's own functions."""

from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from desip.data.columns import Columns, as_text
from desip.data.encoding import Encoder
from desip.data.reading.cells import type_columns
from desip.data.reading.formats import read_raw
from desip.data.reading.layout import find_column
from desip.data.recipe import Recipe
from desip.data.splits import validation_rows
from desip.data.table import Table, kind_of, naming, with_unique_names
from desip.errors import InputError
from desip.pools.members import Members
from desip.pools.outputs import Training
from desip.selection.evidence import Choice, Selector, StaticSelector, as_votes, batches
from desip.selection.registry import Method

if TYPE_CHECKING:  # Predicting need not load the config's schema.
    from desip.study.choices import Pool


@dataclass
class TableModel:
    target: str
    log_target: bool
    classes: list[str]
    kinds: dict[str, str]  # Of each input column, by name.
    missing: list[str]
    columns: Columns
    encoder: Encoder
    members: Any  # What the pool's trainer returned.
    selector: Selector
    votes: bool

    def read(self, path: Path, recipe: Recipe) -> pd.DataFrame:
        """The model's columns of a new table, found by name and typed as in training."""
        with naming(path):
            raw = read_raw(path, recipe, list(self.kinds))
            frame = with_unique_names(raw.frame)
            frame = pd.DataFrame({name: frame[find_column(name, frame)] for name in self.kinds})
            if frame.empty:
                raise InputError("It has no rows.")
            named = {
                kind: [name for name, own in self.kinds.items() if own == kind]
                for kind in ("number", "nominal")
            }
            typing = replace(
                recipe,
                numeric=named["number"],
                nominal=named["nominal"],
                missing=[*self.missing, *recipe.missing],
            )
            frame = type_columns(frame, typing, raw.separator)
            for (name, kind), levels in zip(self.kinds.items(), self.columns.levels, strict=True):
                if kind != kind_of(frame[name]) and frame[name].notna().any():
                    raise InputError(f"Column '{name}' must hold {kind}s, as it did in training.")
                if levels is not None:
                    frame[name] = _as_in_training(as_text(frame[name]), levels)
        return frame

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        values, parts = self.columns.values(frame), []
        for rows in batches(len(values), len(self.members.members)):
            inputs = self.encoder.transform(values[rows])
            outputs = self.members.outputs(inputs)
            outputs = as_votes(outputs) if self.votes else outputs
            parts.append(self.selector.choose(inputs, outputs).combine(outputs))
        found = np.concatenate(parts)
        table = pd.DataFrame({"row": frame.index})
        if not self.classes:
            return table.assign(prediction=np.expm1(found) if self.log_target else found)
        table["prediction"] = np.array(self.classes)[found.argmax(axis=1)]
        return table.join(pd.DataFrame(found, columns=[f"p({label})" for label in self.classes]))


def _as_in_training(column: pd.Series, levels: list[str]) -> pd.Series:
    """A level that is new only in its letter case is not new."""
    spelling = pd.Series(levels, [level.casefold() for level in levels], dtype="string")
    spelling = spelling[~spelling.index.duplicated(keep=False)]
    return column.str.casefold().map(spelling).astype("string").fillna(column)


def fit_model(table: Table, recipe: Recipe, pool: "Pool", method: Method, seed: int) -> TableModel:
    values, targets, classes = (table.arrays[key] for key in ("values", "targets", "classes"))
    encoder = Encoder.fit(values, table.arrays["nominal"])
    inputs = encoder.transform(values)
    pool.check(len(inputs), inputs.shape[1], len(classes))
    # The criteria need validation rows. Other methods use all rows if the pool can judge itself.
    validated = len(classes) and ("criterion" in method.settings or pool.needs_validation)
    validation = validation_rows(targets, seed) if validated else np.zeros(len(targets), bool)
    training = Training(inputs, targets, encoder.variable, validation, len(classes), seed)
    members, outputs = resolve_name(pool.trainer)(training, **pool.settings)
    members = members.with_plain_trees() if isinstance(members, Members) else members
    evidence = outputs.evidence(inputs, targets)
    selector = resolve_name(method.selector)(seed=seed, **method.settings)
    selector.fit(evidence.voted() if method.votes else evidence)
    if isinstance(selector, StaticSelector):
        kept, weights = np.flatnonzero(selector.choice.weights[0]), selector.choice.weights
        members = replace(members, members=[members.members[index] for index in kept])
        selector = StaticSelector()
        selector.choice = Choice(weights[:, kept])
    kinds = dict(zip(table.names, table.kinds, strict=True))
    about = table.target, recipe.log_target, classes.tolist(), kinds, recipe.missing
    return TableModel(*about, table.columns, encoder, members, selector, method.votes)
