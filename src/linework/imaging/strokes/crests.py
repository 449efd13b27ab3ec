"""Follows the lines of a soft drawing as paths, to a fraction of a pixel, and measures how heavy they are."""

import cv2
import numpy as np

from linework.imaging.lines.thinning import thin
from linework.imaging.strokes.following import branches
from linework.imaging.strokes.paths import Paths

_ACROSS = np.arange(-2, 3, dtype=np.float32)  # where a line is sampled, in pixels from its middle
_MARGIN = 3  # lines are followed this far past the frame, so that they reach it
_LEAST_HOLE = 10  # in pixels; a smaller one would be a bubble in a line
_MOST_ROWS = 32_000  # that OpenCV remaps at a time


def crest_mask(strength: np.ndarray, least: int) -> np.ndarray:
    """Where a uint8 map is above `least`, and above its surroundings. Two close lines stay apart in this."""
    smooth = cv2.GaussianBlur(strength, (3, 3), 0.6)
    return (smooth > least) & ((smooth > cv2.GaussianBlur(smooth, (5, 5), 1.1)) | (smooth > 215))


def branches_of(mask: np.ndarray) -> tuple[Paths, np.ndarray]:
    """The `branches` of a boolean mask's skeleton, without bubbles and lone specks."""
    _, holes, stats, _ = cv2.connectedComponentsWithStats((~mask).view(np.uint8), connectivity=4)
    mask = mask | (stats[:, cv2.CC_STAT_AREA] < _LEAST_HOLE).take(holes)
    paths, junction = branches(thin(np.pad(mask, _MARGIN, "edge"), 3))
    paths, index = paths.cut(paths.spread((paths.counts > 5) | (paths.mean(junction) > 0)))
    return paths.scaled(1 + 1j, -_MARGIN * (1 + 1j)), junction[index]


def centred(paths: Paths, ink: np.ndarray) -> tuple[Paths, np.ndarray]:
    """The paths moved to the middle of the uint8 ink's lines, and each point's mass: the pixels of black across it."""
    points = paths.diffuse(paths.points, 3)
    if not len(points):
        return paths, np.zeros(0, np.float32)
    heading = points[paths.moved(2)] - points[paths.moved(-2)]
    normal = 1j * heading / (abs(heading) + 1e-6)
    places = (points[:, None] + normal[:, None] * _ACROSS).astype(np.complex64)
    parts = np.array_split(places[..., None].view(np.float32), len(places) // _MOST_ROWS + 1)
    samples = [cv2.remap(ink, each, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for each in parts]
    profile = np.concatenate(samples) / np.float32(255)
    peak = profile[:, 1:-1] ** 2
    shift = peak @ _ACROSS[1:-1] / (peak.sum(axis=1) + 0.02)
    return Paths(points + normal * shift, paths.counts), profile.sum(axis=1)
