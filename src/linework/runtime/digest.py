"""A digest of the code and weights that decide what a drawing looks like."""

import hashlib
import os
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# Everything else counts, so that a new folder is covered without being listed.
_NOT_DRAWING = ("frontends", "training", "evaluation", "jobs/dataset")


def _files(folder: Path, prefix: str = "") -> Iterator[str]:
    for entry in os.scandir(folder):
        if entry.is_file() and not entry.name.startswith("."):
            yield prefix + entry.name
        elif entry.is_dir() and entry.name != "__pycache__" and prefix + entry.name not in _NOT_DRAWING:
            yield from _files(folder / entry.name, f"{prefix}{entry.name}/")


@cache
def code_digest(package: Path = _PACKAGE) -> bytes:
    """Changes with any file of the drawing code or the shipped weights, and not with where they are installed."""
    digest = hashlib.sha256()
    for name in sorted(_files(package)):
        # CRC-32 is enough to notice a change, and reads the weights several times faster than SHA-256.
        checksum = 0
        with (package / name).open("rb", buffering=0) as file:
            while block := file.read(2**16):
                checksum = zlib.crc32(block, checksum)
        digest.update(f"{name} {checksum}\n".encode())
    return digest.digest()
