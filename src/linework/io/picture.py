"""A picture as a viewer shows it, upright and in 8-bit sRGB, and how arrays and PIL images become one."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms

from linework.errors import LineworkError
from linework.imaging.lines.silhouette import with_light_edges_darkened
from linework.imaging.tones.descreening import descreened
from linework.page import MAX_MEGAPIXELS, TOO_LARGE, Dpi

SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_UNITS_PER_INCH = {2: 1, 3: 2.54}  # by the ResolutionUnit of EXIF and TIFF
_BAND_PIXELS = 2**22


@dataclass(frozen=True)
class Picture:
    colour: np.ndarray  # (H, W, 3) uint8, meaningless where alpha is 0
    alpha: np.ndarray | None = None  # (H, W) uint8
    dpi: Dpi = None

    def on(self, paper: int = 255) -> np.ndarray:
        """(H, W, 3) uint8: the picture composited over one grey level."""
        if self.alpha is None:
            return self.colour
        whole = np.empty_like(self.colour)
        for rows in bands(*self.alpha.shape):
            sheet = Image.new("RGB", self.alpha[rows].shape[::-1], (paper,) * 3)
            sheet.paste(Image.fromarray(self.colour[rows]), mask=Image.fromarray(self.alpha[rows]))
            whole[rows] = np.asarray(sheet)
        return whole

    def to_draw(self) -> np.ndarray:
        """What a pipeline is given: on white, without dot screens, and outlined wherever white would hide its edge."""
        if self.alpha is None or self.alpha.min() == 255:
            return descreened(self.colour)
        return with_light_edges_darkened(descreened(self.on()), self.alpha)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise LineworkError(f"{width} x {height} is {TOO_LARGE}")
    if width * height == 0:
        raise LineworkError("it has no pixels")


def from_array(array: np.ndarray) -> Picture:
    planes = array[..., None] if array.ndim == 2 else array
    if planes.ndim != 3 or not 1 <= planes.shape[2] <= 4:
        raise LineworkError(f"an array must have the shape (H, W) or (H, W, 1 to 4), not {array.shape}")
    check_size(planes.shape[1], planes.shape[0])
    planes = eight_bit(planes, 0, _white_of(planes))
    colour = planes[..., :3] if planes.shape[2] > 2 else cv2.cvtColor(planes[..., 0], cv2.COLOR_GRAY2RGB)
    return Picture(np.ascontiguousarray(colour), planes[..., -1].copy() if planes.shape[2] % 2 == 0 else None)


def from_image(image: Image.Image) -> Picture:
    check_size(*image.size)
    dpi, profile = _dpi(image), image.info.get("icc_profile")
    image.load()  # Pillow turns a TIFF upright as it loads, and drops the tag
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    mode = {"L": "L", "LA": "L", "La": "L", "I": "L", "F": "L", "CMYK": "CMYK"}.get(image.mode.split(";")[0], "RGB")
    to_srgb = _transform(profile, mode)
    colour = np.empty((image.height, image.width, 3), np.uint8)
    alpha = np.empty(colour.shape[:2], np.uint8) if image.has_transparency_data else None
    for rows in bands(image.height, image.width):
        band = image.crop((0, rows.start, image.width, rows.stop))
        if band.mode.startswith(("I", "F")):
            levels = np.asarray(band)
            if alpha is not None:
                alpha[rows] = (levels != image.info["transparency"]) * 255
            band = Image.fromarray(eight_bit(levels, 0, _white_of(levels) if band.mode == "F" else 65535))
        elif alpha is not None:
            band = band.convert(f"{mode}A")
            alpha[rows] = np.asarray(band.getchannel("A"))
        band = band if band.mode == mode else band.convert(mode)
        band = to_srgb.apply(band) if to_srgb else band
        colour[rows] = np.asarray(band if band.mode == "RGB" else band.convert("RGB"))
    return Picture(upright(colour, orientation), None if alpha is None else upright(alpha, orientation), dpi)


def eight_bit(levels: np.ndarray, black: float, white: float) -> np.ndarray:
    """Uint8 levels from those of any type and range. Whatever lies outside the range is clipped."""
    if levels.dtype == np.uint8 and (black, white) == (0, 255):
        return levels
    result = np.empty(levels.shape, np.uint8)
    for rows in bands(*levels.shape[:2]):
        scaled = (levels[rows].astype(np.float32) - float(black)) * (255 / (white - black))
        result[rows] = np.rint(np.nan_to_num(scaled, copy=False)).clip(0, 255)
    return result


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Applies an EXIF orientation."""
    pixels = cv2.transpose(pixels) if orientation in SIDEWAYS else pixels
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return pixels if flip is None else cv2.flip(pixels, flip, dst=pixels)


def upright_size(image: Image.Image) -> tuple[int, int]:
    """The width and height after the EXIF orientation, found without decoding the pixels."""
    exif = Image.Image.getexif(image)  # a PNG's own method would decode them, to look for EXIF at the file's end
    return image.size[::-1] if exif.get(ExifTags.Base.Orientation) in SIDEWAYS else image.size


def dots_per_inch(x: float, y: float, unit: int, orientation: int) -> Dpi:
    """The resolution of the upright picture, or None if these values state no physical size."""
    x, y = (float(each) * _UNITS_PER_INCH.get(unit, 0) if isinstance(each, Real) else 0 for each in (x, y))
    if not (math.isfinite(x + y) and min(x, y) > 1):
        return None
    return (y, x) if orientation in SIDEWAYS else (x, y)


def _dpi(image: Image.Image) -> Dpi:
    exif, tags = image.getexif(), ExifTags.Base
    (x, y), unit = image.info.get("dpi", (0, 0)), 2
    # Pillow reports 72 dpi for a JPEG whose EXIF lacks the resolution or its unit.
    if image.format in ("JPEG", "MPO") and "exif" in image.info and image.info.get("jfif_unit") not in (1, 2):
        x, unit = exif.get(tags.XResolution, 0), exif.get(tags.ResolutionUnit, 2)
        y = exif.get(tags.YResolution, x)
    return dots_per_inch(x, y, unit, exif.get(tags.Orientation, 1))


def bands(height: int, width: int) -> Iterator[slice]:
    """Runs of rows. Converting one at a time spares a large picture several whole copies of itself."""
    step = max(1, _BAND_PIXELS // width)
    return (slice(top, min(top + step, height)) for top in range(0, height, step))


def _white_of(levels: np.ndarray) -> int:
    if levels.dtype.newbyteorder("=") in (np.uint8, np.uint16):
        return np.iinfo(levels.dtype).max
    if levels.dtype.kind not in "fb":
        raise LineworkError(f"{levels.dtype} levels have no set range; use uint8, uint16 or floats in 0..1")
    if not (levels.min() >= -0.05 and levels.max() <= 1.05):
        raise LineworkError("float levels must lie in 0..1")
    return 1


def _transform(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """From an ICC profile to sRGB. Like a viewer, it ignores a profile that is broken or meant for another mode."""
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB") if profile else None
    except ImageCms.PyCMSError:
        return None
