"""`desip fit`."""

import sys
from pathlib import Path
from typing import Annotated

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
from desip.core.errors import InputError
from desip.core.importing import is_import_path


def fit(
    file: File,
    target: Target,
    out: Annotated[Path | None, Option(help="Default: the table's name with .desip.")] = None,
    method: str = "adaptive",
    pool: Annotated[
        str | None, Option(help="Default: mixed, or a paper's for its methods.")
    ] = None,
    cores: Cores = ALL_CORES,
    member: Member = None,
    scoring: Scoring = None,
    budget: BudgetOption = None,
    costs: CostsOption = None,
    weight: Weight = None,
    group: Group = None,
    time: Time = None,
    log_target: LogTarget = False,
    complete_rows: CompleteRows = False,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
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
) -> None:
    """Train one method on a whole table, and save the model."""
    recipe, out = recipe_of(locals()), out or Path(f"{file.stem}.desip")
    from desip.core.files import file_digest
    from desip.data.identity import Identity
    from desip.data.splits import sampling_of
    from desip.data.table import load_table
    from desip.ensemble import fit_ensemble
    from desip.model.model import Model
    from desip.model.storage import check_destination, write
    from desip.model.stored_rows import on_stored_rows
    from desip.pools.precomputed import from_columns
    from desip.report.fitted import on_file_size, weights_by_name
    from desip.study.budgets import check_pool_costs, only_limit, read_costs, split_name
    from desip.study.config import parse_config
    from desip.study.definitions import default_pool, find_method, find_pool, pools_for
    from desip.study.running.launch import with_built_in
    from desip.study.sources import reading_report

    if configfile or is_import_path(scoring):
        sys.path.append(str(Path.cwd()))
    config = parse_config(with_built_in(definitions_in(configfile)))
    table = load_table(file, recipe)
    identity = Identity.of(file, table.target, file_digest(file), out.parent, recipe.sheet)
    check_destination(out, identity, list(table.frame))
    print(reading_report(file.name, table.describe(), scoring), flush=True)
    if (chosen := find_method(split_name(method, config)[0], table.task, config)) is None:
        raise InputError(f"Method '{method}' is not for {table.task}.")
    chosen = chosen.within(only_limit(method, chosen, budget, config), read_costs(costs))
    (pool,) = pools_for(recipe, [pool] if pool else None, [default_pool(chosen, table.task)])
    members = from_columns(table.given) if table.given else find_pool(pool, table.task, config)
    if chosen.budget:
        given = [*table.given.members] if table.given else []
        check_pool_costs(chosen.budget, pool, members, table.classes is not None, given)
    with progress_bar("Fitting"):
        ensemble = fit_ensemble(
            table.frame,
            table.targets,
            table.classes,
            members,
            chosen,
            seed,
            cores,
            sampling=sampling_of(table.keys),
            scoring=scoring,
        )
    plain = ensemble.plain()
    reading = table.reading.only(plain.columns)
    model = Model(plain, reading, from_file=True, log_target=recipe.log_target)
    write(model, out, identity)
    if table.given or chosen.budget:
        print(weights_by_name(ensemble, table.frame, chosen.budget))
    if chosen.budget:
        print(on_file_size(out.stat().st_size / 1000, chosen.budget, chosen.dynamic))
    print(f"Saved {method} on {pool} as {out}")
    if warning := on_stored_rows(model):
        print(warning)
