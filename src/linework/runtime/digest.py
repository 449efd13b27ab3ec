"""A digest of the code and weights that decide what a drawing looks like."""

import hashlib
import zlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# Everything else counts, so that a new folder is covered without being listed.
_NOT_DRAWING = ("frontends/", "training/", "evaluation/", "jobs/dataset/")


@cache
def code_digest(package: Path = _PACKAGE) -> bytes:
    """Changes with any file of the drawing code or the shipped weights, and not with where they are installed."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*") if path.is_file()):
        if not (name.startswith(_NOT_DRAWING) or "__pycache__" in name or Path(name).name.startswith(".")):
            # CRC-32 is enough to notice a change, and reads the weights several times faster than SHA-256.
            digest.update(f"{name} {zlib.crc32((package / name).read_bytes())}\n".encode())
    return digest.digest()
