"""Many polylines in one array, so that they are smoothed, measured and cut without a loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The runs of `counts` consecutive numbers from each of `starts`, end to end."""
    return np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)


def nearest_pixels(points: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of a plane of this shape that are nearest to points x + iy."""
    x, y = (np.rint(part).astype(np.intp) for part in (points.real, points.imag))
    return y.clip(0, shape[0] - 1), x.clip(0, shape[1] - 1)


@dataclass(frozen=True, eq=False)
class Paths:
    points: np.ndarray  # (N,) complex64, x + iy with pixel centres at whole numbers, about a pixel apart
    counts: np.ndarray  # the number of points in each path, at least 2

    @staticmethod
    def joined(parts: Sequence["Paths"]) -> "Paths":
        return Paths(np.concatenate([each.points for each in parts]), np.concatenate([each.counts for each in parts]))

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def stops(self) -> np.ndarray:
        """The index of each path's last point."""
        return self.starts + self.counts - 1

    def spread(self, values: np.ndarray) -> np.ndarray:
        """One value for each path, as one for each point."""
        return np.repeat(values, self.counts)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """One value for each point, as the mean of each path."""
        return np.add.reduceat(values * 1.0, self.starts) / self.counts

    def sample(self, plane: np.ndarray) -> np.ndarray:
        """The plane's value at each point."""
        return plane[nearest_pixels(self.points, plane.shape)]

    def moved(self, steps: np.ndarray | int) -> np.ndarray:
        """For each point, the index of the one this many steps along its path, or of the path's end."""
        return (np.arange(len(self.points)) + steps).clip(self.spread(self.starts), self.spread(self.stops))

    def bridged(self, values: np.ndarray, known: np.ndarray) -> np.ndarray:
        """One value for each point, interpolated where it is not known. Every path's ends must be known."""
        return np.interp(np.arange(len(values)), np.flatnonzero(known), values[known]).astype(values.dtype)

    def from_ends(self) -> np.ndarray:
        """How many steps each point is from the nearer end of its path."""
        index = np.arange(len(self.points))
        return np.minimum(index - self.spread(self.starts), self.spread(self.stops) - index)

    def diffuse(self, values: np.ndarray, rounds: int, free: np.ndarray | float = 1) -> np.ndarray:
        """Smooths one value for each point along the paths. Ends keep theirs, as do points where `free` is 0."""
        values = values.astype(np.complex64 if np.iscomplexobj(values) else np.float32)
        pull = np.full(len(values), 1 / 3, np.float32) * np.float32(free)
        pull[self.starts] = pull[self.stops] = 0
        for _ in range(rounds):
            values[1:-1] += np.diff(values, 2) * pull[1:-1]
        return values

    def smoothed(self, rounds: int, free: np.ndarray | float = 1) -> "Paths":
        return Paths(self.diffuse(self.points, rounds, free), self.counts)

    def scaled(self, zoom: complex, shift: complex = 0) -> "Paths":
        """The paths on a picture that is resized by `zoom`, whose real part is for x and imaginary part for y."""
        corner = self.points + (0.5 + 0.5j)
        moved = corner.real * zoom.real + 1j * corner.imag * zoom.imag + (shift - 0.5 - 0.5j)
        return Paths(moved.astype(np.complex64), self.counts)

    def cut(self, kept: np.ndarray) -> tuple["Paths", np.ndarray]:
        """Each run of two or more kept points as a path of its own, and the index that each point had."""
        linked = kept & np.roll(kept, -1)
        linked[self.stops] = False
        behind = np.roll(linked, 1)
        index = np.flatnonzero(linked | behind)
        return Paths(self.points[index], np.flatnonzero(behind & ~linked) - np.flatnonzero(linked & ~behind) + 1), index
