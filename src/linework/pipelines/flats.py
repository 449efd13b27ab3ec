"""Gives every area that a drawing's lines enclose one flat colour from the picture."""

import cv2
import numpy as np

from linework.imaging.resizing import resized
from linework.imaging.strokes.regions import flood, region_means

_WORKING_SIZE = 1400  # the square root of the area
_GAP = 3  # half of the widest gap that is closed


def flats(colour: np.ndarray, ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(H, W) labels from 0 at the size of the uint8 ink, and their (N, 3) uint8 colours. The picture has any size."""
    small = resized(ink, min(1, _WORKING_SIZE / ink.size**0.5))
    depth = cv2.distanceTransform(cv2.compare(small, 64, cv2.CMP_LT), cv2.DIST_L2, 5)
    seeds = cv2.connectedComponents((depth > _GAP).view(np.uint8))[1]
    areas = flood(cv2.max(small, (64 - 8 * depth).clip(0).astype(np.uint8)), seeds) - 1
    colour = cv2.resize(colour, small.shape[::-1], interpolation=cv2.INTER_AREA)
    palette = np.stack([region_means(areas, plane) for plane in cv2.split(colour)], 1)
    return cv2.resize(areas, ink.shape[::-1], interpolation=cv2.INTER_NEAREST), np.rint(palette).astype(np.uint8)
