"""Turns the finder's odds into decisions: ink or paper. The pen sees only what is decided here."""

import cv2
import numpy as np

# Levels of blurred heat, where a certain stroke reaches about 125.
_FAINTEST, _SURE = 24, 44
_EVIDENCE = 110


def _backed(mask: np.ndarray, support: np.ndarray, needed: float) -> np.ndarray:
    """0 or 255: the connected parts of the mask whose uint8 support adds up to what is needed."""
    count, part = cv2.connectedComponents(mask)
    where = np.flatnonzero(mask > 0)
    parts = part.ravel()[where]
    enough = np.bincount(parts, support.ravel()[where], count) >= needed
    kept = np.zeros_like(mask)
    kept.ravel()[where[enough[parts]]] = 255
    return kept


def guide(heat: np.ndarray) -> np.ndarray:
    """Thin full-strength lines along the crests of the (H, W) uint8 heat.

    A faint crest is kept while it leads on from a sure one, which keeps strokes whole and drops specks.
    """
    spread = cv2.GaussianBlur(heat, (7, 7), 1.5)
    crest = cv2.subtract(heat, spread)
    band = cv2.compare(crest, 1, cv2.CMP_GT) & cv2.compare(spread, _FAINTEST, cv2.CMP_GT)
    kept = _backed(band, cv2.subtract(spread, _SURE), _EVIDENCE)
    return cv2.divide(crest, cv2.dilate(crest, None), scale=255) & kept


def solids(odds: np.ndarray) -> np.ndarray:
    """Solid blacks with clean edges, from their (H, W) uint8 odds."""
    if odds.max() < 200:
        return np.zeros_like(odds)
    kept = _backed(cv2.compare(odds, 96, cv2.CMP_GT), cv2.subtract(odds, 200), 300)
    return cv2.addWeighted(odds, 4, odds, 0, -384) & kept


def own_weight(own_ink: np.ndarray, guides: np.ndarray) -> float:
    """How heavy the picture's median line is, 0..1. The pen presses harder where a line is heavier than this."""
    stride = 1 + 2 * (guides.size > 250_000)
    along = cv2.blur(own_ink, (7, 7))[::stride, ::stride][guides[::stride, ::stride] > 220]
    return float(np.median(along)) / 255 if along.size else 0.2
