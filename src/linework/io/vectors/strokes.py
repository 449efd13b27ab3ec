"""Centre lines with widths. At a junction a stroke carries on along the straightest way out."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from skimage.morphology import skeletonize

from linework.imaging.components import hysteresis
from linework.io.vectors.curves import Curve, fitted
from linework.io.vectors.skeleton import among, branches, neighbours, rows

_FAINTEST = 28
_PINHOLE = 4  # a hole of fewer pixels is only grain
_STRAIGHT = -0.6  # the cosine between two branches that make one stroke
_FINEST = 1.5  # a line narrower than this many pixels looks grey, however black the pen

End = tuple[int, int]  # a branch, and 0 for its start or 1 for its finish


class Stroke(NamedTuple):
    curve: Curve
    width: float
    tone: float


class _Skeleton(NamedTuple):
    points: np.ndarray  # (N, 2), to a fraction of a pixel
    width: np.ndarray
    tone: np.ndarray
    links: sparse.csr_array

    def part(self, kept: np.ndarray) -> "_Skeleton":
        return _Skeleton(self.points[kept], self.width[kept], self.tone[kept], self.links[kept][:, kept])


def _thinned(ink: np.ndarray) -> _Skeleton | None:
    ink = np.pad(ink, 1)
    smooth = cv2.GaussianBlur(ink, (3, 3), 0.6)
    peak = cv2.blur(cv2.dilate(smooth, None), (3, 3))
    mask = smooth > cv2.max(cv2.multiply(peak, 0.5), _FAINTEST)
    mask = hysteresis((~mask).view(np.uint8), ~mask, _PINHOLE, connectivity=4) == 0
    y, x = np.nonzero(skeletonize(mask))
    if not len(y):
        return None
    # A stroke's width is the sum of the ink nearest to it, divided by its length and tone.
    elsewhere = np.ones(ink.shape, np.uint8)
    elsewhere[y, x] = 0
    nearest = cv2.distanceTransformWithLabels(elsewhere, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
    v, u = np.nonzero(cv2.dilate(mask.view(np.uint8), None))
    owner, weight, links = nearest[v, u] - 1, ink[v, u] / 255, neighbours(y, x)
    moments = (weight, weight * (u - x[owner]), weight * (v - y[owner]))
    sums = np.stack([np.bincount(owner, each, len(y)) for each in moments])
    a, b = links.nonzero()
    length = np.bincount(a, np.hypot(x[a] - x[b], y[a] - y[b]) * 0.475, len(y)).clip(0.5)  # steps overstate a slope
    mass, *pull, length = (links @ (links @ each + each) + links @ each + each for each in (*sums, length))
    shift = np.transpose(pull) / mass[:, None].clip(1e-3)
    tone = cv2.dilate(ink, None)[y, x].clip(1) / 255
    darkest = np.percentile(tone, 98)
    tone = np.where(mass / length < _FINEST * darkest, np.maximum(tone, np.minimum(mass / length, darkest)), tone)
    return _Skeleton(np.stack([x, y], axis=1) - 1 + shift.clip(-0.7, 0.7), mass / length / tone, tone, links)


def _pruned(skeleton: _Skeleton) -> _Skeleton:
    """Removes the spurs that thinning leaves at corners and bulges."""
    degree, (branch, length) = skeleton.links.sum(1), branches(skeleton.links)
    at_junction = skeleton.links @ ((degree > 2) * skeleton.width)
    spur = (np.bincount(branch, degree == 1) == 1) & (length < 0.8 * np.bincount(branch, at_junction) + 1)
    return skeleton.part(~spur[branch])


def _junctions(skeleton: _Skeleton) -> np.ndarray:
    """Each point's junction, or -1. Thinning splits a crossing in two, so a short bridge belongs to its junction."""
    degree, (branch, length) = skeleton.links.sum(1), branches(skeleton.links)
    touches = np.bincount(branch, skeleton.links @ (degree > 2).astype(float))
    bridge = (touches == 2) & (length < 2 * np.bincount(branch, skeleton.width) / length)

    def clusters(within: np.ndarray) -> np.ndarray:
        return csgraph.connected_components(among(skeleton.links, within), directed=False)[1]

    cluster = clusters((degree > 2) | bridge[branch])
    # A cluster of more than three junctions is a tangle of strokes, and not one crossing.
    within = (degree > 2) | (bridge[branch] & (np.bincount(cluster, degree > 2)[cluster] <= 3))
    return np.where(within, clusters(within), -1)


