"""Holds a drawing to its reference's tone and grain."""

import cv2
import numpy as np

from linework.drawing.nib import tooth

_SLACK = 0.06  # how far the picture's own hand may show


def grained(ink: np.ndarray, grain: float) -> np.ndarray:
    """The uint8 ink, catching on the paper's tooth. `grain` is the spread that this gives, as a share of the tone."""
    if not grain:
        return ink
    catch = cv2.convertScaleAbs(tooth(0, 0, ink.shape), alpha=grain * 128 / 40, beta=128 * (1 - grain * 128 / 40))
    return cv2.multiply(ink, catch, scale=1 / 128)


def toned(ink: np.ndarray, drawn: float, tone: float) -> np.ndarray:
    """The uint8 ink, with its median stroke levelled from the tone drawn towards this one. Paper and black stay."""
    drawn = min(drawn, 0.99)
    wanted = np.clip(drawn, tone * (1 - _SLACK), tone * (1 + _SLACK))
    return cv2.LUT(ink, np.rint(np.interp(np.arange(256) / 255, (0, drawn, 1), (0, wanted, 1)) * 255).astype(np.uint8))
