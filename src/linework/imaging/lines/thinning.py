"""Thins ragged centre lines to one smooth line for each stroke, and bridges small gaps.

It uses only OpenCV, because importing scikit-image for its thinning would take longer than a whole drawing.
"""

import cv2
import numpy as np

from linework.imaging.strokes.paths import nearest_pixels

# A pixel's eight neighbours as the bits of a byte, anticlockwise from the right.
_BITS = np.array([[8, 4, 2], [16, 0, 1], [32, 64, 128]], np.float32)
_RING = np.arange(256)[:, None] >> np.arange(8) & 1 > 0
_ARMS = (~_RING[:, ::2] & (_RING[:, 1::2] | np.roll(_RING[:, ::2], -1, axis=1))).sum(axis=1)  # strokes that leave it

_THINNINGS, _SMOOTHINGS = 4, 14
_SPUR = 5  # an end this near a junction is an artefact of thinning
_REACH = 13  # how far an end may be carried on
_LEAST_TO_END, _LEAST_TO_SIDE = 16, 62  # least probability on a bridge; lower would turn hair into a net
_TURNS = np.exp(1j * np.radians([0, -16, 16, -40, 40]))
_STEPS = (np.arange(-1, 2)[:, None] + 1j * np.arange(-1, 2)).ravel()


def _survivors(ring: np.ndarray) -> np.ndarray:
    """Which neighbourhoods keep their pixel in one pass of Guo and Hall's thinning (1989)."""
    pairs = np.minimum(*((ring[:, 1::2] | np.roll(ring[:, ::2], shift, axis=1)).sum(axis=1) for shift in (0, -1)))
    exposed = ~((ring[:, 1] | ring[:, 2] | ~ring[:, 7]) & ring[:, 0])
    return np.uint8(1) - ((_ARMS == 1) & (pairs >= 2) & (pairs <= 3) & exposed)


_PASSES = [_survivors(np.roll(_RING, shift, axis=1)) for shift in (0, 4)]


def _neighbourhoods(mask: np.ndarray) -> np.ndarray:
    return cv2.filter2D(mask, -1, _BITS, borderType=cv2.BORDER_CONSTANT)


def thin(mask: np.ndarray, rounds: int) -> np.ndarray:
    """The 0 or 1 uint8 skeleton of a boolean mask. Each round takes a pixel off every side."""
    skeleton = mask.astype(np.uint8)
    for survivors in _PASSES * rounds:
        skeleton &= cv2.LUT(_neighbourhoods(skeleton), survivors)
    return skeleton


def loose_ends(skeleton: np.ndarray) -> np.ndarray:
    """1 where a stroke of a 0 or 1 uint8 skeleton ends without meeting another."""
    return cv2.LUT(_neighbourhoods(skeleton), np.uint8(_ARMS == 1)) & skeleton


def _bridges(tips: np.ndarray, behind: np.ndarray, skeleton: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Points from each end straight on to a stroke just ahead, unless the probability between is too low."""
    headings = (tips - behind) / (abs(tips - behind) + 1e-6)
    rays = tips[:, None, None] + (headings[:, None] * _TURNS)[..., None] * np.arange(2, _REACH + 1)
    ends = np.zeros_like(skeleton)
    ends[nearest_pixels(tips[:, None] + _STEPS, ends.shape)] = 1
    ahead = nearest_pixels(rays, probability.shape)
    least = np.minimum.accumulate(probability[ahead], axis=2)
    met = (cv2.dilate(skeleton, None)[ahead] > 0) & (least >= _LEAST_TO_SIDE)
    met |= (ends[ahead] > 0) & (least >= _LEAST_TO_END) & (abs(_TURNS - 1) < 0.3)[:, None]
    met &= (abs(rays - tips[:, None, None]) > 2.5) | (skeleton[ahead] > 0)  # or an end would meet itself
    steps = np.where(met.any(axis=2), met.argmax(axis=2) + 3, np.inf)
    which = np.flatnonzero(met.any(axis=(1, 2)))
    turn = (steps + 6 * abs(_TURNS - 1))[which].argmin(axis=1)
    spans = headings[which] * _TURNS[turn] * steps[which, turn]
    return (tips[which, None] + spans[:, None] * np.linspace(0, 1, 2 * _REACH)).ravel()


def _walked(skeleton: np.ndarray, starts: np.ndarray, steps: int) -> np.ndarray:
    """Where each point x + iy gets to along the skeleton, going away from its start."""
    points = starts
    for _ in range(steps):
        around = points[:, None] + _STEPS
        away = abs(around - starts[:, None]) * skeleton[nearest_pixels(around, skeleton.shape)]
        points = around[np.arange(len(points)), away.argmax(axis=1)]
    return points


def bridged(centre_lines: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """The uint8 centre lines, with each loose end carried on to a stroke just ahead, so that areas are closed."""
    skeleton = thin(centre_lines > 100, 2)
    if (ends := cv2.findNonZero(loose_ends(skeleton))) is None:
        return centre_lines
    tips = ends.reshape(-1, 2) @ np.array([1, 1j])
    behind = _walked(skeleton, tips, 4)
    is_long = abs(tips - behind) > 3
    whole = centre_lines.copy()
    whole[nearest_pixels(_bridges(tips[is_long], behind[is_long], skeleton, probability), whole.shape)] = 255
    return whole


def redrawn(centre_lines: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Both are (H, W) uint8, as is the result."""
    skeleton = thin(cv2.GaussianBlur(centre_lines, (3, 3), 0.65) > 95, _THINNINGS)
    # A contour of the skeleton runs along each stroke and back, which puts its points in order.
    if not (walks := cv2.findContours(skeleton, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]):
        return skeleton
    x, y = np.concatenate(walks)[:, 0].T
    arms = _ARMS[_neighbourhoods(skeleton)[y, x]]
    is_tip = (arms == 1) & (np.convolve(np.pad(arms > 2, _SPUR), np.ones(2 * _SPUR + 1), "valid") == 0)
    lengths = np.array([len(walk) for walk in walks])
    stops = np.cumsum(lengths)
    is_free = (arms <= 2) & ~is_tip
    is_free[stops - 1] = is_free[stops - lengths] = False
    points, pull = (x + 1j * y).astype(np.complex64), is_free[1:-1] / np.float32(3)
    for _ in range(_SMOOTHINGS):
        points[1:-1] += np.diff(points, 2) * pull

    tips = np.flatnonzero(is_tip)
    walk = np.searchsorted(stops, tips, side="right")
    behind = stops[walk] - lengths[walk] + (tips - stops[walk] + 6) % lengths[walk]
    is_long = lengths[walk] >= 24
    halfway = np.delete(points[1:] + points[:-1], stops[:-1] - 1) / 2
    bridges = _bridges(points[tips[is_long]], points[behind[is_long]], skeleton, probability)
    page = np.zeros((2 * centre_lines.shape[0], 2 * centre_lines.shape[1]), np.uint8)
    page[nearest_pixels(2 * np.concatenate([points, halfway, bridges]), page.shape)] = 255
    fine = cv2.pyrDown(page)
    return cv2.divide(fine, cv2.max(cv2.dilate(fine, None), 40), scale=255)