class _BranchGraph:
    """Branches, and which of their ends meet."""

    def __init__(self, skeleton: _Skeleton) -> None:
        self.skeleton, junction, links = skeleton, _junctions(skeleton), skeleton.links
        self.branches = [row for row in rows(among(links, junction < 0)) if junction[row[0]] < 0]
        self.onward: dict[End, End] = {}
        self.stop: dict[End, np.ndarray] = {}  # where an end that goes no further meets the others
        meeting: dict[int, list[tuple[End, int]]] = defaultdict(list)
        for index, row in enumerate(self.branches):
            around = [links.indices[links.indptr[tip] : links.indptr[tip + 1]].tolist() for tip in (row[0], row[-1])]
            if len(row) > 2 and row[-1] in around[0]:
                self.onward |= {(index, 0): (index, 1), (index, 1): (index, 0)}
            for side, near in enumerate(around if len(row) > 1 else (around[0][:1], around[0][1:])):
                for point in (point for point in near if junction[point] >= 0):
                    meeting[junction[point]].append(((index, side), point))
        for ends in meeting.values():
            self._join([end for end, _ in ends], skeleton.points[[point for _, point in ends]].mean(axis=0))

    def _outward(self, end: End) -> np.ndarray:
        return self.branches[end[0]][:: 1 - 2 * end[1]]

    def _join(self, ends: list[End], centre: np.ndarray) -> None:
        points, headings = self.skeleton.points, {}
        for end in ends:
            row = self._outward(end)
            width = self.skeleton.width[row[min(len(row) // 2, 12)]]
            # Thinning bends a branch as it nears a junction, so that stretch is left to the curve.
            row = row[min(int(width * 0.7), len(row) // 3) :]
            self.branches[end[0]] = row[:: 1 - 2 * end[1]]
            way = points[row[min(int(2 * width) + 4, len(row) - 1)]] - (points[row[0]] + centre) / 2
            headings[end] = way / (np.hypot(*way) + 1e-6)
        for cosine, a, b in sorted((headings[a] @ headings[b], a, b) for a, b in combinations(ends, 2)):
            if (cosine < _STRAIGHT or len(ends) == 2) and a not in self.onward and b not in self.onward:
                self.onward |= {a: b, b: a}
                centre = (points[self._outward(a)[0]] + points[self._outward(b)[0]]) / 2
        self.stop |= {end: centre for end in ends if end not in self.onward}

    def chains(self) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
        """For each stroke: its points in the skeleton, its course, and whether it is closed."""
        ends = [(index, side) for index in range(len(self.branches)) for side in (0, 1)]
        used: set[int] = set()
        for first in sorted(ends, key=self.onward.__contains__):
            parts, end, last = [], first, first
            while end[0] not in used:
                used.add(end[0])
                parts.append(self._outward(end))
                last = (end[0], 1 - end[1])
                end = self.onward.get(last, last)
            if parts:
                chain = np.concatenate(parts)
                before, after = ([self.stop[each]] if each in self.stop else [] for each in (first, last))
                yield chain, np.vstack([*before, self.skeleton.points[chain], *after]), first in self.onward


def _without_gaps(course: np.ndarray, closed: bool) -> np.ndarray:
    """Interpolates points across the gaps at junctions, where a fitted curve could otherwise overshoot."""
    course = np.vstack([course, course[:1]]) if closed else course
    run = np.concatenate([[0], np.cumsum(np.maximum(np.hypot(*(course[1:] - course[:-1]).T) // 2, 1))])
    return np.column_stack([np.interp(np.arange(run[-1] + (not closed)), run, axis) for axis in course.T])


def strokes(ink: np.ndarray) -> list[Stroke]:
    """Traces the strokes of (H, W) uint8 ink that has no solid blacks."""
    if not (skeleton := _thinned(ink)):
        return []
    graph, found = _BranchGraph(_pruned(skeleton)), []
    for chain, course, closed in graph.chains():
        width, tone = (np.sort(each[chain])[len(chain) // 2] for each in (graph.skeleton.width, graph.skeleton.tone))
        curve = fitted(_without_gaps(course, closed), closed, 0.25 + 0.03 * width, 4 + int(width / 2))
        found.append(Stroke(curve, width, tone))
    return found
