"""Atomic writes, and the zip files that pass between stages."""

import hashlib
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from desip.core.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from desip.core.arrays import Arrays

_MOST_JOINED = 2**24  # Bytes. Beside these, a header costs nothing.


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block completes.

    A link stays a link, a file keeps its mode, and a pipe or a device is written to directly.
    """
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)
        return
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        if path.exists():
            scratch.touch(0o600)
            shutil.copymode(path, scratch)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if str(error.filename) == str(scratch):  # The user knows nothing of that one.
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def check_replaceable(path: Path, objection: Callable[[Path], str | None]) -> None:
    """Refuse a path that holds anything, unless there is no `objection` to replacing it."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    folder = next(one for one in path.resolve().parents if one.exists())
    if (path.is_file() or not path.exists()) and not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {folder} is read-only.")
    if path.is_file() and path.stat().st_size and (reason := objection(path)):
        raise InputError(f"Will not overwrite {path}: {reason}. Choose another name, or delete it.")


def files_of(path: Path) -> list[Path]:
    """A file itself, or a folder's parts. As for Parquet's readers, . and _ hide a name."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    shown = (one for one in sorted(path.iterdir()) if not one.name.startswith((".", "_")))
    return [file for one in shown for file in files_of(one)]


def file_digest(path: Path) -> str:
    """Of a file's bytes, or of the names and bytes of a folder's parts."""
    if path.is_dir():
        parts = [(one.relative_to(path).as_posix(), file_digest(one)) for one in files_of(path)]
        return hashlib.sha256(ascii(parts).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def is_sound(archive: str | Path) -> bool:
    """Whether a zip file is whole, by its own checksums."""
    try:
        with zipfile.ZipFile(archive) as opened:
            return opened.testzip() is None
    except Exception:  # Damage to a header can surface as almost anything.
        return False


@contextmanager
def zipping(path: Path) -> Iterator[Path]:
    """Yield a folder whose files become the zip file `path`."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
        with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for file in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
                archive.write(file, file.relative_to(folder))


def write_records(path: str | Path, records: Iterable[Mapping[str, "ArrayLike"]]) -> None:
    """Stream records into an `.npz` file, so that a job holds one repeat at a time.

    Record `i` is the NumPy structured scalar `str(i)`: one header to parse, not one per array.
    A large array stands apart as `i/name`, as a scalar is a copy and cannot pass 2 GB.
    """
    import numpy as np  # The jobs that only copy files do without it.

    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for index, record in enumerate(records):
            arrays = {name: np.asarray(value) for name, value in record.items()}
            small = {name: one for name, one in arrays.items() if one.nbytes <= _MOST_JOINED}
            layout = [(name, array.dtype, array.shape) for name, array in small.items()]
            entries = {f"{index}/{name}": arrays[name] for name in arrays if name not in small}
            for key, array in (
                {str(index): np.array(tuple(small.values()), layout)} | entries
            ).items():
                with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


def read_records(path: str | Path) -> Iterator["Arrays"]:
    import numpy as np

    with np.load(path) as archive:
        for index, keys in groupby(archive.files, lambda key: key.partition("/")[0]):
            record, large = archive[index], [*keys][1:]
            small = {name: record[name].copy() for name in record.dtype.names}
            yield small | {key.partition("/")[2]: archive[key] for key in large}
