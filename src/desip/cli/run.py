"""`desip run`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from desip.cli.bar import progress_bar
from desip.cli.options import (
    ALL_CORES,
    BudgetOption,
    CompleteRows,
    ConfigFile,
    Cores,
    CostsOption,
    DayFirst,
    Decimal,
    Drop,
    Encoding,
    File,
    Group,
    Header,
    LogTarget,
    Member,
    Missing,
    Nominal,
    Numeric,
    Scoring,
    Separator,
    Sheet,
    Target,
    TaskOption,
    Time,
    Weight,
    definitions_in,
    recipe_of,
)


def run(
    file: File,
    target: Target,
    repeats: Annotated[int, Option(min=1, help="Fresh 70/30 splits, or cuts in time.")] = 20,
    out: Annotated[Path, Option(help="Results go into this folder's results/.")] = Path(),
    cores: Cores = ALL_CORES,
    method: Annotated[
        list[str] | None, Option(help="A method to compare, or NAME@BUDGET. Repeatable.")
    ] = None,
    reference: Annotated[
        str, Option(help="The method that gains and tests compare with.")
    ] = "full",
    pool: Annotated[list[str] | None, Option(help="A pool to select from. Repeatable.")] = None,
    member: Member = None,
    scoring: Scoring = None,
    budget: BudgetOption = None,
    costs: CostsOption = None,
    weight: Weight = None,
    group: Group = None,
    time: Time = None,
    log_target: LogTarget = False,
    complete_rows: CompleteRows = False,
    seed: int = 0,
    task: TaskOption = None,
    drop: Drop = None,
    numeric: Numeric = None,
    nominal: Nominal = None,
    missing: Missing = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
    separator: Separator = None,
    encoding: Encoding = None,
    header: Header = True,
    configfile: ConfigFile = None,
    unlock: Annotated[bool, Option("--unlock", help="Resume after a killed run.")] = False,
) -> None:
    """Compare the selection methods on one table, and write a report."""
    table = asdict(recipe_of(locals())) | {"path": str(file.absolute())}
    from desip.study.budgets import read_costs
    from desip.study.running.launch import launch

    study: dict[str, Any] = {
        "repeats": repeats,
        "methods": method,
        "pools": pool,
        "seed": seed,
        "scoring": scoring,
    }
    study |= {"reference": reference, "budget": budget, "costs": read_costs(costs)}
    typed = {"table": str(file), "configfile": configfile and str(configfile), "cores": cores}
    config = definitions_in(configfile) | {"typed": typed}
    with progress_bar("Comparing"):
        status = launch(table, study, config, out, cores, unlock)
    raise typer.Exit(status)
