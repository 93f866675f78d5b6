"""The options that several commands take."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from desip.core.targets import Task
from desip.data.recipe import Recipe

ALL_CORES = os.cpu_count() or 1

File = Annotated[
    Path, Argument(help="A CSV, TSV, ARFF, Excel or Parquet table, or a folder of Parquet.")
]
Target = Annotated[str, Option(help="The column to predict.")]
Group = Annotated[str | None, Option(help="Rows that share its value belong together.")]
Time = Annotated[str | None, Option(help="The column that orders the rows in time.")]
Weight = Annotated[str | None, Option(help="The column that says how much each row counts.")]
Member = Annotated[
    list[str] | None,
    Option(metavar="PATTERN", help="Columns of predictions, such as 'pred_*'. Repeatable."),
]
Scoring = Annotated[
    str | None,
    Option(help="What to select for: mae, roc_auc, any scikit-learn name, or module:name."),
]
BudgetOption = Annotated[
    float | None, Option(help="Keep at most this many members, or this much of --costs.")
]
CostsOption = Annotated[
    list[str] | None,
    Option(
        help="What a member costs: time (ms per 1,000 rows), size (kB), numbers such as 1,2,5, "
        "or NAME=COST. Repeatable."
    ),
]
LogTarget = Annotated[bool, Option("--log-target", help="Model log(1 + target).")]
CompleteRows = Annotated[bool, Option("--complete-rows", help="Leave out rows with a gap.")]
Cores = Annotated[int, Option(min=1)]
TaskOption = Annotated[Task | None, Option(help="Inferred from the target if not given.")]
Drop = Annotated[list[str] | None, Option(help="A column to leave out. Repeatable.")]
Numeric = Annotated[list[str] | None, Option(help="A column of amounts. Repeatable.")]
Nominal = Annotated[list[str] | None, Option(help="A column of codes, not amounts. Repeatable.")]
Missing = Annotated[list[str] | None, Option(help="Another spelling of 'no value'. Repeatable.")]
Decimal = Annotated[Literal[".", ","] | None, Option(help="The decimal mark, where it is unclear.")]
DayFirst = Annotated[bool | None, Option("--day-first/--month-first", help="For unclear dates.")]
Sheet = Annotated[str | None, Option(help="The workbook's sheet.")]
Separator = Annotated[str | None, Option(help="Between cells: one character, 'tab' or 'space'.")]
Encoding = Annotated[str | None, Option(help="If not Unicode or Windows-1252.")]
Header = Annotated[bool, Option(help="Without a header, columns are named 0, 1, ...")]
ConfigFile = Annotated[Path | None, Option(help="YAML that defines your own pools and methods.")]


def recipe_of(options: dict[str, Any]) -> Recipe:
    given = {
        key: options[key] for key in Recipe.__dataclass_fields__ if options.get(key) is not None
    }
    return Recipe(given.pop("target", ""), **given)


def definitions_in(configfile: Path | None) -> dict[str, Any]:
    from desip.study.config import read_yaml

    content = read_yaml(configfile) if configfile else {}
    return {
        key: value
        for key, value in content.items()
        if key not in ("run", "datasets", "studies", "suites")
    }
