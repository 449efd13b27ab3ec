"""For an artist who draws with one even pen: turns a network's tentative scratches into long, sure strokes."""

from collections.abc import Mapping

import cv2
import numpy as np

from linework.imaging import orientation
from linework.imaging.measuring import measure
from linework.imaging.ridges import inked_ridges
from linework.runtime.kinds import PEN_KEYS

_PASSES, _REACH, _FLOW = 4, 6.0, 4.0  # of combing: how often, how far in pixels, and the scale of its directions
_KEPT = (0.12, 0.4)
_MOST_FAINT, _WIDEST = 0.1, 4.0


def even_pen(inks: list[np.ndarray], zoom: float) -> dict[str, float]:
    """The facts of the pen in these uint8 drawings, at this zoom; none if they have shading, solids or swell."""
    page = np.vstack([np.pad(ink, ((0, 4), (0, max(each.shape[1] for each in inks) - ink.shape[1]))) for ink in inks])
    page = page / np.float32(255)
    if not (measures := measure(page)) or measures.solids > 0.05 or measures.width * zoom > _WIDEST:
        return {}
    darkness = measures.darkness * measures.tone
    faint = page[cv2.dilate(page, np.ones((5, 5), np.uint8)) < 0.6 * darkness].sum() / page.sum()
    amount = measures.width * zoom * darkness  # of ink, which a hairline keeps by being lighter
    pen = (max(1.0, amount / measures.darkness), min(measures.darkness, amount))
    return dict(zip(PEN_KEYS, pen, strict=True)) if faint < _MOST_FAINT and measures.swell < 0.5 else {}


def _smoothed_along_strokes(ink: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The ink averaged along its own flow, which joins scratches that lie in a row and irons out their tremor."""
    for _ in range(_PASSES):
        agreement, angle = orientation.orientation_field(
            orientation.structure_tensor(cv2.GaussianBlur(ink, (0, 0), 0.8), _FLOW)
        )
        ink = orientation.line_integral_convolution(ink, _REACH * freedom * agreement**0.7, angle)
    return ink


def firmed(
    ink: np.ndarray, config: Mapping[str, float], delicate: np.ndarray | None = None, zoom: float = 1
) -> np.ndarray:
    """Uint8 ink in and out, unchanged if the facts hold no pen. `zoom` scales the pen.

    Where the (H, W) float32 `delicate` is 1, as in eyes, marks keep their exact shape. Without it, sure marks do.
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
