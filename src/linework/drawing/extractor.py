"""Draws pictures in one style. Every front end and job reaches the networks through here."""

import hashlib
import os
from dataclasses import astuple
from functools import cached_property
from importlib.metadata import version
from typing import overload

import cv2
import numpy as np
from PIL import Image

from linework.drawing import tracing
from linework.drawing.controls import Background, Controls
from linework.drawing.filling import filled
from linework.drawing.look import Look, look_for
from linework.drawing.measuring import sampled
from linework.drawing.model import Device, unpacked
from linework.drawing.nib import THICKEST, THINNEST, nib, tooth
from linework.drawing.reading import Picture, Source, read
from linework.drawing.sizing import finding_zoom, resized, restored
from linework.drawing.style import Style
from linework.drawing.survey import survey
from linework.drawing.tiling import GRID, tiled
from linework.drawing.toning import grained, toned, with_own_hand

# How far each network sees, rounded up to the grid.
_FINDER_HALO, _PEN_HALO = 144, 32
_FAINTEST_INK = 14
_PEN_TRIES, _WIDTH_SLACK = 3, 0.14
_FINEST_MEASURED = 1.3  # no line on a pixel grid measures less


class Extractor:
    """Load once, then call with each picture. See `Controls` for the adjustments."""

    def __init__(
        self,
        style: Style | str | os.PathLike[str] | None = None,
        *,
        width: float = 1.0,
        line_px: float | None = None,
        detail: float = 0.5,
        fill: float = 0.5,
        background: Background = "white",
        device: Device = "auto",
        tile: int = 1280,
    ) -> None:
        self.controls = Controls(width, line_px, detail, fill, background)
        self.style = Style.choose(style, None)
        self._device, self._tile = device, max(tile, 4 * GRID)
        self._codes: dict[int, np.ndarray] = {}
        self.style.model.load(device)

    @overload
    def __call__(self, picture: np.ndarray) -> np.ndarray: ...
    @overload
    def __call__(self, picture: str | os.PathLike[str] | Image.Image) -> Image.Image: ...
    def __call__(self, picture: Source) -> np.ndarray | Image.Image:
        """An array gives a uint8 array, anything else a PIL image: grey, or RGBA on a transparent background."""
        source = read(picture)
        return self._draw(source) if isinstance(picture, np.ndarray) else self.draw(source)

    def draw(self, picture: Picture) -> Image.Image:
        """Like calling the extractor, for a picture that is already read."""
        drawing = Image.fromarray(self._draw(picture))
        if picture.dpi:
            drawing.info["dpi"] = picture.dpi
        return drawing

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for two extractors only if they draw alike."""
        settings = [float(value) if isinstance(value, int) else value for value in astuple(self.controls)]
        shapes = [reference.ink.shape for reference in self.style.references]
        digest = hashlib.sha256(repr((version("linework"), settings, shapes, self.style.scales_with_size)).encode())
        for part in (*self.style.model.graphs.values(), *(each.ink.tobytes() for each in self.style.references)):
            digest.update(part)
        return digest.digest()

    def _run(self, graph: str, **inputs: np.ndarray) -> np.ndarray:
        return self.style.model.run(graph, self._device, **inputs)

    def _code(self, width: float) -> np.ndarray:
        """The references' code for a pen of this width, worked out once for each third of an octave."""
        step = round(3 * np.log2(width))
        if step not in self._codes:
            samples = (reference.sample_at(2 ** (step / 3)) for reference in self.style.references)
            padded = (np.pad(sample, [(0, -side % GRID) for side in sample.shape]) for sample in samples)
            self._codes[step] = np.mean([self._run("encoder", ink=ink) for ink in padded], axis=0)
        return self._codes[step]

    def _draw(self, picture: Picture) -> np.ndarray:
        shape = picture.colour.shape
        look = look_for(self.style, self.controls, shape)
        colour = resized(picture.on(), look.zoom)
        heat, solid_odds, own_ink = self._find(colour, look)
        guide = tracing.guide(heat)
        ink = self._ink(guide, own_ink, look)
        if look.fill > 0:
            ink = filled(ink, solid_odds, guide, colour)
        return self._on_background(restored(ink, shape), look.darkness)

    def _find(self, colour: np.ndarray, look: Look) -> list[np.ndarray]:
        seen = resized(colour, finding_zoom(colour))
        context = self._run("surveyor", survey=survey(seen))
        controls = np.array([look.detail, look.fill], np.float32)

        def find(windows: list[np.ndarray], top: int, left: int) -> np.ndarray:
            return unpacked(self._run("finder", picture=windows[0], context=context, controls=controls))

        planes = tiled(find, [seen], self._tile, _FINDER_HALO)
        if seen is colour:
            return planes
        size = (colour.shape[1], colour.shape[0])
        heat = tracing.enlarged(planes[0], size)
        return [heat, cv2.resize(planes[1], size), heat]  # the heavy outlines would mislead the pen as own ink

    def _ink(self, guide: np.ndarray, own_ink: np.ndarray, look: Look) -> np.ndarray:
        """The pen leans towards the picture's own lines. Where that costs the style its width, it draws again."""
        own_weight, asked = tracing.own_weight(own_ink, guide), look.width
        for _ in range(_PEN_TRIES):
            settings = nib(asked, look.tone, look.swell, own_weight)
            ink = self._pen(guide, own_ink, settings, look.width)
            ink = grained(with_own_hand(ink, own_ink, guide, own_weight), look.grain)
            if not (measures := sampled(ink)):
                return ink
            ink = toned(ink, measures, look.tone)
            shortfall = np.log(max(look.width, _FINEST_MEASURED) / measures.width)
            # The correction eases in, so that two nearly equal references never draw differently.
            correction = shortfall * np.interp(abs(shortfall), (_WIDTH_SLACK, 1.5 * _WIDTH_SLACK), (0, 0.9))
            again = float(np.clip(asked * np.exp(correction), THINNEST, 1.4 * THICKEST))
            if again == asked:
                break
            asked = again
        return ink

    def _pen(self, guide: np.ndarray, own_ink: np.ndarray, settings: np.ndarray, width: float) -> np.ndarray:
        def ink(windows: list[np.ndarray], top: int, left: int) -> np.ndarray:
            planes = np.stack([*windows, tooth(top, left, windows[0].shape)])
            if not planes[0].any():
                return planes[:1]
            return unpacked(self._run("pen", planes=planes, nib=settings, code=self._code(width)))

        drawn = tiled(ink, [guide, own_ink], self._tile, _PEN_HALO)[0]
        # Away from the guide the paper stays bare, whatever the network says.
        reach = cv2.dilate(guide, np.ones((2 * round(width + 2) + 1,) * 2, np.uint8))
        return cv2.threshold(drawn, _FAINTEST_INK, 0, cv2.THRESH_TOZERO)[1] & cv2.compare(reach, 0, cv2.CMP_GT)

    def _on_background(self, ink: np.ndarray, darkness: float) -> np.ndarray:
        ink = cv2.convertScaleAbs(ink, alpha=darkness)
        if self.controls.background == "transparent":
            return cv2.merge([np.zeros_like(ink)] * 3 + [ink])
        return ink if self.controls.background == "black" else 255 - ink
