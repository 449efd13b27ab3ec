"""Tells styles apart as a viewer might. It works from skeletons, and shares no measure with the drawing code."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.morphology import skeletonize

_FINER = 3  # strokes are measured on an enlarged copy
_MOST_PIXELS = 640 * 640


def _busiest(ink: np.ndarray) -> np.ndarray:
    side = round(_MOST_PIXELS**0.5)
    if ink.size <= _MOST_PIXELS:
        return ink
    edges = np.abs(np.diff(ink, axis=0, prepend=0))
    top, left = (int(np.convolve(edges.sum(axis), np.ones(side), "valid").argmax()) for axis in (1, 0))
    return ink[top * (ink.shape[0] > side) :, left * (ink.shape[1] > side) :][:side, :side]


def strokes(drawing: np.ndarray) -> tuple[float, float]:
    """The median stroke's width in pixels at half its darkness, and that darkness, of a uint8 drawing on white."""
    ink = _busiest(1 - drawing / np.float32(255))
    if not (ink > 0.05).any():
        return 1.0, 0.0
    darkness = float(np.median(ink[skeletonize(ink > 0.25 * np.percentile(ink[ink > 0.05], 98))]))
    large = Image.fromarray(ink).resize((ink.shape[1] * _FINER, ink.shape[0] * _FINER), Image.Resampling.BICUBIC)
    mask = np.asarray(large) > darkness / 2
    centre = skeletonize(mask)
    # Along a stroke the depth is averaged, which takes out the steps of the pixel grid.
    depth = ndimage.uniform_filter(ndimage.distance_transform_edt(mask) * centre, 9)[centre]
    return float(np.median(depth / ndimage.uniform_filter(centre * 1.0, 9)[centre])) * 2 / _FINER, darkness


def nearest(drawing: tuple[float, float], candidates: list[tuple[float, float]]) -> int:
    """Which candidate's (width, darkness) is nearest, with both compared as ratios."""
    return int(np.linalg.norm(np.log(np.maximum(candidates, 0.01) / np.maximum(drawing, 0.01)), axis=1).argmin())
