from pathlib import Path
from pkgutil import resolve_name

from desip.files import Arrays, read_records
from desip.study.stages.records import evidence_of, write_repeats


def run(inputs: list[Path], outputs: list[Path], step: str) -> None:
    learn = resolve_name(step)

    def one(rows: Arrays, pool: Arrays) -> Arrays:
        return learn(evidence_of(rows, pool), int(rows["seed"]))

    write_repeats(outputs[0], map(one, *map(read_records, inputs)))
