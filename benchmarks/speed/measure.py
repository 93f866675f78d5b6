"""Time and peak memory, in a fresh process: CPU time for calls, wall time for commands."""

import multiprocessing
import os
import resource
import subprocess
import time
from dataclasses import dataclass

import numpy as np
from sklearn.datasets import make_friedman1


@dataclass(frozen=True)
class Cost:
    seconds: float = np.nan
    megabytes: float = np.nan


def row(work, size, ours, peer="", theirs=None):
    theirs = theirs or Cost()
    figures = {
        "s": ours.seconds,
        "MB": ours.megabytes,
        "peer s": theirs.seconds,
        "peer MB": theirs.megabytes,
    }
    return {
        "work": work,
        "size": size,
        "peer": peer,
        **figures,
        "ratio": theirs.seconds / ours.seconds,
    }


def _fastest(work, clock):
    times = []
    while sum(times) < 1 and len(times) < 7:
        start = clock()
        result = work()
        times.append(clock() - start)
    return result, Cost(min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def cost(work):
    """The least CPU time of a few calls in this process."""
    return Cost(_fastest(work, time.process_time)[1].seconds)


def fit_and_predict(fit, X, clock=time.process_time):
    """The costs of `fit`, and of the function that it returns on all of `X` and on one row."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def measure():
        predict, fitting = _fastest(fit, clock)
        theirs.send(
            [
                fitting,
                _fastest(lambda: predict(X), clock)[1],
                _fastest(lambda: predict(X[:1]), clock)[1],
            ]
        )

    child = context.Process(target=measure)
    child.start()
    child.join()
    if child.exitcode:
        raise RuntimeError("A measurement failed.")
    fitting, many, one = ours.recv()
    both = Cost(fitting.seconds + many.seconds, many.megabytes)
    return {"fit": fitting, "predict": many, "fit and predict": both, "one row": one}


def command(words, folder, **environment):
    """Memory is that of the largest process. GNU time keeps this process's own out of it."""
    start = time.perf_counter()
    timed = ["time", "--format=%M", *map(str, words)]
    done = subprocess.run(
        timed, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])
    return Cost(time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024)


def generated(rows, inputs, seed, classes=0):
    """Friedman's first problem on independent inputs, the hardest case for a neighbour search."""
    X, y = make_friedman1(rows, inputs, noise=1, random_state=seed)
    return X, np.digitize(y, np.linspace(7, 22, classes + 1)[1:-1]) if classes else y
