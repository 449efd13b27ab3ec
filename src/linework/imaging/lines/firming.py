"""Turns a network's faint, broken marks into long strokes, for an artist who uses one even pen."""

from collections.abc import Mapping

import cv2
import numpy as np

from linework.imaging.lines.ridges import inked_ridges
from linework.imaging.measuring import measure
from linework.imaging.orientation import line_integral_convolution, orientation_field, structure_tensor
from linework.runtime.kinds import PEN_KEYS

_PASSES, _REACH, _FLOW = 4, 6.0, 4.0  # of smoothing: how often, how far, and the orientation field's scale
_KEPT = (0.12, 0.4)
_MOST_FAINT, _WIDEST = 0.1, 4.0


def even_pen(inks: list[np.ndarray], zoom: float) -> dict[str, float]:
    """The pen's config for these uint8 drawings at this zoom; empty if they have shading, solids or swell."""
    page = np.vstack([np.pad(ink, ((0, 4), (0, max(each.shape[1] for each in inks) - ink.shape[1]))) for ink in inks])
    page = page / np.float32(255)
    if not (measures := measure(page)) or measures.solids > 0.05 or measures.width * zoom > _WIDEST:
        return {}
    darkness = measures.darkness * measures.tone
    faint = page[cv2.dilate(page, np.ones((5, 5), np.uint8)) < 0.6 * darkness].sum() / page.sum()
    amount = measures.width * zoom * darkness  # a hairline keeps its amount of ink by being lighter
    pen = (max(1.0, amount / measures.darkness), min(measures.darkness, amount))
    return dict(zip(PEN_KEYS, pen, strict=True)) if faint < _MOST_FAINT and measures.swell < 0.5 else {}


def _smoothed_along_strokes(ink: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The ink averaged along its strokes, which joins marks that lie in a row and removes their jitter."""
    for _ in range(_PASSES):
        agreement, angle = orientation_field(structure_tensor(cv2.GaussianBlur(ink, (0, 0), 0.8), _FLOW))
        ink = line_integral_convolution(ink, _REACH * freedom * agreement**0.7, angle)
    return ink


def firmed(
    ink: np.ndarray, config: Mapping[str, float], delicate: np.ndarray | None = None, zoom: float = 1
) -> np.ndarray:
    """Uint8 ink in and out, unchanged if the config holds no pen. `zoom` scales the pen.

    Marks keep their exact shape where the (H, W) float32 `delicate` is 1, as in eyes. Without it, strong marks do.
    """
    if not all(name in config for name in PEN_KEYS):
        return ink
    width, darkness = (config[name] for name in PEN_KEYS)
    marks = ink / np.float32(255 * darkness)
    peak = cv2.dilate(marks, np.ones((5, 5), np.uint8))
    sure = np.interp(cv2.blur(peak, (7, 7)), (0.55, 0.9), (0, 1)).astype(np.float32)
    delicate = cv2.blur(cv2.dilate(sure, np.ones((5, 5), np.uint8)), (5, 5)) if delicate is None else delicate
    strokes = inked_ridges(_smoothed_along_strokes(marks, (1 - 2 * delicate).clip(0) * (1 - 0.6 * sure)), width, zoom)
    exact = marks * np.interp(peak, _KEPT, (0, 1)) / peak.clip(0.6, 1)
    return cv2.convertScaleAbs(strokes + (exact - strokes) * (2 * delicate - 1).clip(0), alpha=255 * darkness)
