"""Rules the stretches of a path that are nearly straight, and sharpens the corners between them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from linework.imaging.strokes.paths import Paths, ranges

_SHORTEST = 20  # points in a straight stretch
_ROUNDING = 3  # points at each end of a stretch that may belong to a rounded corner
_LEAST_TURN = 0.55  # the sine of the angle between two stretches that make a corner


@dataclass(frozen=True)
class Ruler:
    """How much may be straightened, in pixels. The defaults are as free as an artist who draws from a photo."""

    tolerance: float = 1.2  # how far a straight stretch may stray
    bow: tuple[float, float] = (0.012, 0.9)  # how far it may bow to one side: as a share of its length, and at most
    widest_corner: int = 12  # points between two stretches
    deepest_corner: tuple[float, float] = (3, 3)  # how far one may lie from the path: a right angle, and a spike


class Ruled(NamedTuple):
    paths: Paths
    is_ruled: np.ndarray  # for each point, whether it lies exactly on a straight stretch
    is_corner: np.ndarray  # and whether two such stretches meet at it


def _stretches(paths: Paths, chosen: np.ndarray, tolerance: float) -> np.ndarray:
    """(3, N): the first point, the last point and the path of each long side of the paths' polygons."""
    found: list[tuple[int, int, int]] = []
    for path in np.flatnonzero(chosen & (paths.counts > _SHORTEST + 2 * _ROUNDING)).tolist():
        start = paths.starts[path]
        points = paths.points[start : start + paths.counts[path]]
        vertices = cv2.approxPolyDP(points.view(np.float32).reshape(-1, 2), tolerance, False).view(np.complex64)
        order = np.argsort(keys := points.view(np.int64), kind="stable")
        places = order[np.searchsorted(keys, vertices.view(np.int64).ravel(), sorter=order)]
        at = sorted({0, *places.tolist(), len(points) - 1})
        found += [(start + a, start + b, path) for a, b in pairwise(at) if b - a >= _SHORTEST]
    return np.array(found, int).reshape(-1, 3).T


def ruled(paths: Paths, chosen: np.ndarray, ruler: Ruler) -> Ruled:
    """Only the `chosen` paths change. An arc is told from a wobbly line by bowing to one side."""
    first, last, path = _stretches(paths, chosen, ruler.tolerance)
    counts = last - first + 1 - 2 * _ROUNDING
    index = ranges(first + _ROUNDING, counts)
    sides = Paths(paths.points[index], counts)
    centre = sides.mean(sides.points)
    offset = sides.points - sides.spread(centre)
    heading = np.exp(0.5j * np.angle(sides.mean(offset**2)))
    local = offset / sides.spread(heading)
    parabola = (local.real / sides.spread(counts / 2)) ** 2
    parabola -= sides.spread(sides.mean(parabola))
    bow = abs(sides.mean(local.imag * parabola) / sides.mean(parabola**2))
    is_straight = bow < (ruler.bow[0] * counts).clip(max=ruler.bow[1])

    shift, is_ruled = np.zeros_like(paths.points), np.zeros(len(paths.points), bool)
    is_ruled[index] = sides.spread(is_straight)
    shift[index] = -1j * local.imag * sides.spread(heading * is_straight)
    points = paths.points + paths.diffuse(shift, 6, ~is_ruled)

    ends, begins, lines = (each[is_straight] for each in (last - _ROUNDING, first + _ROUNDING, heading))
    path, turn = path[is_straight], (lines[:-1].conj() * lines[1:]).imag
    is_corner = (path[:-1] == path[1:]) & (begins[1:] - ends[:-1] <= ruler.widest_corner) & (abs(turn) > _LEAST_TURN)
    is_sharpened = np.zeros_like(is_ruled)
    for side in np.flatnonzero(is_corner).tolist():
        a, b = ends[side], begins[side + 1]
        corner = points[a] + lines[side] * ((points[b] - points[a]).conj() * lines[side + 1]).imag / turn[side]
        away = abs(points[a + 1 : b] - corner)
        cosine = np.cos(np.angle((points[b] - corner) * (points[a] - corner).conj()))
        if away.min() < np.interp(cosine, (0, 0.8), ruler.deepest_corner):
            nearest = a + 1 + away.argmin()
            points[a : b + 1] = np.interp(np.arange(a, b + 1), (a, nearest, b), (points[a], corner, points[b]))
            is_ruled[a:b] = is_sharpened[nearest] = True
    return Ruled(Paths(points, paths.counts), is_ruled, is_sharpened)
