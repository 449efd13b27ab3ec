"""Draws pictures in one style. Every front end and job reaches the networks through here."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple
from functools import cached_property
from typing import overload

import numpy as np
from PIL import Image

from linework.controls import Background, Controls
from linework.drawing import Drawing
from linework.errors import NoFaceError
from linework.io.reading import Picture, Source, read
from linework.pipelines.cache import Subject
from linework.pipelines.direct import Freehand
from linework.pipelines.portrait.pipeline import Portrait
from linework.pipelines.ref2sketch import Ref2Sketch
from linework.pipelines.reference.pipeline import Traced
from linework.pipelines.retouching import refuse_fill
from linework.pipelines.stages import Method
from linework.runtime.model import Device
from linework.runtime.tiling import GRID
from linework.style.style import Style
from linework.temporal.steadying import Steadier

VERSION = "0.1.0"  # here, and not in the package's metadata, since ComfyUI runs a checkout that is not installed
# By the kind of model. The package adds the one that needs torch, which this layer may not import.
METHODS: dict[str, Callable[[Style, Controls, Device, int], Method]] = {
    "traced": Traced,
    "freehand": Freehand,
    "ref2sketch": Ref2Sketch,
    "portrait": Portrait,
}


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
        if self.style.model.kind != "traced":
            refuse_fill(self.controls)
        self.method = METHODS[self.style.model.kind](self.style, self.controls, device, max(tile, 4 * GRID))
        self.style.model.load(device)

    @overload
    def __call__(self, picture: np.ndarray) -> np.ndarray: ...
    @overload
    def __call__(self, picture: str | os.PathLike[str] | Image.Image) -> Image.Image: ...
    def __call__(self, picture: Source) -> np.ndarray | Image.Image:
        """An array gives a uint8 array, anything else a PIL image: grey, or RGBA on a transparent background."""
        drawing = self.draw(picture)
        return drawing.array() if isinstance(picture, np.ndarray) else drawing.image()

    def draw(self, picture: Source | Picture, subject: Subject | None = None) -> Drawing:
        """The drawing, to be saved in any format. Extractors that are given one `Shared` subject share their work."""
        picture = picture if isinstance(picture, Picture) else read(picture)
        ink, unfilled = self.method.layers(subject or Subject(picture.on()))
        return Drawing(ink, picture, self.controls.background, unfilled)

    def frames(self, pictures: Iterable[Source | Picture], steady: bool = True) -> Iterator[Drawing]:
        """The frames of a clip, one by one. For a portrait style, a frame without a face is blank."""
        ink = Steadier(self._ink_or_blank) if steady else lambda colour: self._ink_or_blank(Subject(colour))
        for each in pictures:
            picture = each if isinstance(each, Picture) else read(each)
            yield Drawing(ink(picture.on()), picture, self.controls.background)

    def _ink_or_blank(self, subject: Subject) -> np.ndarray:
        try:
            return self.method.ink(subject)
        except NoFaceError:
            return np.zeros(subject.colour.shape[:2], np.uint8)

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for two extractors only if they draw alike."""
        settings = [float(value) if isinstance(value, int) else value for value in astuple(self.controls)]
        shapes = [reference.ink.shape for reference in self.style.references]
        digest = hashlib.sha256(repr((VERSION, settings, shapes, self.style.scales_with_size)).encode())
        model = self.style.model
        digest.update("".join(map(repr, model.facts.items())).encode())
        for part in (
            *model.graphs.values(),
            *model.tensors.values(),
            *(each.ink.tobytes() for each in self.style.references),
        ):
            digest.update(part)
        return digest.digest()
