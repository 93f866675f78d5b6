"""The `desip` command. Each subcommand imports its own libraries, so the others start quickly."""

import io
import sys

import typer

from desip.cli import cache, fit, predict, run
from desip.core.errors import refusing
from desip.core.garbage import collect_rarely

app = typer.Typer(
    help="Choose which members of an ensemble to use.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in run.run, fit.fit, predict.predict, cache.cache:
    app.command()(command)


def main() -> None:
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Labels and names must survive any locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    with refusing():
        app()
