"""The grain of paper, as fixed noise."""

from functools import cache

import cv2
import numpy as np

_TILE_SIDE = 512


@cache
def _paper_tile() -> np.ndarray:
    noise = np.random.RandomState(0).standard_normal((_TILE_SIDE, _TILE_SIDE)).astype(np.float32)
    soft = cv2.GaussianBlur(np.pad(noise, 4, "wrap"), (0, 0), 0.6)[4:-4, 4:-4]
    return (128 + soft * (40 / soft.std())).clip(0, 255).astype(np.uint8)


def paper_texture(top: int, left: int, shape: tuple[int, ...]) -> np.ndarray:
    """A window on the paper texture, uint8 with mean 128 and spread 40. It depends only on position."""
    rolled = np.roll(_paper_tile(), (-top, -left), (0, 1))
    return np.tile(rolled, (-(-shape[0] // _TILE_SIDE), -(-shape[1] // _TILE_SIDE)))[: shape[0], : shape[1]]


def grained(ink: np.ndarray, grain: float) -> np.ndarray:
    """The uint8 ink, modulated by the paper texture. `grain` is the resulting spread, as a share of the tone."""
    if not grain:
        return ink
    gain = grain * 128 / 40
    catch = cv2.convertScaleAbs(paper_texture(0, 0, ink.shape), alpha=gain, beta=128 * (1 - gain))
    return cv2.multiply(ink, catch, scale=1 / 128)
