"""`desip cache`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def cache(
    clear: Annotated[bool, Option("--clear", help="Delete them.")] = False,
    out: Annotated[Path, Option(help="The folder that holds results/.")] = Path(),
) -> None:
    """List the cached files that no study in results/ uses."""
    from desip.study.clearing import clear_cache

    clear_cache(out, clear)
