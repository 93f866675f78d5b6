"""Run the packaged workflow on one table, from any directory."""

import json
import os
import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

from desip.errors import InputError
from desip.files import write_text
from desip.study.config import RULE_NAMES, read_yaml

BUNDLE = Path(str(files("desip") / "bundle"))


def _name_for(file: Path) -> str:
    """A study's name from its file's, which may hold anything or be taken."""
    built_in = read_yaml(BUNDLE / "config/config.yaml")
    name = re.sub(r"[^\w-]+", "_", file.stem).strip("_-")[:50] or "table"
    taken = {*built_in["studies"], *built_in["suites"], *RULE_NAMES}
    return f"{name}_table" if name in taken else name


def launch(
    table: dict[str, Any],
    study: dict[str, Any],
    config: dict[str, Any],
    out: Path,
    cores: int,
    unlock: bool,
) -> int:
    """Add one table and its study to `config`, run it in `out`, and return the exit status."""
    file = Path(table["path"])
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    name = _name_for(file)
    folder = out.absolute() / "results" / name
    if file.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{file} is inside the folder that the run writes. Move it, or set --out.")
    config = config | {
        "run": [name],
        "datasets": {name: table},
        "studies": {name: study | {"datasets": [name]}},
    }
    write_text(folder / "config.json", json.dumps(config, indent=1))
    options = {
        "--snakefile": (BUNDLE / "workflow/Snakefile").resolve(),
        "--workflow-profile": BUNDLE / "profiles/default",
        "--configfile": folder / "config.json",
        "--cores": cores,
    }
    command = [
        sys.executable,
        "-m",
        "snakemake",
        *(f"{key}={value}" for key, value in options.items()),
    ]
    # The user's own modules lie where the command was typed.
    search = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path.cwd())]))
    environment = os.environ | (
        {"PYTHONPATH": search} if config.keys() & {"pools", "methods"} else {}
    )

    def snakemake(*more: str) -> int:
        return subprocess.run([*command, *more], cwd=out, env=environment, check=False).returncode

    page = folder / "report.html"
    before = page.stat().st_mtime_ns if page.exists() else None
    status = (unlock and snakemake("--unlock")) or snakemake()
    if status == 0 and page.stat().st_mtime_ns == before:  # An idle run prints nothing itself.
        print(headline(folder))
    return status


def headline(folder: Path) -> str:
    text = (folder / "headline.txt").read_text(encoding="utf-8")
    return f"\n{text}\nReport: {folder.absolute() / 'report.html'}"
