"""Training crops for the line detector. A batch depends only on the seed and the step, so a run resumes exactly."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from linework.training.synthesis import strokes as st
from linework.training.synthesis.scenes import SHAPE, Scene, Scenes

_CROPS_PER_SCENE = 22


class SceneStream:
    """A scene costs more to make than a crop does to learn from, so crops share a sliding window of scenes."""

    def __init__(self, scenes: Scenes, seed: tuple[int, ...], window: int = 400) -> None:
        self._scene = lru_cache(2 * window)(lambda number: scenes.draw(np.random.default_rng([*seed, 0, number])))
        self._seed, self._window = seed, window

    def pick(self, crop_number: int) -> tuple[Scene, Generator]:
        rng = np.random.default_rng([*self._seed, 1, crop_number])
        return self._scene(crop_number // _CROPS_PER_SCENE + int(rng.integers(self._window))), rng


def corner(rng: Generator, scene: Scene, side: int, on_strokes: float = 0.6) -> tuple[int, int]:
    """The top and left of a crop. `on_strokes` is the chance that it is placed on a stroke."""
    strokes = scene.sheet.strokes
    if len(strokes) and rng.random() < on_strokes:
        centre = strokes[rng.integers(len(strokes)), [st.Y0, st.X0]] + rng.uniform(-0.4, 0.4, 2) * side
    else:
        centre = rng.uniform(0.1, 0.9, 2) * SHAPE
    top, left = np.clip(centre - side / 2, 0, np.subtract(SHAPE, side)).astype(int)
    return top, left


def recoloured(rng: Generator, picture: np.ndarray) -> np.ndarray:
    """Shifts hue, saturation and contrast, but keeps dark things dark."""
    grey = np.tile([0.3, 0.55, 0.15], (3, 1))
    hue = np.eye(3)[rng.permutation(3)] if rng.random() < 0.15 else np.eye(3)
    saturation = 0 if rng.random() < 0.05 else rng.uniform(0.6, 1.35)
    mix = (grey + (hue - grey) * saturation) * rng.normal(1, 0.05, (3, 1)) * rng.uniform(0.8, 1.12)
    return cv2.transform(picture, np.column_stack([mix, np.full(3, rng.uniform(-6, 12))]))


def detector_crop(scene: Scene, rng: Generator, side: int) -> dict[str, np.ndarray]:
    top, left = corner(rng, scene, side)
    layers = scene.layers[top : top + side, left : left + side, :][:, :: rng.choice([-1, 1])]
    layers = np.rot90(layers, int(rng.integers(4)) if rng.random() < 0.15 else 0)
    return detector_example(rng, layers, scene.thumbnail, any_detail(rng))


def any_detail(rng: Generator) -> float:
    return rng.uniform(0.42, 0.58) if rng.random() < 0.6 else rng.random()


def detector_example(rng: Generator, layers: np.ndarray, thumbnail: np.ndarray, detail: float) -> dict[str, np.ndarray]:
    """picture (S, S, 3) uint8, thumbnail, context_noise, controls (2,), target (3, S, S) uint8: lines, solids, ink."""
    fill = rng.random()
    probability, rank, ink, solid, solid_rank, darkness = np.ascontiguousarray(layers[..., 3:].transpose(2, 0, 1))
    dark = ((fill * 255 - darkness.astype(np.float32)) * 32 + 128).clip(0, 255).astype(np.uint8)
    return {
        "picture": recoloured(rng, np.ascontiguousarray(layers[..., :3])),
        "thumbnail": thumbnail,
        "context_noise": np.array(rng.uniform(0.3, 1) * (rng.random() < 0.1), np.float32),
        "controls": np.array([detail, fill], np.float32),
        "target": np.stack(
            [probability * (rank <= detail * 255), np.maximum(solid * (solid_rank <= fill * 255), dark), ink]
        ),
    }
