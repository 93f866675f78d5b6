from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from desip.files import Arrays, read_records
from desip.selection.evidence import as_votes
from desip.study.stages.records import evidence_of, write_repeats


def run(
    inputs: list[Path], outputs: list[Path], selector: str, settings: dict, votes: bool
) -> None:
    make = resolve_name(selector)

    def one(rows: Arrays, pool: Arrays, learnt: Arrays | None = None) -> Arrays:
        evidence, test = evidence_of(rows, pool), pool["test"]
        if votes:
            evidence, test = evidence.voted(), as_votes(test)
        shared = {"learnt": learnt} if learnt else {}
        fitted = make(seed=int(rows["seed"]), **settings, **shared).fit(evidence)
        choice = fitted.choose(rows["test_inputs"], test)
        record = {
            "predictions": choice.combine(test),
            "usage": np.mean(choice.weights != 0, axis=0),
        }
        if choice.orders is not None:
            # Under DESIP, the training rows' orders are the archive.
            training = fitted.choose(evidence.ranked.inputs, evidence.ranked.outputs)
            record |= {"orders": choice.orders, "training_orders": training.orders}
        return record

    write_repeats(outputs[0], map(one, *map(read_records, inputs)))
