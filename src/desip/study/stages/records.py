"""What the stages that loop over repeats share."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from desip.core.arrays import Arrays
from desip.core.files import read_records, write_records
from desip.core.metrics import Metric
from desip.core.progress import over
from desip.data.splits import sampling_of
from desip.pools.outputs import PoolOutputs
from desip.selection.evidence import Evidence


def repeats_of(*paths: Path) -> Iterator[tuple[Arrays, ...]]:
    """For each repeat, its record from every file."""
    with ZipFile(paths[0]) as archive:
        efforts = [1] * len(archive.namelist())
    return over(zip(*map(read_records, paths), strict=True), efforts)


def write_repeats(path: Path, records: Iterable[Arrays]) -> None:
    """Save each repeat with the CPU `seconds` that it took."""

    def timed() -> Iterator[Arrays]:
        start = time.process_time()
        for record in records:
            yield record | {"seconds": np.array(time.process_time() - start)}
            start = time.process_time()

    write_records(path, timed())


def evidence_of(split: Arrays, pool: Arrays, metric: Metric | None = None) -> Evidence:
    saved: dict[str, Any] = {field.name: pool[field.name] for field in fields(PoolOutputs)}
    return PoolOutputs(**saved).evidence(
        split["inputs"], split["targets"], sampling_of(split), metric
    )
