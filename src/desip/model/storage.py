"""Save and load a model with skops, which unlike pickle runs no code from the file."""

from collections.abc import Sequence
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile

from skops import io

from desip.errors import InputError
from desip.files import atomic
from desip.model.table_model import TableModel
from desip.selection.registry import ORDERINGS

# The file names these classes and their attributes. To change one is to change the format, which
# takes a new number here, a migration in `load`, and a new file in tests/stored.
FORMAT = 1
_CLASSES = [
    "desip.data.columns.Columns",
    "desip.data.encoding.Encoder",
    "desip.model.table_model.TableModel",
    "desip.model.trees.PlainTree",
    "desip.pools.bag.Network",
    "desip.pools.bag.NetworkBag",
    "desip.pools.members.AsArray",
    "desip.pools.members.Member",
    "desip.pools.members.Members",
    "desip.pools.mixed.NetworkMix",
    "desip.pools.mixed.Perceptron",
    "desip.selection.adaptive.kernels.KernelResiduals",
    "desip.selection.adaptive.selector.Adaptive",
    "desip.selection.baselines.Stacking",
    "desip.selection.competence.ByCompetence",
    "desip.selection.desip.DESIP",
    "desip.selection.evidence.Choice",
    "desip.selection.evidence.Rows",
    "desip.selection.evidence.StaticSelector",
    "desip.selection.neighbours.Neighbours",
]
_ORDERINGS = [path for table in ORDERINGS.values() for path in table.values()]


def save(model: TableModel, path: Path) -> None:
    with atomic(path) as scratch:
        io.dump(
            {"format": FORMAT, "model": model}, scratch, compression=ZIP_DEFLATED, compresslevel=1
        )


def _require_trust(path: Path, names: Sequence[str], trusted: Sequence[str]) -> None:
    if foreign := [name for name in names if name not in trusted]:
        options = " ".join(f"--trust {name}" for name in foreign)
        raise InputError(f"{path} uses code from outside desip. If you trust it, add: {options}")


def load(path: Path, trusted: Sequence[str] = ()) -> TableModel:
    trusted = [*_CLASSES, *_ORDERINGS, *trusted]
    try:
        named = io.get_untrusted_types(file=path)
    except (BadZipFile, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a model from `desip fit`, or it is damaged.") from error
    _require_trust(path, named, trusted)
    stored = io.load(path, trusted=named)
    if not isinstance(stored, dict) or "format" not in stored:
        raise InputError(f"{path} is not a model from `desip fit`.")
    if stored["format"] != FORMAT:
        raise InputError(f"{path} has format {stored['format']}, from a newer desip. Upgrade.")
    selector = stored["model"].selector
    if getattr(selector, "rows", None) is not None:  # It runs its ordering when it predicts.
        _require_trust(path, [selector.ordering], trusted)
    return stored["model"]
