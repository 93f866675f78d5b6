"""The model file: NumPy's zip of arrays, with a format number."""

from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from desip.errors import InputError
from desip.files import atomic
from desip.model.outline import from_arrays, to_arrays
from desip.model.table_model import TableModel
from desip.selection.registry import ORDERINGS

# The file names these classes and their attributes. To change one is to change the format, which
# takes a new number here, a migration in `load`, and a new file in tests/stored.
FORMAT = 2
_CLASSES = [
    "desip.data.columns:Columns",
    "desip.data.encoding:Encoder",
    "desip.model.table_model:TableModel",
    "desip.pools.adapter:AsArray",
    "desip.pools.bag:Network",
    "desip.pools.bag:NetworkBag",
    "desip.pools.members:Member",
    "desip.pools.members:Members",
    "desip.pools.mixed:NetworkMix",
    "desip.pools.mixed:Perceptron",
    "desip.pools.trees:PlainTree",
    "desip.selection.adaptive.bases:Bumps",
    "desip.selection.adaptive.bases:Lines",
    "desip.selection.adaptive.bases:Ramps",
    "desip.selection.adaptive.local:Local",
    "desip.selection.adaptive.ridge:Ridge",
    "desip.selection.adaptive.selector:Adaptive",
    "desip.selection.adaptive.space:Space",
    "desip.selection.baselines:Stacking",
    "desip.selection.competence:ByCompetence",
    "desip.selection.desip:DESIP",
    "desip.selection.evidence:Choice",
    "desip.selection.evidence:Rows",
    "desip.selection.evidence:StaticSelector",
    "desip.selection.neighbours.index:Neighbours",
]
_ORDERINGS = [path for table in ORDERINGS.values() for path in table.values()]


def save(model: TableModel, path: Path) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, format=FORMAT, **to_arrays(model))


def load(path: Path, trusted: Sequence[str] = ()) -> TableModel:
    def vet(names: Sequence[str]) -> None:
        if foreign := [name for name in names if name not in (*_CLASSES, *_ORDERINGS, *trusted)]:
            options = " ".join(f"--trust {name}" for name in foreign)
            raise InputError(
                f"{path} uses code from outside desip. If you trust it, add: {options}"
            )

    try:
        with np.load(path) as arrays:
            if (version := int(arrays["format"])) > FORMAT:
                raise InputError(f"{path} has format {version}, from a newer desip. Upgrade.")
            model = from_arrays(arrays, vet)
    except InputError:
        raise
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a model of format {FORMAT}, or it is damaged.") from error
    if getattr(model.selector, "rows", None) is not None:  # It runs its ordering when it predicts.
        vet([model.selector.ordering])
    return model
