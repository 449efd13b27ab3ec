"""Finds picture files and reads them, with a one-line error for each that cannot be read."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image, ImageCms, UnidentifiedImageError

from linework.errors import LineworkError
from linework.io import heif, raster, tiff
from linework.io.layered import openraster, psd
from linework.io.picture import Picture, check_size, from_array, from_image
from linework.page import TOO_LARGE

Source = str | os.PathLike[str] | Image.Image | np.ndarray
Sources = Source | Sequence[Source] | None


class _Reader(Protocol):
    """A module that reads one family of formats."""

    def size(self, path: Path, page: int) -> tuple[int, int]: ...
    def read(self, path: Path, page: int) -> Picture: ...


_FLAT = "png jpg jpeg jpe jfif webp avif heic heif hif tif tiff bmp gif ppm pgm pbm pnm jp2 tga"
_LAYERED: dict[str, _Reader] = {".psd": psd, ".psb": psd, ".ora": openraster}
_SUFFIXES = frozenset([*(f".{name}" for name in _FLAT.split()), *_LAYERED])


def is_picture_name(path: Path) -> bool:
    """Hidden files, such as the `._a.png` that macOS leaves, are not pictures."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def name_of(source: Source, unnamed: str = "the picture") -> str:
    return unnamed if isinstance(source, Image.Image | np.ndarray) else os.fspath(source)


def read(source: Source, page: int = 0) -> Picture:
    """Arrays are grey, RGB or RGBA, channels last: uint8, uint16, bool, or floats in 0..1. Pages count from 0."""
    with _naming_the_cause(source):
        if isinstance(source, np.ndarray):
            return from_array(source)
        if isinstance(source, Image.Image):
            return from_image(source)
        reader = _reader(path := Path(source))
        check_size(*reader.size(path, page))
        return reader.read(path, page)


def page_count(path: Path) -> int:
    """Thumbnails and pyramid levels are not pages. A file that cannot be read has one, and `read` says why."""
    with suppress(LineworkError), _naming_the_cause(path):
        if count := getattr(_reader(path), "page_count", None):
            return count(path)
    return 1


def size_of_file(path: Path, page: int = 0) -> tuple[int, int]:
    """The upright width and height, from the header. For a bad header it raises what `read` would."""
    with _naming_the_cause(path):
        return _reader(path).size(path, page)


def _reader(path: Path) -> _Reader:
    """A flat file is recognised by its content, whatever it is called."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # opening a FIFO would wait for a writer
        raise LineworkError("not a regular file")
    if status.st_size == 0:
        raise LineworkError("the file is empty")
    if layered := _LAYERED.get(path.suffix.lower()):
        return layered
    with path.open("rb") as file:
        start = file.read(256)
    if tiff.accepts(start):
        return tiff
    return heif if heif.accepts(start) else raster


@contextmanager
def _naming_the_cause(source: Source) -> Iterator[None]:
    try:
        yield
        return
    except LineworkError as error:
        cause = str(error)
    except Image.DecompressionBombError:
        cause = TOO_LARGE
    except MemoryError:
        cause = "not enough memory to read it"
    except UnidentifiedImageError:
        cause = "not a picture in a format that linework reads"
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, ImageCms.PyCMSError) as error:
        cause = getattr(error, "strerror", None) or f"damaged picture ({' '.join(str(error).split())})"
    raise LineworkError(f"{name_of(source)}: {cause}")


def walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The files and folders below one, in order, without hidden ones or those that macOS adds to an archive.

    Links are followed, except back up the tree.
    """
    above |= {folder.resolve()}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not path.name.startswith((".", "__MACOSX")):
            yield path
            if path.is_dir() and path.resolve() not in above:
                yield from walk(path, above)


def pictures_in(folder: Path) -> list[Path]:
    if not (found := [path for path in walk(folder) if is_picture_name(path) and not path.is_dir()]):
        raise LineworkError(f"{folder}: no pictures found")
    return found
