"""Take over a study's folder that desip 0.1.0 wrote."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from desip.data.identity import Identity


def manifest_of(path: Path, fixed_files: Iterable[str]) -> dict[str, Any]:
    """It wrote no manifest, but its own files say which tables and figures it made."""
    if not (path / ".scores").is_dir() and not (path / "logs/summarise.log").exists():
        return {}

    def read(name: str) -> Any:
        return json.loads((path / name).read_bytes()) if (path / name).exists() else {}

    tables, pictures = (
        read("details/findings.json").get("tables", []),
        read("details/captions.json"),
    )
    stages = ("summarise", "describe", "tabulate", "plot", "page")
    names = [
        *fixed_files,
        *("details/findings.json", "details/captions.json"),
        *(f"logs/{stage}.log" for stage in stages),
        *(f"{folder}/.snakemake_timestamp" for folder in ("tables", "figures")),
        *(f"tables/{one['name']}.{kind}" for one in tables for kind in ("csv", "md", "tex")),
        *(f"figures/{one['name']}.{kind}" for one in pictures for kind in ("png", "pdf")),
        *(str(file.relative_to(path)) for file in path.glob(".scores/**/*") if file.is_file()),
    ]
    manifest: dict[str, Any] = {}
    config, sources = read("config.json"), read("provenance.json").get("sources", {})
    if config.get("run") == [path.name] and path.name in sources:  # From `desip run`.
        table, source = Path(config["datasets"][path.name]["path"]), sources[path.name]
        identity = Identity.of(
            table,
            source["target"],
            source["sha256"],
            path.parents[1],
            source.get("recipe", {}).get("sheet"),
        )
        manifest, names = {"tables": [asdict(identity)], "pinned": True}, [*names, "config.json"]
    return manifest | {"halves": {"0.1.0": {"digest": "", "files": dict.fromkeys(names)}}}
