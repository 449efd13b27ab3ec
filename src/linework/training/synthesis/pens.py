"""Random pens, which ink the same strokes in many styles."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import RBFInterpolator

from linework.imaging.components import hysteresis
from linework.imaging.inking.weighting import pressed
from linework.runtime.inputs import WIDEST
from linework.training.synthesis import paint
from linework.training.synthesis import strokes as st

_BROAD = (2.8, 3.4)  # the widths, in pixels, from which close strokes begin to be thinned and are fully so


@dataclass(frozen=True)
class PenStyle:
    width: float
    taper: float = 0.0  # the length over which a stroke thins to its end, in pixels
    tone: float = 1.0
    softness: float = 1.0

    @classmethod
    def random(cls, rng: Generator) -> "PenStyle":
        dry = rng.random() < 0.35
        return cls(
            width=paint.log_uniform(rng, 0.9, 3) if rng.random() < 0.62 else rng.uniform(2.5, 7.5),
            taper=0 if rng.random() < 0.3 else rng.uniform(3, 14),
            tone=rng.uniform(0.42, 1) if dry else 1,
            softness=rng.uniform(1, 2) if dry else rng.uniform(0.9, 1.3),
        )

    def ink(self, strokes: np.ndarray, weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Float32 ink. Each segment has a weight: its width times its darkness, as a multiple of the pen's."""
        weights = weights * (0.3 + 0.7 * np.minimum((strokes[:, st.TO_END] + 1) / (self.taper + 1), 1) ** 0.8)
        strokes = strokes.copy()
        strokes[:, st.TONE] = pressed(weights, self.tone)
        strokes[:, st.WIDTH] = np.minimum(self.width * weights * self.tone / strokes[:, st.TONE], WIDEST)
        return st.inked(strokes, shape, self.softness)


def unclotted(ink: np.ndarray, centre_lines: np.ndarray, width: float) -> np.ndarray:
    """The uint8 ink of a broad pen, thinned where strokes run close so that paper shows between them."""
    if not (strength := float(np.interp(width, _BROAD, (0, 1)))):
        return ink
    paper = cv2.compare(centre_lines, 150, cv2.CMP_LT)
    away = cv2.GaussianBlur(cv2.distanceTransform(paper, cv2.DIST_L2, 3), (3, 3), 0)
    # Beside a lone stroke the distance keeps growing; between two it peaks at half the gap.
    room = cv2.dilate(away, np.ones((2 * round(0.6 * width) + 1,) * 2, np.uint8))
    cover = cv2.addWeighted(room, 0.55 * 255, away, -255, 190, dtype=cv2.CV_8U)
    # A short cut would only part a stroke's end from the line that it meets, and let a bucket fill leak.
    cut = cv2.subtract(ink, cover)
    long = hysteresis(cv2.compare(cut, 60, cv2.CMP_GT), cut, 255 * 0.35 * width**2)
    return cv2.addWeighted(ink, 1, cut & cv2.dilate(long, None), -strength, 0)


def self_reference(rng: Generator, ink: np.ndarray) -> np.ndarray:
    """The drawing flipped or bent by a thin-plate spline, so that it shows its style but not where lines go."""
    if rng.random() < 0.65:
        return np.ascontiguousarray(ink[::-1] if rng.random() < 0.5 else ink[:, ::-1])
    anchors = np.mgrid[0:1:3j, 0:1:3j].reshape(2, -1).T
    spline = RBFInterpolator(anchors, rng.normal(0, 0.05, anchors.shape), kernel="thin_plate_spline")
    shift = spline(np.mgrid[0:1:12j, 0:1:12j].reshape(2, -1).T).reshape(12, 12, 2) * len(ink)
    y, x = np.indices(ink.shape)
    source = (cv2.resize(shift, ink.shape[::-1]) + np.stack([x, y], axis=-1)).astype(np.float32)
    return cv2.remap(ink, source, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT).clip(0, 1)
