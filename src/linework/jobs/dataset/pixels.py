"""A data set's copy of a picture, which holds its pixels and nothing else."""

import io
import re
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_CHUNKS = (b"IHDR", b"IDAT", b"IEND")
_PNG_SETTINGS = {(b"pHYs", 9), (b"sRGB", 1)}  # These are too short to hold anything else.

_JPEG_START, _JPEG_END, _JPEG_SCAN = b"\xff\xd8", b"\xff\xd9", b"\xff\xda"
_JPEG_SEGMENTS = b"\xc0\xc1\xc2\xc4\xda\xdb\xdd"  # frame headers, coding tables, scans and the restart interval
_BARE_JFIF = b"\xff\xe0\x00\x10JFIF\0"  # This length leaves no room for a thumbnail.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")


def _bare_png(content: bytes) -> bytes | None:
    kept, compressed, at = [_PNG], [], len(_PNG)
    while at < len(content) and kept[-1][4:8] != b"IEND":
        length, kind = int.from_bytes(content[at : at + 4]), content[at + 4 : at + 8]
        chunk = content[at : at + length + 12]
        if (kind in _PNG_CHUNKS and (kind == b"IDAT" or length in (0, 13))) or (kind, length) in _PNG_SETTINGS:
            kept.append(chunk)
        if kind == b"IDAT":
            compressed.append(chunk[8:-4])
        at += length + 12
    # The compressed stream must hold the 8-bit RGB rows and end with them.
    size = int.from_bytes(content[20:24]) * (1 + 3 * int.from_bytes(content[16:20]))
    stream = zlib.decompressobj()
    exact = len(stream.decompress(b"".join(compressed), size + 1)) == size and stream.eof and not stream.unused_data
    return b"".join(kept) if exact else None


def _bare_jpeg(content: bytes) -> bytes | None:
    kept, at = [_JPEG_START], len(_JPEG_START)
    while (marker := _JPEG_MARKER.search(content, at)) and marker[0] != _JPEG_END:
        at = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
        if marker[0] == _JPEG_SCAN and (following := _JPEG_MARKER.search(content, at)):
            at = following.start()
        segment = content[marker.start() : at]
        if segment[1] in _JPEG_SEGMENTS or segment.startswith(_BARE_JFIF):
            kept.append(segment)
    return b"".join(kept) + _JPEG_END if marker else None


def _shows(content: bytes, colour: np.ndarray) -> bool:
    with Image.open(io.BytesIO(content)) as image:
        return image.mode == "RGB" and np.array_equal(np.asarray(image), colour)


def _without_metadata(source: Path, colour: np.ndarray, as_jpeg: bool) -> bytes | None:
    """The source's own compressed pixels, if those alone give the picture as it was drawn."""
    signature = _JPEG_START if as_jpeg else _PNG
    with source.open("rb") as file:
        if file.read(len(signature)) != signature:
            return None
        content = signature + file.read()
    try:
        bare = _bare_jpeg(content) if as_jpeg else _bare_png(content)
        if not (bare and _shows(bare, colour)):
            return None
        # If a JPEG shows the same without the end of its last scan, those bytes are not pixels.
        return None if as_jpeg and _shows(bare[:-6] + _JPEG_END, colour) else bare
    except (OSError, SyntaxError, zlib.error):
        return None


def encode(source: Path, colour: np.ndarray, as_jpeg: bool) -> bytes:
    """`colour` is the (H, W, 3) picture as it was drawn: upright, sRGB and on white."""
    if bare := _without_metadata(source, colour, as_jpeg):
        return bare
    encoded = io.BytesIO()
    format_ = "JPEG" if as_jpeg else "PNG"
    Image.fromarray(colour).save(encoded, format_, quality=95, subsampling=0, compress_type=zlib.Z_RLE)
    return encoded.getvalue()
