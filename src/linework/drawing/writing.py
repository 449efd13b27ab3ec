"""Writes drawings as raster files, each stamped with where it came from."""

import io
import re
from pathlib import Path
from typing import Any

from PIL import Image, PngImagePlugin

from linework.drawing.atomic import atomic
from linework.drawing.controls import Background
from linework.drawing.errors import LineworkError

FORMATS = {"png": "PNG", "jpg": "JPEG", "jpeg": "JPEG", "webp": "WEBP", "tif": "TIFF", "tiff": "TIFF"}
_LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383}
_STAMP = re.compile(r"linework:([0-9a-f]{32})")
_TIFF_DESCRIPTION = 270


def check_format(name: str, background: Background) -> None:
    if name not in FORMATS:
        raise LineworkError(f"cannot write the format {name!r}; choose from {', '.join(FORMATS)}")
    if FORMATS[name] == "JPEG" and background == "transparent":
        raise LineworkError("JPEG has no transparency; choose png, webp or tiff")


def _options(format_: str, stamp: str, dpi: tuple[float, float] | None) -> dict[str, Any]:
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", stamp)
    xmp = f'<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="{stamp}"/>'.encode()
    options: dict[str, dict[str, Any]] = {
        "PNG": {"pnginfo": text, "compress_level": 3},
        "JPEG": {"comment": stamp, "quality": 95},
        "WEBP": {"xmp": xmp, "lossless": True, "method": 1},
        "TIFF": {"description": stamp, "compression": "tiff_lzw"},
    }
    return options[format_] | ({"dpi": dpi} if dpi else {})


def write(drawing: Image.Image, path: Path, overwrite: bool, origin: str = "0" * 32) -> None:
    """The extension picks the format. `origin` is 32 hex digits that `origin_of` gives back."""
    format_ = FORMATS[path.suffix[1:].lower()]
    if max(drawing.size) > _LONGEST_SIDE.get(format_, 2**31):
        raise LineworkError(f"{path}: {format_} holds at most {_LONGEST_SIDE[format_]} px a side; choose png")
    drawing.save(encoded := io.BytesIO(), format_, **_options(format_, f"linework:{origin}", drawing.info.get("dpi")))
    with atomic(path, overwrite) as file:
        file.write(encoded.getbuffer())


def origin_of(path: Path) -> str | None:
    """The stamp on a drawing that `write` made; None for any other file."""
    try:
        with Image.open(path, formats=list(FORMATS.values())) as image:
            notes = [image.info.get(key) for key in ("Comment", "comment", "xmp")]
            notes.append(getattr(image, "tag_v2", {}).get(_TIFF_DESCRIPTION))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return match[1] if (match := _STAMP.search(repr(notes))) else None
