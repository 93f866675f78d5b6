"""Atomic writes, and the array files that pass between stages."""

import hashlib
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

Arrays = dict[str, np.ndarray]


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block completes."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_records(path: str | Path, records: Iterable[Mapping[str, ArrayLike]]) -> None:
    """Stream records into an `.npz` file, so that a job holds one repeat at a time.

    Record `i` is the NumPy structured scalar `str(i)`: one header to parse, not one per array.
    """
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for index, record in enumerate(records):
            arrays = {name: np.asarray(value) for name, value in record.items()}
            layout = [(name, array.dtype, array.shape) for name, array in arrays.items()]
            with archive.open(f"{index}.npy", "w", force_zip64=True) as member:
                np.save(member, np.array(tuple(arrays.values()), layout), allow_pickle=False)


def read_records(path: str | Path) -> Iterator[Arrays]:
    with np.load(path) as archive:
        for index in archive.files:
            record = archive[index]
            yield {name: record[name].copy() for name in record.dtype.names}
