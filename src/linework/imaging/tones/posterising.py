"""Divides an image into a few levels with clean edges: along the drawing's lines, the picture's edges, or smooth."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import cv2
import numpy as np

from linework.imaging.components import disc, hysteresis
from linework.imaging.strokes.regions import basins_of, border_levels, flood, region_means
from linework.imaging.tones.flattening import flattened

_STIFFNESS = 1.2  # the weight of a level's edge where neither a line nor the picture has one
_LEAST_AREA = 500  # in pixels, of a patch with soft edges
_SOFT_EDGE = 11  # the strength from which an edge parts two surfaces
_EDGE_COST = 1.3  # what a patch must gain for each pixel of its edge that nothing holds
# How far a patch must pass its threshold on average: more where the image rises by under _GENTLE across its edge.
_MARGINS, _GENTLE = (0.03, 0.16), 0.035
_FIRMNESS = np.interp(np.arange(256), (10, 30, 90), (0, 100, 230)).astype(np.uint8)  # by an edge's strength
_BINS = 40


def surface_edges(colour: np.ndarray) -> np.ndarray:
    """Uint8 strength of the edges between surfaces. The median takes out texture first."""
    smooth = cv2.GaussianBlur(cv2.medianBlur(colour, 5), (0, 0), 1)
    slopes = (cv2.Sobel(smooth, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    return np.maximum.reduce(cv2.split(cv2.convertScaleAbs(cv2.magnitude(*slopes))))


def own_outlines(darkness: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """0 or 255: a picture's dark outlines, which may be far wider than the uint8 lines that were drawn for them."""
    thin, wide, near = (np.ones((round(share * lines.size**0.5) | 1,) * 2, np.uint8) for share in (0.017, 0.035, 0.023))
    ridges, heavy = (cv2.morphologyEx(darkness, cv2.MORPH_TOPHAT, each) for each in (thin, wide))
    outlines = ((ridges > 45) & (darkness > 190) | (heavy > 15) & (darkness > 232)) * np.uint8(255)
    return outlines & cv2.dilate(cv2.compare(lines, 128, cv2.CMP_GT), near)


