"""Closes a contour map into regions, and ranks their boundaries: an ultrametric contour map (Arbelaez et al., 2011)."""

from typing import NamedTuple

import cv2
import numpy as np

from linework.imaging.tones.merging import merges

_FLAT, _DIP = 2, 14  # levels of a contour map: below the first it is one plain, and below the second never a ridge
_CREST = np.interp(np.arange(256), (120, 235), (40, 255)).astype(np.uint8)  # by the share of the nearest ridge's height
_RIPPLE = 11  # a border that nowhere rises above this is no contour
_SHORT = 9  # a border of this many pixels counts half


def region_means(regions: np.ndarray, values: np.ndarray, count: int = 0) -> np.ndarray:
    """The mean of the values in each numbered region, for at least `count` numbers."""
    numbers = regions.ravel().astype(np.intp)
    return np.bincount(numbers, values.ravel(), count) / np.bincount(numbers, minlength=count).clip(1)


def flood(height: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The watershed of a uint8 map: each pixel gets the number of the int32 seed, above 0, that floods it first."""
    if not seeds.any():
        return np.ones(height.shape, np.int32)
    # OpenCV floods in order of the difference between neighbours. With alternating signs, that is their height.
    signed = np.pad(height // 2, 1, "edge")
    for squares in (signed[::2, ::2], signed[1::2, 1::2]):
        np.negative(squares, out=squares)
    flooded = cv2.watershed(cv2.cvtColor(signed + np.uint8(128), cv2.COLOR_GRAY2RGB), np.pad(seeds, 1))
    basins = flooded[1:-1, 1:-1].astype(np.float32)
    while (dams := basins < 1).any():
        cv2.copyTo(cv2.dilate(basins, None), dams.view(np.uint8), basins)
    return basins.astype(np.int32)


def basins_of(contours: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(H, W) int32 regions, numbered from 1, whose boundaries follow the ridges of a uint8 contour map.

    The ridges are broad, so within them a boundary is drawn to the picture's own uint8 `edges`.
    """
    smooth = cv2.GaussianBlur(contours, (0, 0), 0.9)
    # A broad blur makes a saddle of any gap in a ridge, so that its two sides are still two basins.
    broad = cv2.blur(cv2.blur(smooth, (13, 13)), (13, 13))
    ground = cv2.addWeighted(smooth, 0.75, broad, 0.25, 0)
    is_low = (ground == cv2.erode(ground, np.ones((9, 9), np.uint8))) | (ground < _FLAT)
    # A shallow dip on top of a ridge would be a bubble in the line.
    is_low &= smooth <= cv2.convertScaleAbs(cv2.dilate(smooth, np.ones((11, 11), np.uint8)), alpha=0.55, beta=_DIP)
    seeds = cv2.connectedComponents(cv2.dilate(is_low.view(np.uint8), np.ones((2, 2), np.uint8)))[1]
    return flood(cv2.multiply(ground, cv2.convertScaleAbs(edges, alpha=0.75, beta=80), scale=1 / 255), seeds)


class _Border(NamedTuple):
    total: float  # strength
    length: int
    pieces: list[int]  # the borders between basins that it is made of


def _merge_levels(first: dict[tuple[int, int], _Border], areas: list[int]) -> np.ndarray:
    """Merges neighbours, weakest border first, and gives the strength at which each piece of border goes."""

    def strength(a: int, b: int, border: _Border) -> float:
        """A short border or a small region needs more strength, or texture would be a net of cells."""
        return border.total / (border.length + _SHORT) * min(1, min(areas[a], areas[b]) ** 0.5 / 28)

    def joined(one: _Border, other: _Border) -> _Border:
        return _Border(one.total + other.total, one.length + other.length, one.pieces + other.pieces)

    levels, level = np.zeros(len(first)), 1.0
    for a, b, border, now in merges(first, strength, joined, slack=0.5):
        levels[border.pieces] = level = max(level, now)
        areas[a] += areas[b]
    return levels


def crests(contours: np.ndarray) -> np.ndarray:
    """The uint8 map with all but its ridges' crests lowered, so that a border that only crosses a valley is weak."""
    near = cv2.dilate(contours, None)
    share = cv2.divide(near, cv2.dilate(contours, np.ones((9, 9), np.uint8)), scale=255)
    floor = cv2.morphologyEx(contours, cv2.MORPH_OPEN, np.ones((13, 13), np.uint8))
    return cv2.multiply(cv2.addWeighted(near, 1.08, floor, -0.6, 0), cv2.LUT(share, _CREST), scale=1 / 255)


def border_pixels(regions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat indices of each pixel whose right or lower neighbour is in another region, and of that neighbour."""
    across = np.flatnonzero(np.pad(regions[:, 1:] != regions[:, :-1], ((0, 0), (0, 1))))
    down = np.flatnonzero(regions[1:] != regions[:-1])
    return np.concatenate([across, down]), np.concatenate([across + 1, down + regions.shape[1]])


def border_pieces(regions: np.ndarray, here: np.ndarray, there: np.ndarray) -> tuple[list[tuple[int, int]], np.ndarray]:
    """The pairs of regions that touch, and which of those each border pixel lies between."""
    a, b = regions.take(here).astype(np.int64), regions.take(there)
    pairs, piece = np.unique(np.minimum(a, b) << 32 | np.maximum(a, b), return_inverse=True)
    return list(zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True)), piece


def _joined_across_plains(basins: np.ndarray, contours: np.ndarray) -> np.ndarray:
    """Most basins are ripples in flat ground. Joining them at once spares the slow merging most of its work."""
    here, there = border_pixels(basins)
    piece = border_pieces(basins, here, there)[1]
    walls = np.zeros(basins.shape, np.uint8)
    walls.ravel()[here[np.bincount(piece, contours.take(here) > _RIPPLE)[piece] > 0]] = 1
    count, plains = cv2.connectedComponents(1 - walls, connectivity=4)
    joined = np.arange(count, count + basins.max() + 1, dtype=np.int32)
    for side in (here, there):
        open_ = side[plains.take(side) > 0]
        joined[basins.take(open_)] = plains.take(open_)
    return joined.take(basins)


def border_levels(basins: np.ndarray, contours: np.ndarray) -> np.ndarray:
    """(H, W) uint8: 0 inside regions, and on each border its rank. The borders above any level are all closed.

    A border's pixel lies half a pixel above and left of the border itself.
    """
    basins = _joined_across_plains(basins, contours)
    here, there = border_pixels(basins)
    pairs, piece = border_pieces(basins, here, there)
    totals = np.bincount(piece, np.maximum(contours.take(here), contours.take(there)))
    rows = enumerate(zip(pairs, totals.tolist(), np.bincount(piece).tolist(), strict=True))
    first = {pair: _Border(total, length, [index]) for index, (pair, total, length) in rows}
    levels = np.zeros(basins.size, np.uint8)
    np.maximum.at(levels, here, _merge_levels(first, np.bincount(basins.ravel()).tolist())[piece].astype(np.uint8))
    return levels.reshape(basins.shape)
