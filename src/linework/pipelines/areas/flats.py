"""Gives every area that a drawing's lines enclose one flat colour from the picture."""

from itertools import product

import cv2
import numpy as np

from linework.imaging.resizing import resized
from linework.imaging.strokes.regions import flood
from linework.imaging.tones.descreening import descreened
from linework.imaging.tones.enclosing import enclosed_areas
from linework.runtime.tiling import tiled

_WORKING_SIZE = 1200  # the square root of the area
_FINE_SIZE = 2200
_NUDGES = sorted(product(range(-4, 5), repeat=3), key=lambda nudge: sum(each**2 for each in nudge))


def _medians(areas: np.ndarray, colour: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """(N, 3): each area's median colour, away from the lines, where the picture has its own outlines."""
    weights, count = np.where(cv2.dilate(lines, None) < 64, 1, 0.001).ravel(), int(areas.max()) + 1
    counts = (np.bincount((areas * 256 + plane).ravel(), weights, 256 * count) for plane in cv2.split(colour))
    running = np.stack([each.reshape(count, 256).cumsum(axis=1) for each in counts], axis=1)
    return (running < running[..., -1:] / 2).sum(axis=2)


def _distinct(colours: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Areas of one colour are moved apart by a level or so, so that a magic wand can select each. The largest stays."""
    taken: set[tuple[int, ...]] = set()
    palette = colours.astype(np.uint8)
    for area in np.argsort(-sizes, kind="stable"):
        own = colours[area].tolist()
        near = (tuple(level + step for level, step in zip(own, nudge, strict=True)) for nudge in _NUDGES)
        palette[area] = free = next((one for one in near if one not in taken and min(one) >= 0 and max(one) < 256), own)
        taken.add(tuple(free))
    return palette


def _enlarged(areas: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """The areas at the ink's size. Their borders are found again, so that they stay under the finest lines."""
    plane = areas.astype(np.float32)
    sure = np.where(cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, None) == 0, areas + 1, 0).astype(np.uint16)
    seeds = cv2.resize(sure, ink.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def regrown(windows: list[np.ndarray], top: int, left: int) -> list[np.ndarray]:
        return [(flood(cv2.blur(windows[0], (3, 3)), windows[1].astype(np.int32)) - 1).astype(np.uint16)]

    return tiled(regrown, [ink, seeds], 1024, 32)[0].astype(np.int32)


def finely_bordered(areas: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """A small drawing's areas on a finer grid, so that their traced borders stay under a hairline."""
    zoom = min(3, int(_FINE_SIZE / ink.size**0.5))
    return areas if zoom < 2 or min(ink.shape) < 5 else _enlarged(areas, resized(ink, zoom))


def flats(colour: np.ndarray, ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(H, W) labels from 0 at the size of the uint8 ink, and their (N, 3) uint8 colours. The picture has any size."""
    if min(ink.shape) < 5:
        return np.zeros(ink.shape, np.int32), np.median(colour, axis=(0, 1)).astype(np.uint8)[None]
    lines = resized(ink, min(1, max(_WORKING_SIZE / ink.size**0.5, 5 / min(ink.shape))))
    # A pale pen closes an area as well as a black one, and so does a line that reducing has made faint.
    lines = cv2.convertScaleAbs(lines, alpha=255 / max(100, int(lines.max())) * (1 if lines is ink else 1.5))
    method = cv2.INTER_AREA if colour.shape[1] > lines.shape[1] else cv2.INTER_LINEAR
    colour = cv2.resize(descreened(colour), lines.shape[::-1], interpolation=method)
    areas = enclosed_areas(colour, lines)
    palette = _distinct(_medians(areas, colour, lines), np.bincount(areas.ravel()))
    return areas if areas.shape == ink.shape else _enlarged(areas, ink), palette
