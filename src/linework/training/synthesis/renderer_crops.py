"""Training crops for the renderer: one scene's strokes in a random style, with a reference in that style."""

import cv2
import numpy as np
from numpy.random import Generator

from linework.imaging import ridges
from linework.imaging.measuring import Measures, measure
from linework.imaging.texture import paper_texture
from linework.training.synthesis import paint
from linework.training.synthesis import strokes as st
from linework.training.synthesis.crops import any_detail, corner, detector_example
from linework.training.synthesis.pens import PenStyle, self_reference
from linework.training.synthesis.scenes import Scene
from linework.training.synthesis.sheet import OWN_RANK, to_bytes

_OWN_STYLE = 0.5  # the share of crops that keep the artist's own ink
_UNMEASURED = Measures(width=2, darkness=1, tone=1, swell=0.3, solids=0)


def _strokes_at(scene: Scene, top: int, left: int, side: int, detail: float) -> np.ndarray:
    strokes = scene.sheet.strokes
    strokes = strokes[strokes[:, st.RANK] <= detail]
    return st.within(st.moved(strokes, np.array([[1, 0, -left], [0, 1, -top]], np.float32)), (side, side), 6)


def _degraded(rng: Generator, probability: np.ndarray) -> np.ndarray:
    """The probability map made wide and uneven, as the line detector gives it."""
    probability = cv2.GaussianBlur(probability, (0, 0), paint.log_uniform(rng, 0.3, 1.1))
    if rng.random() < 0.6:  # jitter and stray marks, which the renderer learns to remove
        places = np.indices(probability.shape, np.float32)[::-1].transpose(1, 2, 0)
        tremor = paint.clouds(rng, probability.shape, 3, 2) * rng.uniform(0.15, 0.5)
        probability = cv2.remap(probability, places + tremor, None, cv2.INTER_LINEAR)
        strays = cv2.blur(probability, (9, 9)) * paint.clouds(rng, probability.shape, 2.5)
        probability = probability + strays * rng.uniform(0, 0.3)
    return to_bytes(probability * (rng.uniform(0.55, 1) + 0.08 * paint.clouds(rng, probability.shape, 5)) / 255)


def renderer_crop(scene: Scene, rng: Generator, side: int) -> dict[str, np.ndarray]:
    """The detector's example, (S, S) centre lines, paper texture, reference and drawing, and its `measures`."""
    pen = None if rng.random() < _OWN_STYLE else PenStyle.random(rng)
    detail = any_detail(rng) if pen else rng.uniform(0.48, OWN_RANK)
    gamma = paint.log_uniform(rng, 0.7, 1.3)

    def drawn(top: int, left: int, grain: np.ndarray) -> np.ndarray:
        if pen:
            return pen.ink(_strokes_at(scene, top, left, side, detail), grain)
        return (scene.sheet.ink[top : top + side, left : left + side] / np.float32(255)) ** gamma

    (top, left), (y, x) = corner(rng, scene, side, 0.8), corner(rng, scene, side, 1)
    grain = paper_texture(int(rng.integers(512)), int(rng.integers(512)), (side, side))
    target = drawn(top, left, np.full_like(grain, 128))  # grain is added after rendering
    reference = np.maximum(drawn(y, x, grain), scene.sheet.solid[y : y + side, x : x + side] / np.float32(255))
    measures = measure(target) or _UNMEASURED
    # Two drawings by one artist never measure the same. Noise here teaches the renderer to keep a near match.
    slack = 0.0 if pen or rng.random() < 0.25 else 1.0
    told = np.array([measures.width, measures.tone, measures.swell]) * np.exp(slack * rng.normal(0, (0.1, 0.12, 0.25)))
    flip = np.s_[:, :: rng.choice([-1, 1])]
    layers = scene.layers[top : top + side, left : left + side][flip]
    probability, rank = layers[..., 3], layers[..., 4]
    return detector_example(rng, layers, scene.thumbnail, detail) | {
        "centre_lines": ridges.trace_ridges(_degraded(rng, probability * (rank <= detail * 255))),
        "paper_texture": grain,
        "reference": np.minimum(self_reference(rng, reference) / measures.darkness, 1),
        "drawing": np.minimum(target / measures.darkness, 1)[flip],
        "measures": np.minimum(told, (99, 1, 99)).astype(np.float32),
    }
