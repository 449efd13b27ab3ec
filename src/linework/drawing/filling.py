"""Turns the finder's odds of solid black into areas that are filled or left as a whole."""

import cv2
import numpy as np

from linework.drawing.tracing import backed

_LIKELY, _FILLED, _CERTAIN = 60, 115, 215
_SMALLEST_HOLE = 60
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def solids(odds: np.ndarray, guides: np.ndarray) -> np.ndarray:
    """(H, W) uint8 ink from uint8 odds. The guide lines are the walls between areas."""
    if odds.max() < 160:
        return np.zeros_like(odds)
    lines = cv2.compare(guides, 100, cv2.CMP_GT)
    smooth = cv2.GaussianBlur(odds, (5, 5), 1.2)
    areas = backed(cv2.compare(smooth, _LIKELY, cv2.CMP_GT) & ~lines, smooth, 400, above=_FILLED, connectivity=4)
    # Reach the outline, so that no paper shows between it and the solid.
    between = cv2.morphologyEx(areas | lines, cv2.MORPH_CLOSE, _DISC) & cv2.dilate(areas, _DISC)
    # Glints and light strands, which the finder is sure are open, stay open.
    body = (areas | between) & (cv2.compare(odds, 25, cv2.CMP_GT) | lines)
    body = cv2.medianBlur(body, 5)
    holes = ~body & ~backed(~body, np.ones_like(odds), _SMALLEST_HOLE, connectivity=4)
    body = cv2.GaussianBlur(body | (holes & cv2.compare(odds, 25, cv2.CMP_GT)), (3, 3), 0.6)
    # Where the finder is certain, its own edge is finer than this one: it has the tips of hair and lashes.
    tips = cv2.dilate(cv2.compare(odds, _CERTAIN, cv2.CMP_GT), None) & cv2.dilate(body, _DISC, iterations=3)
    return cv2.max(body, cv2.addWeighted(odds, 2, odds, 0, -128) & tips)
