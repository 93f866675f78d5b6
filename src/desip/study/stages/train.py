from pathlib import Path
from pkgutil import resolve_name

from desip.files import Arrays, read_records
from desip.pools.outputs import Training
from desip.study.stages.records import write_repeats


def run(inputs: list[Path], outputs: list[Path], trainer: str, settings: dict) -> None:
    train = resolve_name(trainer)

    def one(rows: Arrays) -> Arrays:
        given = rows["inputs"], rows["targets"], rows["variable"], rows["validation"]
        members, found = train(
            Training(*given, int(rows["classes"]), int(rows["seed"])), **settings
        )
        return vars(found) | {"test": members.outputs(rows["test_inputs"])}

    write_repeats(outputs[0], map(one, read_records(inputs[0])))
