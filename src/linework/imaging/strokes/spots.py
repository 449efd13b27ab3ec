"""Tells small dark shapes, such as pupils, lashes and brows, from the strokes around them."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.imaging.components import disc, hysteresis
from linework.imaging.resizing import fitted_to
from linework.imaging.strokes.centre_lines import CentreLines, is_soft
from linework.imaging.strokes.paths import Paths
from linework.imaging.strokes.rasterising import rasterise

# A pen is the width of the median stroke.
_LARGE, _CLEAR_PEN = 1e6, 2.4  # ink of more pixels than the first is reduced, until a pen has as many as the second
_THICK, _LEAST_THICK = (1.5, 2.2), 3  # a shape's least thickness: its range in pens, and its floor in pixels
_LONGEST = 14  # in its own widths; a longer stretch of thick ink is a heavy stroke
_HEAVIEST = (3.2, 1.8)  # unless it is wider than both these multiples: of the pen, and of the heavy strokes
_LEAST_CLEAR = 0.2  # the share of a path that must lie outside the shapes, for it to be a stroke
_MISSED, _LEAST_MISS = 0.2, 1.3  # what the strokes leave bare of a shape: this share, and this many square pens more
_TAPER = 3  # in pens: how far a shape goes on where it is thinner


@dataclass(frozen=True, eq=False)
class Spots:
    ink: np.ndarray  # uint8, at any scale, and bare outside the shapes
    is_stroke: np.ndarray  # for each centre line, whether it is more than a shape's skeleton
    widths: np.ndarray  # of each centre line where it is clear of the shapes, at the lines' scale


def _clear_means(paths: Paths, values: np.ndarray, weights: np.ndarray, is_clear: np.ndarray) -> np.ndarray:
    """For each path, a weighted mean in which the points inside shapes hardly count."""
    weights = weights * np.where(is_clear, 1, 1e-3)
    return paths.mean(values * weights) / paths.mean(weights)


def _missed(thick: np.ndarray, paths: Paths, widths: np.ndarray, darkness: np.ndarray, pens: np.ndarray) -> np.ndarray:
    """The parts of a mask of thick ink that would show bare if each stroke had one width, that of its thin part."""
    is_clear = paths.sample(thick) == 0
    runs, index = paths.cut(~is_clear)
    step = np.median(abs(np.diff(paths.points)))
    if len(index):
        width = runs.mean(widths[index])
        is_heavy = runs.spread((runs.counts * step > _LONGEST * width) & (width < max(pens * _HEAVIEST)))
        is_clear[index[is_heavy]] = True
        thick = thick & cv2.compare(rasterise(runs, widths[index] + 2, is_heavy, thick.shape), 128, cv2.CMP_LT)
    even = paths.spread(_clear_means(paths, widths, darkness, is_clear))[index]
    drawn = rasterise(runs, even + 0.5, paths.spread(paths.mean(is_clear) > _LEAST_CLEAR)[index], thick.shape)
    return hysteresis(thick, ~drawn, 255 * _LEAST_MISS * pens[0] ** 2, round(255 * _MISSED))


def spots(given: np.ndarray, lines: CentreLines) -> Spots:
    """The thick parts of uint8 ink that its centre lines cannot show."""
    pens = np.percentile(lines.widths, (50, 88))  # the usual stroke's, and a heavy one's
    zoom = min(1, max(_CLEAR_PEN / pens[0], (_LARGE / lines.shape[0] / lines.shape[1]) ** 0.5))
    ink = fitted_to(given, tuple(max(1, round(side * zoom)) for side in lines.shape))
    paths = lines.tidy.paths.scaled(complex(ink.shape[1] / lines.shape[1], ink.shape[0] / lines.shape[0]))
    pen, heavy = (zoom * pens).tolist()
    thickness = float(np.clip(1.2 * heavy, *np.multiply(_THICK, pen)))

    smooth = cv2.blur(ink, (3, 3))
    dark = cv2.compare(smooth, 0.5 * float(smooth.max()), cv2.CMP_GT)
    thick, wide = (
        cv2.morphologyEx(dark, cv2.MORPH_OPEN, disc(max(least, _LEAST_THICK) + 1))
        for least in (thickness, _THICK[0] * pen)
    )
    cores = _missed(thick, paths, zoom * lines.widths, lines.darkness, zoom * pens)
    reach = np.ones((2 * round(_TAPER * pen) + 1,) * 2, np.uint8)
    area = cv2.dilate(cores | (wide & cv2.dilate(cores, reach)), disc(pen + 2))
    is_clear = paths.sample(area) == 0
    return Spots(
        (smooth if is_soft(ink) else ink) & area,
        paths.mean(is_clear) > _LEAST_CLEAR,
        _clear_means(paths, lines.widths, lines.darkness, is_clear),
    )
