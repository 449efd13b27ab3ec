"""Keeps or drops each connected component of a mask as a whole."""

import cv2
import numpy as np

_BAND = 2**21


def disc(diameter: float) -> np.ndarray:
    """A round structuring element, of the nearest odd size."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round((diameter - 1) / 2) + 1,) * 2)


def hysteresis(
    mask: np.ndarray, support: np.ndarray, needed: float, above: int = 0, connectivity: int = 8
) -> np.ndarray:
    """0 or 255: the mask's components in which the sum of `support - above` reaches `needed`."""
    count, part = cv2.connectedComponents(mask, connectivity=connectivity)
    kept = np.zeros(mask.shape, np.uint8)
    # In bands, since NumPy's own indices take eight times the memory of their pixels.
    flat, starts = mask.ravel(), range(0, mask.size, _BAND)
    places = [(np.flatnonzero(flat[start : start + _BAND] > 0) + start).astype(np.uint32) for start in starts]
    parts = [part.take(where) for where in places]
    total = np.zeros(count)
    for where, its in zip(places, parts, strict=True):
        total += np.bincount(its, support.take(where).astype(np.int16) - above, count)
    for where, its in zip(places, parts, strict=True):
        kept.ravel()[where[(total >= needed).take(its)]] = 255
    return kept
