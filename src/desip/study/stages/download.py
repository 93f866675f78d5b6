import os
from dataclasses import replace
from pathlib import Path

from desip.data.catalogue import catalogue
from desip.data.download import fetch


def run(inputs: list[Path], outputs: list[Path], name: str, sha256: str) -> None:
    mirror = os.environ.get("DESIP_MIRROR")
    entry = replace(catalogue()[name], sha256=sha256)
    fetch(name, entry, outputs[0], Path(mirror).expanduser() if mirror else None)
