from itertools import chain, islice
from pathlib import Path

import pandas as pd

from desip.files import read_records
from desip.report.export import write_csv
from desip.report.gather import gather


def run(
    inputs: list[Path], outputs: list[Path], parts: list[dict], size_from_test: bool, protocol: str
) -> None:
    """Each output is named after one of the tables of `gather`."""
    files, gathered = iter(inputs), []
    for part in parts:
        records = chain.from_iterable(map(read_records, islice(files, part["files"])))
        tables = gather(records, part["methods"], size_from_test)
        tables["summary"]["protocol"] = protocol
        for table in tables.values():
            table.insert(0, "pool", part["pool"])
            table.insert(0, "dataset", part["dataset"])
        gathered.append(tables)
    for path in outputs:
        found = [tables[path.stem] for tables in gathered]
        write_csv(path, pd.concat([table for table in found if len(table)] or found))
