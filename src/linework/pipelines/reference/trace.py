"""Turns probabilities into decisions, so that the renderer never has to draw doubt as grey."""

from dataclasses import dataclass

import numpy as np

from linework.imaging.ridges import centre_lines_for
from linework.pipelines.reference.analyse import Maps
from linework.pipelines.reference.own_lines import OwnLines


@dataclass(frozen=True, eq=False)
class Strokes:
    maps: Maps
    centre_lines: np.ndarray  # (H, W) uint8
    own_lines: OwnLines


def trace(maps: Maps) -> Strokes:
    centre_lines = centre_lines_for(maps.picture.colour, maps.lines)
    return Strokes(maps, centre_lines, OwnLines.of(maps.own_ink, maps.lines, centre_lines))
