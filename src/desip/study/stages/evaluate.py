from pathlib import Path

import numpy as np

from desip.files import Arrays, read_records
from desip.selection.evidence import as_votes, correctness
from desip.selection.sizes import curve, squared_error
from desip.study.stages.records import evidence_of, write_repeats


def _rows_right(predictions: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return correctness(predictions, targets).sum(axis=0)


def run(inputs: list[Path], outputs: list[Path], votes: list[bool]) -> None:
    """After the first three inputs comes a file per method, and then what they learnt, if any."""

    def one(rows: Arrays, answers: Arrays, pool: Arrays, *made: Arrays) -> Arrays:
        choices, targets = made[: len(votes)], answers["targets"]
        score = _rows_right if rows["classes"] else squared_error
        training = evidence_of(rows, pool).ranked
        predictions = np.stack([choice["predictions"] for choice in choices], axis=1)
        curves = np.full((len(choices), 2, pool["test"].shape[1]), np.nan)
        for found, choice, voting in zip(curves, choices, votes, strict=True):
            if "orders" in choice:
                cast = as_votes if voting else np.asarray
                found[0] = curve(
                    cast(training.outputs), training.targets, choice["training_orders"], score
                )
                found[1] = curve(cast(pool["test"]), targets, choice["orders"], score)
        record = {
            "scores": score(predictions, targets) / len(targets),
            "usage": np.stack([choice["usage"] for choice in choices]),
            "curves": curves,
            "test_ratio": np.array(len(targets) / len(rows["targets"])),
            "stage_seconds": np.array([part["seconds"] for part in (rows, pool, *made)]),
        }
        if not rows["classes"]:
            record |= {"rows": answers["rows"], "errors": predictions - targets[:, None]}
        for learnt in made[len(votes) :]:
            record |= {f"learnt_{name}": value for name, value in learnt.items()}
        return record

    write_repeats(outputs[0], map(one, *map(read_records, inputs)))
