"""Matches a drawing to its reference's tone and grain, and keeps broad strokes from merging."""

import cv2
import numpy as np

from linework.imaging.components import hysteresis
from linework.imaging.texture import paper_texture

_BROAD = (2.8, 3.4)  # in working pixels
_SLACK = 0.06  # how far the tone may differ from the reference's


def grained(ink: np.ndarray, grain: float) -> np.ndarray:
    """The uint8 ink, modulated by the paper texture. `grain` is the resulting spread, as a share of the tone."""
    if not grain:
        return ink
    gain = grain * 128 / 40
    catch = cv2.convertScaleAbs(paper_texture(0, 0, ink.shape), alpha=gain, beta=128 * (1 - gain))
    return cv2.multiply(ink, catch, scale=1 / 128)


def toned(ink: np.ndarray, drawn: float, tone: float) -> np.ndarray:
    """The uint8 ink, with its median stroke moved from the `drawn` tone towards `tone`. Paper and black stay."""
    drawn = min(drawn, 0.99)
    wanted = np.clip(drawn, tone * (1 - _SLACK), tone * (1 + _SLACK))
    return cv2.LUT(ink, np.rint(np.interp(np.arange(256) / 255, (0, drawn, 1), (0, wanted, 1)) * 255).astype(np.uint8))


def unclotted(ink: np.ndarray, centre_lines: np.ndarray, width: float) -> np.ndarray:
    """The uint8 ink of a broad pen, thinned where strokes run close so that paper shows between them."""
    if not (strength := float(np.interp(width, _BROAD, (0, 1)))):
        return ink
    paper = cv2.compare(centre_lines, 150, cv2.CMP_LT)
    away = cv2.GaussianBlur(cv2.distanceTransform(paper, cv2.DIST_L2, 3), (3, 3), 0)
    # Beside a lone stroke the distance keeps growing; between two it peaks at half the gap.
    room = cv2.dilate(away, np.ones((2 * round(0.6 * width) + 1,) * 2, np.uint8))
    cover = cv2.addWeighted(room, 0.55 * 255, away, -255, 190, dtype=cv2.CV_8U)
    # A short cut would only part a stroke's end from the line that it meets, and let a bucket fill leak.
    cut = cv2.subtract(ink, cover)
    long = hysteresis(cv2.compare(cut, 60, cv2.CMP_GT), cut, 255 * 0.35 * width**2)
    return cv2.addWeighted(ink, 1, cut & cv2.dilate(long, None), -strength, 0)
