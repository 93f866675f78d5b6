"""The one exception that reaches users without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file or a setting is wrong. The message names the cause and the way out."""


@contextmanager
def refusing() -> Iterator[None]:
    """End the program with the message alone."""
    try:
        yield
    except (InputError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None
