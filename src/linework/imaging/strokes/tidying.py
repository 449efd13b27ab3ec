"""Takes the pixel steps out of traced paths: straight stretches are ruled, corners sharpened, the rest smoothed."""

from dataclasses import dataclass

import numpy as np

from linework.imaging.strokes.paths import Paths, ranges
from linework.imaging.strokes.straightening import Ruler, ruled

_CORNER = np.radians(50)
_SEAM = 4  # points on each side of a ring's start
_MOST_BOW = 0.0025  # of a straight stretch, as a share of its length


@dataclass(frozen=True, eq=False)
class Tidy:
    """The arrays have one value for each point."""

    paths: Paths
    is_ruled: np.ndarray
    is_corner: np.ndarray


def is_closed(paths: Paths) -> np.ndarray:
    return (paths.points[paths.starts] == paths.points[paths.stops]) & (paths.counts > 6)


def _turns(paths: Paths, span: np.ndarray | int) -> np.ndarray:
    """At each point, the angle between the chords to the points this many steps behind and ahead."""
    behind, ahead = (paths.points[paths.moved(step)] for step in (-span, span))
    return abs(np.angle((ahead - paths.points) * (paths.points - behind).conj()))


def seam_index(paths: Paths) -> np.ndarray:
    """A new order for the points, in which each ring starts where it is straightest, and so not at a corner."""
    span = paths.spread((paths.counts // 10).clip(1, 60))
    bend = np.where(paths.from_ends() < span, np.inf, _turns(paths, span) + _turns(paths, (span + 2) // 3))
    place = ranges(np.zeros_like(paths.counts), paths.counts)
    least = paths.spread(np.minimum.reduceat(bend, paths.starts))
    seam = paths.spread(np.maximum.reduceat(place * (bend == least), paths.starts))
    rolled = np.where(paths.spread(is_closed(paths)), (place + seam) % paths.spread(paths.counts - 1), place)
    return paths.spread(paths.starts) + rolled


def _corners(paths: Paths, reach: int, allowed: np.ndarray) -> np.ndarray:
    """The indices of sharp turns. A corner, unlike a tight curve, turns little more over twice the distance."""
    near = _turns(paths, reach)
    is_sharp = allowed & (near > _CORNER) & (_turns(paths, 2 * reach) < 1.5 * near) & (paths.from_ends() > reach)
    at, score = np.flatnonzero(is_sharp), near * is_sharp
    return at[score[at[:, None] + np.arange(-reach, reach + 1)].argmax(axis=1) == reach]


def _sharpened(paths: Paths, at: np.ndarray, reach: int) -> Paths:
    """Moves each corner out to where the strokes on its two sides would meet."""
    near, points = (reach + 1) // 2, paths.points.copy()
    a, b = points[at - near], points[at + near]
    into, out = a - points[paths.moved(-near - reach)[at]], points[paths.moved(near + reach)[at]] - b
    cross = (into.conj() * out).imag
    meeting = a + into * ((b - a).conj() * out).imag / np.where(abs(cross) > 1e-3, cross, np.inf)
    fits = (abs(meeting - points[at]) < 0.6 * reach) & (((meeting - a) * into.conj()).real > 0)
    known = np.ones(len(points), bool)
    known[at[fits, None] + np.arange(1 - near, near)] = False
    points[at[fits]], known[at] = meeting[fits], True
    return Paths(paths.bridged(points, known), paths.counts)


def _without_seams(paths: Paths, is_corner: np.ndarray) -> Paths:
    """Smoothing leaves a path's ends where they were, so a ring is drawn straight across the place where it starts."""
    is_long = is_closed(paths) & (paths.counts > 20 * _SEAM)
    around = np.hstack(
        [paths.stops[is_long, None] - np.arange(_SEAM, -1, -1), paths.starts[is_long, None] + np.arange(_SEAM + 1)]
    )
    around, points = around[~is_corner[around].any(axis=1)], paths.points.copy()
    along = np.insert(np.linspace(0, 1, 2 * _SEAM + 1), _SEAM, 0.5)  # a ring has its first point twice
    points[around] = points[around[:, :1]] * (1 - along) + points[around[:, -1:]] * along
    return Paths(points, paths.counts)


def tidied(paths: Paths, reach: int, rounds: int, tolerance: float) -> Tidy:
    """A corner may have been rounded over `reach` points on each side. `rounds` sets how smooth curves become.

    A stretch that strays from a straight line by less than `tolerance` pixels is ruled.
    """
    ruler = Ruler(
        tolerance,
        (_MOST_BOW, tolerance / 2),
        6 + round(2.6 * reach * tolerance),
        (0.6 * reach * tolerance, 1.5 * reach * tolerance),
    )
    paths, is_ruled, is_corner = ruled(paths.smoothed(2), np.ones(len(paths.counts), bool), ruler)
    at = _corners(paths, reach, ~is_ruled)
    paths, is_corner[at] = _sharpened(paths, at, reach), True
    paths = _without_seams(paths, is_corner)
    free = ~(is_ruled | is_corner)
    smooth = paths.diffuse(paths.points, rounds, free)
    # Smoothing shrinks every bend, so the smooth part of what it took away is put back.
    return Tidy(Paths(smooth + paths.diffuse(paths.points - smooth, rounds, free), paths.counts), is_ruled, is_corner)
