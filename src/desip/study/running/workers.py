"""Start the processes that do a run's jobs one after another, with their libraries loaded."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from desip.study.running.one_job import PLANNED
from desip.study.running.submit import ADDRESS

_THREADED = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in _THREADED}
_ONE_THREAD["JE_ARROW_MALLOC_CONF"] = "background_thread:false"  # A fork is safe only with one.
_LONGEST_ADDRESS = 107  # Bytes, on Linux.


@contextmanager
def workers(
    cores: int, folder: Path, environment: Mapping[str, str], preload: bool = False
) -> Iterator[dict[str, str]]:
    """Yields what to add to the jobs' environment. Without workers, each job is its own process.

    To `preload` all stages pays if the caller has other things to do meanwhile.
    """
    with TemporaryDirectory(prefix="desip") as private:  # No other user can send them a job.
        address = f"{private}/jobs"
        if sys.platform != "linux" or len(os.fsencode(address)) > _LONGEST_ADDRESS:
            yield {}  # Elsewhere it is not safe to fork.
            return
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            listener.listen(socket.SOMAXCONN)
            numbers = listener.fileno(), min(cores, len(os.sched_getaffinity(0))), int(preload)
            parent = subprocess.Popen(
                [sys.executable, "-m", "desip.study.running.serve", *map(str, numbers)],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                cwd=folder,
                env={PLANNED: str(time.time()), **environment, **_ONE_THREAD},
            )
        with parent:
            try:
                yield {ADDRESS: address}
            finally:
                parent.terminate()  # In case it is still loading.
