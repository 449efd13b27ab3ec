"""Finds fine dark lines and locks of hair with a flow-based difference of Gaussians (Kang, Lee and Chui, 2007)."""

import cv2
import numpy as np

from linework.imaging.filters import blurred, log_light
from linework.imaging.orientation import line_integral_convolution, orientation_field, structure_tensor

_LEAST_HAIR = 60 * 60  # in pixels
_GAIN = np.interp(np.arange(256), (2, 10), (0, 1800)).astype(np.float32)  # by the contrast, in grey levels


def valleys(grey: np.ndarray, reaches: tuple[int, ...] = (4,)) -> np.ndarray:
    """Uint8 ink along dark lines, combed this far along them. A lone faint one counts for more than one among many."""
    light = blurred(log_light(grey, 0.3 * float(np.percentile(grey[::4, ::4], 80)) + 20), 0.85)
    structure = structure_tensor(cv2.pyrDown(light), 1.3, 7)
    structure = blurred(structure / cv2.sqrt(structure[..., 0] + structure[..., 2] + 1e-3)[..., None], 3)
    coherence, angle = orientation_field(cv2.resize(structure, grey.shape[::-1]))
    depth = blurred(blurred(light, 1.3) - light, 0.9)
    for reach in reaches:
        depth = line_integral_convolution(depth, reach * cv2.sqrt(coherence), angle)
    # A step of two or three grey levels in the dark is only a block of a compressed file.
    contrast = cv2.blur(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)), (3, 3))
    depth *= cv2.LUT(contrast, _GAIN) / cv2.sqrt(2.4 * cv2.blur(np.abs(depth), (31, 31)) + 0.003)
    return depth.clip(0, 200).astype(np.uint8)


def with_locks(ink: np.ndarray, grey: np.ndarray, hair: np.ndarray) -> np.ndarray:
    """The ink, with long strokes in place of its short ones well inside the mask of hair. All are uint8."""
    x, y, width, height = cv2.boundingRect(cv2.compare(hair, 130, cv2.CMP_GT))
    if width * height < _LEAST_HAIR:
        return ink
    box, combed = np.s_[y : y + height, x : x + width], ink.copy()
    share = ((hair[box] - np.float32(130)) / 90).clip(0, 1)
    combed[box] = ink[box] * (1 - share) + valleys(grey[box], (4, 8, 11)) * share
    return combed
