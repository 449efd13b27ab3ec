"""The two classic line filters that every report has beside ours. Each takes RGB and gives uint8 lines on white."""

import cv2
import numpy as np

from linework.imaging.resizing import resized


def _at_usual_size(colour: np.ndarray) -> np.ndarray:
    """Their fixed kernels suit a long side of 512 to 1024 px."""
    long = max(colour.shape[:2])
    return resized(colour, min(max(long, 512), 1024) / long)


def canny(colour: np.ndarray) -> np.ndarray:
    return ~cv2.Canny(_at_usual_size(colour), 100, 200)


def xdog(colour: np.ndarray) -> np.ndarray:
    """Winnemöller's extended difference of Gaussians."""
    light = cv2.cvtColor(_at_usual_size(colour), cv2.COLOR_RGB2GRAY) / np.float32(255)
    centre, surround = (cv2.GaussianBlur(light, (0, 0), sigma) for sigma in (0.8, 1.28))
    darker = (0.98 * surround - centre).clip(0)
    return cv2.convertScaleAbs(1 - np.tanh(30 * darker), alpha=255)


FILTERS = {"canny": canny, "xdog": xdog}
