"""Enlarges a drawing by tracing its strokes and inking them again, so that no pixel shows."""

import cv2
import numpy as np

from linework.imaging.resizing import fitted_to, resized, restored
from linework.imaging.strokes.centre_lines import CentreLines, centre_lines, is_soft
from linework.imaging.strokes.outlines import outlines
from linework.imaging.strokes.paths import Paths
from linework.imaging.strokes.rasterising import rasterise

_LEAST_ZOOM = 1.4  # below this, resampling is as sharp
_MISS = 52  # the mean difference in grey levels from which a place is not made of strokes
_MITRE_LIMIT = 2
_MOST_PIXELS = 12e6


def _add_mitres(ink: np.ndarray, paths: Paths, at: np.ndarray, widths: np.ndarray, darkness: np.ndarray) -> None:
    """Fills out the round joins at these points, where two straight lines meet."""
    corner, radius = paths.points[at], widths[at] / 2 - 0.5
    into, out = corner - paths.points[at - 1], paths.points[at + 1] - corner
    into, out = into / (abs(into) + 1e-6), out / (abs(out) + 1e-6)
    turn = np.angle(out * into.conj())
    a, b = (-1j * np.sign(turn) * way * radius for way in (into, out))
    tip = (a + b) / (1 + np.cos(turn)).clip(1e-6)
    kites = (corner + np.stack([0 * a, a, tip, b])).T * 16
    for index in np.flatnonzero(abs(tip) < _MITRE_LIMIT * radius).tolist():
        kite = np.rint(np.column_stack([kites[index].real, kites[index].imag])).astype(np.int32)
        cv2.fillConvexPoly(ink, kite, 255 * float(darkness[at[index]]), cv2.LINE_AA, 4)


def _inked(lines: CentreLines, shape: tuple[int, ...]) -> np.ndarray:
    tidy, zoom = lines.tidy, complex(shape[1] / lines.shape[1], shape[0] / lines.shape[0])
    kept = tidy.is_corner | (tidy.paths.from_ends() % 3 == 0)
    paths = Paths(tidy.paths.points[kept], np.add.reduceat(kept, tidy.paths.starts, dtype=int)).scaled(zoom)
    widths, darkness = lines.widths[kept] * zoom.real, lines.darkness[kept].clip(max=1)
    ink = rasterise(paths, widths, darkness, shape)
    _add_mitres(ink, paths, np.flatnonzero((tidy.is_corner & tidy.is_ruled)[kept]), widths, darkness)
    return ink


def redrawn_shapes(ink: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Uint8 marks of one darkness at another size, filled from their smoothed outlines."""
    if max(shape) < _LEAST_ZOOM * max(ink.shape):
        return restored(ink, shape)
    large = np.zeros(shape, np.uint8)
    if found := outlines(ink):
        paths = found.tidy.paths.scaled(complex(shape[1] / ink.shape[1], shape[0] / ink.shape[0]))
        points = np.rint(paths.points.view(np.float32).reshape(-1, 2) * 16).astype(np.int32)
        cv2.fillPoly(large, np.split(points, paths.starts[1:]), int(ink.max()), cv2.LINE_AA, 4)
    return large


def redrawn(ink: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Uint8 ink without solid blacks, at another size.

    What strokes cannot show, such as lettering and clots, is filled from its outline or, if it is soft, resampled.
    """
    if max(shape) < _LEAST_ZOOM * max(ink.shape) or not (lines := centre_lines(ink)):
        return restored(ink, shape)
    large, again, is_firm = _inked(lines, shape), _inked(lines, ink.shape), not is_soft(ink)
    miss = cv2.blur(cv2.absdiff(*(cv2.GaussianBlur(each, (3, 3), 0.7) for each in (ink, again))), (3, 3))
    missed = cv2.dilate(cv2.compare(miss, _MISS if is_firm else 0.7 * _MISS, cv2.CMP_GT), np.ones((5, 5), np.uint8))
    if not missed.any():
        return large
    if is_firm:
        # The outline of a letter's hairline is found only on a finer grid.
        finer = max(1, min(3, max(shape) / max(ink.shape) / 1.5, (_MOST_PIXELS / ink.size) ** 0.5))
        patches = redrawn_shapes(resized(ink & cv2.dilate(missed, None, iterations=3), finer), shape)
        return cv2.copyTo(patches, cv2.resize(missed, shape[::-1], interpolation=cv2.INTER_NEAREST), large)
    patches, share = fitted_to(ink, shape), cv2.resize(cv2.blur(missed, (3, 3)), shape[::-1])
    return cv2.add(cv2.multiply(patches, share, scale=1 / 255), cv2.multiply(large, ~share, scale=1 / 255))
