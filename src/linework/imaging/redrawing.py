"""Enlarges a drawing by tracing its strokes and inking them again, so that no pixel shows."""

import cv2
import numpy as np

from linework.imaging.resizing import restored
from linework.imaging.strokes.centre_lines import CentreLines, centre_lines
from linework.imaging.strokes.paths import Paths
from linework.imaging.strokes.rasterising import rasterise

_LEAST_ZOOM = 1.4  # below this, resampling is as sharp
_FIRM, _MOST_FAINT = 150, 0.3  # the darkness of a firm stroke, and the share of a firm drawing's ink that is fainter
_MISS = 52  # the mean difference in grey levels from which a place is not made of strokes
_MITRE_LIMIT = 2


def is_soft(ink: np.ndarray) -> bool:
    """Whether much of the uint8 ink is grain or soft tone, which strokes and flat shapes cannot show."""
    faint = ink & cv2.compare(cv2.dilate(ink, np.ones((3, 3), np.uint8)), _FIRM, cv2.CMP_LT)
    return bool(cv2.sumElems(faint)[0] > _MOST_FAINT * cv2.sumElems(ink)[0])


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


def redrawn(ink: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Uint8 ink without solid blacks, at another size. Lettering, clots and soft tone are resampled instead."""
    if max(shape) < _LEAST_ZOOM * max(ink.shape) or is_soft(ink) or not (lines := centre_lines(ink)):
        return restored(ink, shape)
    large, again = _inked(lines, shape), _inked(lines, ink.shape)
    miss = cv2.absdiff(*(cv2.GaussianBlur(each, (3, 3), 0.7) for each in (ink, again)))
    missed = cv2.dilate(cv2.compare(cv2.blur(miss, (3, 3)), _MISS, cv2.CMP_GT), np.ones((5, 5), np.uint8))
    if missed.any():
        cv2.copyTo(restored(ink, shape), cv2.resize(missed, shape[::-1], interpolation=cv2.INTER_NEAREST), large)
    return large
