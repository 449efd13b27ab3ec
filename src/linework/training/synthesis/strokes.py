"""Strokes as short segments of centre line, so that they can be moved, thinned out and inked again."""

from collections.abc import Iterator

import numpy as np

# The columns of a strokes array, (N, 8) float32. RANK is the least `detail` at which the stroke is drawn, and
# TO_END the distance along it to a free end. Pixel centres are at whole coordinates.
X0, Y0, X1, Y1, WIDTH, TONE, RANK, TO_END = range(8)
NO_STROKES = np.zeros((0, 8), np.float32)
_RIDGE_SIGMA = 0.85


def along(path: np.ndarray, width: float | np.ndarray, tone: float, rank: float, closed: bool = False) -> np.ndarray:
    """The strokes of an (N, 2) path. `width` may be a profile, which is stretched from end to end."""
    if closed:
        path = np.concatenate([path, path[:1]])
    run = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
    stops = np.linspace(0, run[-1], int(run[-1] / 1.1) + 2)
    x, y = np.interp(stops, run, path[:, 0]), np.interp(stops, run, path[:, 1])
    profile = np.atleast_1d(width)
    strokes = np.empty((len(stops) - 1, 8), np.float32)
    strokes[:, :4] = np.stack([x[:-1], y[:-1], x[1:], y[1:]], axis=1)
    strokes[:, WIDTH] = np.interp(stops[1:], np.linspace(0, run[-1], len(profile)), profile)
    strokes[:, TONE], strokes[:, RANK] = tone, rank
    strokes[:, TO_END] = 99 if closed else np.minimum(stops[:-1], run[-1] - stops[1:])
    return strokes


def moved(strokes: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """Strokes under a 2 x 3 affine map."""
    zoom = abs(np.linalg.det(affine[:, :2])) ** 0.5
    result = strokes.copy()
    result[:, :4] = (strokes[:, :4].reshape(-1, 2) @ affine[:, :2].T + affine[:, 2]).reshape(-1, 4)
    result[:, [WIDTH, TO_END]] *= zoom
    return result


def within(strokes: np.ndarray, shape: tuple[int, ...], margin: float = 4) -> np.ndarray:
    x, y = strokes[:, X0], strokes[:, Y0]
    return strokes[(x > -margin) & (y > -margin) & (x < shape[1] + margin) & (y < shape[0] + margin)]


def under(strokes: np.ndarray, image: np.ndarray, aside: float | np.ndarray = 0.0) -> np.ndarray:
    """The image's value under each segment, or `aside` pixels to its side."""
    dx, dy = strokes[:, X1] - strokes[:, X0], strokes[:, Y1] - strokes[:, Y0]
    step = aside / (np.hypot(dx, dy) + 1e-6)
    x = np.rint(strokes[:, X0] - dy * step).astype(int).clip(0, image.shape[1] - 1)
    y = np.rint(strokes[:, Y0] + dx * step).astype(int).clip(0, image.shape[0] - 1)
    return image[y, x]


def _surroundings(
    strokes: np.ndarray, shape: tuple[int, ...], reach: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each group of equal reach: its segments, the flat indices of pixels near them, and their distances.

    Indices count in a canvas one pixel larger on each side, whose rim takes whatever falls outside.
    """
    sides = np.ceil(2 * reach + 0.6).astype(int)
    for side in np.unique(sides):
        group = strokes[sides == side]
        x0, y0, x1, y1 = np.ascontiguousarray(group[:, :4].T)
        offsets = np.arange(side, dtype=np.float32)
        x = np.ceil((x0 + x1 - side) / 2) + offsets[None, :, None]
        y = np.ceil((y0 + y1 - side) / 2) + offsets[:, None, None]
        dx, dy, px, py = x1 - x0, y1 - y0, x - x0, y - y0
        scale = 1 / (dx * dx + dy * dy + 1e-6)
        t = (px * (dx * scale) + py * (dy * scale)).clip(0, 1)
        distance = np.sqrt(np.square(px - t * dx) + np.square(py - t * dy))
        index = (y.clip(-1, shape[0]).astype(int) + 1) * (shape[1] + 2) + (x.clip(-1, shape[1]).astype(int) + 1)
        yield group, index.ravel(), distance


def inked(strokes: np.ndarray, shape: tuple[int, ...], softness: float = 1.0) -> np.ndarray:
    """(H, W) float32 ink, 0 for bare paper. `softness` is the width of a stroke's edge in pixels."""
    canvas = np.zeros((shape[0] + 2, shape[1] + 2), np.float32)
    for group, index, distance in _surroundings(strokes, shape, (np.maximum(strokes[:, WIDTH], 1) + softness) / 2):
        width = group[:, WIDTH]
        cover = ((np.maximum(width, 1) / 2 - distance) / softness + 0.5).clip(0, 1)
        np.maximum.at(canvas.ravel(), index, (cover * (group[:, TONE] * np.minimum(width, 1))).ravel())
    return canvas[1:-1, 1:-1]


def probability_map(strokes: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Two (H, W) uint8 maps: a ridge along the centre lines, and the rank of the nearest."""
    canvas = np.zeros((shape[0] + 2, shape[1] + 2), np.uint16)
    for group, index, distance in _surroundings(strokes, shape, np.full(len(strokes), 2.1)):
        height = (np.exp(np.square(distance) * (-0.5 / _RIDGE_SIGMA**2)) * 255).astype(np.uint16)
        rank = (255 - group[:, RANK].clip(0, 1) * 255).astype(np.uint16)
        np.maximum.at(canvas.ravel(), index, (height << 8 | rank).ravel())
    packed = canvas[1:-1, 1:-1]
    return (packed >> 8).astype(np.uint8), 255 - packed.astype(np.uint8)
