"""Outlines a figure against its ground where the line detector alone would miss the edge."""

import cv2
import numpy as np

from linework.imaging.components import hysteresis
from linework.imaging.resizing import size_of

_OUTLINE, _WIDEST_STROKE = 1 / 450, 1 / 50  # widths, as shares of the picture's size
_LIGHT = (185, 215)  # the grey levels between which art stops showing on white
_FAINTEST_ALPHA = 16
_DARKNESS = 0.85
_CONTRAST = 30  # the least difference from the ground, in levels, that makes an edge
_LEAST_GROUND = 0.25  # the share of the picture's border
_LEAST_LEAK, _WIDEST_LEAK = 150, 24  # the area that a leak floods, and the length of its mouth
_NEAR = 5  # in working pixels: an edge this close to a traced line is already drawn


def with_light_edges_darkened(on_white: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """(H, W, 3) uint8 with a dark line just inside the edge of what is opaque, wherever white would hide that edge.

    Art that consists of light strokes is darkened whole, so that each stroke gives one line and not two.
    """
    size = size_of(alpha.shape)
    width = max(1, round(size * _OUTLINE))
    # The edge is where alpha crosses half its peak. Steepening it there gives soft and translucent art an edge too.
    half = max(int(alpha.max()) / 2, _FAINTEST_ALPHA)
    opaque = cv2.LUT(alpha, _ramp(0.6 * half, 1.4 * half))
    line = cv2.subtract(opaque, cv2.erode(opaque, _square(width)))
    # The mean width of a shape is twice its area over its perimeter.
    if 2 * width * cv2.mean(opaque)[0] < _WIDEST_STROKE * size * cv2.mean(line)[0]:
        line = opaque
    del opaque
    light = cv2.LUT(cv2.erode(cv2.cvtColor(on_white, cv2.COLOR_RGB2GRAY), _square(2 * width + 1)), _ramp(*_LIGHT))
    kept = cv2.cvtColor(~cv2.multiply(line, light, dst=line, scale=_DARKNESS / 255), cv2.COLOR_GRAY2RGB)
    return cv2.multiply(on_white, kept, dst=kept, scale=1 / 255)


def _ground(colour: np.ndarray) -> np.ndarray | None:
    """The colour of the picture's border, if enough of it has one."""
    border = np.concatenate([colour[0], colour[-1], colour[:, 0], colour[:, -1]]).astype(int)
    _, first, counts = np.unique(border @ np.array([1, 2**8, 2**16]), return_index=True, return_counts=True)
    return border[first[counts.argmax()]] if counts.max() >= _LEAST_GROUND * len(border) else None


def with_leaks_stopped(centre_lines: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """The uint8 centre lines, plus a short stroke wherever a bucket fill of the ground would leak into the figure."""
    if (ground := _ground(colour)) is None:
        return centre_lines
    figure = ~cv2.inRange(colour, tuple((ground - _CONTRAST).tolist()), tuple((ground + _CONTRAST).tolist()))
    # The fill comes in from the picture's border, except where the figure runs off it.
    walls = figure.copy()
    walls[1:-1, 1:-1] = 0
    flood = np.pad(walls | cv2.compare(centre_lines, 100, cv2.CMP_GT), 1)
    flood = cv2.compare(cv2.floodFill(flood, None, (0, 0), 1)[1], 1, cv2.CMP_EQ)[1:-1, 1:-1]
    inside, deep = cv2.erode(figure, None), cv2.erode(figure, _square(_NEAR))
    if cv2.countNonZero(flood & deep) < _LEAST_LEAK:
        return centre_lines
    # Only the figure's rim is searched, which is quicker than all that a leak floods.
    rim = flood & inside & ~cv2.erode(deep, _square(2))
    leaks = hysteresis(rim, deep, 255 * _LEAST_LEAK / 10, connectivity=4)
    mouths = leaks & ~cv2.erode(inside, None)
    return cv2.max(centre_lines, mouths & ~hysteresis(mouths, mouths, 255 * _WIDEST_LEAK))


def with_outline_closed(centre_lines: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """The uint8 centre lines, plus what they lack of the figure's outline if it stands on a ground of one colour."""
    if (ground := _ground(colour)) is None:
        return centre_lines
    difference = np.abs(colour - ground.astype(np.int16)).max(axis=2).astype(np.uint8)
    figure = cv2.medianBlur(cv2.compare(difference, 1.5 * _CONTRAST, cv2.CMP_GT), 5)
    # Only the ground that reaches the border counts, so highlights of its colour are left to the detector.
    contours, _ = cv2.findContours(figure, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    outline = cv2.drawContours(np.zeros_like(figure), contours, -1, 255, 1, cv2.LINE_AA)
    # This leaves out the picture's own border, and the level lines of a gradient.
    outline &= cv2.compare(cv2.morphologyEx(difference, cv2.MORPH_GRADIENT, _square(2)), _CONTRAST, cv2.CMP_GT)
    outline &= cv2.dilate(~figure, _square(2))
    missing = outline & ~cv2.dilate(cv2.compare(centre_lines, 100, cv2.CMP_GT), _square(_NEAR))
    return cv2.max(centre_lines, outline & cv2.dilate(cv2.compare(missing, 0, cv2.CMP_GT), _square(_NEAR - 1)))


def _square(radius: int) -> np.ndarray:
    return np.ones((2 * radius + 1,) * 2, np.uint8)


def _ramp(low: float, high: float) -> np.ndarray:
    """A lookup table that rises from 0 to 255 between two levels."""
    return np.interp(np.arange(256), (low, high), (0, 255)).astype(np.uint8)
