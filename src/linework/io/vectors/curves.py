"""Fits lines and cubic Bézier curves to tidied paths, all paths at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linework.imaging.strokes.paths import Paths, ranges
from linework.imaging.strokes.tidying import Tidy, is_closed

_STUB = 7  # a ruled stretch runs on to an end or a corner that is at most this many points away
_FLAT = 0.35  # a curve whose handles are within this share of the tolerance of its chord is a line
_SHORTEST_LINE = 70  # in points
_BEND = 0.02  # in radians: two ruled stretches that differ by less are one line


@dataclass(frozen=True, eq=False)
class Curves:
    """Paths of lines and curves. Points are x + iy, with the corners of pixels at whole numbers."""

    pieces: np.ndarray  # (M, 4) complex: the start, two handles and the end
    is_line: np.ndarray  # (M,)
    counts: np.ndarray  # the pieces of each path
    is_closed: np.ndarray  # for each path

    @staticmethod
    def of_polylines(polylines: Sequence[np.ndarray]) -> "Curves":
        """Each has at least two points, and is closed if it stops where it starts."""
        paths = Paths(np.concatenate([np.zeros(0, complex), *polylines]), np.array(list(map(len, polylines)), int))
        first = np.delete(np.arange(len(paths.points)), paths.stops)
        closed = (paths.points[paths.starts] == paths.points[paths.stops]) & (paths.counts > 3)
        return Curves(
            _lines(paths.points[first], paths.points[first + 1]), np.ones(len(first), bool), paths.counts - 1, closed
        )

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    @property
    def ends(self) -> np.ndarray:
        """(N, 2): where each path starts and stops."""
        return np.column_stack([self.pieces[self.starts, 0], self.pieces[self.starts + self.counts - 1, 3]])

    def scaled(self, zoom: complex, shift: complex = 0) -> "Curves":
        """The real part of `zoom` is for x, and the imaginary part for y."""
        return replace(self, pieces=self.pieces.real * zoom.real + 1j * self.pieces.imag * zoom.imag + shift)

    def reordered(self, order: np.ndarray, is_reversed: np.ndarray) -> "Curves":
        counts = self.counts[order]
        place, backwards = ranges(np.zeros_like(counts), counts), np.repeat(is_reversed, counts)
        index = np.repeat(self.starts[order], counts) + np.where(
            backwards, np.repeat(counts - 1, counts) - place, place
        )
        pieces = np.where(backwards[:, None], self.pieces[index, ::-1], self.pieces[index])
        return Curves(pieces, self.is_line[index], counts, self.is_closed[order])

    def spelled(self, point: str, move: str, line: str, curve: str, close: str) -> Iterator[str]:
        """Each path as text. `point` is a template for x and y, and the next three for one, one and three points."""
        numbers = np.ascontiguousarray(self.pieces).view(float).tolist()
        move, line, curve = move.format(point), line.format(point), curve.format(point, point, point)
        texts = [
            line % tuple(each[6:]) if is_line else curve % tuple(each[2:])
            for each, is_line in zip(numbers, self.is_line.tolist(), strict=True)
        ]
        for start, count, closed in zip(self.starts.tolist(), self.counts.tolist(), self.is_closed, strict=True):
            yield move % tuple(numbers[start][:2]) + "".join(texts[start : start + count]) + (close if closed else "")

    def flattened(self, tolerance: float) -> list[np.ndarray]:
        """Each path as a polyline that strays from it by at most the tolerance."""
        if not len(self.counts):
            return []
        bend = abs(np.diff(self.pieces, 2)).max(axis=1)
        steps = np.where(self.is_line, 1, np.ceil(np.sqrt(0.75 * bend / tolerance)).clip(1)).astype(int)
        along = ranges(np.ones_like(steps), steps) / np.repeat(steps, steps)
        points = (np.repeat(self.pieces, steps, axis=0) * _basis(along).T).sum(axis=1)
        firsts = (np.cumsum(steps) - steps)[self.starts]
        return np.split(np.insert(points, firsts, self.pieces[self.starts, 0]), (firsts + np.arange(len(firsts)))[1:])


def _lines(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    return np.column_stack([starts, (2 * starts + stops) / 3, (starts + 2 * stops) / 3, stops])


def _basis(t: np.ndarray) -> np.ndarray:
    s = 1 - t
    return np.stack([s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t])


def _unit(way: np.ndarray) -> np.ndarray:
    return way / (abs(way) + 1e-9)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a.real * b.real + a.imag * b.imag


def _between(paths: Paths, is_knot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last point of each stretch from one knot to the next."""
    at, is_stop = np.flatnonzero(is_knot), np.zeros(len(is_knot), bool)
    is_stop[paths.stops] = True
    goes_on = ~is_stop[at[:-1]]
    return at[:-1][goes_on], at[1:][goes_on]


