"""Lays a sketch over its picture, where scanning has shifted, turned or scaled it a little."""

from contextlib import suppress
from itertools import product

import cv2
import numpy as np

from linework.imaging.resizing import resized

_COARSE, _FINE = 224, 640  # the sizes at which the sketch is searched for, and then refined
_REACH = 0.08  # the furthest shift, as a share of the size
_TURNS, _ZOOMS = (0, -1.5, 1.5, -3, 3), (1, 0.975, 1.025, 0.95, 1.05)
_IN_PLACE = 0.6  # so high a correlation needs no search over turns and zooms
_WORTH_MOVING = 1.12  # artists depart from the picture on purpose, so a move must fit this much better
UNMOVED = np.eye(2, 3, dtype=np.float32)


def _edges(image: np.ndarray, size: int) -> tuple[np.ndarray, float]:
    """Edge strength less its local mean, which a picture and its drawing share, and the zoom that it is at."""
    zoom = min(2, size / (image.shape[0] * image.shape[1]) ** 0.5)
    small = cv2.GaussianBlur(resized(image, zoom).astype(np.float32), (0, 0), 0.7)
    slope = np.hypot(cv2.Sobel(small, -1, 1, 0), cv2.Sobel(small, -1, 0, 1))
    strength = np.sqrt(np.atleast_3d(slope).max(axis=2) + 10)
    return cv2.GaussianBlur(strength, (0, 0), 1) - cv2.GaussianBlur(strength, (0, 0), 5), zoom


def moved(image: np.ndarray, placement: np.ndarray) -> np.ndarray:
    """`placement` is a 2 x 3 map from the picture's pixels to the sketch's."""
    return cv2.warpAffine(image, placement, image.shape[1::-1], flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)


def _zoomed(placement: np.ndarray, zoom: float) -> np.ndarray:
    return placement * np.array([1, 1, zoom], np.float32)


def _search(picture: np.ndarray, sketch: np.ndarray) -> tuple[float, np.ndarray]:
    reach = max(1, round(_REACH * picture.size**0.5))
    field, centre = np.pad(picture, reach), (picture.shape[1] / 2, picture.shape[0] / 2)
    best = (-1.0, UNMOVED)
    for turn, zoom in product(_TURNS, _ZOOMS):
        placement = cv2.getRotationMatrix2D(centre, turn, zoom).astype(np.float32)
        _, likeness, _, at = cv2.minMaxLoc(cv2.matchTemplate(field, moved(sketch, placement), cv2.TM_CCORR_NORMED))
        placement[:, 2] += placement[:, :2] @ np.subtract(reach, at)
        best = max(best, (likeness, placement), key=lambda found: found[0])
        if best[0] > _IN_PLACE:
            break
    return best


def placement_of(colour: np.ndarray, ink: np.ndarray) -> tuple[np.ndarray, float]:
    """Where the ink lies on a picture of its size, or UNMOVED; and how their edges then correlate, up to 1."""
    (picture, coarse), (sketch, _) = _edges(colour, _COARSE), _edges(ink, _COARSE)
    likeness, placement = _search(picture, sketch)
    (picture, fine), (sketch, _) = _edges(colour, _FINE), _edges(ink, _FINE)
    found = [_zoomed(placement, fine / coarse)]
    with suppress(cv2.error):  # it may not converge
        criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)
        found.append(cv2.findTransformECC(picture, sketch, found[0].copy(), cv2.MOTION_AFFINE, criteria, None, 3)[1])
    fits = [float((picture * moved(sketch, each)).sum()) for each in (UNMOVED, *found)]
    if max(fits) < _WORTH_MOVING * fits[0]:
        return UNMOVED, likeness
    return _zoomed(found[int(np.argmax(fits[1:]))], 1 / fine), likeness
