"""TIFF files. tifffile is imported late, since it is slow to import."""

from pathlib import Path

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def pages(path: Path) -> list[int]:
    """The indices of the directories that are pages, and not thumbnails, pyramid levels or masks."""
    from tifffile import TiffFile

    with TiffFile(path) as file:
        return [index for index, each in enumerate(file.pages) if not each.subfiletype & 0b101] or [0]
