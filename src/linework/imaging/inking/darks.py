"""Chooses what to ink solid in a picture that has no blacks of its own: its darkest things, each as a whole."""

import cv2
import numpy as np

from linework.imaging.components import disc, hysteresis
from linework.imaging.filters import blurred
from linework.imaging.inking.filling import cover_of, warmth
from linework.imaging.resizing import resized, size_of
from linework.imaging.strokes.regions import flood

_SIZE = 512  # things are chosen on a copy of about this size
_LEVELS = range(50, 141, 10)  # the lightness up to which a thing may count as dark
_DARKEST_SKIN = 28  # a lightness
_LEAST_AREA, _MOST_AREA = 0.002, 0.35  # of the picture
_HELD = 0.8  # the share of a thing's edge that must lie on lines, or it would end as a ragged patch
_MOST_FRAME = 0.25  # the share of its edge that may be the picture's; a backdrop has more


def _outlined(dark: np.ndarray, near_line: np.ndarray) -> np.ndarray:
    """0 or 255: the patches of a mask that the lines hold."""
    count, parts, stats, _ = cv2.connectedComponentsWithStats(dark, connectivity=4)
    rim = cv2.morphologyEx(dark, cv2.MORPH_GRADIENT, disc(3)) & dark
    edge, held = (np.bincount(parts[each > 0], minlength=count) for each in (rim, rim & near_line))
    frame = np.bincount(np.r_[parts[0], parts[-1], parts[:, 0], parts[:, -1]], minlength=count)
    area = stats[:, cv2.CC_STAT_AREA] / dark.size
    is_thing = (held > _HELD * edge) & (frame < _MOST_FRAME * (edge + frame)) & (area > _LEAST_AREA)
    return (is_thing & (area < _MOST_AREA))[parts] * np.uint8(255)


def darkest_things(colour: np.ndarray, centre_lines: np.ndarray, share: float) -> np.ndarray | None:
    """(H, W) uint8 coverage of about this share of the picture, never in a colour that skin can have. None for none."""
    zoom = min(1, _SIZE / size_of(colour.shape))
    small = cv2.medianBlur(cv2.morphologyEx(resized(colour, zoom), cv2.MORPH_CLOSE, disc(5)), 5)  # without its lines
    light = cv2.addWeighted(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), 0.7, small.max(axis=2), 0.3, 0)
    light |= warmth(small) & cv2.compare(light, _DARKEST_SKIN, cv2.CMP_GT)
    lines = cv2.compare(resized(centre_lines, zoom), 90 * zoom, cv2.CMP_GT)
    near_line, chosen, least_miss = cv2.dilate(lines, disc(7)), None, np.log(3)
    things = np.zeros_like(lines)
    for level in _LEVELS:
        dark = cv2.morphologyEx(cv2.compare(light, level, cv2.CMP_LT), cv2.MORPH_OPEN, disc(5))
        things = things | _outlined(dark, near_line)
        excess = np.log(max(cv2.countNonZero(things), 1) / things.size / share)
        if things.any() and (miss := max(excess, -0.3 * excess)) < least_miss:  # too little does less harm
            chosen, least_miss = things, miss
    return None if chosen is None else _up_to_lines(chosen, centre_lines)


def _up_to_lines(mask: np.ndarray, centre_lines: np.ndarray) -> np.ndarray:
    """Coverage of a small mask at the lines' size, with its edge moved on to any line nearby."""
    specks = ~mask & ~hysteresis(~mask, ~mask, 255 * 0.2 * _LEAST_AREA * mask.size, connectivity=4)
    mask = cv2.resize(mask | specks, centre_lines.shape[::-1], interpolation=cv2.INTER_LINEAR)
    reach = 3 * max(1, size_of(mask.shape) / _SIZE)
    inside, outside = (cv2.erode(each, disc(2 * reach + 1)) > 127 for each in (mask, ~mask))
    own_edge = cv2.convertScaleAbs(cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, disc(3)), alpha=0.15)
    grown = flood(cv2.max(centre_lines, own_edge), (2 * inside + outside).astype(np.int32)) == 2
    return cover_of(blurred(grown, 1.3) - 0.5, grown.shape)


def blacked(ink: np.ndarray, things: np.ndarray, strokes: np.ndarray, pen: float) -> np.ndarray:
    """The uint8 ink with the things filled. The strokes that they would swallow, such as folds, turn white."""
    inside = cv2.blur(cv2.erode(things, disc(4 * pen + 3)), (5, 5))
    return cv2.subtract(cv2.max(ink, things), cv2.min(strokes, inside))
