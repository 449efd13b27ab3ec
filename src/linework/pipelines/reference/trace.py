"""Turns probabilities into decisions, so that the renderer never has to draw doubt as grey."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from linework.imaging.inking.weighting import own_masses, stroke_ranks, stroke_spacing
from linework.imaging.lines.ridges import centre_lines_for
from linework.imaging.lines.silhouette import with_leaks_stopped, with_outline_closed
from linework.imaging.lines.thinning import thin
from linework.imaging.measuring import Measures, sampled
from linework.pipelines.reference.analyse import Maps

_SPRITE_ZOOM = 2
_OUTLINED = 140  # the mean probability along the centre lines, from which they are the picture's own


@dataclass(frozen=True, eq=False)
class Strokes:
    maps: Maps
    centre_lines: np.ndarray  # (H, W) uint8
    spacing: np.ndarray  # see `stroke_spacing`
    ranks: np.ndarray  # see `stroke_ranks`
    own_weights: np.ndarray  # the `own_masses`, as multiples of their median
    own_mass: float  # that median

    @cached_property
    def skeleton(self) -> np.ndarray:
        """The centre lines as 0 or 1, one pixel wide."""
        return thin(self.centre_lines > 100, 2)

    @cached_property
    def own_pen(self) -> Measures | None:
        """Of the picture's own lines, if they are clear."""
        if cv2.mean(self.maps.lines, cv2.compare(self.centre_lines, 200, cv2.CMP_GT))[0] < _OUTLINED:
            return None
        return sampled(cleared(self.maps.own_ink))


def cleared(own_ink: np.ndarray) -> np.ndarray:
    """Without the haze that the detector leaves on bare paper, and with full black."""
    return cv2.addWeighted(own_ink, 1.15, own_ink, 0, -23)


def trace(maps: Maps) -> Strokes:
    colour = maps.picture.colour
    centre_lines = centre_lines_for(colour, maps.lines, maps.own_ink)
    # A sprite is enlarged so far that its edges blur, and the detector then finds only some of them.
    if len(colour) >= _SPRITE_ZOOM * maps.picture.shape[0]:
        centre_lines = with_outline_closed(centre_lines, colour)
    centre_lines = with_leaks_stopped(centre_lines, colour)
    spacing, (masses, median) = stroke_spacing(centre_lines), own_masses(maps.own_ink, centre_lines)
    ranks = stroke_ranks(colour, masses, centre_lines, spacing)
    return Strokes(maps, centre_lines, spacing, ranks, masses / median, median)
