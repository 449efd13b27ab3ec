"""Rules the stretches of a path that are nearly straight, and sharpens the corners between them."""

import cv2
import numpy as np

from linework.imaging.strokes.paths import Paths, ranges

_TOLERANCE, _SHORTEST = 1.9, 20  # how far a straight stretch may stray, and its least length, in pixels
_ROUNDING = 3  # points at each end of a stretch that may belong to a rounded corner
_WIDEST_CORNER, _LEAST_TURN = 16, 0.55  # the points between two stretches, and the sine of the angle between them


def _stretches(paths: Paths, chosen: np.ndarray) -> np.ndarray:
    """(3, N): the first point, the last point and the path of each long side of the paths' polygons."""
    found = [np.zeros((3, 0), int)]
    for path in np.flatnonzero(chosen & (paths.counts > _SHORTEST + 2 * _ROUNDING)).tolist():
        start = paths.starts[path]
        points = paths.points[start : start + paths.counts[path]]
        vertices = cv2.approxPolyDP(points.view(np.float32).reshape(-1, 2), _TOLERANCE, False).view(np.complex64)
        at = np.unique([0, *(points == vertices[:, 0]).argmax(axis=1), len(points) - 1]) + start
        found.append(np.stack([at[:-1], at[1:], np.full(len(at) - 1, path)]))
    sides = np.hstack(found)
    return sides[:, sides[1] - sides[0] >= _SHORTEST]


def straightened(paths: Paths, chosen: np.ndarray) -> Paths:
    """Only the `chosen` paths change. An arc is told from a wobbly line by bowing to one side."""
    first, last, path = _stretches(paths, chosen)
    counts = last - first + 1 - 2 * _ROUNDING
    index = ranges(first + _ROUNDING, counts)
    sides = Paths(paths.points[index], counts)
    centre = sides.mean(sides.points)
    offset = sides.points - sides.spread(centre)
    heading = np.exp(0.5j * np.angle(sides.mean(offset**2)))
    local = offset / sides.spread(heading)
    parabola = (local.real / sides.spread(counts / 2)) ** 2
    parabola -= sides.spread(sides.mean(parabola))
    is_straight = abs(sides.mean(local.imag * parabola) / sides.mean(parabola**2)) < 0.015 * counts.clip(max=80)

    shift, is_ruled = np.zeros_like(paths.points), np.zeros(len(paths.points), bool)
    is_ruled[index] = sides.spread(is_straight)
    shift[index] = -1j * local.imag * sides.spread(heading * is_straight)
    points = paths.points + paths.diffuse(shift, 6, ~is_ruled)

    ends, begins, lines = (each[is_straight] for each in (last - _ROUNDING, first + _ROUNDING, heading))
    path, turn = path[is_straight], (lines[:-1].conj() * lines[1:]).imag
    is_corner = (path[:-1] == path[1:]) & (begins[1:] - ends[:-1] <= _WIDEST_CORNER) & (abs(turn) > _LEAST_TURN)
    for side in np.flatnonzero(is_corner).tolist():
        a, b = ends[side], begins[side + 1]
        corner = points[a] + lines[side] * ((points[b] - points[a]).conj() * lines[side + 1]).imag / turn[side]
        away = abs(points[a + 1 : b] - corner)
        if away.min() < 4.5:
            nearest = a + 1 + away.argmin()
            points[a : b + 1] = np.interp(np.arange(a, b + 1), (a, nearest, b), (points[a], corner, points[b]))
    return Paths(points, paths.counts)
