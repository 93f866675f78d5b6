"""How `desip run` learns how far its jobs have come: from marked lines on their standard error."""

import logging
import os
import sys
import time
from collections.abc import Iterable

from desip.core.progress import Listener, reach

WANTED = "DESIP_TALLY"  # An environment variable.
_MARK = "\x1edesip "
_QUIET_SECONDS = 10


def _say(kind: str, value: float, job: str) -> None:
    os.write(2, f"{_MARK}{kind} {value} {job}\n".encode())  # One write is never interleaved.


def announce(job: str, effort: float) -> None:
    if WANTED in os.environ:
        _say("effort", effort, job)


def reporter(job: str) -> Listener:
    """Without `desip run` to draw a bar, a slow job says now and then how far it is."""
    last, wanted = time.monotonic(), WANTED in os.environ

    def report(share: float) -> None:
        nonlocal last
        if wanted:
            _say("done", share, job)
        elif time.monotonic() - last > _QUIET_SECONDS:
            logging.getLogger("desip").info("%s: %.0f%% done", job, 100 * share)
            last = time.monotonic()

    return report


def follow(lines: Iterable[str]) -> None:
    """Report the progress of all the jobs together, and pass every other line on."""
    efforts: dict[str, float] = {}
    shares: dict[str, float] = {}
    errors: set[str] = set()
    for line in lines:
        text, marked, news = line.partition(_MARK)
        if text not in errors:  # Jobs that run at once can fail for one reason.
            print(text, end="", file=sys.stderr)
        if text.startswith("Error: "):
            errors.add(text)
        if marked:
            kind, value, job = news.split(" ", 2)
            (efforts if kind == "effort" else shares)[job] = float(value)
            if shares:
                done = sum(effort * shares.get(one, 0) for one, effort in efforts.items())
                reach(done / (sum(efforts.values()) or 1))
