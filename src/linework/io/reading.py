"""Pictures as people save them, read as a viewer shows them: upright, 8-bit sRGB."""

import io
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from linework.errors import LineworkError
from linework.io import openraster, psd, tiff

Source = str | os.PathLike[str] | Image.Image | np.ndarray

Sources = Source | Sequence[Source] | None
Dpi = tuple[float, float] | None
MAX_MEGAPIXELS = 175
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "TGA")
_FLAT = "png jpg jpeg jpe jfif webp avif heic heif hif tif tiff bmp gif ppm pgm pbm pnm jp2 tga"
_LAYERED = {".psd": psd.merged, ".psb": psd.merged, ".ora": openraster.merged}
_SUFFIXES = frozenset([*(f".{name}" for name in _FLAT.split()), *_LAYERED])
_TOO_LARGE = f"larger than the limit of {MAX_MEGAPIXELS} megapixels"

pillow_heif.register_heif_opener()


@dataclass(frozen=True)
class Picture:
    colour: np.ndarray  # (H, W, 3) uint8, meaningless where alpha is 0
    alpha: np.ndarray | None = None  # (H, W) uint8
    dpi: Dpi = None

    def on(self, paper: int = 255) -> np.ndarray:
        """(H, W, 3) uint8: the picture laid on paper of one grey level."""
        if self.alpha is None:
            return self.colour
        sheet = Image.new("RGB", self.alpha.shape[::-1], (paper,) * 3)
        sheet.paste(Image.fromarray(self.colour), mask=Image.fromarray(self.alpha))
        return np.asarray(sheet)


def is_picture_name(path: Path) -> bool:
    """Hidden files, such as the `._a.png` that macOS leaves, are not pictures."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def name_of(source: Source, unnamed: str = "the picture") -> str:
    return unnamed if isinstance(source, Image.Image | np.ndarray) else os.fspath(source)


def read(source: Source, page: int = 0) -> Picture:
    """Arrays are grey, RGB or RGBA, channels last: uint8, uint16, bool, or floats in 0..1. Pages count from 0."""
    with _naming_the_cause(source):
        if isinstance(source, np.ndarray):
            return _from_array(source)
        if isinstance(source, Image.Image):
            return _from_image(source)
        with _open(Path(source), page) as image:
            return _from_image(image)


def page_count(path: Path) -> int:
    """Thumbnails and pyramid levels are not pages. A file that cannot be read has one, and `read` says why."""
    with suppress(LineworkError), _naming_the_cause(path):
        if path.is_file() and tiff.is_tiff(path):
            return len(tiff.pages(path))
    return 1


def size_of_file(path: Path, page: int = 0) -> tuple[int, int]:
    """The upright width and height, from the header. It raises what `read` would."""
    with _naming_the_cause(path), _open(path, page) as image:
        turned = image.format != "TIFF" and Image.Image.getexif(image).get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return image.size[::-1] if turned else image.size


def _open(path: Path, page: int) -> Image.Image:
    if path.stat().st_size == 0:
        raise LineworkError("the file is empty")
    if merged := _LAYERED.get(path.suffix.lower()):
        return merged(path, check_size)
    image = Image.open(path, formats=_FORMATS)
    if image.format == "TIFF":
        image.seek(tiff.pages(path)[page])
    return image


@contextmanager
def _naming_the_cause(source: Source) -> Iterator[None]:
    try:
        yield
        return
    except LineworkError as error:
        cause = str(error)
    except Image.DecompressionBombError:
        cause = _TOO_LARGE
    except UnidentifiedImageError:
        cause = "not a picture in a format that linework reads"
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, ImageCms.PyCMSError) as error:
        cause = getattr(error, "strerror", None) or f"damaged picture ({' '.join(str(error).split())})"
    raise LineworkError(f"{name_of(source)}: {cause}")


def check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise LineworkError(f"{width} x {height} is {_TOO_LARGE}")
    if width * height == 0:
        raise LineworkError("it has no pixels")


def _eight_bit(levels: np.ndarray) -> np.ndarray:
    if levels.dtype == np.uint8:
        return levels
    floating = levels.dtype.kind in "fb"
    if not floating and levels.dtype.newbyteorder("=") != np.uint16:
        raise LineworkError(f"{levels.dtype} levels have no set range; use uint8, uint16 or floats in 0..1")
    if floating and not (levels.min() >= -0.05 and levels.max() <= 1.05):
        raise LineworkError("float levels must lie in 0..1")
    scaled = levels.astype(np.float32)
    scaled *= 255 if floating else 1 / 257
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def _from_array(array: np.ndarray) -> Picture:
    planes = array[..., None] if array.ndim == 2 else array
    if planes.ndim != 3 or not 1 <= planes.shape[2] <= 4:
        raise LineworkError(f"an array must have the shape (H, W) or (H, W, 1 to 4), not {array.shape}")
    check_size(planes.shape[1], planes.shape[0])
    planes = _eight_bit(planes)
    colour = planes[..., :3] if planes.shape[2] > 2 else cv2.cvtColor(planes[..., 0], cv2.COLOR_GRAY2RGB)
    return Picture(np.ascontiguousarray(colour), planes[..., -1].copy() if planes.shape[2] % 2 == 0 else None)


def _from_image(image: Image.Image) -> Picture:
    check_size(*image.size)
    dpi, profile = _dpi(image), image.info.get("icc_profile")
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    alpha = None
    if image.mode.startswith(("I", "F")):
        levels = np.asarray(image)
        if "transparency" in image.info:
            alpha = (levels != image.info["transparency"]).view(np.uint8) * 255
        image = Image.fromarray(_eight_bit(levels.clip(0, 65535).astype(np.uint16) if image.mode == "I" else levels))
    elif image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA", "La") else "RGBA")
        alpha = np.asarray(image.getchannel("A"))
        image = image.convert(image.mode[:-1])
    return Picture(np.asarray(_srgb(image, profile)), alpha, dpi)


def _dpi(image: Image.Image) -> Dpi:
    x, y = (float(value) for value in image.info.get("dpi", (0, 0)))
    if not (math.isfinite(x + y) and min(x, y) > 1):
        return None
    return (y, x) if image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8) else (x, y)


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if profile:
        try:
            source, target = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, source, target, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # Viewers ignore a profile that is broken or meant for another colour mode.
    return image if image.mode == "RGB" else image.convert("RGB")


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
