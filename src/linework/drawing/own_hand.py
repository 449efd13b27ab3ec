"""A picture drawn with much the same pen as the reference keeps its own lines, which no retracing can match."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.drawing.look import Look
from linework.drawing.measuring import sampled
from linework.drawing.swatch import swatcher
from linework.drawing.tracing import own_weight

_HAZE = 0.09  # the odds that the finder gives to bare paper
_SURE = (150, 185)  # the mean heat along the guide, from a photo's to an outlined picture's
_MISMATCH = (0.2, 0.6)  # between the two pens' widths, as a log
_MOST = 0.8


@dataclass(frozen=True)
class OwnHand:
    ink: np.ndarray  # (H, W) uint8, with its darkest strokes at 255
    weight: float  # see `tracing.own_weight`
    width: float
    sureness: float  # 0..1

    @classmethod
    def of(cls, own_ink: np.ndarray, heat: np.ndarray, guide: np.ndarray) -> "OwnHand":
        """The heat stands in for own ink where that is not known."""
        ink = cv2.addWeighted(own_ink, 1 + 1.3 * _HAZE, own_ink, 0, -_HAZE * 255)
        weight = own_weight(own_ink, guide)
        sureness = float(np.interp(cv2.mean(heat, cv2.compare(guide, 200, cv2.CMP_GT))[0], _SURE, (0, 1)))
        if own_ink is heat or not (sureness and (measures := sampled(swatcher(guide)(ink)))):
            return cls(ink, weight, 1, 0)
        return cls(cv2.convertScaleAbs(ink, alpha=1 / max(measures.darkness, 0.6)), weight, measures.width, sureness)

    @property
    def nbytes(self) -> int:
        return self.ink.nbytes

    def share(self, look: Look) -> float:
        return self.sureness * float(np.interp(abs(np.log(self.width / look.width)), _MISMATCH, (_MOST, 0)))


def with_own_hand(pen: np.ndarray, own: np.ndarray, share: float, looseness: float) -> np.ndarray:
    """The pen's uint8 ink, with this share of the picture's own.

    For a reference with clean strokes only the shape of the pen's changes. A loose one lets faint marks through.
    """
    if share < 0.02:
        return pen
    mixed = cv2.addWeighted(pen, 1 - share, own, share, 0)
    in_both = cv2.compare(cv2.min(cv2.dilate(pen, None), cv2.dilate(own, None)), 70, cv2.CMP_GT)
    return cv2.copyTo(mixed, in_both, cv2.addWeighted(pen, 1 - looseness, mixed, looseness, 0))
