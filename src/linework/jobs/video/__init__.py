"""Clips, as video files or as folders of frames. Only `decoding` and `encoding` need PyAV."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from PIL import Image

from linework.io.reading import Picture

FORMATS = ("mp4", "mov", "mkv", "webm", "gif")
_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"})


@dataclass(frozen=True)
class Frame:
    picture: Picture  # upright
    time: int  # this and the duration count in the clip's time base
    duration: int
    name: str


@dataclass(frozen=True)
class ClipInfo:
    """What is known of a clip before its frames are drawn."""

    time_base: Fraction
    rate: Fraction
    frames: int  # an estimate, or 0
    display: tuple[int, ...] | None = None  # the matrix by which a player turns the stored frames upright
    pixel_aspect: Fraction | None = None


def is_video_name(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def is_animated_gif(path: Path) -> bool:
    if path.suffix.lower() != ".gif":
        return False
    try:
        with Image.open(path, formats=["GIF"]) as image:
            return bool(getattr(image, "is_animated", False))
    except (OSError, ValueError, IndexError, EOFError, Image.DecompressionBombError):
        return False  # reading it as a picture names the cause
