import json
import platform
from importlib.metadata import version
from pathlib import Path

from desip import __version__
from desip.files import write_text

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pandas", "deap", "moocore")


def run(inputs: list[Path], outputs: list[Path], about: dict) -> None:
    """Save a study's provenance. The first input is its summary, so this follows every rerun."""
    for name, path in zip(about["study"]["datasets"], inputs[1:], strict=True):
        about["sources"][name] |= json.loads(path.read_text(encoding="utf-8"))
    about["versions"] = {"desip": __version__, "python": platform.python_version()}
    about["versions"] |= {library: version(library) for library in LIBRARIES}
    write_text(outputs[0], json.dumps(about, indent=1))
