"""Traces planes of any size as groups of an artwork."""

import cv2
import numpy as np

from linework.imaging.lines.redrawing import redrawn
from linework.imaging.measuring import sampled
from linework.imaging.resizing import fitted_to, resized
from linework.imaging.strokes.centre_lines import centre_lines
from linework.imaging.strokes.outlines import outlines
from linework.imaging.strokes.spots import spots
from linework.io.vectors.artwork import Shapes, Strokes
from linework.io.vectors.curves import Curves, fitted
from linework.io.vectors.ordering import short_tour
from linework.page import Layout

_STROKE_TOLERANCE, _SHAPE_TOLERANCE = 0.55, 0.3  # in the pixels that are traced
_OUTLINED_STROKE, _MOST_PIXELS = 6, 12e6  # strokes are outlined at about this width, enlarged to at most this size
_SHAPE_PIXELS = 4e6
_NONE = np.zeros(0, int)


def placed(curves: Curves, shape: tuple[int, ...], layout: Layout) -> Curves:
    """Curves from a plane of this shape, on the sheet."""
    (height, width), (top, left) = layout.drawn, layout.corner
    return curves.scaled(complex(width / shape[1], height / shape[0]), complex(left, top))


def for_shapes(cover: np.ndarray) -> np.ndarray:
    """A plane of broad areas, no larger than their edges need."""
    return resized(cover, min(1, (_SHAPE_PIXELS / cover.size) ** 0.5))


def overlaid(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Two planes of uint8 ink as one, at the larger of their sizes."""
    shape = max(one.shape, other.shape)
    return np.maximum(fitted_to(one, shape), fitted_to(other, shape))


def strokes_of(name: str, ink: np.ndarray, layout: Layout) -> tuple[Strokes, np.ndarray]:
    """Centre lines, each with its mean width and darkness, in an order that keeps a pen's travel short.

    With them comes the ink of the small dark shapes that they cannot show, at any size.
    """
    if not (lines := centre_lines(ink)):
        return Strokes(name, Curves.of_polylines([]), _NONE, _NONE), ink
    curves, found = placed(fitted(lines.tidy, _STROKE_TOLERANCE), lines.shape, layout), spots(ink, lines)
    darkness = lines.tidy.paths.mean(lines.darkness)
    widths = found.widths * max(layout.drawn) / max(lines.shape)
    kept = np.flatnonzero(found.is_stroke)
    order, is_reversed = short_tour(curves.ends[kept], passes=0)
    order = kept[order]
    return Strokes(name, curves.reordered(order, is_reversed), widths[order], darkness[order].clip(max=1)), found.ink


def shapes_of(name: str, ink: np.ndarray, layout: Layout) -> Shapes:
    if not (found := outlines(ink)):
        return Shapes(name, Curves.of_polylines([]), _NONE, _NONE)
    return Shapes(name, placed(fitted(found.tidy, _SHAPE_TOLERANCE), ink.shape, layout), found.rings, found.darkness)


def outlined_strokes_of(name: str, ink: np.ndarray, layout: Layout) -> Shapes:
    """Filled outlines, which keep every swell. Fine strokes are first redrawn larger, or theirs would be lumpy."""
    width = measures.width if (measures := sampled(ink)) else _OUTLINED_STROKE
    zoom = min(_OUTLINED_STROKE / width, (_MOST_PIXELS / ink.size) ** 0.5)
    if zoom > 1.5:
        ink = redrawn(ink, tuple(round(side * zoom) for side in ink.shape))
    elif width > 2 * _OUTLINED_STROKE:
        ink = resized(ink, 1.5 * _OUTLINED_STROKE / width)
    return shapes_of(name, ink, layout)


def flats_of(name: str, labels: np.ndarray, palette: np.ndarray, layout: Layout) -> Shapes:
    """A polygon for each area that the RGBA palette does not make clear. Neighbours share their borders."""
    framed = np.pad(labels, 1, constant_values=-1)
    inner = framed[1:-1, 1:-1]
    is_border = (inner != framed[2:, 1:-1]) | (inner != framed[:-2, 1:-1])
    y, x = np.nonzero(is_border | (inner != framed[1:-1, 2:]) | (inner != framed[1:-1, :-2]))
    order = np.argsort(labels[y, x], kind="stable")
    areas, firsts = np.unique(labels[y, x][order], return_index=True)
    boxes = np.transpose([edge.reduceat(axis[order], firsts) for edge in (np.minimum, np.maximum) for axis in (y, x)])
    polygons, rings, is_shown = [], [], palette[areas, 3] > 0
    for area, (top, left, bottom, right) in zip(areas[is_shown].tolist(), boxes[is_shown].tolist(), strict=True):
        # Grown by a pixel to the right and down, an area's pixel centres are its own pixels' corners.
        mask = np.pad(labels[top : bottom + 1, left : right + 1] == area, ((0, 1), (0, 1))).view(np.uint8)
        mask = cv2.dilate(mask, np.ones((2, 2), np.uint8))
        walks = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top))[0]
        corners = [cv2.approxPolyDP(walk, 0.8, True)[:, 0] @ (1, 1j) for walk in walks]
        polygons += [np.append(each, each[0]) for each in corners]
        rings.append(len(corners))
    curves = placed(Curves.of_polylines(polygons), labels.shape, layout)
    overlap = 1.6 * max(layout.drawn) / max(labels.shape)
    return Shapes(name, curves, np.array(rings, int), np.ones(len(rings)), palette[areas[is_shown], :3], overlap)
