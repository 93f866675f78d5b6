"""The workers, which all accept from one socket. The arguments are SOCKET COUNT PRELOAD."""

import gc
import os
import pkgutil
import select
import socket
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing import active_children
from pathlib import Path
from signal import SIG_DFL, SIG_IGN, SIGTERM, signal
from threading import Thread

import numpy as np

from desip.core.garbage import collect_rarely
from desip.study import stages
from desip.study.running.one_job import own_code, run_job
from desip.study.running.submit import STREAMS, unpack

_DESIP = Path(__file__).parents[2]
_RUN = [os.dup(0)]  # A pipe that carries nothing, and closes however the run ends.


def _preload() -> None:
    from desip.selection.orderings.greedy import ordered_aggregation

    for stage in pkgutil.iter_modules(stages.__path__, f"{stages.__name__}."):
        import_module(stage.name)
    ordered_aggregation(np.zeros((1, 1, 1)), np.zeros((1, 1)))  # Numba sets itself up on a call.
    gc.freeze()


def _end_with_the_run() -> None:
    select.select(_RUN, [], [])
    os._exit(0)


def _switch_to(descriptors: list[int]) -> None:
    for descriptor, stream in zip(descriptors, STREAMS, strict=True):
        os.dup2(descriptor, stream)
        os.close(descriptor)


def _work(listener: socket.socket) -> None:
    """Until a job fails, loads a user's code or starts processes, which may all linger."""
    signal(SIGTERM, SIG_DFL)
    Thread(target=_end_with_the_run, daemon=True).start()
    np.random.seed()  # noqa: NPY002  Code that sets no seed must not repeat its sibling's draws.
    known, status = own_code(), 0
    while not status and all(_DESIP in file.parents for file in own_code() - known):
        with listener.accept()[0] as job, job.makefile("rb") as request:
            own = [*map(os.dup, STREAMS)]
            _switch_to(socket.recv_fds(job, 1, len(STREAMS))[1])
            status = run_job(unpack(request.read()))
            _switch_to(own)
            with suppress(OSError):  # Snakemake may have cancelled it.
                job.send(bytes([status]))
        if active_children():
            listener.close()
            sys.exit()  # The slow way out, on which joblib stops them.


def _keep_working(listener: socket.socket, missing: int) -> None:
    """Replace each worker that retires or is killed. One that crashes would only crash again."""
    signal(SIGTERM, SIG_IGN)  # From here on, wait for the workers, so that their time is counted.
    while not select.select(_RUN, [], [], 0)[0]:
        if missing:
            if not os.fork():
                return _work(listener)
            missing -= 1
        elif os.waitstatus_to_exitcode(os.wait()[1]) > 0:
            break
        else:
            missing += 1
    listener.close()
    with suppress(ChildProcessError):
        while True:
            os.wait()


if __name__ == "__main__":
    descriptor, count, preload = map(int, sys.argv[1:])
    collect_rarely()
    with suppress(KeyboardInterrupt):
        if preload:
            _preload()
        _keep_working(socket.socket(fileno=descriptor), count)
    os._exit(0)
