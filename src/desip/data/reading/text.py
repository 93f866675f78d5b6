"""A file's lines as text, a block at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from desip.core.errors import InputError

_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_BLOCK = 2**20
_UNDECODED = re.compile(r"[\udc80-\udcff]")  # As `surrogateescape` gives the bytes.
# Windows-1252 can be valid UTF-8 by chance, as in JOSÉ®, but that spells one rare character.
_SURELY_UTF8 = re.compile(
    r"[\xa0-\xff\u2000-\u21ff\ufeff\U0001f000-\U0001faff]|[\u0100-\u017f][a-z]"
    r"|[^\0-\x7f\udc80-\udcff]{2}"
)


def _other_than_utf8(path: Path) -> bytes:
    """The file's start, and the first block that is not UTF-8. Empty if there is no such block."""
    decoder = codecs.getincrementaldecoder("utf_8")()
    with path.open("rb") as file:
        start = block = file.read(_BLOCK)
        try:
            while decoder.decode(block, final=not block) or block:
                block = file.read(_BLOCK)
        except UnicodeError:
            return start if block is start else start + block
    return b""


def _check_unmixed(path: Path) -> None:
    """Any one encoding would garble a part of a file that was joined from two."""
    valid = invalid = 0
    with path.open(encoding="utf_8", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            if not invalid and _UNDECODED.search(line):
                invalid = number
            if not (valid or line.isascii()) and _SURELY_UTF8.search(line):
                cells = filter(_SURELY_UTF8.search, re.split("[,;\t|]", line))
                valid = 0 if all(map(_UNDECODED.search, cells)) else number
            if valid and invalid:
                raise InputError(
                    f"It mixes encodings: line {valid} holds UTF-8, and line {invalid} holds bytes "
                    "that are not UTF-8. Save all of it as UTF-8, or set `encoding`."
                )


def _encoding_of(path: Path) -> str:
    # Bytes are not valid UTF-8 by chance, however rare the characters that they spell.
    if not (sample := _other_than_utf8(path)):
        return "utf_8"
    from charset_normalizer import from_bytes  # Slow to import, and seldom needed.

    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1)
    # UTF-16 and UTF-32 have a NUL in each line end.
    if not (matches and matches[0].encoding.startswith("utf") and b"\0" in sample):
        _check_unmixed(path)
    if not matches:
        raise InputError("It is not text in a known encoding. Save it as UTF-8, or set `encoding`.")
    return matches[0].encoding


@dataclass(frozen=True)
class Lines:
    """Without their ends, byte-order marks or the NULs that pad a field. Each loop reads anew."""

    path: Path
    encoding: str

    @classmethod
    def of(cls, path: Path, encoding: str | None) -> Self:
        return cls(path, encoding or _encoding_of(path))

    def count(self) -> int:
        """About how many there are, without decoding them."""
        with self.path.open("rb") as file:
            return sum(block.count(b"\n") for block in iter(partial(file.read, _BLOCK), b""))

    def __iter__(self) -> Iterator[str]:
        ends, rest = io.IncrementalNewlineDecoder(None, translate=True), ""
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                for block in iter(partial(file.read, _BLOCK), ""):
                    text = ends.decode(block.replace("\ufeff", "").replace("\0", ""))
                    *lines, rest = (rest + text).split("\n")
                    yield from lines
        except (LookupError, UnicodeError) as error:
            raise InputError(f"`encoding` does not fit: {error}") from error
        if rest := rest + ends.decode("", final=True):
            yield rest.removesuffix("\n")
