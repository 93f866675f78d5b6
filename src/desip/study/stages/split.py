from collections.abc import Iterator
from pathlib import Path

import numpy as np

from desip.data.encoding import Encoder
from desip.data.splits import Split, derive_seed, validation_rows
from desip.errors import InputError
from desip.files import Arrays, read_records, write_records
from desip.study.stages.records import write_repeats

MIN_TRAINING_ROWS = 4


def run(inputs: list[Path], outputs: list[Path], split: dict, name: str, block: str) -> None:
    (table,), protocol = read_records(inputs[0]), Split(**split)
    targets, classes = table["targets"], len(table["classes"])
    keys = targets if classes else None, table.get("groups"), table.get("times")
    repeats = range(*map(int, block.split("-")))
    splits = [protocol.rows(name, repeat, len(targets), *keys) for repeat in repeats]
    if (fewest := min(len(train) for train, _ in splits)) < MIN_TRAINING_ROWS:
        raise InputError(f"A split leaves {fewest} training rows. Check `group` and `time`.")

    def encoded() -> Iterator[Arrays]:
        for repeat, (train, test) in zip(repeats, splits, strict=True):
            encoder = Encoder.fit(table["values"][train], table["nominal"])
            seed = derive_seed(protocol.seed, name, repeat)
            validation = validation_rows(targets[train], seed) if classes else train < 0
            yield {
                "inputs": encoder.transform(table["values"][train]),
                "targets": targets[train],
                "variable": encoder.variable,
                "validation": validation,
                "classes": np.array(classes),
                "seed": np.array(seed),
                "test_inputs": encoder.transform(table["values"][test]),
            }

    write_repeats(outputs[0], encoded())
    write_records(outputs[1], ({"rows": test, "targets": targets[test]} for _, test in splits))
