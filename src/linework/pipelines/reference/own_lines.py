"""Keeps a picture's own lines where their width is near the reference's, since no retracing can match them."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.imaging.measuring import Measures, sampled
from linework.imaging.ridges import own_weight
from linework.pipelines.look import Look
from linework.pipelines.reference.swatch import swatcher

_HAZE = 0.09  # the probability that the detector gives to bare paper
_SURE = (150, 185)  # the mean probability along the centre lines, from a photo's to an outlined picture's
_MISMATCH = (0.2, 0.6)  # the log ratio of the picture's line width to the reference's
_MOST = 0.8


def _cleared(own_ink: np.ndarray, gain: float) -> np.ndarray:
    return cv2.addWeighted(own_ink, gain * (1 + 1.3 * _HAZE), own_ink, 0, -gain * _HAZE * 255)


@dataclass(frozen=True, eq=False)
class OwnLines:
    ink: np.ndarray  # (H, W) uint8
    weight: float  # see `own_weight`
    sureness: float  # 0 for a photo, 1 for an outlined picture
    measures: Measures | None

    @classmethod
    def of(cls, own_ink: np.ndarray | None, probability: np.ndarray, centre_lines: np.ndarray) -> "OwnLines":
        """Without own ink, the probability map of lines takes its place as the renderer's input."""
        if own_ink is None:
            return cls(probability, own_weight(probability, centre_lines), 0, None)
        on_lines = cv2.mean(probability, cv2.compare(centre_lines, 200, cv2.CMP_GT))[0]
        sureness = float(np.interp(on_lines, _SURE, (0, 1)))
        measures = sampled(_cleared(swatcher(centre_lines)(own_ink), 1)) if sureness else None
        return cls(own_ink, own_weight(own_ink, centre_lines), sureness, measures)

    def share(self, look: Look) -> float:
        if not self.measures:
            return 0
        return self.sureness * float(np.interp(abs(np.log(self.measures.width / look.width)), _MISMATCH, (_MOST, 0)))

    def kept(self, pen: np.ndarray, own_ink: np.ndarray, share: float, looseness: float) -> np.ndarray:
        """The rendered uint8 ink, mixed with this share of the picture's own ink.

        With a clean reference only the rendered strokes change. A loose one also lets faint marks through.
        """
        if share < 0.02 or not self.measures:
            return pen
        own = _cleared(own_ink, 1 / max(self.measures.darkness, 0.6))
        mixed = cv2.addWeighted(pen, 1 - share, own, share, 0)
        in_both = cv2.compare(cv2.min(cv2.dilate(pen, None), cv2.dilate(own, None)), 70, cv2.CMP_GT)
        return cv2.copyTo(mixed, in_both, cv2.addWeighted(pen, 1 - looseness, mixed, looseness, 0))