@dataclass(frozen=True, eq=False)
class Guides:
    """Where one level may meet another. The planes are of one size."""

    lines: np.ndarray  # uint8 ink
    edges: np.ndarray  # uint8 strength of the picture's edges
    surfaces: np.ndarray  # numbered regions, inside which the light changes only gradually

    @classmethod
    def of(cls, lines: np.ndarray, edges: np.ndarray) -> "Guides":
        contours = cv2.max(edges, cv2.GaussianBlur(lines, (0, 0), 1) // 4)
        walls = border_levels(basins_of(contours, contours), contours) >= _SOFT_EDGE
        return cls(lines, edges, flood(contours, cv2.connectedComponents((~walls).view(np.uint8), connectivity=4)[1]))

    @cached_property
    def firmness(self) -> np.ndarray:
        """Float32, from 0 where nothing holds a level's edge to 1 on a line."""
        return cv2.max(cv2.dilate(self.lines, np.ones((2, 2), np.uint8)), cv2.LUT(self.edges, _FIRMNESS)) / np.float32(
            255
        )

    def flattened(self, image: np.ndarray) -> np.ndarray:
        return flattened(image, _STIFFNESS * (1.03 - self.firmness))


def otsu_thresholds(values: np.ndarray, classes: int) -> np.ndarray:
    """The thresholds that leave the least variance within this many classes, for values in 0..1."""
    counts, limits = np.histogram(values.clip(0, 1), _BINS, (0, 1))
    mass, moment = (np.cumsum(np.r_[0, each]) for each in (counts, counts * (limits[1:] - 0.5 / _BINS)))
    cuts = np.array([(0, *inner, _BINS) for inner in combinations(range(1, _BINS), classes - 1)])
    return limits[cuts[(np.diff(moment[cuts]) ** 2 / np.diff(mass[cuts]).clip(1)).sum(axis=1).argmax(), 1:-1]]


def clearest_threshold(flat: np.ndarray, guides: Guides, low: float, high: float) -> float:
    """The threshold in a range whose outline runs most along lines and edges, and least across smooth shading."""
    gain, candidates = (guides.firmness - 0.4)[::2, ::2], np.linspace(low, high, 16)
    ends = (np.searchsorted(candidates, each(flat, disc(5))[::2, ::2].ravel()) for each in (cv2.erode, cv2.dilate))
    begun, ended = (np.bincount(each, gain.ravel(), len(candidates) + 1) for each in ends)
    return float(candidates[np.cumsum(begun - ended)[:-1].argmax()])


def _above(excess: np.ndarray, inner: np.ndarray, looseness: np.ndarray, gentleness: np.ndarray) -> np.ndarray:
    """0 or 1: where the excess is positive, but for the patches that only graze 0, whose edges are false contours.

    A patch lies within one surface, whose `inner` pixels are given. The last two weigh each pixel of its edge.
    """
    above = (excess > 0).view(np.uint8)
    # The plainest cases go first, since a patch that goes takes its neighbour's loose edge with it.
    for side, least in ((1, 0.4), (0, 0.4), (1, 1), (0, 1)):
        own = above == side
        count, patches = cv2.connectedComponents((own & inner).view(np.uint8), connectivity=4)
        rim = np.flatnonzero(cv2.dilate((~own).view(np.uint8), disc(3)).view(bool) & own & inner)
        loose = np.bincount(patches.take(rim), looseness.take(rim), count)
        gentle = np.bincount(patches.take(rim), looseness.take(rim) * gentleness.take(rim), count) / loose.clip(1)
        some = patches[::2, ::2]
        area = (4 * np.bincount(some.ravel(), minlength=count)).clip(1)
        margin = region_means(some, excess[::2, ::2], count) * (2 * side - 1)
        cost = _EDGE_COST * loose / area + gentle * np.minimum(1, 2 * loose / area**0.5)
        is_false = (margin < least * cost) & (np.arange(count) > 0)
        above = above ^ (cv2.dilate(is_false.view(np.uint8).take(patches), disc(3)) & own)
    return above


def _without_islands(levels: np.ndarray, guides: Guides) -> np.ndarray:
    """Gives islands, slivers and the pixels under lines to the levels around them, which then meet under the lines."""
    seeds, bare = np.zeros(levels.shape, np.int32), cv2.compare(guides.lines, 100, cv2.CMP_LT)
    # A patch with sharp edges, such as a window, may be smaller than one that is only a swell in the light.
    worth, clear = cv2.convertScaleAbs(cv2.dilate(guides.edges, disc(5)), alpha=0.2, beta=10), cv2.erode(bare, disc(9))
    for level in range(levels.max() + 1):
        own = cv2.morphologyEx((levels == level) * bare, cv2.MORPH_OPEN, disc(3))
        own = hysteresis(own, worth, 10 * _LEAST_AREA, connectivity=4)
        seeds[(cv2.erode(own, disc(3)) | own & clear) > 0] = level + 1
    height = cv2.addWeighted(cv2.GaussianBlur(guides.lines, (0, 0), 0.8), 0.8, guides.edges, 0.2, -4)
    return (flood(height, seeds) - 1).astype(np.uint8) if seeds.any() else np.full_like(levels, np.median(levels))


def _rounded(is_above: np.ndarray, hold: np.ndarray) -> np.ndarray:
    """Smooths the outline of a boolean mask, the less the firmer it is held."""
    start = field = is_above * np.uint8(255)
    for _ in range(6):
        field = cv2.blendLinear(start, cv2.blur(cv2.blur(field, (9, 9)), (7, 7)), hold, 1 - hold)
    return (field > 127).view(np.uint8)


def posterised(flat: np.ndarray, thresholds: np.ndarray, guides: Guides) -> np.ndarray:
    """(H, W) uint8: how many of the rising thresholds a flattened float32 image passes."""
    inner = cv2.morphologyEx(guides.surfaces.astype(np.float32), cv2.MORPH_GRADIENT, disc(3)) == 0
    rise = cv2.morphologyEx(flat, cv2.MORPH_GRADIENT, np.ones((13, 13), np.uint8))
    weights = (1 - guides.firmness) ** 2, (_MARGINS[0] * _GENTLE / (rise + 1e-6)).clip(*_MARGINS)
    levels = sum((_above(flat - float(each), inner, *weights) for each in thresholds), np.zeros(flat.shape, np.uint8))
    levels, hold = _without_islands(levels, guides), guides.firmness**3
    levels = sum((_rounded(levels > level, hold) for level in range(levels.max())), np.zeros_like(levels))
    return _without_islands(levels, guides)
