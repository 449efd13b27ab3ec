"""Finds the areas that a drawing's lines enclose, with their gaps closed.

The paper is first cut at every neck between lines and along the picture's edges. Pieces are then joined again, the
widest opening first, until only gaps are left. A gap may be wider where the picture's colour changes across it.
"""

import math

import cv2
import numpy as np

from linework.imaging.components import disc
from linework.imaging.strokes.regions import border_pieces, border_pixels, flood
from linework.imaging.tones.merging import merges
from linework.imaging.tones.posterising import own_outlines, surface_edges

_INK = 50  # the coverage from which a pixel is a line
_DEEPEST = 14  # further from a line than this, the paper is one plain
_GAP = 0.016  # the widest gap between areas of one colour, as a share of the picture's size
_NECK = 0.09  # and as a share of the smaller area's size. Sizes are square roots of the area
_CONTRAST = 110  # the colour difference across which a gap may be four times as wide
_SPECK, _SPECK_CONTRAST = 0.0125, 35  # the least share of the picture for an area of about its neighbour's colour
_OUTLINED = 14  # how much smaller it may be if a line parts the two all along
_LIGHT, _HUE = 0.6, 2  # what each counts in a colour difference, since shading changes the first within one thing
_WEIGHING = _HUE * np.eye(3) + (_LIGHT - _HUE) / 3  # turns RGB into a space where that difference is a distance


def _pieces(is_line: np.ndarray, lines: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Int32 regions, numbered from 1, that meet under lines, at necks and on the picture's edges."""
    depth = cv2.distanceTransform(~is_line, cv2.DIST_L2, 3).clip(0, _DEEPEST)
    ground = cv2.add(cv2.convertScaleAbs(_DEEPEST - depth, alpha=5), np.minimum(edges, 200) // 3)
    ground = cv2.max(cv2.GaussianBlur(ground // 4 * 4, (3, 3), 0), is_line)
    is_low = cv2.compare(ground, cv2.erode(ground, disc(3)), cv2.CMP_LE) & ~is_line
    seeds = cv2.connectedComponents(cv2.dilate(is_low, disc(3)) & ~is_line, connectivity=4)[1]
    middles = cv2.convertScaleAbs(cv2.GaussianBlur(lines, (0, 0), 1.2), alpha=0.4, beta=150)
    return flood(cv2.copyTo(middles, is_line, ground), seeds)


def _joined(borders: dict[tuple[int, int], tuple[float, float]], sums: np.ndarray, size: float) -> np.ndarray:
    """The piece that each piece ends up in.

    borders: the length and the open length of the border between two pieces.
    sums: (pieces, 4) the count of each one's bare pixels, and their summed colour.
    """
    colours = (sums[:, 1:] / sums[:, :1].clip(1) @ _WEIGHING).tolist()
    areas, owner = sums[:, 0].tolist(), np.arange(len(sums))

    def firmness(a: int, b: int, border: tuple[float, float]) -> float:
        """Under 1 if the two are one area: the opening is too wide for a gap, or one is a speck beside the other."""
        length, opening = border
        smaller, difference = min(areas[a], areas[b]), math.dist(colours[a], colours[b])
        gap = min(_GAP * size, _NECK * smaller**0.5) * (1 + difference / _CONTRAST) ** 2
        # An eye or a button is small, but it is outlined and has a colour of its own.
        notice = (1 + (difference / _SPECK_CONTRAST) ** 1.3 / 3) * (1 + _OUTLINED * (1 - opening / length) ** 12)
        # Openings go first. A scrap that joined the area beyond its line would let that area through.
        if opening > gap:
            return 0.5 * gap / opening
        return 0.5 + 0.5 * notice * smaller / (_SPECK * size**2)

    for a, b, _, now in merges(borders, firmness, lambda one, other: (one[0] + other[0], one[1] + other[1]), 0.01):
        if now >= 1:
            break
        share = areas[b] / max(areas[a] + areas[b], 1)
        colours[a] = [own + share * (other - own) for own, other in zip(colours[a], colours[b], strict=True)]
        areas[a], owner[b] = areas[a] + areas[b], a
    while (owner != (above := owner[owner])).any():
        owner = above
    return owner


def enclosed_areas(colour: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """(H, W) int32 areas, numbered from 0, that meet under the uint8 lines. The picture has the same size."""
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    # Beside a thin line, a heavy outline would be an area that touches all others.
    heavy = cv2.morphologyEx(own_outlines(~grey, lines) & cv2.compare(grey, 40, cv2.CMP_LT), cv2.MORPH_OPEN, disc(5))
    is_line = cv2.compare(lines, _INK, cv2.CMP_GE) | cv2.dilate(heavy, None)
    ridges = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, disc(5))
    ridges = cv2.max(cv2.convertScaleAbs(ridges, alpha=5), cv2.convertScaleAbs(lines, alpha=2))
    pieces = _pieces(is_line, lines, cv2.add(surface_edges(colour) // 2, ridges))
    here, there = border_pixels(pieces)
    pairs, border = border_pieces(pieces, here, there)
    # A line that the picture has closes an opening, even if the drawing lacks it.
    faint = np.maximum(ridges.take(here), ridges.take(there)).clip(0, 160) / 160
    is_open = (is_line.take(here) | is_line.take(there)) == 0
    lengths = (np.bincount(border, each).tolist() for each in (None, is_open * (1 - faint)))
    bare, count = is_line == 0, pieces.max() + 1
    sums = np.stack([np.bincount(pieces[bare], each, count) for each in (None, *colour[bare].T)], axis=1)
    owner = _joined(dict(zip(pairs, zip(*lengths, strict=True), strict=True)), sums, lines.size**0.5)
    return np.unique(owner[1:], return_inverse=True)[1].astype(np.int32)[pieces - 1]
