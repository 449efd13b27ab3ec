"""Fits cubic Bézier curves to polylines, keeping their corners."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import splev, splprep

_CORNER = np.radians(55)


class Curve(NamedTuple):
    points: np.ndarray  # (3 N + 1, 2): the start, then two handles and an end for each piece
    closed: bool


def _run(points: np.ndarray) -> np.ndarray:
    """The arc length at each point. Steps are projected on the smoothed tangent, since pixel steps overstate it."""
    steps = np.diff(points @ (1, 1j))
    trend = np.convolve(steps, (1, 2, 3, 2, 1))[2:-2]
    return np.concatenate([[0], np.cumsum(np.abs((steps * trend.conj()).real) / (np.abs(trend) + 1e-6) + 1e-3)])


def _corners(points: np.ndarray, closed: bool, reach: int) -> list[int]:
    """Finds sharp turns. A corner, unlike a tight curve, turns little more over twice the distance."""
    if len(points) < 4 * reach:
        return []
    spots, index = points @ (1, 1j), np.arange(len(points))

    def turn(span: int) -> np.ndarray:
        ahead, behind = (spots.take(index + step, mode="wrap" if closed else "clip") for step in (span, -span))
        return np.abs(np.angle((ahead - spots) * (spots - behind).conj()))

    near = turn(reach)
    if near.max() < _CORNER:
        return []
    sharp = np.flatnonzero((near > _CORNER) & (turn(2 * reach) < 1.6 * near))
    corners: list[int] = []
    for each in sharp[np.argsort(-near[sharp])].tolist():
        taken = corners if closed else [0, *corners, len(points) - 1]
        if all(reach < abs(each - other) < len(points) - reach for other in taken):
            corners.append(each)
    return sorted(corners)


def _handles(points: np.ndarray, tolerance: float, periodic: bool = False) -> np.ndarray:
    """The smooth curve from the first point to the last, without its start."""
    if len(points) < 5:
        return np.linspace(points[0], points[-1], 4)[1:]
    weights = np.ones(len(points))
    weights[[0, -1]] = 1 if periodic else 5
    run, allowed = _run(points), len(points) * tolerance**2
    fit = partial(splprep, points.T.copy(), weights, run, per=periodic, full_output=True, quiet=2)
    (spline, _), *_ = fit(s=allowed)
    # A smoothing spline uses many knots. Where curvature is even, a few uniform knots fit as well.
    pieces = len(spline[0]) - 7
    for count in (count for count in (4, 8, 12) if count < pieces):
        (even, _), missed, *_ = fit(task=-1, t=np.pad(np.linspace(0, run[-1], count + 1), 3, "edge"))
        if missed < 2 * allowed:
            spline = even
            break
    knots = spline[0][3:-3]
    places, slopes = (np.transpose(splev(knots, spline, order)) for order in (0, 1))
    thirds = (knots[1:] - knots[:-1])[:, None] / 3
    return np.hstack([places[:-1] + slopes[:-1] * thirds, places[1:] - slopes[1:] * thirds, places[1:]]).reshape(-1, 2)


def fitted(points: np.ndarray, closed: bool, tolerance: float, reach: int) -> Curve:
    """`points` are (N, 2). `tolerance` is the root mean square distance allowed, and a corner spans `reach` points."""
    corners = _corners(points, closed, reach)
    if closed:
        first = corners[0] if corners else 0
        points, corners = np.concatenate([points[first:], points[: first + 1]]), [each - first for each in corners[1:]]
        if not (first or corners):
            handles = _handles(points, tolerance, periodic=True)
            return Curve(np.concatenate([handles[-1:], handles]), closed)
    pieces = (_handles(points[a : b + 1], tolerance) for a, b in pairwise([0, *corners, len(points) - 1]))
    return Curve(np.concatenate([points[:1], *pieces]), closed)
