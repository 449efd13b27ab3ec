"""Applies the controls to a finished drawing, for models that do not take them as inputs."""

import cv2
import numpy as np

from linework.controls import Controls
from linework.imaging.measuring import sampled

_STEPS = [cv2.getStructuringElement(shape, (3, 3)) for shape in (cv2.MORPH_CROSS, cv2.MORPH_RECT)]  # in turn: round


def widened(ink: np.ndarray, pixels: float) -> np.ndarray:
    """Each stroke grows by this much on either side, or shrinks. A stroke too thin to shrink gets lighter."""
    whole, part = divmod(abs(pixels), 1)
    start, grow = ink, cv2.dilate if pixels > 0 else cv2.erode
    for step in range(int(whole)):
        ink = grow(ink, _STEPS[step % 2])
    ink = cv2.addWeighted(ink, 1 - part, grow(ink, _STEPS[int(whole) % 2]), part, 0)
    return cv2.max(ink, start // 5)


def _detailed(ink: np.ndarray, detail: float) -> np.ndarray:
    """Less detail drops the faintest marks, and more darkens them."""
    levels = np.arange(256) / max(int(ink.max()), 1)
    if detail > 0.5:
        return cv2.LUT(ink, np.rint(levels.clip(0, 1) ** (1.5 - detail) * ink.max()).astype(np.uint8))
    cut = 1.6 * (0.5 - detail)
    kept = np.interp(levels, (0.8 * cut, cut), (0, 255)).astype(np.uint8)
    return cv2.multiply(ink, cv2.LUT(cv2.dilate(ink, np.ones((5, 5), np.uint8)), kept), scale=1 / 255)


def retouched(ink: np.ndarray, controls: Controls, shape: tuple[int, ...]) -> np.ndarray:
    """The uint8 ink with the width and detail asked for. `shape` is the size at which it will be shown."""
    if controls.detail != Controls.detail:
        ink = _detailed(ink, controls.detail)
    if (controls.line_px or controls.width != 1) and (measures := sampled(ink)):
        zoom = (ink.size / (shape[0] * shape[1])) ** 0.5
        wanted = controls.line_px * zoom if controls.line_px else measures.width * controls.width
        ink = widened(ink, min(wanted - measures.width, max(ink.shape)) / 2)
    return ink
