"""What a clip is: a video file, an animated picture or a folder of frames. Importing this needs no PyAV."""

import re
import struct
from collections.abc import Container
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

from linework.errors import LineworkError
from linework.io.reading import Picture, is_picture_name

FORMATS = ("mp4", "mov", "mkv", "webm", "gif")
_VIDEOS = (
    "mp4 m4v mov qt 3gp 3gpp 3g2 f4v ismv mj2 mkv mk3d webm avi divx wmv asf wtv dvr-ms flv ogv ogm rm rmvb "
    "mts m2ts m2t ts tod mod mpg mpeg mpe m1v m2v mpv vob vro dv dif mxf gxf nut y4m ivf obu amv bik "
    "h264 264 h265 265 hevc mjpeg mjpg apng"
)
_SUFFIXES = frozenset(f".{name}" for name in _VIDEOS.split())
_ANIMATIONS = {".gif": "GIF", ".png": "PNG", ".apng": "PNG", ".webp": "WEBP", ".avif": "AVIF"}
# What Pillow raises for a damaged animation.
UNREADABLE = (
    OSError,
    ValueError,
    IndexError,
    EOFError,
    RuntimeError,
    SyntaxError,
    struct.error,
    Image.DecompressionBombError,
)


@dataclass(frozen=True)
class Frame:
    picture: Picture  # upright
    time: int  # The timestamp and the duration are in the clip's time base.
    duration: int
    name: str
    pixel_aspect: Fraction = Fraction(1)  # a pixel's width over its height, in the upright picture


@dataclass(frozen=True)
class ClipInfo:
    """What is known of a clip before its frames are drawn."""

    time_base: Fraction
    rate: Fraction
    frames: int  # an estimate, or 0
    display: tuple[int, ...] | None = None  # the matrix by which a player turns the stored frames upright


def is_video_name(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def is_animated(path: Path) -> bool:
    """Whether this is a GIF, PNG, WebP or AVIF of more than one frame."""
    if path.suffix.lower() not in _ANIMATIONS or not path.is_file():
        return False
    try:
        # The likely format comes first, since asking for one that is not yet loaded makes Pillow load them all.
        with Image.open(path, formats=[_ANIMATIONS[path.suffix.lower()], *_ANIMATIONS.values()]) as image:
            return bool(getattr(image, "is_animated", False))
    except UNREADABLE:
        return False  # Reading it as a picture names the cause.


def _steps(display: tuple[int, ...] | None) -> tuple[bool, tuple[slice, slice]]:
    """Splits a display matrix into a transposition and two flips, to the nearest quarter turn."""
    a, b, _, c, d = (display or (1, 0, 0, 0, 1))[:5]
    swapped = abs(b) > abs(a)
    across, down = (c, b) if swapped else (a, d)
    return swapped, np.s_[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]


def upright(stored: np.ndarray, display: tuple[int, ...] | None) -> np.ndarray:
    swapped, flips = _steps(display)
    return np.ascontiguousarray((stored.swapaxes(0, 1) if swapped else stored)[flips])


def as_stored(shown: np.ndarray, display: tuple[int, ...] | None) -> np.ndarray:
    swapped, flips = _steps(display)
    return np.ascontiguousarray(shown[flips].swapaxes(0, 1) if swapped else shown[flips])


def turned_aspect(pixel_aspect: Fraction, display: tuple[int, ...] | None) -> Fraction:
    """Converts a pixel aspect ratio from the stored frame to the upright one, or back."""
    swapped, _ = _steps(display)
    return 1 / pixel_aspect if swapped else pixel_aspect


def frame_name(number: int) -> str:
    return f"{number:06}"


def counting_order(path: Path) -> list[int | str]:
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d+)", path.name))]


def frames_in(folder: Path, without: Container[Path] = ()) -> list[Path]:
    """Lists a folder's pictures, but for those in `without`, in natural order: frame 2 comes before frame 10."""
    pictures = (path for path in folder.iterdir() if is_picture_name(path) and path.is_file())
    files = sorted((path for path in pictures if path not in without), key=counting_order)
    if not files:
        raise LineworkError(f"{folder}: no frames found")
    if len({path.stem for path in files}) < len(files):
        raise LineworkError(f"{folder}: holds frames of one name in several formats, so their order is unclear")
    return files
