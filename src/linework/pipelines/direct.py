"""Draws with a finder that has learned one artist's marks, shading included, and needs no pen."""

from typing import TypeVar

import cv2
import numpy as np

from linework.imaging.firming import firmed
from linework.imaging.resizing import most_zoom, pen_scale, resized, size_of
from linework.pipelines.cache import Subject
from linework.pipelines.detection import found
from linework.pipelines.retouching import retouched
from linework.pipelines.stages import Method

Odds = TypeVar("Odds")
CONTROLS = (0.5, 0.5)


def levels(odds: Odds) -> Odds:
    """The finder's odds, an array or tensor in 0..1, as ink. Odds never reach 0 or 1, but paper and black must."""
    return (odds * 1.1 - 0.06).clip(0, 1)  # type: ignore[operator, attr-defined]


class Freehand(Method):
    def ink(self, subject: Subject) -> np.ndarray:
        colour = subject.colour
        facts = self.style.model.facts  # the size of the artist's pictures, and the zoom at which they were learned
        zoom = min(facts["zoom"] / pen_scale(size_of(colour.shape) / facts["size"]), most_zoom(colour.shape))
        odds = found(self, subject, resized(colour, zoom), *CONTROLS)[2]
        ink = cv2.LUT(odds, np.rint(levels(np.arange(256) / 255) * 255).astype(np.uint8))
        return retouched(firmed(ink, facts), self.controls, colour.shape)
