"""A picture drawn with much the same pen as the reference keeps its own lines, which no retracing can match."""

from functools import cached_property

import cv2
import numpy as np

from linework.imaging.measuring import Measures, sampled
from linework.imaging.ridges import own_weight
from linework.pipelines.reference.look import Look
from linework.pipelines.reference.swatch import swatcher

_HAZE = 0.09  # the odds that the finder gives to bare paper
_SURE = (150, 185)  # the mean heat along the guide, from a photo's to an outlined picture's
_MISMATCH = (0.2, 0.6)  # between the two pens' widths, as a log
_MOST = 0.8


def _cleared(own_ink: np.ndarray, gain: float) -> np.ndarray:
    return cv2.addWeighted(own_ink, gain * (1 + 1.3 * _HAZE), own_ink, 0, -gain * _HAZE * 255)


class OwnHand:
    def __init__(self, own_ink: np.ndarray, heat: np.ndarray, guide: np.ndarray) -> None:
        """The heat stands in for own ink where that is not known."""
        self._own_ink, self._guide, self.nbytes = own_ink, guide, 2 * own_ink.nbytes
        self.weight = own_weight(own_ink, guide)
        heat_on_lines = 0 if own_ink is heat else cv2.mean(heat, cv2.compare(guide, 200, cv2.CMP_GT))[0]
        self._sureness = float(np.interp(heat_on_lines, _SURE, (0, 1)))

    @cached_property
    def _measures(self) -> Measures | None:
        return sampled(_cleared(swatcher(self._guide)(self._own_ink), 1)) if self._sureness else None

    def share(self, look: Look) -> float:
        if not self._measures:
            return 0
        return self._sureness * float(np.interp(abs(np.log(self._measures.width / look.width)), _MISMATCH, (_MOST, 0)))

    def kept(self, pen: np.ndarray, own_ink: np.ndarray, share: float, looseness: float) -> np.ndarray:
        """The pen's uint8 ink, with this share of the own ink of the same place.

        For a reference with clean strokes only the shape of the pen's changes. A loose one lets faint marks through.
        """
        if share < 0.02 or not self._measures:
            return pen
        own = _cleared(own_ink, 1 / max(self._measures.darkness, 0.6))
        mixed = cv2.addWeighted(pen, 1 - share, own, share, 0)
        in_both = cv2.compare(cv2.min(cv2.dilate(pen, None), cv2.dilate(own, None)), 70, cv2.CMP_GT)
        return cv2.copyTo(mixed, in_both, cv2.addWeighted(pen, 1 - looseness, mixed, looseness, 0))
