"""The data manifest: where each set comes from, under which licence, and the checksum of its files."""

import hashlib
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from linework.errors import LineworkError


@dataclass(frozen=True)
class DataSet:
    path: str  # a file or a folder, within the data folder
    source: str
    licence: str
    sha256: str = ""
    without: Sequence[str] = ()  # subfolders that are no part of the set

    def files(self, data: Path) -> list[Path]:
        """Relative to the data folder, in order. Hidden files and the notes in SOURCE.md do not count."""
        root = data / self.path
        found = (
            path.relative_to(data)
            for path in (root, *root.rglob("*"))
            if path.is_file() and not any(path.is_relative_to(root / name) for name in self.without)
        )
        return sorted((path for path in found if path.name != "SOURCE.md" and path.name[0] != "."), key=Path.as_posix)

    def checksum(self, data: Path) -> str:
        """The SHA-256 of what `sha256sum` prints for the files, so that names count as well as contents."""
        if not (files := self.files(data)):
            raise LineworkError(f"{data / self.path}: missing; it comes from {self.source}")
        lines = (f"{hashlib.sha256((data / path).read_bytes()).hexdigest()}  {path.as_posix()}\n" for path in files)
        return hashlib.sha256("".join(lines).encode()).hexdigest()


def read_manifest(path: Path) -> list[DataSet]:
    return [DataSet(**table) for table in tomllib.loads(path.read_text("utf-8"))["set"]]


def verified_files(manifest: list[DataSet], data: Path, wanted: str) -> list[Path]:
    """The files of every set at or below the path `wanted`."""
    if not (sets := [each for each in manifest if Path(each.path).is_relative_to(wanted)]):
        raise LineworkError(f"the manifest has no set at or below {wanted}")
    for each in sets:
        if (found := each.checksum(data)) != each.sha256:
            raise LineworkError(f"{data / each.path}: its checksum is {found}, not the manifest's")
    return [path for each in sets for path in each.files(data)]
