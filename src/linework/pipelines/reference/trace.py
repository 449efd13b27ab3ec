"""Turns probabilities into decisions, so that the renderer never has to draw doubt as grey."""

from dataclasses import dataclass

import numpy as np

from linework.imaging.ridges import centre_lines_for
from linework.imaging.silhouette import with_outline_closed
from linework.pipelines.reference.analyse import Maps
from linework.pipelines.reference.own_lines import OwnLines

_SPRITE_ZOOM = 2


@dataclass(frozen=True, eq=False)
class Strokes:
    maps: Maps
    centre_lines: np.ndarray  # (H, W) uint8
    own_lines: OwnLines


def trace(maps: Maps) -> Strokes:
    centre_lines = centre_lines_for(maps.picture.colour, maps.lines)
    # A sprite is enlarged so far that its edges blur, and the detector then finds only some of them.
    if len(maps.picture.colour) >= _SPRITE_ZOOM * maps.picture.shape[0]:
        centre_lines = with_outline_closed(centre_lines, maps.picture.colour)
    return Strokes(maps, centre_lines, OwnLines.of(maps.own_ink, maps.lines, centre_lines))
