"""Reads shapes back from ink: the outline of each mark, to a fraction of a pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.imaging.strokes.paths import Paths, nearest_pixels
from linework.imaging.strokes.tidying import Tidy, seam_index, tidied

_FAINTEST = 45
_FEWEST_POINTS = 4  # a shorter ring is a speck or a pinhole


@dataclass(frozen=True, eq=False)
class Outlines:
    tidy: Tidy  # the rings of each shape in turn: its outside, then its holes
    rings: np.ndarray  # how many each shape has
    darkness: np.ndarray  # of each shape, 0..1


def cutting_level(ink: np.ndarray) -> np.ndarray:
    """Uint8: half the darkness of the nearest mark. Cut there, a faint mark keeps its width as a black one does."""
    return (cv2.blur(cv2.dilate(ink, np.ones((5, 5), np.uint8)), (3, 3)) >> 1).clip(_FAINTEST)


def _on_the_edge(paths: Paths, ink: np.ndarray, level: np.ndarray) -> Paths:
    """Moves a walk over a mark's outermost pixels out to where its ink falls to the level."""
    heading = paths.points[paths.moved(1)] - paths.points[paths.moved(-1)]
    heading[paths.starts] = heading[paths.stops] = paths.points[paths.starts + 1] - paths.points[paths.stops - 1]
    # Where the walk turns back at a tip, the way out is straight on.
    outward = np.where(heading == 0, paths.points - paths.points[paths.moved(-1)], 1j * heading)
    outward /= np.maximum(abs(outward.real), abs(outward.imag)).clip(1)
    outward = np.rint(outward * 1.01)
    beyond = paths.points + outward
    is_outside = (np.minimum(beyond.real, beyond.imag) < 0) | (beyond.real >= ink.shape[1]) | (beyond.imag >= len(ink))
    inner, outer = paths.sample(ink).astype(np.float32), ink[nearest_pixels(beyond, ink.shape)] * ~is_outside
    step = (inner - paths.sample(level)) / (inner - outer).clip(1)
    return Paths(paths.points + outward * step.clip(0, 1), paths.counts)


def outlines(ink: np.ndarray) -> Outlines | None:
    """Of (H, W) uint8 ink."""
    if ink.max() <= _FAINTEST:
        return None
    level = cutting_level(ink)
    walks, nesting = cv2.findContours((ink > level).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    counts, parent = np.array([len(walk) for walk in walks]), nesting[0, :, 3]
    shape = np.where(parent < 0, np.arange(len(walks)), parent)
    order = np.lexsort((parent >= 0, shape))
    order = order[(np.minimum(counts, counts[shape]) >= _FEWEST_POINTS)[order]]
    if not len(order):
        return None
    points = np.concatenate([part for each in order.tolist() for part in (walks[each], walks[each][:1])])
    paths = Paths(points.astype(np.float32).view(np.complex64).ravel(), counts[order] + 1)
    shape = np.unique(shape[order], return_inverse=True)[1]
    darkness = np.bincount(shape, paths.mean(paths.sample(level)) * paths.counts) / np.bincount(shape, paths.counts)
    paths = _on_the_edge(paths, ink, level)
    tidy = tidied(Paths(paths.points[seam_index(paths)], paths.counts), 4, 4, 0.5)
    return Outlines(tidy, np.bincount(shape), (darkness / 127).clip(max=1))
