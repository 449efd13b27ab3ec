"""The outlines of inked areas, to a fraction of a pixel."""

from typing import NamedTuple

import contourpy
import cv2
import numpy as np

from linework.io.vectors.curves import Curve, fitted

_FAINTEST = 45
_TOLERANCE = 0.13


class Shape(NamedTuple):
    rings: list[Curve]  # the outside, then the holes
    tone: float


def shapes(ink: np.ndarray) -> list[Shape]:
    """Each mark of the uint8 ink is cut at half of its own darkness, so that a faint one is kept too."""
    if ink.max() < _FAINTEST:
        return []
    half = cv2.max(cv2.blur(cv2.dilate(ink, np.ones((5, 5), np.uint8)), (3, 3)), 2 * _FAINTEST) * np.float32(0.49)
    height = np.pad(ink - half, 1, constant_values=-255)
    outlines = contourpy.contour_generator(z=height, fill_type="OuterOffset").filled(0, np.inf)
    _, part = cv2.connectedComponents((height > 0).view(np.uint8))
    inside = part[1:-1, 1:-1] > 0
    peaks = cv2.dilate(ink, None)[inside]
    tones = np.bincount(part[1:-1, 1:-1][inside], peaks / 255) / np.bincount(part[1:-1, 1:-1][inside]).clip(1)
    found = []
    for points, offsets in zip(*outlines, strict=True):
        rings = [ring[:-1] - 1 for ring in np.split(np.asarray(points), np.asarray(offsets)[1:-1])]
        x, y = (rings[0][0] + 1).astype(int)
        if len(rings[0]) > 4:
            curves = [fitted(ring, True, _TOLERANCE, 3) for ring in rings if len(ring) > 4]
            found.append(Shape(curves, tones[part[y : y + 2, x : x + 2].max()]))
    return found
