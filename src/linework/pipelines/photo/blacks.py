"""Decides where a photo gets solid blacks: on whole regions, against the photo's own range, and never on skin."""

import cv2
import numpy as np

from linework.imaging.components import disc, hysteresis
from linework.imaging.strokes.regions import region_means
from linework.pipelines.photo.analyse import Analysis
from linework.pipelines.photo.segments import Segments

_SKIN = 64  # the probability from which a pixel is spared, out of 255
_WALL = 20  # the level from which a border parts two regions, of which only one may be black
_FILLS = (0, 0.4, 0.7, 1)
_LIGHTEST = (0.05, 0.15, 0.24, 0.42)  # for each of those: how light a region may be, in the photo's own range
_MOST_COVER = (0.02, 0.14, 0.3, 0.55)  # and how much of the page may be black
_ALIKE = 0.07  # how much lighter a region may be if it adjoins a black one
_LEAST_SHARE = 0.0025  # of the page, for a black that is not hair


def _components(mask: np.ndarray) -> np.ndarray:
    return cv2.connectedComponents(mask, connectivity=4)[1]


def _painted(regions: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The chosen regions, with the borders between them."""
    mask = cv2.dilate((chosen * np.uint8(255)).take(regions), np.ones((2, 2), np.uint8))
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, disc(5))


def _without_scraps(solid: np.ndarray, skin: np.ndarray, hair: np.ndarray) -> np.ndarray:
    """Drops small blacks, those that only fringe the skin, and patches of a head of hair or of a beard."""
    blacks, heads = _components(solid), _components(hair)
    share = np.bincount(blacks.ravel()) / solid.size
    covered = region_means(blacks, region_means(heads, solid)[heads] * (heads > 0)) / 255
    is_hair, is_fringe = region_means(blacks, hair) > 127, region_means(blacks, cv2.dilate(skin, disc(13))) > 110
    kept = np.where(is_hair, (covered > 0.4) & (share > _LEAST_SHARE / 8), (share > _LEAST_SHARE) & ~is_fringe)
    return solid & ((kept | (share > 0.025)) * np.uint8(255)).take(blacks)


def solid_blacks(analysis: Analysis, segments: Segments, fill: float, subject_only: bool) -> np.ndarray:
    """Uint8 coverage at the working scale. The darkest regions go first, the subject's before the background's."""
    grey, hair = analysis.grey, cv2.compare(analysis.hair, 127, cv2.CMP_GT)
    walls = cv2.compare(segments.levels, _WALL, cv2.CMP_GE) | segments.outline()
    # A region that is mostly skin is spared whole, so that no rim of it is left black.
    skin, things = cv2.compare(analysis.skin, _SKIN, cv2.CMP_GT), _components(~walls)
    skin |= ((region_means(things, skin) > 150) * np.uint8(255)).take(things) & ~hair
    regions = _components(~(walls | skin))
    share = np.bincount(regions.ravel()) / grey.size
    darkest, lightest = np.percentile(grey[::4, ::4], (1, 97))
    black, span = min(darkest, 30), max(lightest - darkest, 150)
    in_subject, limit = region_means(regions, segments.subject) > 127, np.interp(fill, _FILLS, _LIGHTEST)
    cost = (region_means(regions, grey) - black) / span
    cost += region_means(regions, 0.3 * analysis.texture - 0.05 * analysis.hair) / 255
    cost += np.where(in_subject, 0, np.inf if subject_only else 0.07 + 0.3 * share)
    cost[0] = np.inf

    # Neighbours that are about as dark are one black, and are filled or left together.
    groups = _components(_painted(regions, cost < limit + _ALIKE) & ~skin & ~cv2.dilate(segments.outline(), None))
    costs = region_means(groups, np.minimum(cost, limit + _ALIKE)[regions])
    shares = np.bincount(groups.ravel()) / grey.size
    costs[0], rooms = np.inf, np.where(region_means(groups, segments.subject) > 127, 1.7, 1)
    chosen, room = np.zeros(len(costs), bool), np.interp(fill, _FILLS, _MOST_COVER)
    for group in np.argsort(costs)[: np.count_nonzero(costs < limit)]:
        if shares[group] <= room * rooms[group]:
            chosen[group], room = True, room - shares[group]
    solid = cv2.dilate(_painted(groups, chosen), None)

    # Highlights and prints stay white, where they are far lighter than the black around them.
    smooth, level = cv2.GaussianBlur(grey, (0, 0), 1.3), black + (limit + 0.2) * span
    lights = cv2.compare(smooth, level, cv2.CMP_GT) & cv2.erode(solid, disc(7))
    solid &= ~hysteresis(lights, cv2.subtract(smooth, level), 350) & ~skin
    return cv2.GaussianBlur(_without_scraps(cv2.morphologyEx(solid, cv2.MORPH_OPEN, disc(3)), skin, hair), (0, 0), 1.1)
