"""Adds shading, solid blacks and lettering to rendered strokes, and returns to the picture's size."""

from dataclasses import dataclass

import numpy as np

from linework.imaging.filling import filled
from linework.imaging.lettering import Word, lettered
from linework.imaging.resizing import WorkingInk
from linework.imaging.shading import shaded, shading_of
from linework.pipelines.look import Look
from linework.pipelines.stages import Finished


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
    dark_areas: np.ndarray | None  # a probability map of where shading goes


def finish(rendering: Rendering, on_page: bool = False) -> Finished:
    """Ink for a page stays at the working scale, from which `Extractor` redraws it at the page's."""
    picture, look, strokes, dark = rendering.picture, rendering.look, rendering.ink, rendering.dark_areas
    # A picture that is already hatched or stippled gets no second layer.
    if look.shading and dark is not None and not shading_of(strokes[:1024, :1024] / np.float32(255), look.width):
        strokes = shaded(strokes, dark, picture.colour, look.shading, look.width)
    ink = filled(strokes, rendering.solids, rendering.centre_lines, picture.colour) if look.fill > 0 else strokes
    whole, unfilled = (WorkingInk(lettered(each, picture.words), look.darkness) for each in (ink, strokes))
    return Finished(whole.at(ink.shape if on_page else picture.shape), unfilled)
