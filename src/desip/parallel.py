"""Threads, for compiled code that releases the interpreter's lock."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_libraries = cache(ThreadpoolController)


def thread_map(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    if threads == 1 or len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as workers:
        return list(workers.map(work, items))


def together(threads: int, *tasks: Callable[[], Any]) -> list[Any]:
    return thread_map(lambda task: task(), tasks, threads)


def serial_blas() -> AbstractContextManager:
    """Threads inside BLAS slow small matrices down, and tie the rounding to the core count."""
    return _libraries().limit(limits=1, user_api="blas")
