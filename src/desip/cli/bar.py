"""One bar with the time left, on standard error if that is a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from desip.core.progress import listening


@contextmanager
def progress_bar(title: str) -> Iterator[None]:
    """It follows the work in the block. What that prints goes above it, and it is wiped after."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        title,
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
        "left",
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
        speed_estimate_period=float("inf"),  # Steps are too unlike for the recent speed to tell.
    ) as bar:
        task = bar.add_task(title, total=1)
        # A method that is fitted twice, as under a budget, reports twice. The bar waits meanwhile.
        with listening(
            lambda share: bar.update(task, completed=max(share, bar.tasks[0].completed))
        ):
            yield
