"""Adds shading, solid blacks and lettering to rendered strokes, and returns to the picture's size."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.imaging.components import disc
from linework.imaging.filters import blurred
from linework.imaging.inking.accents import eye_insides
from linework.imaging.inking.darks import blacked, darkest_things
from linework.imaging.inking.filling import filled
from linework.imaging.inking.lettering import Word, lettered
from linework.imaging.inking.shading import Shading, shaded, shading_of, wash_of
from linework.imaging.inking.shadows import shadow_depth, spotted_blacks
from linework.imaging.resizing import WorkingInk, size_of
from linework.pipelines.look import Look
from linework.pipelines.stages import Finished

_DEEP_SHADOW = 0.3  # see `shadow_depth`
_FAINT_SHADOW = 0.3  # as a share of a deep one
_OWN_TONE = 0.06  # the share of a drawing's ink in patches of tone, from which it has shading of its own
_HEAVIEST_OUTLINE = 0.025  # as a share of the picture's size
_SPOTTING = 0.6  # the detector's `fill` from which shadows are inked too, and not only dark things
_ENOUGH_BLACK = 0.4  # as a share of the reference's
_BLACK_INK, _BLACK_IRIS = 60, (36, 36, 36)  # the brightest that each may be


@dataclass(frozen=True, eq=False)
class WorkingPicture:
    colour: np.ndarray  # (H, W, 3) uint8 at the working scale
    shape: tuple[int, ...]  # of the picture as it was given
    words: list[Word]


@dataclass(frozen=True, eq=False)
class Rendering:
    """All planes are uint8, at the working scale."""

    picture: WorkingPicture
    look: Look
    ink: np.ndarray
    centre_lines: np.ndarray  # the borders of solid blacks
    solids: np.ndarray  # a probability map
    fidelity: float  # see `conditioning`
    accents: np.ndarray | None
    dark_areas: np.ndarray | None  # a probability map of where shading goes


def _has_own_shading(rendering: Rendering, shading: Shading) -> bool:
    """Whether the picture is already shaded with strokes, or is in a loose reference's own hand."""
    ink = rendering.ink[:1024, :1024]
    if shading.is_broad:  # no strokes stand in for smooth tone
        return wash_of(ink) is not None
    return rendering.fidelity > 0.5 or bool(shading_of(ink / np.float32(255), rendering.look.width, _OWN_TONE))


def _heavy_outlines(grey: np.ndarray) -> np.ndarray:
    """0 or 255, with a margin round them."""
    side = 2 * round(_HEAVIEST_OUTLINE * size_of(grey.shape) / 2) + 1
    outlines = cv2.morphologyEx(cv2.compare(grey, 40, cv2.CMP_LT), cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
    return cv2.dilate(cv2.morphologyEx(outlines, cv2.MORPH_OPEN, disc(5)), disc(9))


def _pasted(ink: np.ndarray, patch: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The ink with the patch in its place where a mask is 255, and a soft join. All are uint8."""
    left, top, width, height = cv2.boundingRect(where)
    box, ink = np.s_[max(0, top - 2) : top + height + 2, max(0, left - 2) : left + width + 2], ink.copy()
    share = blurred(where[box], 0.8) / 255
    ink[box] = cv2.blendLinear(patch[box], ink[box], share, 1 - share)
    return ink


def _with_shading(rendering: Rendering) -> np.ndarray:
    colour, shading, ink, dark = rendering.picture.colour, rendering.look.shading, rendering.ink, rendering.dark_areas
    if not shading or dark is None or _has_own_shading(rendering, shading):
        return ink
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    shadows = (shadow_depth(colour, rendering.centre_lines) / _DEEP_SHADOW).clip(0, 1)
    if shading.wash:  # it stays near the lines, or every mottle of a backdrop would be a smudge on the paper
        lines, reach = cv2.resize(ink, shadows.shape[::-1], interpolation=cv2.INTER_AREA), size_of(shadows.shape) / 60
        shadows = (1.4 * shadows - _FAINT_SHADOW).clip(0, 1) * (12 * blurred(lines > 20, reach) - 0.3).clip(0, 1)
    elif shading.angles:  # hatching would make a saw of a heavy outline
        spared = _heavy_outlines(grey)
        dark, shadows = dark & ~spared, shadows * (cv2.resize(spared, shadows.shape[::-1]) == 0)
    marks = shaded(ink, dark, shadows, grey, shading, rendering.look.width)
    return marks if rendering.accents is None else _pasted(marks, ink, eye_insides(rendering.accents))


def _is_inked(rendering: Rendering) -> bool:
    """Whether the picture has black ink from a pen like the reference's, and so the blacks that its artist wanted."""
    if rendering.fidelity < -0.5:
        return False
    along = rendering.picture.colour[::2, ::2][rendering.centre_lines[::2, ::2] > 200]
    return not along.size or bool(np.percentile(along.max(axis=1), 15) < _BLACK_INK)


def _with_blacks(rendering: Rendering, strokes: np.ndarray) -> np.ndarray:
    colour, look, lines = rendering.picture.colour, rendering.look, rendering.centre_lines
    ink = filled(strokes, rendering.solids, lines, colour)
    if _is_inked(rendering):
        return ink
    if look.fill > _SPOTTING:
        ink = cv2.max(ink, spotted_blacks(colour, lines, rendering.accents))
    is_short = cv2.mean(cv2.subtract(ink, strokes))[0] / 255 < _ENOUGH_BLACK * look.blacks
    if is_short and (things := darkest_things(colour, lines, look.blacks)) is not None:
        ink = blacked(ink, things, cv2.min(strokes, lines), look.width)
    if rendering.accents is None or ink is strokes:
        return ink
    # A coloured iris keeps the shape of its accents, however dark it is.
    return _pasted(ink, strokes, eye_insides(rendering.accents) & ~cv2.inRange(colour, (0, 0, 0), _BLACK_IRIS))


def finish(rendering: Rendering, on_page: bool = False) -> Finished:
    """Ink for a page stays at the working scale, from which `Extractor` redraws it at the page's."""
    picture, look, strokes = rendering.picture, rendering.look, _with_shading(rendering)
    ink = _with_blacks(rendering, strokes) if look.fill > 0 else strokes
    whole, unfilled = (WorkingInk(lettered(each, picture.words), look.darkness) for each in (ink, strokes))
    return Finished(whole.at(ink.shape if on_page else picture.shape), unfilled)
