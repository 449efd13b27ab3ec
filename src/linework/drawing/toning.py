"""Holds a drawing to its reference's tone and grain, and keeps the picture's own hand where that suits."""

import cv2
import numpy as np

from linework.drawing.measuring import Measures
from linework.drawing.nib import tooth
from linework.drawing.tracing import own_weight

_SLACK = 0.06  # how far the picture's own hand may show


def with_own_hand(ink: np.ndarray, own_ink: np.ndarray, guides: np.ndarray, weight: float) -> np.ndarray:
    """Where the picture's own lines are about as heavy as the pen's, half of their fine shape is kept."""
    share = float(np.interp(abs(np.log((weight + 1e-3) / (own_weight(ink, guides) + 1e-3))), (0.25, 0.5), (0.5, 0)))
    if not share:
        return ink
    own = cv2.addWeighted(own_ink, 1.2, own_ink, 0, -0.2 * 255)  # without its haze
    near = cv2.compare(cv2.dilate(ink, None), 40, cv2.CMP_GT)
    return cv2.addWeighted(ink, 1 - share, own & near, share, 0)


def grained(ink: np.ndarray, grain: float) -> np.ndarray:
    """The uint8 ink, catching on the paper's tooth. `grain` is the spread that this gives, as a share of the tone."""
    if not grain:
        return ink
    catch = cv2.convertScaleAbs(tooth(0, 0, ink.shape), alpha=grain * 128 / 40, beta=128 * (1 - grain * 128 / 40))
    return cv2.multiply(ink, catch, scale=1 / 128)


def toned(ink: np.ndarray, measures: Measures, tone: float) -> np.ndarray:
    """The uint8 ink, levelled so that its median stroke has this tone. Paper and full black stay as they are."""
    drawn = min(measures.tone * measures.darkness, 0.99)
    wanted = np.clip(drawn, tone * (1 - _SLACK), tone * (1 + _SLACK))
    return cv2.LUT(ink, np.rint(np.interp(np.arange(256) / 255, (0, drawn, 1), (0, wanted, 1)) * 255).astype(np.uint8))
