"""Threads, for compiled code that releases the interpreter's lock."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import count
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from desip.core.progress import listener, listening, unheard

Item = TypeVar("Item")
Result = TypeVar("Result")

_libraries = cache(ThreadpoolController)
_lock = Lock()
_callers: list[Any] = []


def _configured(work: Callable[[Item], Result]) -> Callable[[Item], Result]:
    """scikit-learn keeps its settings per thread. If it is not loaded, nobody has changed them."""
    if (sklearn := sys.modules.get("sklearn")) is None:
        return work
    settings = sklearn.get_config()

    def configured(item: Item) -> Result:
        with sklearn.config_context(**settings):
            return work(item)

    return configured


def thread_map(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    if threads == 1 or len(items) < 2:
        with listening(unheard):  # As on other threads: no item is the whole of the current work.
            return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as workers:
        return list(workers.map(_configured(work), items))


def counted_map(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """As `thread_map`, where the items are all of the current work, and each counts as progress."""
    tell, done, lock = listener(), count(1), Lock()

    def counted(item: Item) -> Result:
        result = work(item)
        with lock:
            tell(next(done) / len(items))
        return result

    return thread_map(counted, items, threads)


def together(threads: int, *tasks: Callable[[], Any]) -> list[Any]:
    return thread_map(lambda task: task(), tasks, threads)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Threads inside BLAS slow small matrices down, and tie the rounding to the core count.

    The setting is global, so the first caller to arrive makes it and the last to leave undoes it.
    """
    with _lock:
        _callers.append(_callers[0] if _callers else _libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            limit = _callers.pop()
            if not _callers:
                limit.restore_original_limits()
