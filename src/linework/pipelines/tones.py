"""Divides a picture's shading into a few flat tones, whose edges follow the drawing's lines and cast shadows."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.controls import Controls
from linework.imaging.flattening import flattened
from linework.imaging.resizing import resized
from linework.pipelines.photo.trace import Strokes

_WORKING_SIZE = 900  # the square root of the area


@dataclass(frozen=True, eq=False)
class Tone:
    density: float  # the share of the paper that it darkens
    cover: np.ndarray  # (H, W) uint8 at a working scale, with the tone's edge at 128

    def at(self, shape: tuple[int, ...]) -> np.ndarray:
        """Uint8 coverage at any size, with an edge about a pixel wide."""
        zoom = max(shape[:2]) / max(self.cover.shape)
        cover = cv2.resize(self.cover, shape[1::-1], interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
        return cv2.LUT(
            cover, np.rint((np.arange(256) - 127.5) * max(1, 2.5 * zoom) + 127.5).clip(0, 255).astype(np.uint8)
        )


def tone_layers(colour: np.ndarray, ink: np.ndarray, analysis: Strokes | None, controls: Controls) -> list[Tone]:
    """The tones of an (H, W, 3) uint8 picture, lightest first. `ink` is its finished drawing, at any size."""
    colour = resized(colour, min(2, _WORKING_SIZE / (colour.shape[0] * colour.shape[1]) ** 0.5))
    size = colour.shape[1::-1]
    darkness = 1 - cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY) / np.float32(255)
    lines = cv2.resize(ink, size, interpolation=cv2.INTER_AREA) / np.float32(255)
    flat = flattened(darkness, 1.05 - lines)
    level = np.digitize(flat, (0.2, 0.45, 0.7))
    if analysis and controls.subject_only:
        level *= cv2.resize(analysis.segments.subject, size) > 127
    return [
        Tone(density, cv2.GaussianBlur((level == index) * np.uint8(255), (0, 0), 1))
        for index, density in enumerate((0.3, 0.45, 0.6), 1)
        if (level == index).any()
    ]
