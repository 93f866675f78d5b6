"""The command behind every rule. Its arguments are STAGE --log FILE --NAME VALUE ...

It hands the job to one of the run's workers, and does it itself if there are none. A study starts
this a thousand times, so it imports next to nothing.
"""

import os
import socket
import sys

ADDRESS = "DESIP_WORKERS"  # The environment variable that holds their socket's path.
STREAMS = [0, 1, 2]  # A job has the standard input, output and error of whoever submits it.


def pack(words: list[str]) -> bytes:
    return b"\0".join(map(os.fsencode, words))


def unpack(request: bytes) -> list[str]:
    return [os.fsdecode(word) for word in request.split(b"\0")]


def submit(words: list[str]) -> int:
    """The job's exit status."""
    with socket.socket(socket.AF_UNIX) as worker:
        # Workers have one thread each, so a job that was given more runs by itself.
        if os.environ.get("OMP_NUM_THREADS") != "1" or worker.connect_ex(
            os.environ.get(ADDRESS, "")
        ):
            os.execv(sys.executable, [sys.executable, "-m", "desip.study.running.one_job", *words])
        socket.send_fds(worker, [b"."], STREAMS)
        worker.sendall(pack(words))
        worker.shutdown(socket.SHUT_WR)
        if status := worker.recv(1):
            return status[0]
    print(
        "Error: the job's process ended abruptly. It may have run out of memory.", file=sys.stderr
    )
    return 1


if __name__ == "__main__":
    os._exit(submit(sys.argv[1:]))
