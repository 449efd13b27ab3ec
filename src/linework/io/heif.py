"""Reads HEIC and AVIF files, which share the HEIF container."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from linework.errors import LineworkError
from linework.io.picture import Picture, from_image, upright_size

_AVIF_BRANDS = {b"avif", b"avis"}
_HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"hevm", b"hevs", b"mif1", b"msf1"}


def accepts(start: bytes) -> bool:
    return bool(_brands(start) & (_AVIF_BRANDS | _HEIC_BRANDS))


def page_count(path: Path) -> int:
    """A HEIC may hold a burst of pictures. The frames of an AVIF are an animation."""
    with _open(path, 0) as image:
        return 1 if image.format == "AVIF" else getattr(image, "n_frames", 1)


def size(path: Path, page: int) -> tuple[int, int]:
    with _open(path, page) as image:
        return upright_size(image)


def read(path: Path, page: int) -> Picture:
    with _open(path, page) as image:
        return from_image(image)


def _brands(start: bytes) -> set[bytes]:
    end = min(len(start), int.from_bytes(start[:4])) if start[4:8] == b"ftyp" else 0
    return {start[at : at + 4] for at in range(8, end, 4)}


def _open(path: Path, page: int) -> Image.Image:
    data = path.read_bytes()
    if _brands(data[:256]) & _AVIF_BRANDS:
        from PIL.AvifImagePlugin import AvifImageFile

        return AvifImageFile(io.BytesIO(_with_distinct_associations(data)))
    try:
        from pillow_heif import HeifImageFile  # its wheels hold GPL code, so users may remove it
    except ModuleNotFoundError:
        raise LineworkError("reading HEIC needs pillow-heif; run: pip install pillow-heif") from None

    image = HeifImageFile(io.BytesIO(data))
    primary = image.tell()
    image.seek([primary, *(each for each in range(image.n_frames) if each != primary)][page])
    return image


def _with_distinct_associations(data: bytes) -> bytes:
    """Makes an AVIF with several `ipma` boxes acceptable to libavif.

    The cavif encoder wrote one box for the colour and another for the alpha. The standard allows a second box only with
    other flags, so libavif refuses these files. Setting a flag that has no meaning changes nothing else.
    """
    repaired = bytearray(data)
    for meta, meta_end in _boxes(data, b"meta", 0, len(data)):
        for properties in _boxes(data, b"iprp", meta + 4, meta_end):
            for index, (start, _) in enumerate(_boxes(data, b"ipma", *properties)):
                repaired[start + 2] |= index % 256
    return bytes(repaired)


def _boxes(data: bytes, wanted: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Where the content of each box of one type starts and ends, among the boxes between two offsets."""
    while start + 12 <= end:
        length, kind = struct.unpack_from(">I4s", data, start)
        if not 8 <= length <= end - start:
            return
        if kind == wanted:
            yield start + 8, start + length
        start += length
