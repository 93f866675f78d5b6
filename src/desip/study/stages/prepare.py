import json
import time
from pathlib import Path

from desip.data.reading.formats import Raw
from desip.data.recipe import Recipe
from desip.data.table import load_table, prepare
from desip.errors import InputError
from desip.files import file_digest, write_records, write_text


def run(
    inputs: list[Path], outputs: list[Path], recipe: dict, path: str, builtin: str, sha256: str
) -> None:
    start = time.process_time()
    if builtin:
        from desip.data.builtin import LOADERS  # Only these need scikit-learn.

        table = prepare(Raw(LOADERS[builtin]()), Recipe(**recipe))
    elif file_digest(Path(path)) == sha256:
        table = load_table(Path(path), Recipe(**recipe))
    else:
        raise InputError(
            f"{path} does not have the expected checksum. If it is a download, delete it. "
            "Then run again."
        )
    write_records(outputs[0], [table.arrays])
    write_text(outputs[1], json.dumps(table.describe() | {"seconds": time.process_time() - start}))
