"""Adds shading, solid blacks and lettering to rendered strokes, and returns to the picture's size."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.imaging.inking.filling import filled
from linework.imaging.inking.lettering import Word, lettered
from linework.imaging.inking.shading import shaded, shading_of
from linework.imaging.inking.shadows import shadow_depth, spotted_blacks
from linework.imaging.resizing import WorkingInk
from linework.pipelines.look import Look
from linework.pipelines.stages import Finished

_DEEP_SHADOW = 0.3  # see `shadow_depth`
_OWN_TONE = 0.06  # the share of a drawing's ink in patches of tone, from which it has shading of its own
_SPOTTING = 0.6  # the detector's `fill` from which shadows are inked too, and not only dark things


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


def _with_shading(rendering: Rendering) -> np.ndarray:
    """A picture that is already shaded with strokes, or is in a loose reference's own hand, gets no second layer."""
    colour, look, ink, dark = rendering.picture.colour, rendering.look, rendering.ink, rendering.dark_areas
    if not look.shading or dark is None or rendering.fidelity > 0.5:
        return ink
    if shading_of(ink[:1024, :1024] / np.float32(255), look.width, _OWN_TONE):
        return ink
    shadows = (shadow_depth(colour, rendering.centre_lines) / _DEEP_SHADOW).clip(0, 1)
    return shaded(ink, dark, shadows, cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), look.shading, look.width)


def finish(rendering: Rendering, on_page: bool = False) -> Finished:
    """Ink for a page stays at the working scale, from which `Extractor` redraws it at the page's."""
    picture, look, strokes = rendering.picture, rendering.look, _with_shading(rendering)
    ink = filled(strokes, rendering.solids, rendering.centre_lines, picture.colour) if look.fill > 0 else strokes
    if look.fill > _SPOTTING and rendering.fidelity < -0.5:  # an inked picture has its own spots
        ink = cv2.max(ink, spotted_blacks(picture.colour, rendering.centre_lines, rendering.accents))
    whole, unfilled = (WorkingInk(lettered(each, picture.words), look.darkness) for each in (ink, strokes))
    return Finished(whole.at(ink.shape if on_page else picture.shape), unfilled)
