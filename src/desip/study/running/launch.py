"""Run the packaged workflow on one table, from any directory."""

import fcntl
import os
import re
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from itertools import takewhile
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Thread, Timer
from typing import Any

import yaml

from desip.core.errors import InputError
from desip.core.importing import is_import_path
from desip.study.cache import LOCKS
from desip.study.config import RULE_NAMES, read_yaml
from desip.study.folder import Folder
from desip.study.running import tally
from desip.study.running.workers import workers

BUNDLE = Path(str(files("desip") / "bundle"))
_END = "\x1edesip end\n"
_GREETING = "Using workflow specific profile"  # No option of Snakemake's silences it.


def with_built_in(definitions: dict[str, Any]) -> dict[str, Any]:
    """With the pools and methods of the packaged config, which every study has too."""
    built_in = read_yaml(BUNDLE / "config/config.yaml")
    own = {key: definitions.get(key) or {} for key in ("pools", "methods")}
    return definitions | {
        key: built_in[key] | given for key, given in own.items() if isinstance(given, dict)
    }


def _name_for(file: Path) -> str:
    """A study's name from its file's, which may hold anything or be taken."""
    built_in = read_yaml(BUNDLE / "config/config.yaml")
    name = re.sub(r"[^\w-]+", "_", file.stem).strip("_-")[:50] or "table"
    taken = {*built_in["studies"], *built_in["suites"], *RULE_NAMES}
    return f"{name}_table" if name in taken else name


@contextmanager
def _alone(lock: Path) -> Iterator[None]:
    """One run at a time for a results folder. The system frees the lock if the run is killed."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another run that writes results/{lock.name}.", flush=True)
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _followed(command: list[str], folder: Path, environment: dict[str, str]) -> int:
    """What is bound for the terminal passes through here, so that it does not cut into the bar."""
    reader, writer = os.pipe()
    output = writer if sys.stdout.isatty() and sys.stderr.isatty() else None
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=writer)

    def mark_the_end() -> None:
        """The pipe itself stays open for as long as any process that a job left behind."""
        process.wait()
        with suppress(BrokenPipeError), os.fdopen(writer, "w") as pipe:
            pipe.write(_END)

    with os.fdopen(reader, errors="replace") as pipe:
        Thread(target=mark_the_end, daemon=True).start()
        lines = takewhile(lambda line: not line.endswith(_END), pipe)
        try:
            tally.follow(line for line in lines if not line.startswith(_GREETING))
        except KeyboardInterrupt:
            # A terminal interrupts it too. Otherwise it is told, and frees its lock.
            (reminder := Timer(2, process.send_signal, [signal.SIGINT])).start()
            deque(lines, maxlen=0)
            reminder.cancel()
            raise
    return process.wait()


def _environment(config: dict[str, Any]) -> dict[str, str]:
    """The user's own modules lie where the command was typed."""
    search = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path.cwd())]))
    own_metric = any(is_import_path(one.get("scoring")) for one in config["studies"].values())
    own_code = {"PYTHONPATH": search} if own_metric or config.keys() & {"pools", "methods"} else {}
    return os.environ | own_code | {tally.WANTED: "1"}


def _snakemake(config: dict[str, Any], out: Path, environment: dict[str, str], *words: str) -> int:
    with NamedTemporaryFile("w", suffix=".yaml", encoding="utf-8") as configfile:
        yaml.safe_dump(config, configfile)
        configfile.flush()
        command = [
            *(sys.executable, "-m", "snakemake"),
            f"--snakefile={(BUNDLE / 'workflow/Snakefile').resolve()}",
            f"--workflow-profile={BUNDLE / 'profiles/default'}",
            f"--configfile={configfile.name}",
            *words,
            "--quiet=all",
        ]
        return _followed(command, out, environment)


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
    if not file.exists():
        raise InputError(f"There is no file {file}.")
    name = _name_for(file)
    config = config | {
        "run": [name],
        "datasets": {name: table},
        "studies": {name: study | {"datasets": [name], "pinned": True}},
    }
    environment = _environment(config)
    with _alone(out / LOCKS / name), workers(cores, out, environment, preload=True) as address:
        status = unlock and _snakemake(config, out, environment, "--cores=1", "--unlock")
        status = status or _snakemake(config, out, environment | address, f"--cores={cores}")
        if status == 0:
            print(Folder(out.absolute() / "results" / name).headline())
    return status
