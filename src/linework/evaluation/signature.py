"""Tells styles apart by their strokes. It works from skeletons, and shares no measure with the drawing code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.morphology import skeletonize

FINEST = 1.4  # no line on a pixel grid measures less
_FINER = 3  # strokes are measured on an enlarged copy
_SIDE = 640


class Strokes(NamedTuple):
    width: float  # of the median stroke, in pixels, at half its darkness
    darkness: float  # of the median stroke
    darkest: float


def strokes(drawing: np.ndarray) -> Strokes:
    """Of a uint8 drawing on white."""
    ink = 1 - drawing / np.float32(255)
    if not (ink > 0.05).any():
        return Strokes(FINEST, 0, 0)
    lines = skeletonize(ink > 0.25 * np.percentile(ink[ink > 0.05], 98))
    darkness, darkest = float(np.median(ink[lines])), float(np.percentile(ndimage.maximum_filter(ink, 3)[lines], 95))
    large = Image.fromarray(ink).resize((ink.shape[1] * _FINER, ink.shape[0] * _FINER), Image.Resampling.BICUBIC)
    mask = np.asarray(large) > darkness / 2
    centre = skeletonize(mask)
    # Along a stroke the depth is averaged, which takes out the steps of the pixel grid.
    depth = ndimage.uniform_filter(ndimage.distance_transform_edt(mask) * centre, 9)[centre]
    width = np.median(depth / ndimage.uniform_filter(centre * 1.0, 9)[centre]) * 2 / _FINER
    return Strokes(float(width), darkness, darkest)


def signature(drawing: np.ndarray) -> Strokes:
    """The strokes of the drawing's busiest part."""
    if drawing.size <= _SIDE**2:
        return strokes(drawing)
    edges = np.abs(np.diff(drawing.astype(np.int16), axis=0, prepend=255))
    top, left = (int(np.convolve(edges.sum(axis), np.ones(_SIDE), "valid").argmax()) for axis in (1, 0))
    return strokes(drawing[top * (len(drawing) > _SIDE) :, left * (drawing.shape[1] > _SIDE) :][:_SIDE, :_SIDE])


def nearest(drawing: Strokes, candidates: Sequence[Strokes]) -> int:
    """Each of the three numbers is compared as a ratio."""
    return int(np.linalg.norm(np.log(np.maximum(candidates, 0.01) / np.maximum(drawing, 0.01)), axis=1).argmin())
