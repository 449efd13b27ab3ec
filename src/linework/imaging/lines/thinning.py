"""Thins ragged centre lines to one smooth line for each stroke, and bridges small gaps.

Thinning works on 64 pixels at a time, as the bits of a word. Importing scikit-image for its own would take longer than
a whole drawing.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from linework.imaging.strokes.paths import nearest_pixels

_THINNINGS, _SMOOTHINGS = 4, 14
_SPUR = 5  # an end this near a junction is an artefact of thinning
_REACH = 13  # how far an end may be carried on
_LEAST_TO_END, _LEAST_TO_SIDE = 16, 62  # least probability on a bridge; lower would turn hair into a net
_TURNS = np.exp(1j * np.radians([0, -16, 16, -40, 40]))
_STEPS = (np.arange(-1, 2)[:, None] + 1j * np.arange(-1, 2)).ravel()


def _packed(mask: np.ndarray) -> np.ndarray:
    """A bit for each pixel, with an empty row above and below, and at least one empty bit at the end of each row."""
    height, width = mask.shape
    rows = np.zeros((height + 2, 8 * (width // 64 + 1)), np.uint8)
    rows[1:-1, : -(-width // 8)] = np.packbits(mask, axis=1, bitorder="little")
    return rows.view("<u8")


def _unpacked(words: np.ndarray, width: int) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=1, count=width, bitorder="little")


def _ring(words: np.ndarray) -> list[np.ndarray]:
    """The eight neighbours of the pixels of `words[1:-1]`, anticlockwise from the right."""
    right, left = words >> 1 | np.roll(words, -1) << 63, words << 1 | np.roll(words, 1) >> 63
    return [right[1:-1], right[:-2], words[:-2], left[:-2], left[1:-1], left[2:], words[2:], right[2:]]


def _more_than(planes: Iterable[np.ndarray]) -> list[np.ndarray]:
    """For each n from 0, the bits that are set in more than n of the planes."""
    counts: list[np.ndarray] = []
    for plane in planes:
        for index, count in enumerate(counts):
            counts[index], plane = count | plane, count & plane
        counts.append(plane)
    return counts


def _arms(ring: list[np.ndarray]) -> list[np.ndarray]:
    """For each n from 0, the pixels that more than n strokes leave."""
    return _more_than(~ring[side] & (ring[side + 1] | ring[(side + 2) % 8]) for side in (0, 2, 4, 6))


def _removable(ring: list[np.ndarray]) -> np.ndarray:
    """The pixels that one pass of Guo and Hall's thinning (1989) removes."""
    arms = _arms(ring)
    before, after = (_more_than(ring[side] | ring[side + step] for side in (0, 2, 4, 6)) for step in (1, -1))
    exposed = ~((ring[1] | ring[2] | ~ring[7]) & ring[0])
    return arms[0] & ~arms[1] & before[1] & after[1] & ~(before[3] & after[3]) & exposed


def thin(mask: np.ndarray, rounds: int) -> np.ndarray:
    """The 0 or 1 uint8 skeleton of a boolean mask. Each round takes a pixel off every side."""
    words = _packed(mask)
    for _ in range(rounds):
        before = words.copy()
        for turn in (0, 4):
            ring = _ring(words)
            words[1:-1] &= ~_removable(ring[turn:] + ring[:turn])
        if np.array_equal(words, before):
            break
    return _unpacked(words[1:-1], mask.shape[1])


def _ends_and_junctions(skeleton: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    words, width = _packed(skeleton), skeleton.shape[1]
    arms = _arms(_ring(words))
    return _unpacked(words[1:-1] & arms[0] & ~arms[1], width), _unpacked(words[1:-1] & arms[2], width)


def loose_ends(skeleton: np.ndarray) -> np.ndarray:
    """1 where a stroke of a 0 or 1 uint8 skeleton ends without meeting another."""
    return _ends_and_junctions(skeleton)[0]


def _bridges(tips: np.ndarray, behind: np.ndarray, skeleton: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Points from each end straight on to a stroke just ahead, unless the probability between is too low."""
    headings = (tips - behind) / (abs(tips - behind) + 1e-6)
    # Along the first axis, each ray starts two pixels from its tip.
    rays = tips[:, None] + np.arange(2, _REACH + 1)[:, None, None] * (headings[:, None] * _TURNS)
    ends = np.zeros_like(skeleton)
    ends[nearest_pixels(tips[:, None] + _STEPS, ends.shape)] = 1
    rows, columns = nearest_pixels(rays, probability.shape)
    ahead = rows * probability.shape[1] + columns
    least = np.minimum.accumulate(probability.take(ahead))
    met = (cv2.dilate(skeleton, None).take(ahead) > 0) & (least >= _LEAST_TO_SIDE)
    met |= (ends.take(ahead) > 0) & (least >= _LEAST_TO_END) & (abs(_TURNS - 1) < 0.3)
    met[0] &= skeleton.take(ahead[0]) > 0  # or an end would meet itself
    which = np.flatnonzero(met.any(axis=(0, 2)))
    met = met[:, which]
    steps = np.where(met.any(axis=0), met.argmax(axis=0) + 3, np.inf)
    turn = (steps + 6 * abs(_TURNS - 1)).argmin(axis=1)
    spans = headings[which] * _TURNS[turn] * steps[np.arange(len(which)), turn]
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
    y, x = np.divmod(np.flatnonzero(loose_ends(skeleton).view(bool)), skeleton.shape[1])
    tips = x + 1j * y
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
    is_end, is_junction = (each[y, x] > 0 for each in _ends_and_junctions(skeleton))
    is_tip = is_end & (np.convolve(np.pad(is_junction, _SPUR), np.ones(2 * _SPUR + 1), "valid") == 0)
    lengths = np.array([len(walk) for walk in walks])
    stops = np.cumsum(lengths)
    is_free = ~is_junction & ~is_tip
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
