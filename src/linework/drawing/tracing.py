"""Turns the finder's odds into decisions: ink or paper. The pen sees only what is decided here."""

import cv2
import numpy as np

# Levels of blurred heat, where a certain stroke reaches about 125.
_FAINTEST, _SURE = 24, 44
_EVIDENCE = 110
_SHARP, _DOUBT_BLUR, _CREST = (110, 190), 1.4, 1
_LIKELY, _FILLED = 70, 135


def _backed(mask: np.ndarray, support: np.ndarray, needed: float, above: int = 0, connectivity: int = 8) -> np.ndarray:
    """0 or 255: the connected parts of the mask whose support, counted from `above`, adds up to what is needed."""
    count, part = cv2.connectedComponents(mask, connectivity=connectivity)
    where = np.flatnonzero(mask > 0)
    parts = part.ravel()[where]
    enough = np.bincount(parts, support.ravel()[where].astype(np.int16) - above, count) >= needed
    kept = np.zeros_like(mask)
    kept.ravel()[where[enough[parts]]] = 255
    return kept


def _steadied(heat: np.ndarray) -> np.ndarray:
    """Where the finder is unsure, its ridges wobble and split. Blurring just those leaves one smooth ridge."""
    peak = cv2.blur(cv2.dilate(heat, np.ones((5, 5), np.uint8)), (5, 5))
    sure = cv2.LUT(peak, np.interp(np.arange(256), _SHARP, (0, 255)).astype(np.uint8))
    blurred = cv2.GaussianBlur(heat, (9, 9), _DOUBT_BLUR)
    return cv2.add(cv2.multiply(heat, sure, scale=1 / 255), cv2.multiply(blurred, ~sure, scale=1 / 255))


def guide(heat: np.ndarray) -> np.ndarray:
    """Thin full-strength lines along the crests of the (H, W) uint8 heat.

    A faint crest is kept while it leads on from a sure one, which keeps strokes whole and drops specks.
    """
    heat = _steadied(heat)
    spread = cv2.GaussianBlur(heat, (7, 7), 1.5)
    crest = cv2.subtract(heat, spread)
    band = cv2.compare(crest, _CREST, cv2.CMP_GT) & cv2.compare(spread, _FAINTEST, cv2.CMP_GT)
    # A sharp crest counts for more than a high plateau, which is only texture.
    kept = _backed(band, cv2.addWeighted(spread, 0.5, crest, 2, -_SURE), _EVIDENCE)
    return cv2.divide(crest, cv2.dilate(crest, None), scale=255) & kept


def solids(odds: np.ndarray, guides: np.ndarray) -> np.ndarray:
    """Solid blacks with clean edges, from their (H, W) uint8 odds.

    Each likely area between the lines is filled or left as a whole, so that doubt leaves no blotches.
    """
    if odds.max() < 160:
        return np.zeros_like(odds)
    likely = cv2.compare(cv2.medianBlur(odds, 3), _LIKELY, cv2.CMP_GT)
    cells = likely & cv2.compare(guides, 64, cv2.CMP_LT)
    filled = _backed(cells, odds, 250, above=_FILLED, connectivity=4)
    # Grow back over the lines, so that no paper shows between a solid and its outline.
    square = np.ones((5, 5), np.uint8)
    body = cv2.morphologyEx(filled, cv2.MORPH_OPEN, square)
    body = cv2.GaussianBlur(body | (cv2.dilate(body, None) & cv2.compare(guides, 0, cv2.CMP_GT)), (5, 5), 0.9)
    fringe = cv2.addWeighted(odds, 3, odds, 0, -256) & cv2.dilate(filled, square, iterations=2)
    doubtful = cv2.compare(cv2.dilate(odds, square), 200, cv2.CMP_LT)
    return cv2.max(cv2.addWeighted(body, 2, body, 0, -128) & (doubtful | cv2.erode(body, None)), fringe & ~doubtful)


def own_weight(own_ink: np.ndarray, guides: np.ndarray) -> float:
    """How heavy the picture's median line is, 0..1. The pen presses harder where a line is heavier than this."""
    stride = 1 + 2 * (guides.size > 250_000)
    along = cv2.blur(own_ink, (7, 7))[::stride, ::stride][guides[::stride, ::stride] > 220]
    return float(np.median(along)) / 255 if along.size else 0.2
