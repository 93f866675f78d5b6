"""`desip predict`."""

import gc
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from desip.cli.options import (
    DayFirst,
    Decimal,
    Encoding,
    File,
    Header,
    Missing,
    Separator,
    Sheet,
    recipe_of,
)
from desip.core.errors import InputError
from desip.core.files import atomic


def predict(
    model: Annotated[Path, Argument(help="A file from `desip fit` or `desip.save`.")],
    file: File,
    out: Annotated[Path | None, Option(help="A CSV file. Default: standard output.")] = None,
    trust: Annotated[list[str] | None, Option(help="Outside code that the model may use.")] = None,
    missing: Missing = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
    separator: Separator = None,
    encoding: Encoding = None,
    header: Header = True,
) -> None:
    """Apply a saved model to a table, matching columns by name."""
    recipe = recipe_of(locals())
    from desip.model.predictions import check_destination, predictions
    from desip.model.storage import load
    from desip.report.export import as_csv

    gc.freeze()  # Reading makes many objects, and each search among them would visit the modules.
    if trust:
        sys.path.append(str(Path.cwd()))
    loaded = load(model, trust or [])
    if out and out.exists() and file.exists() and out.samefile(file):
        raise InputError(f"--out would overwrite the input {out}. Choose another name.")
    if out:
        check_destination(out, loaded)
    table, notes = predictions(loaded, file, recipe)
    for note in notes:
        print(note, file=sys.stderr)
    texts = (as_csv(piece, header=not place) for place, piece in enumerate(table))
    if out:
        with atomic(out) as scratch, scratch.open("w", encoding="utf-8") as written:
            written.writelines(texts)
    else:
        sys.stdout.writelines(texts)
