"""Draws one picture again and again, whole or on a small copy, and keeps the analysis of both."""

import threading
from dataclasses import replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from linework.controls import RANGES, Controls
from linework.drawing import Drawing
from linework.extractor import Extractor
from linework.frontends.studio.images import encoded, fitted, reduced
from linework.frontends.studio.state.inputs import Source, decoded
from linework.frontends.studio.state.spec import Spec
from linework.io.reading import Picture
from linework.page import OWN_SIZE
from linework.pipelines.areas.tones import Tone
from linework.pipelines.cache import ImageCache
from linework.pipelines.look import pen_pixels
from linework.runtime.model import Device
from linework.sheet import Sheet
from linework.style.style import Style

_DRAFT_PIXELS, _TILE = 640**2, 256


def _draft_zoom(sides: tuple[int, int]) -> float:
    zoom = (_DRAFT_PIXELS / sides[0] / sides[1]) ** 0.5
    return zoom if zoom < 0.8 else 1


class _Copy:
    """The picture at one size. Its cache takes one drawing at a time."""

    def __init__(self, picture: Picture) -> None:
        self._picture, self.cache, self._lock = picture, ImageCache(picture.to_draw()), threading.Lock()

    def sheet(self, extractor: Extractor) -> Sheet:
        with self._lock:
            return extractor.sheet(self._picture, self.cache)


class Easel:
    def __init__(self, source: Source, device: Device) -> None:
        self._whole, self._device = _Copy(decoded(source.path, source.page)), device
        self._zoom = _draft_zoom(source.size)
        self._tones: tuple[Tone, ...] = ()

    @cached_property
    def _small(self) -> _Copy:
        if self._zoom == 1:
            return self._whole
        small = _Copy(Picture(reduced(self._whole.cache.colour, self._zoom)))
        small.cache.logits = self._whole.cache.logits  # so that a draft is read as the same kind of picture
        return small

    @staticmethod
    def can_draft(spec: Spec) -> bool:
        """A learned style works at the size that it learned, so a small copy would be no quicker."""
        is_large = _draft_zoom(spec.source.size) < 1 or _draft_zoom(spec.layout.sheet) < 1
        return (is_large or spec.controls.tones in ("grey", "screen")) and bool(spec.style.loaded.references)

    def draw(self, spec: Spec) -> Drawing:
        drawing = Drawing.of(self._whole.sheet(spec.extractor(self._device)))
        self._tones = drawing.sheet.tones
        return drawing

    def draft(self, spec: Spec) -> np.ndarray:
        """A small drawing with its pen in proportion. Tones are slow to find, so it has the last ones, as greys."""
        style, whole, small = spec.style.loaded, self._whole.cache.colour.shape, self._small.cache.colour.shape
        controls = spec.controls
        width = pen_pixels(style, controls, whole) * self._zoom / pen_pixels(style, Controls(), small)
        options: dict[str, Any] = vars(controls) | {"width": float(np.clip(width, *RANGES["width"])), "line_px": None}
        options |= {"size": OWN_SIZE, "dpi": None, "margin": None, "bilevel": False, "tones": "none"}
        mask = None if spec.mask is None else fitted(spec.mask, max(small))
        sheet = self._small.sheet(Extractor(style, mask=mask, device=self._device, **options))
        pixels = Drawing.of(replace(sheet, tones=() if controls.tones == "none" else self._tones)).array()
        top, left = (round(each * max(small) / max(spec.layout.drawn)) for each in spec.layout.corner)
        paper = 255 if controls.background == "white" else 0
        return cv2.copyMakeBorder(pixels, top, top, left, left, cv2.BORDER_CONSTANT, value=(paper,) * 4)

    def tile(self, style: Style) -> bytes | None:
        """A PNG of the picture's busiest part, near enough to tell one pen from another."""
        if style.model.descriptor.editable:  # it would take minutes
            return None
        ink = self._small.sheet(Extractor(style, device=self._device)).ink()
        return encoded(fitted(255 - ink[self._busiest], _TILE))

    @cached_property
    def _busiest(self) -> tuple[slice, slice]:
        """Where the default style's lines are densest, with a leaning to the middle."""
        ink = self._small.sheet(Extractor(device=self._device)).ink()
        width = min(ink.shape[1], max(_TILE, round(0.5 * ink.size**0.5)))
        height = min(len(ink), max(1, width * 2 // 3))
        rows, columns = (np.hanning(side + 2)[1:-1] ** 0.5 for side in ink.shape)
        density = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), width / 10) * rows[:, None] * columns
        y, x = np.unravel_index(density.argmax(), ink.shape)
        top, left = np.clip([y - height // 2, x - width // 2], 0, np.subtract(ink.shape, (height, width)))
        return np.s_[top : top + height, left : left + width]
