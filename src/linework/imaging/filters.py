"""Small filters on a picture's light and edges."""

import cv2
import numpy as np


def blurred(plane: np.ndarray, sigma: float) -> np.ndarray:
    """A float32 Gaussian blur, with a shorter kernel than OpenCV would choose."""
    return cv2.GaussianBlur(np.asarray(plane, np.float32), (2 * round(2.6 * sigma) + 1,) * 2, sigma)


def sharpened(cover: np.ndarray, gain: float, edge: float = 128) -> np.ndarray:
    """Uint8 coverage whose soft edge is `gain` times narrower, and lies where it had this level."""
    return cv2.addWeighted(cover, gain, cover, 0, 128 - gain * edge)


def log_light(grey: np.ndarray, floor: float) -> np.ndarray:
    """Uint8 brightness on a scale where a ratio counts the same in shade as in light, down to about `floor`."""
    return cv2.LUT(grey, np.log(np.arange(256, dtype=np.float32) + np.float32(floor)))


def edge_strength(colour: np.ndarray) -> np.ndarray:
    """(H, W) uint8: the colour gradient, against the strongest nearby."""
    smooth = cv2.GaussianBlur(colour, (5, 5), 1.1)
    x, y = (cv2.convertScaleAbs(cv2.Sobel(smooth, cv2.CV_16S, axis, 1 - axis), alpha=0.4) for axis in (0, 1))
    slope = cv2.transform(cv2.addWeighted(cv2.max(x, y), 1, cv2.min(x, y), 0.4, 0), np.full((1, 3), 0.4))
    return cv2.divide(slope, cv2.add(cv2.blur(cv2.dilate(slope, np.ones((9, 9), np.uint8)), (5, 5)), 6), scale=255)
