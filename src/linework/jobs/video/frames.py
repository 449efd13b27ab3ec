"""A folder of pictures, read as a clip."""

import re
from collections.abc import Generator
from fractions import Fraction
from pathlib import Path

from linework.errors import LineworkError
from linework.io.reading import is_picture_name, read
from linework.jobs.video import ClipInfo, Frame


def _counting_order(path: Path) -> list[int | str]:
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d+)", path.name))]


def frames_in(folder: Path) -> list[Path]:
    """Frame 2 comes before frame 10."""
    files = sorted((path for path in folder.iterdir() if is_picture_name(path) and path.is_file()), key=_counting_order)
    if not files:
        raise LineworkError(f"{folder}: no frames found")
    if len({path.stem for path in files}) < len(files):
        raise LineworkError(f"{folder}: holds frames of one name in several formats, so their order is unclear")
    return files


class FrameFolder:
    has_sound = False

    def __init__(self, folder: Path, fps: float) -> None:
        self.files = frames_in(folder)
        television = Fraction(round(fps) * 1000, 1001)  # which people type as 23.976 or 29.97
        rate = television if abs(television - fps) < 0.005 and fps % 1 else Fraction(fps).limit_denominator(1000)
        self.info = ClipInfo(1 / rate, rate, len(self.files))

    def frames(self) -> Generator[Frame]:
        return (Frame(read(path), number, 1, path.stem) for number, path in enumerate(self.files))