def _stretches(tidy: Tidy) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The points, with those at a line's loose ends moved onto it; each stretch's two ends; and which are lines."""
    paths, points = tidy.paths, tidy.paths.points.astype(complex)
    is_knot = tidy.is_corner | (paths.from_ends() == 0)
    fixed = np.flatnonzero(is_knot)
    rims = {step: np.flatnonzero(tidy.is_ruled & ~np.roll(tidy.is_ruled, -step)) for step in (1, -1)}
    # A short ruled stretch is more likely the flattest part of a curve, unless it is all that lies between two knots.
    for step, rim in rims.items():
        rim = rim[rims[1] - rims[-1] > _SHORTEST_LINE]
        beyond = fixed[np.searchsorted(fixed, rim) - (step < 0)]
        aside = ((points[beyond] - points[rim]) * _unit(points[rim] - points[rim - 4 * step]).conj()).imag
        is_knot[rim] |= (abs(beyond - rim) > _STUB) | (abs(aside) > np.where(tidy.is_corner[beyond], 0.3, 1.5))
    first, last = _between(paths, is_knot)
    ruled = np.flatnonzero(tidy.is_ruled)
    low, high = np.searchsorted(ruled, first), np.searchsorted(ruled, last, "right") - 1
    is_line = (high - low > 8) & (high - low >= last - first - 2 * _STUB)
    a, b = points[ruled[low[is_line]]], points[ruled[high[is_line]]]
    aside = np.abs(((points[np.stack([first, last])[:, is_line]] - a) * _unit(b - a).conj()).imag)
    fits = (aside <= np.where(tidy.is_corner, 0.3, 1.5)[np.stack([first, last])[:, is_line]]).all(axis=0)
    fits &= ruled[high[is_line]] - ruled[low[is_line]] == (high - low)[is_line]
    is_line[is_line], a, b = fits, a[fits], b[fits]
    for end in (first[is_line], last[is_line]):
        points[end] = np.where(tidy.is_corner[end], points[end], a + _unit(b - a) * _dot(points[end] - a, _unit(b - a)))
    closed = is_closed(paths)
    points[paths.stops[closed]] = points[paths.starts[closed]]
    return points, first, last, is_line


def _tangents(tidy: Tidy, points: np.ndarray, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The directions in which a curve leaves and reaches each point. `first` and `last` are the ends of the lines."""
    paths = tidy.paths
    ahead, behind = points[paths.moved(4)] - points, points - points[paths.moved(-4)]
    closed = is_closed(paths)
    starts, stops = paths.starts[closed], paths.stops[closed]
    behind[starts], ahead[stops] = behind[stops], ahead[starts]
    through = ahead + behind
    through[first] = through[last] = points[last] - points[first]
    return _unit(np.where(tidy.is_corner, ahead, through)), _unit(np.where(tidy.is_corner, behind, through))


