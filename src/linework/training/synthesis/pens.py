"""Random pens, which ink the same strokes in many styles."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import RBFInterpolator

from linework.training.synthesis import paint
from linework.training.synthesis import strokes as st


@dataclass(frozen=True)
class PenStyle:
    width: float
    follow: float = 0.0  # how far width follows the artist's own pressure; 1 keeps its proportions
    taper: float = 0.0  # the length over which a stroke thins to its end, in pixels
    tone: float = 1.0
    fade: float = 0.0  # how far light pressure gives a lighter tone
    grain: float = 0.0
    softness: float = 1.0

    @classmethod
    def random(cls, rng: Generator) -> "PenStyle":
        width = paint.log_uniform(rng, 0.7, 3) if rng.random() < 0.6 else rng.uniform(2.5, 8)
        dry = rng.random() < 0.3
        return cls(
            width=width,
            follow=0 if rng.random() < 0.3 else rng.uniform(0.3, 1.5),
            taper=0 if rng.random() < 0.35 else rng.uniform(3, 14),
            tone=rng.uniform(0.45, 1) if dry or rng.random() < 0.2 else 1,
            fade=rng.uniform(0.2, 1) if dry or rng.random() < 0.2 else 0,
            grain=rng.uniform(0.08, 0.4) if dry else 0,
            softness=rng.uniform(1, 2) if dry else rng.uniform(0.9, 1.4),
        )

    def ink(self, strokes: np.ndarray, paper_texture: np.ndarray) -> np.ndarray:
        """Float32 ink of the size of the paper texture."""
        if not len(strokes):
            return np.zeros(paper_texture.shape, np.float32)
        weight = strokes[:, st.WIDTH] * strokes[:, st.TONE]
        pressure = (weight / max(float(np.median(weight)), 0.05)).clip(0.35, 2)
        tip = 0.3 + 0.7 * np.minimum((strokes[:, st.TO_END] + 1) / (self.taper + 1), 1) ** 0.8
        strokes = strokes.copy()
        strokes[:, st.WIDTH] = np.minimum(self.width * pressure**self.follow * tip, 10)
        strokes[:, st.TONE] = np.minimum(self.tone * (pressure * tip) ** self.fade, 1)
        ink = st.inked(strokes, paper_texture.shape, self.softness)
        return (ink * (1 + (paper_texture.astype(np.float32) - 128) * (self.grain / 40))).clip(0, 1)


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
