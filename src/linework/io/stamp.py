"""Each output holds a comment that says where it came from, so that a repeated run can tell what is done."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

UNKNOWN = "0" * 32
_STAMP = re.compile(rb"linework:([0-9a-f]{32})")
_ENDS = 4096  # every format keeps the stamp within this many bytes of its start or its end


def origin(fingerprint: bytes, sources: Iterable[Path]) -> str:
    """32 hex digits for these files, drawn with these settings."""
    digest = hashlib.sha256(fingerprint)
    for source in sources:
        with source.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:32]


def stamp(origin: str) -> str:
    return f"linework:{origin}"


def xmp(stamp: str) -> bytes:
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="{stamp}"/>'.encode()


def origin_of(path: Path) -> str | None:
    """None for any file that linework did not write."""
    try:
        with path.open("rb") as file:
            start = file.read(_ENDS)
            file.seek(max(0, path.stat().st_size - _ENDS))
            match = _STAMP.search(start + file.read(_ENDS))
    except OSError:
        return None
    return match[1].decode() if match else None
