"""Do one job, from the words `STAGE --log FILE --NAME VALUE ...`.

The options are the parameters of the stage's `run`. What is neither a path nor text is YAML.
"""

import argparse
import inspect
import logging
import os
import site
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

from desip.core.errors import InputError
from desip.core.files import is_sound
from desip.core.garbage import collect_rarely
from desip.core.progress import listening, reach
from desip.study.cache import CACHE
from desip.study.running.tally import reporter

PLANNED = "DESIP_PLANNED"  # The environment variable that says when the digests were taken.
log = logging.getLogger("desip")
_OPTIONS: dict[Any, dict[str, Any]] = {
    Path: {"type": Path},
    list[Path]: {"type": Path, "nargs": "*"},
    str: {},
}


def _arguments(run: Callable, words: list[str]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name, parameter in inspect.signature(run).parameters.items():
        how = _OPTIONS.get(parameter.annotation, {"type": yaml.safe_load})
        parser.add_argument(f"--{name.replace('_', '-')}", required=True, **how)
    return vars(parser.parse_args(words))


def own_code() -> set[Path]:
    """The files of the loaded modules that are desip's or the user's, and no library's."""
    # A conda environment is built after the planning, so its dates mean nothing.
    libraries = sys.prefix, sys.base_prefix, site.getusersitepackages()
    return {
        Path(file)
        for name, module in list(sys.modules.items())
        if (file := getattr(module, "__dict__", {}).get("__file__"))
        and (name.startswith("desip") or not file.startswith(libraries))
    }


@cache  # A worker keeps the code that it has loaded.
def _check_is_as_planned(file: Path) -> None:
    """Newer code must not leave its results under the digest of the older."""
    planned = float(os.environ.get(PLANNED, "inf"))
    if file.exists() and planned < file.stat().st_mtime <= time.time():
        raise InputError(f"{file} changed during the run. Run again.")


def _removed_damaged(inputs: list[Path]) -> bool:
    """Planning finds these too, but not for a job that Snakemake reruns for reasons of its own."""
    damaged = [path for path in inputs if not is_sound(path)]
    for path in damaged:
        path.unlink(missing_ok=True)  # Another job may have met it too.
        log.error("Error: %s was damaged, and is deleted. Run again to rebuild it.", path)
    return bool(damaged)


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    """Everything goes to the file, and what the user should see to the terminal as well."""
    file, terminal = logging.FileHandler(path, "w", encoding="utf-8"), logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    log.setLevel(logging.DEBUG)
    log.handlers = [file, terminal]
    with closing(file):
        yield


def run_job(words: list[str]) -> int:
    """The exit status."""
    parser, start = argparse.ArgumentParser(allow_abbrev=False), time.process_time()
    parser.add_argument("stage")
    parser.add_argument("--log", type=Path, required=True)
    given, options = parser.parse_known_args(words)
    inputs = [Path(one) for one in options if one.startswith(f"{CACHE}/") and Path(one).is_file()]
    with _logging_to(given.log), listening(reporter(str(given.log))):
        log.debug("%s", words)
        try:
            run = import_module(given.stage).run
            run(**_arguments(run, options))
            for file in own_code():
                _check_is_as_planned(file)
        except (InputError, OSError) as error:
            log.debug("Traceback:", exc_info=True)
            log.error("Error: %s", error)
            return 1
        except Exception:
            if not _removed_damaged(inputs):
                log.exception("The job of %s failed.", given.log)
            return 1
        finally:
            sys.stdout.flush()
        reach(1)
        log.debug("Done in %.2f CPU-seconds.", time.process_time() - start)
        return 0


if __name__ == "__main__":
    collect_rarely()
    os._exit(run_job(sys.argv[1:]))  # Tearing down Numba and pandas takes a tenth of a short job.
