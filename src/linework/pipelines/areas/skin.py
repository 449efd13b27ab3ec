"""Keeps tones from blotching skin, which is found by the photo inker in a photo, and by its colour in art."""

import cv2
import numpy as np

from linework.imaging.components import disc
from linework.imaging.strokes.regions import flood, region_means
from linework.imaging.tones.enclosing import enclosed_areas
from linework.pipelines.photo.segments import CLOSED
from linework.pipelines.photo.trace import Strokes

_DARK_SKIN = 145  # darkness, out of 255
_DEEP_SHADOW = 0.24  # how much darker than painted skin a shadow or a feature on it must be to get a tone


def with_even_skin(flat: np.ndarray, skin: np.ndarray, darkness: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Each stretch of skin is bare, or wholly in the lightest tone if even its lit side is dark."""
    count, parts = cv2.connectedComponents(skin)
    histograms = np.bincount((parts * 256 + darkness)[skin > 0], minlength=256 * count).reshape(count, 256).cumsum(1)
    lit = (histograms < 0.35 * histograms[:, -1:]).sum(axis=1)
    value = np.where(lit > _DARK_SKIN, thresholds[:2].mean(), thresholds[0] - 0.2).astype(np.float32)
    return np.where(skin > 0, value[parts], flat)


def skin_of(analysis: Strokes, size: tuple[int, int], lines: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """0 or 255. The inker's mask is coarse, so whole regions decide, and its edge moves to the nearest line."""
    skin = analysis.analysis.skin
    if skin.max() < 150:
        return np.zeros_like(lines)
    things = cv2.connectedComponents(cv2.compare(analysis.segments.levels, CLOSED, cv2.CMP_LT), connectivity=4)[1]
    is_whole = (region_means(things, skin) > 140)[things] & (things > 0)
    inside = cv2.erode((is_whole & (analysis.analysis.hair < 200)).view(np.uint8), disc(5))
    depth = cv2.distanceTransform((skin > 125).view(np.uint8), cv2.DIST_L2, 3)
    inside |= depth > np.clip(0.4 * cv2.dilate(depth, np.ones((41, 41), np.uint8)), 1.5, 9)
    outside = cv2.erode((~is_whole & (skin < 90) & (things > 0) | (skin < 10)).view(np.uint8), disc(5))
    seeds = cv2.resize(np.where(inside, np.uint8(2), outside), size, interpolation=cv2.INTER_NEAREST)
    return (flood(cv2.addWeighted(lines, 0.7, edges, 0.3, 0), seeds.astype(np.int32)) == 2) * np.uint8(255)


def with_even_painted_skin(flat: np.ndarray, colour: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Each outlined area that has a colour of skin gets one darkness, but for its deep shadows and its features."""
    areas = enclosed_areas(
        np.ascontiguousarray(colour[::2, ::2]), cv2.dilate(lines, np.ones((2, 2), np.uint8))[::2, ::2].copy()
    )
    hue, saturation, value = cv2.split(cv2.cvtColor(colour[::2, ::2], cv2.COLOR_RGB2HSV))
    is_skin = ((hue < 24) | (hue > 174)) & (saturation > 20) & (saturation < 165) & (value > 90)
    # A wall or a floor may have the same colour, but it is large or runs along the frame.
    on_frame = np.bincount(np.r_[areas[0], areas[-1], areas[:, 0], areas[:, -1]], minlength=areas.max() + 1)
    is_figure = (on_frame < 0.2 * sum(areas.shape)) & (np.bincount(areas.ravel()) < 0.3 * areas.size)
    usual = region_means(areas, flat[::2, ::2] * is_skin) / region_means(areas, is_skin).clip(1e-6)
    usual = np.where(is_figure & (region_means(areas, is_skin) > 0.6), usual - 0.03, np.nan).astype(np.float32)
    even = cv2.resize(usual[areas], flat.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return np.where(abs(flat - even) < _DEEP_SHADOW, even, flat)
