"""Reads TIFF files. tifffile is imported late, since it is slow to import."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from linework.errors import LineworkError
from linework.io.picture import SIDEWAYS, Picture, dots_per_inch, eight_bit, from_image, upright

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _CMYK = 0, 1, 2, 3, 5  # photometric interpretations
_MODES = {_WHITE_IS_ZERO: "L", _BLACK_IS_ZERO: "L", _RGB: "RGB", _PALETTE: "P", _CMYK: "CMYK"}
_FAX_AND_JPEG = (2, 3, 4, 6, 7)  # compressions
_PREMULTIPLIED, _STRAIGHT = 1, 2  # the kinds of extra sample that are alpha
_BRIGHTEST_MEAN = 4  # floats with a higher mean are not on a scale where white is 1

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # it logs every irregular tag


def accepts(start: bytes) -> bool:
    return start[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def page_count(path: Path) -> int:
    """If the file is cut short, the first page that is lost counts too, so that reading it reports the damage."""
    with _opened(path) as file:
        count = sum(1 for _ in _pages(file))
        file.filehandle.seek(file.pages.next_page_offset)
        ends_properly = not any(file.filehandle.read(file.tiff.offsetsize))
    return count if ends_properly else count + 1


def size(path: Path, page: int) -> tuple[int, int]:
    with _opened(path) as file:
        found = _page(file, page)
        stored = (found.imagewidth, found.imagelength)
        return stored[::-1] if _orientation(found) in SIDEWAYS else stored


def read(path: Path, page: int) -> Picture:
    with _opened(path) as file:
        found = _page(file, page)
        if found.compression != 1 and np.add(found.dataoffsets, found.databytecounts).max() > file.filehandle.size:
            raise EOFError("the file is cut short")
        if found.photometric in _MODES and (found.compression not in _FAX_AND_JPEG or found.bitspersample > 8):
            return _from_samples(found)
    # Pillow misreads deep samples, but its libtiff knows more encodings: fax, both kinds of JPEG, YCbCr and Lab.
    with Image.open(path, formats=["TIFF"]) as image:
        image.seek(found.index)
        return from_image(image)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from tifffile import TiffFile

    try:
        with TiffFile(path) as file:
            yield file
    except (OSError, ValueError, MemoryError):
        raise
    except Exception as error:  # tifffile and its codecs raise many kinds for a damaged file
        raise ValueError(error) from error


def _pages(file: Any) -> Iterator[Any]:
    """Leaves out thumbnails, pyramid levels and masks, unless the file holds nothing else."""
    pages = (each for each in file.pages if not (each.is_reduced or each.is_mask))
    yield next(pages, None) or file.pages[0]
    yield from pages


def _page(file: Any, page: int) -> Any:
    if (found := next(islice(_pages(file), page, None), None)) is None:
        raise LineworkError(f"page {page + 1} is missing; the file may be cut short")
    return found


def _orientation(page: Any) -> int:
    return page.tags.valueof("Orientation", 1)


def _from_samples(page: Any) -> Picture:
    stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planes, H, W, samples); either end has length 1
    samples = stored[..., 0] if len(stored) > 1 else np.moveaxis(stored[0], -1, 0)
    mode, orientation = _MODES[page.photometric], _orientation(page)
    count = Image.getmodebands(mode)
    if mode == "P":
        palette = page.colormap >> 8 if page.colormap.max() > 255 else page.colormap  # some hold 8-bit levels
        mode, planes = "RGB", list(palette.astype(np.uint8)[:, samples[0].astype(np.uint16)])
    else:
        limits = _limits(samples[:count], page.bitspersample)
        planes = [np.array(eight_bit(each, *limits)) for each in samples[:count]]
    alpha = None
    # OpenCV writes alpha without declaring it.
    for kind, extra in zip(page.extrasamples or [_STRAIGHT], samples[count:], strict=False):
        if alpha is None and kind in (_PREMULTIPLIED, _STRAIGHT):
            alpha = np.array(eight_bit(extra, *_limits(extra, page.bitspersample)))
            planes = [cv2.divide(each, alpha, scale=255) for each in planes] if kind == _PREMULTIPLIED else planes
        del extra
    del stored, samples
    planes = [~planes[0]] if page.photometric == _WHITE_IS_ZERO else planes
    image = Image.merge(mode, [Image.fromarray(upright(planes.pop(0), orientation)) for _ in mode])
    image.info["icc_profile"] = page.tags.valueof("InterColorProfile")
    x, y = page.resolution
    dpi = dots_per_inch(x, y, page.resolutionunit, orientation)
    return replace(from_image(image), alpha=None if alpha is None else upright(alpha, orientation), dpi=dpi)


def _limits(samples: np.ndarray, bits: int) -> tuple[float, float]:
    """The levels of black and white. Floats and wide integers often hold levels of only 8 or 16 bits."""
    if samples.dtype.kind in "bu" and bits <= 16:
        return 0, 2**bits - 1
    if samples.dtype.kind == "f":
        finite = np.isfinite(samples)
        if samples.sum(where=finite, dtype=float) <= _BRIGHTEST_MEAN * finite.sum():
            return 0, 1
        most = top = float(samples.max(where=finite, initial=0))
    else:
        most, top = int(samples.max()), 2 ** (bits - (samples.dtype.kind == "i")) - 1
        if samples.min() < 0:
            return -top - 1, top
    holding = [white for white in (255, 65535) if most <= white and (white <= top or samples.dtype.kind == "f")]
    return 0, min(holding, default=top)
