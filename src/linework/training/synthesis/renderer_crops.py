"""Training crops for the renderer: one scene's strokes in a random style, with a reference in that style."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from linework.imaging.lines import ridges
from linework.imaging.measuring import measure
from linework.imaging.resizing import resized, restored
from linework.imaging.texture import grained
from linework.pipelines.retouching import widened
from linework.runtime.inputs import THINNEST, width_levels
from linework.training.synthesis import paint
from linework.training.synthesis import strokes as st
from linework.training.synthesis.crops import any_detail, corner, detector_example
from linework.training.synthesis.pens import PenStyle, self_reference, unclotted
from linework.training.synthesis.scenes import Scene
from linework.training.synthesis.sheet import OWN_RANK, to_bytes

_OWN_STYLE = 0.52  # the share of crops that keep the artist's own ink
_RING = st.along(np.column_stack([np.cos(turn := np.arange(40) * np.pi / 20), np.sin(turn)]) * 17 + 24, 1, 1, 0, True)
Hand = Callable[[int, int, np.ndarray], np.ndarray]  # a crop's top, left and weights, to its float32 ink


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


def _gaps(rng: Generator, side: int) -> np.ndarray:
    """Uint8, 0 in small spots. Centre lines are broken there, and the renderer learns to close them."""
    whole = np.full((side, side), 255, np.uint8)
    for spot in rng.integers(side, size=(rng.integers(side**2 // 400 + 1), 2)).tolist():
        cv2.circle(whole, spot, int(rng.integers(1, 3)), 0, -1)
    return whole


def _weights(rng: Generator, scene: Scene, window: tuple[slice, slice], follow: float, noise: float) -> np.ndarray:
    """A smooth float32 field about 1, which follows the artist's own line weight in part."""
    ink, lines = (cv2.GaussianBlur(np.float32(each[window]), (0, 0), 3.4) for each in (scene.sheet.ink, scene.lines))
    own, on_line = np.log((ink + 1) / (lines + 4)), scene.lines[window] > 200
    field = follow * own + noise * paint.clouds(rng, own.shape, paint.log_uniform(rng, 14, 70))
    return np.exp(field - (np.median(field[on_line]) if on_line.any() else 0)).clip(0.4, 2.6)


def _pen(rng: Generator, scene: Scene, side: int, detail: float) -> tuple[Hand, np.ndarray]:
    """A random pen, and its width, tone and fidelity. The first two are as a reference would be measured."""
    pen = PenStyle.random(rng)
    usual = measure(pen.ink(_RING, np.ones(len(_RING)), (48, 48)), quick=True)
    assert usual
    # No line on a pixel grid measures under 1.3 px, but a style may ask for one.
    width = max(THINNEST, pen.width) if pen.width < 1.4 and rng.random() < 0.4 else usual.width

    def hand(top: int, left: int, weights: np.ndarray) -> np.ndarray:
        strokes = _strokes_at(scene, top, left, side, detail)
        ink = to_bytes(pen.ink(strokes, st.under(strokes, weights), weights.shape))
        lines = scene.lines[top : top + side, left : left + side] & cv2.compare(ink, 0, cv2.CMP_GT)
        return unclotted(ink, lines, pen.width) / np.float32(255)

    return hand, np.array([width, min(1, usual.tone * usual.darkness * usual.width / width), -1])


def _artist(rng: Generator, scene: Scene, window: tuple[slice, slice]) -> tuple[Hand, np.ndarray]:
    """The artist's own ink, a little wider or narrower and darker or paler, and its width, tone and fidelity."""
    ink, growth = scene.sheet.ink, scene.sheet.pen_width * rng.normal(0.02, 0.09) * (rng.random() < 0.5)
    gamma, side, loose = paint.log_uniform(rng, 0.75, 1.3), len(ink[window]), min(1, max(0, rng.uniform(-0.6, 3)))
    firm = cv2.blur(cv2.dilate(cv2.compare(ink, 127, cv2.CMP_GT), np.ones((7, 7), np.uint8)), (3, 3))
    ink = cv2.addWeighted(ink, loose, cv2.multiply(ink, firm, scale=1 / 255), 1 - loose, 0)

    def changed(top: int, left: int) -> np.ndarray:
        return (widened(ink[top : top + side, left : left + side], growth) / np.float32(255)) ** gamma

    measures = measure(changed(window[0].start, window[1].start), quick=True)
    width, tone, darkness = (measures.width, measures.tone, max(0.6, measures.darkness)) if measures else (2, 1, 1)
    # Two drawings by one artist never measure the same. Noise here teaches the renderer to keep a near match.
    width, tone = np.array([width, tone]) * np.exp(rng.normal((0.04, 0), (0.12, 0.11)) * (rng.random() < 0.85))
    told = np.array([width, min(tone, 1), loose])
    return lambda top, left, _: np.minimum(changed(top, left) / darkness, 1), told


def _as_reference(rng: Generator, ink: np.ndarray) -> np.ndarray:
    """The ink as the encoder meets it: maybe with grain, and resampled from a reference of another size."""
    levels = grained(to_bytes(ink), rng.uniform(0, 0.3) * (rng.random() < 0.2))
    if rng.random() < 0.5:
        levels = restored(resized(levels, paint.log_uniform(rng, 0.55, 2.5)), ink.shape)
    return self_reference(rng, levels / np.float32(max(levels.max(), 80)))


def renderer_crop(scene: Scene, rng: Generator, side: int) -> dict[str, np.ndarray]:
    """The detector's example; (S, S) centre lines, width levels, reference and drawing; and three `measures`."""
    (top, left), (y, x) = corner(rng, scene, side, 0.9), corner(rng, scene, side, 1)
    window, elsewhere = np.s_[top : top + side, left : left + side], np.s_[y : y + side, x : x + side]
    if rng.random() < _OWN_STYLE:
        detail, (hand, measures) = rng.uniform(0.48, OWN_RANK), _artist(rng, scene, window)
        follow, noise = rng.uniform(0.6, 1.2), rng.uniform(0.05, 0.3) * (0.6 + 0.6 * measures[2])
    else:
        hand, measures = _pen(rng, scene, side, detail := any_detail(rng))
        follow, noise = rng.uniform(0, (1.1, 0.5)) * (rng.random() < 0.85)
    weights, others = (_weights(rng, scene, each, follow, noise) for each in (window, elsewhere))
    reference = np.maximum(hand(y, x, others), scene.sheet.solid[elsewhere] / np.float32(255))
    flip = np.s_[:, :: rng.choice([-1, 1])]
    layers = scene.layers[window][flip]
    probability, rank = layers[..., 3], layers[..., 4]
    return detector_example(rng, layers, scene.thumbnail, detail) | {
        "centre_lines": ridges.trace_ridges(_degraded(rng, probability * (rank <= detail * 255))) & _gaps(rng, side),
        "widths": width_levels(measures[0] * weights)[flip],
        "reference": _as_reference(rng, reference),
        "drawing": hand(top, left, weights)[flip],
        "measures": measures.astype(np.float32),
    }
