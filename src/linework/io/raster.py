"""Reads and writes flat picture files with Pillow."""

import io
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PIL import Image, PngImagePlugin

from linework.controls import Background
from linework.errors import LineworkError, naming
from linework.io.atomic import atomic
from linework.io.picture import Picture, from_image, upright_size
from linework.io.stamp import UNKNOWN, stamp, xmp
from linework.page import Dpi

FORMATS = {"png": "PNG", "jpg": "JPEG", "jpeg": "JPEG", "webp": "WEBP", "tif": "TIFF", "tiff": "TIFF"}
_READ = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "PPM", "JPEG2000", "TGA")
_LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383}


def check_format(name: str, background: Background, offered: Iterable[str] = FORMATS) -> None:
    if name not in FORMATS:
        raise LineworkError(f"cannot write the format {name!r}; choose from {', '.join(offered)}")
    if FORMATS[name] == "JPEG" and background == "transparent":
        raise LineworkError("JPEG has no transparency; choose png, webp or tiff")


def check_writable(name: str, size: tuple[int, int]) -> None:
    format_ = FORMATS[name]
    if max(size) > _LONGEST_SIDE.get(format_, 2**31):
        raise LineworkError(f"{format_} holds at most {_LONGEST_SIDE[format_]} px a side; choose png")


def _options(format_: str, stamp: str, dpi: Dpi) -> dict[str, Any]:
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", stamp)
    options: dict[str, dict[str, Any]] = {
        "PNG": {"pnginfo": text, "compress_type": zlib.Z_RLE},
        "JPEG": {"comment": stamp, "quality": 95, "subsampling": 0},
        "WEBP": {"xmp": xmp(stamp), "lossless": True, "method": 1},
        # A tall file's table of strips would push the stamp away from its end.
        "TIFF": {"description": stamp, "compression": "tiff_lzw", "strip_size": 2**22},
    }
    return options[format_] | ({"dpi": dpi} if dpi else {})


def write(image: Image.Image, path: Path, overwrite: bool, origin: str = UNKNOWN, bilevel: bool = False) -> None:
    """The extension picks the format. A grey image that is `bilevel` gets one bit a pixel in PNG and TIFF."""
    name = path.suffix[1:].lower()
    with naming(path):
        check_writable(name, image.size)
    format_ = FORMATS[name]
    options = _options(format_, stamp(origin), image.info.get("dpi"))
    if bilevel and image.mode == "L" and format_ in ("PNG", "TIFF"):
        image = image.convert("1", dither=Image.Dither.NONE)
        options |= {"compress_type": zlib.Z_DEFAULT_STRATEGY, "compression": "group4"}
    image.save(encoded := io.BytesIO(), format_, **options)
    with atomic(path, overwrite) as file:
        file.write(encoded.getbuffer())


def size(path: Path, page: int) -> tuple[int, int]:
    with Image.open(path, formats=_READ) as image:
        return upright_size(image)


def read(path: Path, page: int) -> Picture:
    """Of an animation, the first frame."""
    with Image.open(path, formats=_READ) as image:
        return from_image(image)
