"""Draws pictures in one style. Every front end and job reaches the networks through here."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from functools import cached_property
from typing import overload

import numpy as np
from PIL import Image

from linework.controls import Background, Controls
from linework.drawing import Drawing
from linework.io.reading import Picture, Source, read
from linework.pipelines.cache import ImageCache
from linework.pipelines.choosing import pipeline_for
from linework.pipelines.stages import AnyPipeline, run_stages
from linework.runtime.digest import code_digest
from linework.runtime.model import Device
from linework.runtime.tiling import GRID
from linework.style.style import Style
from linework.temporal.steadying import Steadier

VERSION = "0.1.0"  # here, and not in the package's metadata, since ComfyUI runs a checkout that is not installed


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
        self.pipeline = pipeline_for(self.style, self.controls, device, max(tile, 4 * GRID))
        self.style.model.load(device)

    @overload
    def __call__(self, picture: np.ndarray) -> np.ndarray: ...
    @overload
    def __call__(self, picture: str | os.PathLike[str] | Image.Image) -> Image.Image: ...
    def __call__(self, picture: Source) -> np.ndarray | Image.Image:
        """An array gives a uint8 array, anything else a PIL image: grey, or RGBA on a transparent background."""
        drawing = self.draw(picture)
        return drawing.array() if isinstance(picture, np.ndarray) else drawing.image()

    def pipeline_of(self, colour: np.ndarray) -> AnyPipeline:
        """The pipeline that draws this picture, or the shot that starts with it."""
        return self.pipeline

    def draw(self, picture: Source | Picture, cache: ImageCache | None = None) -> Drawing:
        """The drawing, to be saved in any format. Extractors that are given one cache share their work."""
        picture = picture if isinstance(picture, Picture) else read(picture)
        colour = cache.colour if cache else picture.to_draw()
        pipeline = self.pipeline_of(colour)
        finished = cache.run_stages(pipeline) if cache else run_stages(pipeline, colour)
        return Drawing(finished.ink, picture, self.controls.background, finished.unfilled)

    def frames(self, pictures: Iterable[Source | Picture], steady: bool = True) -> Iterator[Drawing]:
        """The frames of a clip, one by one. For a portrait style, a frame without a face is blank."""
        steadier = Steadier(self.pipeline_of, steady)
        for each in pictures:
            picture = each if isinstance(each, Picture) else read(each)
            yield Drawing(steadier(picture.to_draw()), picture, self.controls.background)

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for two extractors only if their code, weights, style and controls are the same."""
        settings = [float(value) if isinstance(value, int) else value for value in astuple(self.controls)]
        shapes = [reference.ink.shape for reference in self.style.references]
        digest = hashlib.sha256(code_digest() + repr((settings, shapes, self.style.scales_with_size)).encode())
        for reference in self.style.references:
            digest.update(reference.ink.tobytes())
        if model := self.style.own_model:
            digest.update("".join(map(repr, model.config.items())).encode())
            for part in (*model.graphs.values(), *model.tensors.values()):
                digest.update(part)
        return digest.digest()
