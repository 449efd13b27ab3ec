"""How near a drawing is to an artist's, by the papers' protocol: grey, at 256 x 256."""

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from linework.errors import NoFaceError
from linework.extractor import Extractor
from linework.runtime.inputs import squared

_TOLERANCE = 2  # pixels, between centre lines


def drawn_or_blank(extractor: Extractor, picture: np.ndarray) -> np.ndarray:
    """A face that is not found counts as a blank drawing."""
    try:
        return extractor(picture)
    except NoFaceError:
        return np.full(picture.shape[:2], 255, np.uint8)


def page(grey: np.ndarray) -> np.ndarray:
    """A uint8 drawing as every score takes it: (256, 256) float32, 1 for paper."""
    return squared(grey) / np.float32(255)


def psnr(a: np.ndarray, b: np.ndarray) -> float:
    """In dB, from differences that do not wrap around. Equal pages get 100."""
    return float(-10 * np.log10(max(np.square(a - b).mean(), 1e-10)))


def line_f1(a: np.ndarray, b: np.ndarray) -> float:
    """The harmonic mean of the shares of each page's centre lines that lie near the other's."""
    lines = [skeletonize(ink > max(0.08, np.percentile(ink, 99.5) / 4)) for ink in (1 - a, 1 - b)]
    if not all(each.any() for each in lines):
        return 0.0
    x, y = (np.mean(ndimage.distance_transform_edt(~there)[here] <= _TOLERANCE) for here, there in (lines, lines[::-1]))
    return float(2 * x * y / (x + y)) if x + y else 0.0
