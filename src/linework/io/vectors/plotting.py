"""Turns a drawing into what one pen can draw: joined polylines, with hatching for blacks and tones."""

from collections.abc import Sequence

import cv2
import numpy as np

from linework.imaging.components import disc
from linework.imaging.resizing import fitted_to
from linework.io.vectors.artwork import Artwork, Group, Strokes
from linework.io.vectors.curves import Curves
from linework.io.vectors.ordering import short_tour
from linework.io.vectors.tracing import for_shapes, overlaid, placed, shapes_of, strokes_of
from linework.page import Layout

_FINEST_PEN = 0.3  # in millimetres
_BLACK = 0.8  # the share of a solid black that hatching covers; more would soak the paper
_CROSSED = 0.4  # a darker tone is cross-hatched
_LINES_AT_ONCE = 256


def _hatching(cover: np.ndarray, spacing: float, angle: float, layout: Layout) -> list[np.ndarray]:
    """Lines across the uint8 cover where it is above half. `spacing` is in the sheet's pixels, as are the lines."""
    spacing *= max(cover.shape) / max(layout.drawn)
    along, middle = np.exp(1j * angle), complex(cover.shape[1] - 1, cover.shape[0] - 1) / 2
    half, across = int(abs(middle)) + 2, 1j * along * spacing
    found, count = [], int(half / spacing) + 1
    for first in range(-count, count + 1, _LINES_AT_ONCE):
        origin = middle - half * along + first * across
        affine = np.array([[along.real, across.real, origin.real], [along.imag, across.imag, origin.imag]])
        rows = cv2.warpAffine(
            cover, affine, (2 * half + 1, _LINES_AT_ONCE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        line, step = np.nonzero(np.diff(rows > 127, axis=1))
        found.append((origin + line * across + (step + 0.5) * along + (0.5 + 0.5j)).reshape(-1, 2))
    ends = np.concatenate(found)
    lines = Curves.of_polylines(list(ends[abs(ends[:, 1] - ends[:, 0]) > 1.5]))
    return list(placed(lines, cover.shape, layout).ends)


def _joined(polylines: list[np.ndarray], start: complex, gap: float) -> list[np.ndarray]:
    """In a short order. The pen stays down wherever the next one starts within the gap."""
    order, is_reversed = short_tour(np.array([(each[0], each[-1]) for each in polylines]), start)
    runs: list[list[np.ndarray]] = []
    for index, backwards in zip(order.tolist(), is_reversed.tolist(), strict=True):
        points = polylines[index][::-1] if backwards else polylines[index]
        if runs and abs(points[0] - runs[-1][-1][-1]) <= gap:
            runs[-1].append(points)
        else:
            runs.append([points])
    return [np.concatenate(run) for run in runs]


def plotted(
    lines: np.ndarray, solids: np.ndarray, tones: Sequence[tuple[str, float, np.ndarray]], layout: Layout, per_mm: float
) -> list[Group]:
    """The planes are uint8, of any size. Each tone is a name, a density and a cover. The pen is the median stroke's."""
    # A pen cannot leave a hairline white in a black, and a stroke inside one would not show.
    solids = for_shapes(solids)
    side = 2 * round(_FINEST_PEN * per_mm * max(solids.shape) / max(layout.drawn)) + 1
    solids = cv2.morphologyEx(solids, cv2.MORPH_CLOSE, square := np.ones((side, side), np.uint8))
    strokes, spots = strokes_of(
        "Lines", cv2.subtract(lines, fitted_to(cv2.erode(solids, square, iterations=2), lines.shape)), layout
    )
    usual = float(np.median(strokes.widths)) if len(strokes.widths) else 0
    pen = max(usual, _FINEST_PEN * per_mm)
    tolerance, layers = _FINEST_PEN * per_mm / 10, []
    for name, density, tone in tones:
        cover = cv2.subtract(tone, fitted_to(solids, tone.shape))
        angles = (-1, 1) if density > _CROSSED else (-1,)
        spacing = pen / (1 - (1 - density) ** (1 / len(angles)))
        hatching = [line for sign in angles for line in _hatching(cover, spacing, sign * np.pi / 4, layout)]
        layers.append((name, hatching, 0.0))
    # The pen runs inside a small shape's edge, or the shape would swell. A pale one is hatched as a black one is.
    inset = cv2.erode(spots, disc(usual * max(spots.shape) / max(layout.drawn) + 1))
    solids = overlaid(solids, cv2.convertScaleAbs(inset, alpha=255 / max(int(inset.max()), 128)))
    borders = shapes_of("", solids, layout).curves.flattened(tolerance)
    layers.append(("Solid blacks", borders + _hatching(solids, pen / _BLACK, -np.pi / 4, layout), 1.8 * pen))
    layers.append(("Lines", strokes.curves.flattened(tolerance), pen))
    groups: list[Group] = []
    start = 0j
    for name, polylines, gap in layers:
        runs = _joined(polylines, start, gap)
        start = runs[-1][-1] if runs else start
        groups.append(Strokes(name, Curves.of_polylines(runs), np.full(len(runs), pen), np.ones(len(runs))))
    return groups


def pen_marks(artwork: Artwork) -> np.ndarray:
    """The uint8 ink that a plotter would put on the sheet."""
    ink = np.zeros(artwork.layout.sheet, np.uint8)
    for group in artwork.groups:
        if isinstance(group, Strokes) and len(group.widths):
            ends = (group.curves.pieces[:, ::3] - (0.5 + 0.5j)).view(float).reshape(-1, 2, 2)
            # OpenCV's smooth lines have whole widths, and are a pixel wider than asked.
            whole, part = divmod(max(1, group.widths[0] - 1), 1)
            lines = np.rint(ends * 16).astype(np.int32)
            narrow, wide = (
                cv2.polylines(ink.copy(), lines, False, 255, int(whole) + more, cv2.LINE_AA, 4) for more in (0, 1)
            )
            ink = cv2.addWeighted(narrow, 1 - part, wide, part, 0)
    return ink
