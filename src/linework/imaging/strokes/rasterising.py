"""Inks paths whose width and darkness change from point to point, which OpenCV's own lines cannot do."""

import cv2
import numpy as np

from linework.imaging.strokes.paths import Paths

_BATCH = 60_000  # pixels worked out at once, few enough to stay in the processor's cache


def rasterise(paths: Paths, widths: np.ndarray, darkness: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(H, W) uint8 ink of round-ended, anti-aliased strokes. Each point has a width in pixels and a darkness, 0..1."""
    first = np.delete(np.arange(len(paths.points)), paths.stops)
    start, step = paths.points[first], paths.points[first + 1] - paths.points[first]
    radius, level = np.array([(widths[first] + widths[first + 1]) / 4, darkness[first] * 255], np.float32)
    # Each segment is drawn in a square that just holds it, and those with equal squares are drawn together.
    sides = np.ceil(2 * radius + 1 + np.maximum(abs(step.real), abs(step.imag))).astype(int)
    margin = int(sides.max(initial=0))
    page = np.zeros((shape[0] + 2 * margin, shape[1] + 2 * margin), np.uint8)
    for side in np.unique(sides).tolist():
        alike = np.flatnonzero(sides == side)
        rows, columns = np.indices((side, side)).reshape(2, -1, 1)
        for some in np.array_split(alike, min(len(alike), 1 + len(alike) * side**2 // _BATCH)):
            corner, dx, dy = start[some] + step[some] / 2 - (side / 2 - 1) * (1 + 1j), step[some].real, step[some].imag
            left, top = np.floor(corner.real).clip(-margin, shape[1]), np.floor(corner.imag).clip(-margin, shape[0])
            x, y = np.float32(columns) + (left - start[some].real), np.float32(rows) + (top - start[some].imag)
            length = dx * dx + dy * dy + 1e-6
            along = (x * (dx / length) + y * (dy / length)).clip(0, 1)
            cover = (radius[some] + 0.5 - cv2.magnitude(x - along * dx, y - along * dy)).clip(0, 1) * level[some]
            place = (top.astype(np.intp) + margin) * page.shape[1] + left.astype(np.intp) + margin
            pixels = place + (rows * page.shape[1] + columns)
            np.maximum.at(page.ravel(), pixels.ravel(), cover.astype(np.uint8).ravel())
    return page[margin : margin + shape[0], margin : margin + shape[1]].copy()
