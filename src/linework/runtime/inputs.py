"""What the pen network is told about a style, in drawing and in training alike."""

from functools import cache

import cv2
import numpy as np

THINNEST, THICKEST = 1.1, 7.0  # the stroke widths that the pen can draw, in its own pixels
SETTINGS = 4
_TOOTH_SIDE = 512


def nib(width: float, tone: float, swell: float, own_weight: float) -> np.ndarray:
    """(SETTINGS,) float32, each about -2..2. See `Measures` and `tracing.own_weight`."""
    settings = [
        np.log(width / 2.2) * 2,
        (tone - 0.75) * 5,
        min(swell, 1.8) * 2.5 - 1.7,
        np.log(own_weight + 0.03) * 1.6 + 2.2,
    ]
    return np.array(settings, np.float32)


@cache
def _tooth() -> np.ndarray:
    noise = np.random.RandomState(0).standard_normal((_TOOTH_SIDE, _TOOTH_SIDE)).astype(np.float32)
    soft = cv2.GaussianBlur(np.pad(noise, 4, "wrap"), (0, 0), 0.6)[4:-4, 4:-4]
    return (128 + soft * (40 / soft.std())).clip(0, 255).astype(np.uint8)


def tooth(top: int, left: int, shape: tuple[int, ...]) -> np.ndarray:
    """A window on the paper's grain, uint8 with mean 128 and spread 40. It depends on position alone."""
    rolled = np.roll(_tooth(), (-top, -left), (0, 1))
    return np.tile(rolled, (-(-shape[0] // _TOOTH_SIDE), -(-shape[1] // _TOOTH_SIDE)))[: shape[0], : shape[1]]
