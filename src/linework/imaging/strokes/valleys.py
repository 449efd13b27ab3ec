"""Filters for what an inker would mark in a photo: dark lines, the dark sides of edges, and the edges themselves."""

import cv2
import numpy as np

from linework.imaging.orientation import line_integral_convolution, orientation_field, structure_tensor

_GAIN = np.interp(np.arange(256), (2, 10), (0, 9)).astype(np.float32)  # by the contrast, in grey levels
_LEAST_HAIR = 60 * 60  # in pixels


def blurred(plane: np.ndarray, sigma: float) -> np.ndarray:
    """A float32 Gaussian blur, with a shorter kernel than OpenCV would choose."""
    return cv2.GaussianBlur(np.asarray(plane, np.float32), (2 * round(2.6 * sigma) + 1,) * 2, sigma)


def log_light(grey: np.ndarray, floor: float) -> np.ndarray:
    """Uint8 brightness on a scale where a ratio counts the same in shade as in light, down to about `floor`."""
    return cv2.LUT(grey, np.log(np.arange(256, dtype=np.float32) + np.float32(floor)))


def valleys(grey: np.ndarray, hair: np.ndarray) -> np.ndarray:
    """(H, W) float32: a flow-based difference of Gaussians (Kang, Lee and Chui, 2007), above 0 along dark lines.

    It is divided by the root of the contrast around it, so that a lone faint line counts for more than one in texture.
    Within the uint8 mask of `hair` it is broader and is smoothed much further, which gives locks in place of fuzz.
    """
    light = blurred(log_light(grey, 0.3 * float(np.percentile(grey[::4, ::4], 80)) + 12), 0.85)
    half = cv2.pyrDown(light)
    difference, structure = blurred(light, 1.3) - light, structure_tensor(half, 1.3, 7)
    # Smooth forms and blurred things have no fine lines, so there a broader filter is added.
    smoothness = 0.003 / (0.003 + cv2.blur(np.abs(difference[::2, ::2]), (11, 11)))
    difference += cv2.resize((blurred(half, 1.4) - half) * smoothness**2, grey.shape[::-1], None, 0, 0, cv2.INTER_CUBIC)
    coherence, angle = orientation_field(cv2.resize(structure, grey.shape[::-1]))
    depth = line_integral_convolution(difference, 3.6 * coherence, angle)
    x, y, width, height = cv2.boundingRect(cv2.compare(hair, 100, cv2.CMP_GT))
    if width * height > _LEAST_HAIR:
        box = np.s_[y : y + height, x : x + width]
        part = structure[y // 2 : (y + height + 1) // 2, x // 2 : (x + width + 1) // 2]
        part = blurred(part / cv2.sqrt(part[..., 0] + part[..., 2] + 1e-3)[..., None], 3)
        coherence, angle = orientation_field(cv2.resize(part, (width, height)))
        locks = blurred(depth[box], 0.9)
        for reach in (8, 11):
            locks = line_integral_convolution(locks, reach * cv2.sqrt(coherence), angle)
        depth[box] += (2.4 * locks - depth[box]) * ((hair[box] - np.float32(100)) / 100).clip(0, 0.9)
    # Strokes gather in the shadows, which lets the larger forms show through texture.
    small = cv2.pyrDown(cv2.pyrDown(half))
    shade = cv2.resize((1 + 0.9 * (blurred(small, 5) - small)).clip(0.75, 1.35), grey.shape[::-1])
    # A step of two or three grey levels in the dark is only a block of a compressed file.
    contrast = cv2.blur(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)), (3, 3))
    return depth * shade * cv2.LUT(contrast, _GAIN) / cv2.sqrt(cv2.blur(np.abs(depth), (31, 31)) + 0.003)


def edge_strength(colour: np.ndarray) -> np.ndarray:
    """(H, W) uint8: the colour gradient, against the strongest nearby."""
    smooth = cv2.GaussianBlur(colour, (5, 5), 1.1)
    x, y = (cv2.convertScaleAbs(cv2.Sobel(smooth, cv2.CV_16S, axis, 1 - axis), alpha=0.4) for axis in (0, 1))
    slope = cv2.transform(cv2.addWeighted(cv2.max(x, y), 1, cv2.min(x, y), 0.4, 0), np.full((1, 3), 0.4))
    return cv2.divide(slope, cv2.add(cv2.blur(cv2.dilate(slope, np.ones((9, 9), np.uint8)), (5, 5)), 6), scale=255)
