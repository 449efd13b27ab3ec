"""Chooses the scale at which a picture is drawn, and resizes the ink back to the picture's size."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linework.imaging.measuring import sampled
from linework.imaging.softness import enlargement
from linework.runtime.inputs import THICKEST

_SMALLEST, _LARGE = 400, 1024  # working sizes
_MOST_ENLARGED_PIXELS = 4e6
_HALVED_FROM = 12e6  # samples
_HEAVY_OUTLINE = 8
_EASY_BLUR, _MOST_BLUR, _LEAST_DETECTION = 1.8, 2.3, 0.3  # two of `enlargement`, and a zoom
_CLEAR_STROKE = 2.2  # a stroke this many working pixels wide survives enlarging


def size_of(shape: tuple[int, ...]) -> float:
    """The square root of the area, with the long side counted as at most twice the short."""
    short, long = sorted(shape[:2])
    return (short * min(long, 2 * short)) ** 0.5


def pen_scale(ratio: float) -> float:
    """How much wider the pen is on a picture this many times the size: the same within 2x, in proportion from 4x."""
    blend = min(1, max(0, abs(math.log2(ratio)) - 1))
    return ratio ** (blend * blend * (3 - 2 * blend))


def most_zoom(shape: tuple[int, ...]) -> float:
    return max(1, min(3, (_MOST_ENLARGED_PIXELS / (shape[0] * shape[1])) ** 0.5))


def working_zoom(shape: tuple[int, ...], stroke_width: float) -> float:
    """Small pictures are enlarged. Large ones are reduced, as long as the strokes stay about 2 px wide."""
    size = size_of(shape)
    if size < _SMALLEST:
        zoom = min(_SMALLEST / size, most_zoom(shape))
    else:
        # The zoom moves in half octaves, so that styles with similar pens share one analysis.
        steps = math.ceil(2 * math.log2(_CLEAR_STROKE / stroke_width * size / _LARGE) - 0.3)
        zoom = min(1, _LARGE / size * 2 ** (max(steps, 0) / 2))
    if 0.85 < zoom < 1.2:  # not worth the blur of resampling
        zoom = 1
    return min(zoom, THICKEST / stroke_width)


def detection_zoom(colour: np.ndarray, is_enlarged: bool) -> float:
    """Below 1 for a blurred picture, whose lines the detector would lose, unless it is one that we have enlarged."""
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    blur = 1 if is_enlarged else enlargement(grey)
    return min(_outline_zoom(colour, grey), max(_LEAST_DETECTION, _EASY_BLUR / blur) if blur > _MOST_BLUR else 1)


def _outline_zoom(colour: np.ndarray, grey: np.ndarray) -> float:
    """Below 1 for a picture with heavy black outlines, which at full size would be traced on both sides."""
    black = cv2.compare(grey, 64, cv2.CMP_LT)
    step = min(3, 1 + int(size_of(black.shape) // _SMALLEST))  # so that the sample covers more of the picture
    width = outlines.width * step if (outlines := sampled(black[::step, ::step])) else 0
    if not _HEAVY_OUTLINE < width < size_of(colour.shape) / 25:
        return 1
    # An outline is even: leaving out the solid blacks, little of it is much thinner than the median.
    solid, core = (np.ones((round(share * width),) * 2, np.uint8) for share in (1.8, 0.5))
    lines = cv2.morphologyEx(black, cv2.MORPH_TOPHAT, solid)
    heavy = cv2.morphologyEx(lines, cv2.MORPH_OPEN, core)
    if cv2.countNonZero(heavy) <= 0.85 * cv2.countNonZero(lines):
        return 1
    # Locks of black hair look similar, but then most of the picture's edges lie elsewhere.
    edges = cv2.Canny(colour, 60, 120)
    on_outlines = cv2.countNonZero(edges & cv2.dilate(heavy, np.ones((7, 7), np.uint8)))
    return max(_LEAST_DETECTION, 4.5 / width) if on_outlines > 0.48 * cv2.countNonZero(edges) else 1


def resized(image: np.ndarray, zoom: float) -> np.ndarray:
    if zoom == 1:
        return image
    return fitted_to(image, (max(1, round(image.shape[0] * zoom)), max(1, round(image.shape[1] * zoom))))


def fitted_to(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if image.shape[:2] == shape[:2]:
        return image
    # Exact halving is many times quicker than other ratios. An odd side is off by half a pixel, which no longer shows.
    while image.size > _HALVED_FROM and all(
        side >= 4 * new for side, new in zip(image.shape[:2], shape[:2], strict=True)
    ):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    is_smaller = shape[0] * shape[1] < image.shape[0] * image.shape[1]
    return cv2.resize(image, (shape[1], shape[0]), interpolation=cv2.INTER_AREA if is_smaller else cv2.INTER_CUBIC)


def halved(image: np.ndarray) -> np.ndarray:
    """At half size, with an odd side rounded up."""
    return cv2.resize(image, [-(-side // 2) for side in image.shape[1::-1]], interpolation=cv2.INTER_AREA)


def warped(
    image: np.ndarray, affine: np.ndarray, shape: tuple[int, ...], border: int = cv2.BORDER_CONSTANT
) -> np.ndarray:
    """`cv2.warpAffine` for a map that keeps angles, without aliasing where it reduces."""
    zoom = abs(np.linalg.det(affine[:, :2])) ** 0.5
    if zoom < 0.7:
        corners = np.array([[0, shape[1], 0, shape[1]], [0, 0, shape[0], shape[0]], [1] * 4])
        seen, last = cv2.invertAffineTransform(affine) @ corners, np.array(image.shape[1::-1]) - 1
        (left, top), (right, bottom) = np.clip([seen.min(1) - 4 / zoom, seen.max(1) + 4 / zoom], 0, last).astype(int)
        part = image[top : bottom + 1, left : right + 1]
        image = resized(part, zoom)
        x, y = part.shape[1] / image.shape[1], part.shape[0] / image.shape[0]
        affine = affine @ [[x, 0, left + (x - 1) / 2], [0, y, top + (y - 1) / 2], [0, 0, 1]]
    return cv2.warpAffine(image, affine, shape[1::-1], None, cv2.INTER_CUBIC, border)


def restored(ink: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Uint8 ink at the picture's size. Enlarged strokes get their edges back and keep their width and tone."""
    size, zoom = (shape[1], shape[0]), max(shape[:2]) / max(ink.shape)
    if zoom <= 1:
        return ink if ink.shape == shape[:2] else cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
    large = cv2.resize(ink, size, interpolation=cv2.INTER_CUBIC)
    peak = cv2.resize(cv2.dilate(ink, np.ones((5, 5), np.uint8)), size)
    # Steepen each edge about half the darkness of its own stroke.
    steepness = 1 + 1.3 * (zoom - 1)
    cv2.addWeighted(large, steepness, peak, (1 - steepness) / 2, 0, dst=large)
    return cv2.min(large, peak, dst=large)


@dataclass(frozen=True, eq=False)
class WorkingInk:
    """Uint8 ink at the working scale, and the darkness that its blackest strokes are to have."""

    ink: np.ndarray
    darkness: float = 1.0

    def at(self, shape: tuple[int, ...]) -> np.ndarray:
        return cv2.convertScaleAbs(restored(self.ink, shape), alpha=self.darkness)
