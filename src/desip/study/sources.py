"""A study's data sets, from the catalogue or the user's files, known before any job runs."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from desip.data.catalogue import catalogue
from desip.data.recipe import Recipe, Task
from desip.errors import InputError
from desip.files import file_digest, write_text
from desip.study.config import Config, OwnTable, unknown
from desip.study.fingerprint import digest, fingerprint

CACHE = "results/.cache"


@dataclass(frozen=True)
class Source:
    task: Task
    rows: int
    inputs: int
    classes: int
    recipe: Recipe
    credit: str
    path: str = ""
    sha256: str = ""
    builtin: str = ""
    groups: int = 0
    reading: str = ""  # For a user's own file: how it was read.


def reading_report(name: str, found: dict) -> str:
    classes = f" with {found['classes']} classes" if found["classes"] else ""
    lines = [f"{name}: {found['task']} of '{found['target']}'{classes}.", *found["notes"]]
    for kind in ("number", "date", "nominal"):
        if names := [column for column, own in found["columns"].items() if own == kind]:
            lines.append(f"{kind.capitalize()} columns: {', '.join(names)}")
    return "\n  ".join(lines)


def recipe_of(table: OwnTable) -> Recipe:
    return Recipe(**{field.name: getattr(table, field.name) for field in fields(Recipe)})


def _own(name: str, table: OwnTable) -> Source:
    """The task decides which jobs exist, so the file is read now. The result is kept by content."""
    path, recipe = Path(table.path).expanduser(), recipe_of(table)
    if not path.is_file():
        raise InputError(f"Data set '{name}': there is no file {path.absolute()}.")
    sha256 = file_digest(path)
    key = digest(sha256, path.suffix, asdict(recipe), fingerprint("desip.data.table"))
    kept = Path(CACHE, ".read", f"{key}.json")
    if not kept.exists():
        from desip.data.table import load_table  # pandas would slow every other run's start.

        write_text(kept, json.dumps(load_table(path, recipe).describe()))
    found = json.loads(kept.read_text(encoding="utf-8"))
    sizes = {key: found[key] for key in ("task", "rows", "inputs", "classes", "groups")}
    reading = reading_report(name, found)
    return Source(
        recipe=recipe, credit=table.credit, path=str(path), sha256=sha256, reading=reading, **sizes
    )


def find_source(name: str, config: Config) -> Source:
    if name in config.datasets:
        return _own(name, config.datasets[name])
    if (entry := catalogue().get(name)) is None:
        raise unknown("data set", name, [*config.datasets, *catalogue()])
    task: Task = "classification" if entry.classes else "regression"
    sizes, path = (entry.rows, entry.inputs, entry.classes), entry.file and f"data/{entry.file}"
    return Source(task, *sizes, entry.recipe, entry.credit, path, entry.sha256, entry.builtin)
