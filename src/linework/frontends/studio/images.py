"""Cuts, reduces and encodes the pictures that the page shows."""

import cv2
import numpy as np

from linework.imaging.resizing import resized

_TO_OPENCV = {3: cv2.COLOR_RGB2BGR, 4: cv2.COLOR_RGBA2BGRA}
_TINT = (255, 90, 120)


def reduced(pixels: np.ndarray, zoom: float) -> np.ndarray:
    """Never enlarges. Blurred halvings come first, since they are quick and keep a screen's dots from making moire."""
    while zoom < 0.3 and min(pixels.shape[:2]) > 1000:
        pixels, zoom = cv2.pyrDown(pixels), 2 * zoom
    return resized(pixels, min(1, zoom))


def fitted(pixels: np.ndarray, side: int) -> np.ndarray:
    return reduced(pixels, side / max(pixels.shape[:2]))


def region(pixels: np.ndarray, box: tuple[float, float, float, float], side: int) -> np.ndarray:
    """The box is left, top, right and bottom, as shares of the width and height. It holds at least a pixel."""
    height, width = pixels.shape[:2]
    left, top, right, bottom = np.rint(np.multiply(box, (width, height) * 2)).astype(int)
    left, top = min(left, width - 1), min(top, height - 1)
    return fitted(pixels[top : max(bottom, top + 1), left : max(right, left + 1)], side)


def erased_overlay(colour: np.ndarray, mask: np.ndarray, side: int) -> np.ndarray:
    """RGBA: a tinted ghost of the picture wherever the mask leaves it bare, so that there is something to aim at."""
    mask = fitted(mask, side)
    colour = cv2.resize(fitted(colour, side), mask.shape[::-1])
    tinted = cv2.addWeighted(colour, 0.6, np.full_like(colour, _TINT), 0.4, 0)
    return np.dstack([tinted, ~mask // 2])


def encoded(pixels: np.ndarray, suffix: str = ".png") -> bytes:
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, _TO_OPENCV[pixels.shape[2]])
    return cv2.imencode(suffix, pixels)[1].tobytes()
