from itertools import starmap
from pathlib import Path

import numpy as np

from desip.core.arrays import Arrays
from desip.core.files import read_records
from desip.data.splits import sampling_of
from desip.ensemble import train_pool
from desip.pools.pool import Pool, Training
from desip.study.stages.records import repeats_of, write_repeats


def run(
    training: Path,
    table: Path,
    trainer: str,
    settings: dict,
    native: bool,
    hold_out: bool,
    outputs: Path,
) -> None:
    whole = next(read_records(table)) if native else {}

    def fed(split: Arrays, side: str) -> np.ndarray:
        if native:
            return whole["values"][split[f"{side}rows"]]
        return split[f"{side}given" if "given" in split else f"{side}inputs"]

    def one(split: Arrays) -> Arrays:
        rows = Training(
            X=fed(split, ""),
            y=split["targets"],
            classes=np.arange(len(split["classes"])) if len(split["classes"]) else None,
            variable=split["variable"],
            seed=int(split["seed"]),
            sampling=sampling_of(split),
            kinds=whole.get("kinds"),
        )
        members, known = train_pool(Pool(trainer, settings), rows, hold_out)
        return vars(known) | {"test": members.outputs(fed(split, "test_"))}

    write_repeats(outputs, starmap(one, repeats_of(training)))
