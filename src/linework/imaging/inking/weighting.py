"""Ranks strokes from light to heavy, and gives each rank the weight that a reference's strokes have at that rank."""

from collections.abc import Sequence

import cv2
import numpy as np

from linework.imaging.measuring import WEIGHT_RANKS
from linework.imaging.resizing import halved, size_of

_LINE_MASS = 1.5  # the ink across a centre line, in pixels
_ON_LINE = 110  # at half size
_ALIKE = 5  # a difference in score, in fiftieths, that is mostly noise
_CONTRAST, _ROOM = 0.4, 0.6  # how much each counts beside the picture's own line weight


def own_masses(own_ink: np.ndarray, centre_lines: np.ndarray) -> tuple[np.ndarray, float]:
    """The width times the darkness of the picture's own lines, in pixels: float32 at half size, and their median.

    Both planes are uint8. The ink is divided by the length of line nearby, so that crowding does not raise it.
    """
    lines = halved(centre_lines)
    ink, length = (cv2.GaussianBlur(each.astype(np.float32), (7, 7), 1.7) for each in (halved(own_ink), lines))
    masses = _LINE_MASS * (ink + 1) / (length + 4)
    return masses, float(np.median(along)) if (along := masses[lines > _ON_LINE]).size else 1.0


def stroke_spacing(centre_lines: np.ndarray) -> np.ndarray:
    """Uint8 at half size: how many quarters of a pixel apart the strokes lie around each place."""
    lines = halved(centre_lines)
    reach = 2 * round(size_of(lines.shape) / 110) + 3
    density = cv2.blur(cv2.blur(lines, (reach, reach)), (reach, reach))
    # A junction or a corner is no crowd, and a stroke's end has no more room than its middle.
    density = cv2.max(cv2.morphologyEx(density, cv2.MORPH_OPEN, np.ones((reach + 2,) * 2, np.uint8)), 185 / reach)
    spacing = 255 * _LINE_MASS / (np.arange(256) + 1)
    # A lone stroke crowds itself, as if it had neighbours two reaches away.
    spacing /= np.maximum(1 - (spacing / (2.3 * reach)) ** 4, 0.4)
    return cv2.LUT(density, np.uint8(np.minimum(4 * spacing, 255)))


def stroke_ranks(colour: np.ndarray, masses: np.ndarray, centre_lines: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Uint8 at half size, from 0 for the lightest stroke to 255 for the heaviest, with ranks about equally common.

    A stroke ranks high if the picture's own line is heavy, if it parts two colours, and if it has room around it.
    """
    lines = halved(centre_lines)
    if not (on_line := lines > _ON_LINE).any():
        return np.full_like(lines, 128)
    flat = cv2.medianBlur(halved(halved(colour)), 3)  # without its lines
    step = cv2.transform(cv2.morphologyEx(flat, cv2.MORPH_GRADIENT, None), np.full((1, 3), 1 / 3))
    contrast, levels = cv2.resize(cv2.blur(step, (5, 5)), lines.shape[::-1]), np.arange(256, dtype=np.float32)
    score = cv2.log(masses) + cv2.LUT(contrast, _CONTRAST * np.log(levels + 25))
    score += cv2.LUT(spacing, _ROOM * np.log(levels + 16))
    steps = cv2.addWeighted(score, 50, score, 0, 128 - 50 * float(score[on_line].mean()), dtype=cv2.CV_8U)
    # The histogram is blurred, so that strokes that hardly differ stay near the middle rank.
    counts = cv2.GaussianBlur(np.bincount(steps[on_line], minlength=256) * 1.0, (1, 0), 1, sigmaY=_ALIKE).ravel()
    return cv2.LUT(steps, np.uint8((np.cumsum(counts) - counts / 2) / counts.sum() * 255))


def weights_at(ranks: np.ndarray, weights: Sequence[float]) -> np.ndarray:
    """For ranks in 0..1, from a reference's `Measures.weights`."""
    return np.exp(np.interp(ranks, WEIGHT_RANKS, np.log(weights)))


def pressed(weights: np.ndarray, tone: float) -> np.ndarray:
    """The darkness of strokes of these weights. A pale pen is darker where it presses, and a black one stays black."""
    return (tone * weights ** min(0.7, 1.6 * (1 - tone))).clip(0, 1)
