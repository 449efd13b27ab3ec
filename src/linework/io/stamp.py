"""The comment by which linework knows its own outputs.

A stamp is `linework:`, 32 hex digits of origin and 16 of seal. The origin is a hash of the source and the settings, and
tells a repeated run what is done. The seal is a hash of the file itself: paint programs keep comments, so only the seal
tells a drawing from a painting over it. Release 0.1.0 wrote no seal.
"""

import hashlib
import os
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from linework.errors import LineworkError

UNKNOWN = "0" * 32
_BLANK_SEAL = "x" * 16
_STAMP = re.compile(rb"linework:([0-9a-f]{32})([0-9a-f]{16}|%s|)" % _BLANK_SEAL.encode())
_ENDS = 4096  # Every format keeps the stamp within this many bytes of its start or its end.
_PNG_CHUNK = b"tEXtComment\0"
_PNG_CRC = 4


class _Found(NamedTuple):
    origin: str
    seal: str
    seal_at: int  # the offset in the file


def origin(fingerprint: bytes, sources: Iterable[Path], page: int = 0) -> str:
    """32 hex digits that identify these files, or one page of them, drawn with these settings."""
    digest = hashlib.sha256(fingerprint)
    for source in sources:
        if source.exists() and not source.is_file():  # Opening a named pipe would wait for a writer.
            raise LineworkError(f"{source}: not a regular file")
        with source.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    if page:
        digest.update(b"page %d" % page)
    return digest.hexdigest()[:32]


def stamp(origin: str) -> str:
    """The comment to write, with a blank that `seal` fills."""
    return f"linework:{origin}{_BLANK_SEAL}"


def xmp(stamp: str) -> bytes:
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="{stamp}"/>'.encode()


def _find(file: BinaryIO) -> _Found | None:
    size = file.seek(0, os.SEEK_END)
    for start in (0, max(0, size - 2 * _ENDS)):
        file.seek(start)
        if match := _STAMP.search(file.read(2 * _ENDS)):
            return _Found(match[1].decode(), match[2].decode(), start + match.start(2))
    return None


def _is_png(file: BinaryIO) -> bool:
    file.seek(0)
    return file.read(4) == b"\x89PNG"


def _hash_around(file: BinaryIO, seal_at: int) -> str:
    """Hashes all but the seal and, in a PNG, the checksum that follows the seal and depends on it."""
    digest, skipped = hashlib.sha256(), len(_BLANK_SEAL) + (_PNG_CRC if _is_png(file) else 0)
    file.seek(0)
    while block := file.read(min(2**20, seal_at - file.tell())):
        digest.update(block)
    file.seek(skipped, os.SEEK_CUR)
    while block := file.read(2**20):
        digest.update(block)
    return digest.hexdigest()[: len(_BLANK_SEAL)]


def seal(file: BinaryIO) -> None:
    """Fills the blank in a finished file's stamp, if it has one."""
    if not (found := _find(file)) or found.seal != _BLANK_SEAL:
        return
    digits = _hash_around(file, found.seal_at).encode()
    if _is_png(file):
        digits += zlib.crc32(_PNG_CHUNK + f"linework:{found.origin}".encode() + digits).to_bytes(_PNG_CRC)
    file.seek(found.seal_at)
    file.write(digits)


def _intact_stamp(path: Path) -> _Found | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            found = _find(file)
            return found if found and (not found.seal or found.seal == _hash_around(file, found.seal_at)) else None
    except OSError:
        return None


def origin_of(path: Path) -> str | None:
    """None for a file that linework did not write, or that has changed since it was sealed."""
    found = _intact_stamp(path)
    return found.origin if found else None


def is_sealed(path: Path) -> bool:
    """Whether the file is provably as linework wrote it."""
    found = _intact_stamp(path)
    return bool(found and found.seal)
