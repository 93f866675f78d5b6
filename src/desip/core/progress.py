"""How far a piece of work has come. Each loop reports within its caller's share of the whole."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[float], None]  # Takes the share that is done.


def unheard(share: float) -> None:
    """The listener of work that nobody follows."""


_listener: ContextVar[Listener] = ContextVar("listener", default=unheard)


@contextmanager
def listening(tell: Listener) -> Iterator[None]:
    before = _listener.get()
    _listener.set(tell)
    try:
        yield
    finally:
        _listener.set(before)


def listener() -> Listener:
    """The current work's. Other threads have none, so it must be handed to them."""
    return _listener.get()


def reach(share: float) -> None:
    _listener.get()(share)


@contextmanager
def between(start: float, end: float) -> Iterator[None]:
    """The block is this part of the current work."""
    tell = _listener.get()
    with listening(lambda share: tell(start + share * (end - start))):
        yield
    tell(end)


def over(items: Iterable[Item], efforts: Collection[float]) -> Iterator[Item]:
    """The items, each being a part of the current work in proportion to its effort."""
    done, total = 0.0, sum(efforts)
    for item, effort in zip(items, efforts, strict=True):
        with between(done / total, (done := done + effort) / total):
            yield item
