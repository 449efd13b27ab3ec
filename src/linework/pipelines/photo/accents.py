"""Filters for accents, the small dark shapes that make a face. Each gives a uint8 map, with their edges at 128."""

import cv2
import numpy as np

from linework.imaging.components import hysteresis
from linework.imaging.filters import blurred, log_light


def detailed(accents: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The accents at a larger picture's size, with its hairs in the brows and its glints in the eyes."""
    light = blurred(log_light(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), 25), 0.8)
    large = blurred(cv2.resize(accents, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC), 1)
    fine = ((blurred(light, 2.6) - light) * 4.5).clip(-1, 0.6) * blurred(large, 2).clip(0, 130)
    return cv2.addWeighted(large, 0.82, fine, 1.3, 0, dtype=cv2.CV_8U)


def around_teeth(picture: np.ndarray, mouth: np.ndarray) -> np.ndarray:
    """The dark gaps of a mouth, which shape the teeth and the corners of a smile. The inker draws only the lips."""
    light = blurred(log_light(picture[..., 1].copy(), 22), 0.7)  # teeth stand out from lips most in green
    depth = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones((len(picture) // 36 | 1,) * 2, np.uint8))
    depth = (0.7 * depth + 1.2 * (blurred(light, 2) - light)) * (mouth > 0)
    return as_accents(depth / max(0.2, 0.36 * float(depth.max())), 100)


def darkest_shapes(picture: np.ndarray, inside: np.ndarray, least_depth: float) -> np.ndarray:
    """As accents. In an animal's face they are nearly always the eyes, the nose and the mouth."""
    value = np.maximum.reduce(cv2.split(picture))  # so that a black nose stands out from red fur
    light = blurred(log_light(value, 0.25 * cv2.mean(value, inside // 128)[0] + 8), 0.9)
    ground = blurred(cv2.morphologyEx(light, cv2.MORPH_CLOSE, np.ones((41, 41))), 4)
    depth = 0.75 * ground + 0.5 * blurred(light, 9) + 0.4 * blurred(light, 2.5) - 1.65 * light
    depth *= np.minimum(inside / np.float32(0.85 * inside.max() + 1), 1) ** 0.8
    usual, deepest = np.percentile(depth[inside >= inside.max() / 2], (94, 99))
    return as_accents(depth / max(least_depth, float(usual), 0.56 * float(deepest)), 250)


def as_accents(depth: np.ndarray, evidence: float) -> np.ndarray:
    """A uint8 map of the shapes where the float32 depth is above 1, less those too small or faint for this evidence."""
    levels = cv2.convertScaleAbs(depth.clip(0), alpha=50)
    kept = cv2.dilate(hysteresis(cv2.compare(levels, 50, cv2.CMP_GT), levels, evidence, 50), None)
    return cv2.addWeighted(depth, 560, depth, 0, 128 - 560, dtype=cv2.CV_8U) & kept