def _fit(part: Paths, leaving: np.ndarray, reaching: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One curve for each path, with the handles' lengths by least squares (Schneider, 1990); and each point's error."""
    a, b = part.points[part.starts], part.points[part.stops]
    run = np.cumsum(abs(np.diff(part.points, prepend=0)) + 1e-6)
    length = run[part.stops] - run[part.starts]
    basis = _basis((run - part.spread(run[part.starts])) / part.spread(length))
    rest = part.points - part.spread(a) * (basis[0] + basis[1]) - part.spread(b) * (basis[2] + basis[3])
    u, v = part.spread(leaving) * basis[1], part.spread(-reaching) * basis[2]
    uu, uv, vv, ur, vr = (part.mean(_dot(*pair)) for pair in ((u, u), (u, v), (v, v), (u, rest), (v, rest)))
    handles = np.array([ur * vv - vr * uv, vr * uu - ur * uv]) / (uu * vv - uv * uv + 1e-12)
    handles = np.where(((handles > 0.05 * length) & (handles < 0.8 * length)).all(axis=0), handles, length / 3)
    miss = rest - u * part.spread(handles[0]) - v * part.spread(handles[1])
    # A miss along the path is mostly a matter of pace, which does not show.
    miss *= _unit(part.points[part.moved(1)] - part.points[part.moved(-1)]).conj()
    pieces = np.column_stack([a, a + leaving * handles[0], b - reaching * handles[1], b])
    return pieces, np.maximum(abs(miss.imag), 0.2 * abs(miss.real))


def _with_lines_joined(curves: Curves) -> Curves:
    """Joins lines that go on in one direction, such as the halves of the side on which a ring starts."""
    pieces, is_line, way = curves.pieces.copy(), curves.is_line, curves.pieces[:, 3] - curves.pieces[:, 0]
    before = np.arange(len(pieces)) - 1
    before[curves.starts] += np.where(curves.is_closed, curves.counts, 1)
    turn = abs(np.angle(way * way[before].conj()))
    is_near = turn * np.minimum(abs(way), abs(way[before])) < 0.7
    goes_on = is_line & is_line[before] & (turn < _BEND) & is_near & (before != np.arange(len(pieces)))
    goes_on &= ~goes_on[before]
    pieces[before[goes_on], 3] = pieces[goes_on, 3]
    pieces[is_line] = _lines(pieces[is_line, 0], pieces[is_line, 3])
    counts = np.add.reduceat(~goes_on, curves.starts, dtype=int)
    return Curves(pieces[~goes_on], is_line[~goes_on], counts, curves.is_closed)


def fitted(tidy: Tidy, tolerance: float) -> Curves:
    """Each curve that strays further than the tolerance is halved, until none does."""
    points, first, last, is_line = _stretches(tidy)
    leaving, reaching = _tangents(tidy, points, first[is_line], last[is_line])
    firsts, found = [first[is_line]], [_lines(points[first[is_line]], points[last[is_line]])]
    first, last = first[~is_line], last[~is_line]
    while len(first):
        part = Paths(points[ranges(first, last - first + 1)], last - first + 1)
        pieces, error = _fit(part, leaving[first], reaching[last])
        is_done = (np.maximum.reduceat(error, part.starts) <= tolerance * (1 + part.counts / 300).clip(max=2)) | (
            part.counts < 4
        )
        firsts.append(first[is_done])
        found.append(pieces[is_done])
        middle, span = (first + last)[~is_done] // 2, (part.counts[~is_done] // 12).clip(1)
        leaving[middle] = reaching[middle] = _unit(points[middle + span] - points[middle - span])
        first, last = np.append(first[~is_done], middle), np.append(middle, last[~is_done])
    order = np.argsort(first := np.concatenate(firsts))
    counts = np.diff(np.searchsorted(first[order], tidy.paths.starts), append=len(first))
    pieces = np.concatenate(found)[order] + (0.5 + 0.5j)
    chord = pieces[:, 3:] - pieces[:, :1]
    is_line = (abs(((pieces - pieces[:, :1]) * _unit(chord).conj()).imag).max(axis=1) <= _FLAT * tolerance) & (
        abs(chord[:, 0]) > 0
    )
    # Each pass joins pairs, and the side on which a ring starts may be in more pieces.
    return _with_lines_joined(_with_lines_joined(Curves(pieces, is_line, counts, is_closed(tidy.paths))))
