"""Brush strokes, and the mask that they make."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np

Tool = Literal["erase", "keep", "clear"]
_MOST_PIXELS = 4e6  # a mask may be smaller than its picture, and a large one would slow every preview
_SHIFT = 3  # bits of sub-pixel precision


@dataclass(frozen=True)
class Stroke:
    tool: Tool  # "clear" cancels the strokes before it, so that clearing can be undone
    points: tuple[tuple[float, float], ...] = ()  # as shares of the picture's width and height
    diameter: float = 0  # as a share of its width


def since_cleared(strokes: tuple[Stroke, ...]) -> tuple[Stroke, ...]:
    return strokes[max((index + 1 for index, each in enumerate(strokes) if each.tool == "clear"), default=0) :]


@lru_cache(4)
def mask_of(strokes: tuple[Stroke, ...], size: tuple[int, int]) -> np.ndarray | None:
    """(H, W) uint8, white where lines are kept. If the first stroke keeps, all that is not painted is left bare."""
    if not (strokes := since_cleared(strokes)):
        return None
    zoom = min(1, (_MOST_PIXELS / size[0] / size[1]) ** 0.5)
    width, height = (max(1, round(side * zoom)) for side in size)
    mask = np.full((height, width), 0 if strokes[0].tool == "keep" else 255, np.uint8)
    for stroke in strokes:
        # The first point is repeated, since OpenCV draws nothing for a line of one point.
        points = (np.multiply([stroke.points[0], *stroke.points], (width, height)) - 0.5) * 2**_SHIFT
        level, thickness = 255 if stroke.tool == "keep" else 0, np.clip(round(stroke.diameter * width), 1, 30_000)
        cv2.polylines(mask, [points.round().astype(np.int32)], False, level, int(thickness), cv2.LINE_AA, _SHIFT)
    return mask
