"""`results/STUDY`, which shows the current settings or nothing, and may hold the user's files too.

A manifest lists the files that desip put there with their checksums. No other file is touched.
"""

import json
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from desip.core.errors import InputError
from desip.core.files import atomic, write_text
from desip.data.identity import Identity
from desip.study.first_release import manifest_of

MANIFEST = ".desip.json"
DETAILS = (
    *("scores", "baselines", "curves", "usage", "fronts", "timings"),
    *("residuals", "confusion", "calibration"),
)
# Snakemake deletes these before it publishes, so they are checked before it starts.
FIXED_FILES = {
    "summary": ["summary.csv", "provenance.json", *(f"details/{name}.csv" for name in DETAILS)],
    "report": ["report.html", "headline.txt"],
}
_ALL_FIXED = [name for half in FIXED_FILES.values() for name in half]


def _checksum(path: Path) -> int:
    """As a zip file's own, without holding a large file in memory."""
    checksum = 0
    with path.open("rb") as file:
        while part := file.read(2**20):
            checksum = zlib.crc32(part, checksum)
    return checksum


class Folder:
    """It has two halves, "summary" and "report", each made by a job with a digest."""

    def __init__(self, path: Path) -> None:
        self.path = path
        empty: dict[str, Any] = {"tables": [], "pinned": False, "uses": [], "halves": {}}
        self.manifest = empty | self._read()

    def _read(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / MANIFEST).read_bytes()))
        except FileNotFoundError:
            return manifest_of(self.path, _ALL_FIXED)
        except (ValueError, TypeError):
            raise InputError(
                f"{self.path / MANIFEST} is damaged. Move your own files out of {self.path}, "
                "delete the folder, and run again."
            ) from None

    def _save(self) -> None:
        write_text(self.path / MANIFEST, json.dumps(self.manifest, indent=0))

    def _made(self) -> dict[str, int | None]:
        halves = self.manifest["halves"].values()
        return {name: checksum for half in halves for name, checksum in half["files"].items()}

    def check(self, tables: Sequence[Identity], pinned: bool) -> None:
        """Refuse if a run would replace the results of another table, or a file of the user's."""
        before = [Identity(**one) for one in self.manifest["tables"]]
        same = len(before) == len(tables) and all(map(Identity.matches, before, tables))
        occupied = any((self.path / name).exists() for name in self._made())
        if occupied and not same and (pinned or self.manifest["pinned"]):
            held = before[0].against(tables[0]) if len(before) == 1 else "another study"
            way_out = "Give `desip run` another --out" if pinned else "Rename the study"
            raise InputError(
                f"{self.path.absolute()} holds the results for {held}. "
                f"{way_out}, or delete that folder."
            )
        self._check_files([*self._made(), *_ALL_FIXED])

    def _check_files(self, names: Iterable[str]) -> None:
        made = self._made()
        for name, path in ((name, self.path / name) for name in names):
            if not path.exists():
                continue
            if name not in made or not path.is_file():
                raise InputError(f"desip did not make {path}. Move it away, and run again.")
            if made[name] not in (None, _checksum(path)):
                raise InputError(
                    f"{path} has changed since desip wrote it. Move or delete it, and run again."
                )

    def shows(self, half: str, digest: str, tables: Sequence[Identity]) -> bool:
        shown = self.manifest["halves"].get(half, {})
        if shown.get("digest") != digest:
            return False
        moved = self.manifest["pinned"] and self.manifest["tables"] != [*map(asdict, tables)]
        return not moved and all((self.path / name).exists() for name in shown["files"])

    def begin(
        self, digests: Mapping[str, str], tables: Sequence[Identity], pinned: bool, uses: list[str]
    ) -> None:
        """Withdraw all that other settings made, before any job can fail."""
        for half, shown in list(self.manifest["halves"].items()):
            if shown["digest"] != digests.get(half):
                self._withdraw(half)
        self.manifest |= {"tables": [*map(asdict, tables)], "pinned": pinned, "uses": uses}
        self._save()

    def _withdraw(self, half: str) -> None:
        names = self.manifest["halves"].get(half, {}).get("files", [])
        self._check_files(names)
        for name in names:
            (self.path / name).unlink(missing_ok=True)
            for folder in Path(name).parents[:-1]:
                with suppress(OSError):  # It holds other files.
                    (self.path / folder).rmdir()
        self.manifest["halves"].pop(half, None)

    def publish(self, half: str, digest: str, archives: Iterable[Path]) -> None:
        with ExitStack() as stack:
            opened = [stack.enter_context(ZipFile(path)) for path in archives]
            if damaged := next(filter(None, (archive.testzip() for archive in opened)), None):
                raise BadZipFile(f"{damaged} is damaged.")
            self._publish(half, digest, {name: one for one in opened for name in one.namelist()})

    def _publish(self, half: str, digest: str, files: Mapping[str, ZipFile]) -> None:
        """The manifest comes first, so that after a kill no file of desip's is unlisted."""
        checksums = {name: archive.getinfo(name).CRC for name, archive in files.items()}
        if half == "summary" and checksums != self.manifest["halves"].get(half, {}).get("files"):
            self._withdraw("report")  # A forced job can change the scores under the same digest.
        self._withdraw(half)
        self._check_files(files)
        self.manifest["halves"][half] = {"digest": digest, "files": checksums}
        self._save()
        for name, archive in files.items():
            with atomic(self.path / name) as scratch, scratch.open("wb") as copy:
                shutil.copyfileobj(archive.open(name), copy)

    def headline(self) -> str:
        text = (self.path / "headline.txt").read_text(encoding="utf-8")
        text = f"\n{text}\nReport: {self.path.absolute() / 'report.html'}"
        if "verdict.txt" not in self._made():
            return text
        return f"{text}\n\n{(self.path / 'verdict.txt').read_text(encoding='utf-8').rstrip()}"


def folders(root: Path) -> Iterator[Folder]:
    return (Folder(manifest.parent) for manifest in sorted(root.glob(f"results/*/{MANIFEST}")))
