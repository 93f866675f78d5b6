from itertools import starmap
from pathlib import Path

import numpy as np

from desip.core.arrays import Arrays
from desip.core.files import read_records
from desip.data.splits import sampling_of
from desip.ensemble import train_pool
from desip.pools import costs
from desip.pools.members import Members
from desip.pools.pool import Pool, Training
from desip.study.stages.records import repeats_of, write_repeats


def run(
    training: Path,
    table: Path,
    trainer: str,
    settings: dict,
    native: bool,
    hold_out: bool,
    measured: list,
    outputs: Path,
) -> None:
    """The costs that budgets need are `measured` in every repeat, and otherwise the time once."""
    whole, prices = next(read_records(table)) if native else {}, dict[str, np.ndarray]()

    def measure(members: Members, X: np.ndarray) -> None:
        prices["names"] = np.array([member.name for member in members.members])
        if "time" in measured or len(prices.get("time", [])) != len(members):
            prices["time"] = costs.times(members, X)
            steps, common = costs.shared_times(members, X, prices["time"])
            prices["shared_time"] = np.array(steps + common)
            prices["added_time"] = prices["time"] - common
        if "size" in measured:
            prices["size"] = costs.sizes(members)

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
        test = members.outputs(fed(split, "test_"))
        if "given" not in split:
            measure(members, rows.X)
        return vars(known) | {"test": test} | prices

    write_repeats(outputs, starmap(one, repeats_of(training)))
