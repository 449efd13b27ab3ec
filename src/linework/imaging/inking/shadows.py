"""Finds the shadows in drawn art, for soft shading and for spotted blacks."""

import cv2
import numpy as np

from linework.imaging.components import hysteresis
from linework.imaging.filters import blurred, log_light
from linework.imaging.inking.filling import cover_of, warmth
from linework.imaging.orientation import line_integral_convolution, orientation_field, structure_tensor
from linework.imaging.resizing import resized, size_of
from linework.imaging.strokes.regions import region_means

_SIZE = 400  # shadows are broad, so they are found on a copy of about this size
_SPOT_DEPTH, _MOST_SPOTTED, _LIGHTEST_SPOT = 0.17, 0.03, 135  # a log ratio, a share of the picture, a grey level


def shadow_depth(colour: np.ndarray, centre_lines: np.ndarray) -> np.ndarray:
    """Float32, on a small copy: the log of how much darker each place is than the rest of its form nearby.

    A flat colour has no depth, however dark it is, and nor has a line.
    """
    zoom = min(1, _SIZE / size_of(colour.shape))
    grey = cv2.cvtColor(resized(colour, zoom), cv2.COLOR_RGB2GRAY)
    light = log_light(cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)), 25)
    forms = cv2.connectedComponents(cv2.compare(resized(centre_lines, zoom), 90 * zoom, cv2.CMP_LT), connectivity=4)[1]
    lit = region_means(forms, light).astype(np.float32)[forms]
    lit[forms == 0] = 0
    lit = np.where(forms > 0, lit, cv2.dilate(lit, None, iterations=2))
    around = blurred(cv2.morphologyEx(light, cv2.MORPH_CLOSE, np.ones((21, 21), np.uint8)), 2)
    depth = np.minimum(around - light, 1.5 * (lit - light) + 0.02).clip(0)
    coherence, angle = orientation_field(structure_tensor(light, 3))
    return line_integral_convolution(blurred(depth, 0.7), 5 * coherence, angle)


def spotted_blacks(colour: np.ndarray, centre_lines: np.ndarray, accents: np.ndarray | None) -> np.ndarray:
    """(H, W) uint8 coverage of the deepest shadows that lie along a line, as an inker would spot them."""
    depth = shadow_depth(colour, centre_lines)
    small = cv2.resize(colour, depth.shape[::-1])
    depth *= blurred((warmth(small) == 0) & (cv2.cvtColor(small, cv2.COLOR_RGB2GRAY) < _LIGHTEST_SPOT), 1)
    # Smoothed along the strokes beside it, a spot tapers to points as a brush's mark does.
    lines = cv2.resize(centre_lines, depth.shape[::-1], interpolation=cv2.INTER_AREA)
    angle = orientation_field(structure_tensor(lines.astype(np.float32), 5))[1]
    for reach in (11, 8, 5):
        depth = line_integral_convolution(depth, np.full_like(angle, reach), angle)
    depth += 1.2 * (depth - blurred(depth, 2.5))
    if accents is not None:  # a spot would blind the eye
        depth *= 1 - blurred(cv2.dilate(cv2.resize(accents, depth.shape[::-1]), None, iterations=5) > 0, 2)
    level, zoom = max(_SPOT_DEPTH, float(np.quantile(depth[::2, ::2], 1 - _MOST_SPOTTED))), len(colour) / len(depth)
    surplus = blurred(depth, 0.6) - level
    spots = cv2.compare(surplus, 0, cv2.CMP_GT)
    spots = hysteresis(spots, lines, 255 * 12 / zoom) & hysteresis(spots, spots, 255 * 40)
    if not spots.any():
        return np.zeros_like(centre_lines)
    return cover_of(np.where(cv2.dilate(spots, None), surplus, np.minimum(surplus, -0.01)), centre_lines.shape)
