"""Draws pictures in one style. Every front end and job reaches the networks through here."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from functools import cached_property
from typing import overload

import numpy as np
from PIL import Image

from linework.controls import Background, Controls, Kind, PresetName, Tones, preset_named
from linework.drawing import Drawing
from linework.imaging.resizing import restored
from linework.io.reading import Picture, Source, read
from linework.pipelines.cache import ImageCache
from linework.pipelines.choosing import pipelines_for
from linework.pipelines.masking import check_fits, masked, read_mask
from linework.pipelines.stages import AnyPipeline, Finished, run_stages
from linework.runtime.digest import code_digest
from linework.runtime.model import Device
from linework.runtime.tiling import GRID
from linework.style.style import Style
from linework.temporal.kinds import KindTracker
from linework.temporal.steadying import Steadier

VERSION = "0.1.0"  # here, and not in the package's metadata, since ComfyUI runs a checkout that is not installed


class Extractor:
    """Load once, then call with each picture. See `Controls`; None stands for the preset's value or the default."""

    def __init__(
        self,
        style: Style | str | os.PathLike[str] | None = None,
        *,
        width: float | None = None,
        line_px: float | None = None,
        detail: float | None = None,
        fill: float | None = None,
        background: Background | None = None,
        kind: Kind | None = None,
        subject_only: bool | None = None,
        tones: Tones | None = None,
        lpi: float | None = None,
        flats: bool | None = None,
        size: str | None = None,
        dpi: float | None = None,
        margin: float | None = None,
        bilevel: bool | None = None,
        preset: PresetName | None = None,
        mask: Source | None = None,
        device: Device = "auto",
        tile: int = 1280,
    ) -> None:
        self.style = Style.choose(preset_named(preset).style if preset and style is None else style, None)
        if fill is None and not self.style.model.descriptor.takes_fill:
            fill = Controls.fill
        lines = {"width": width, "line_px": line_px, "detail": detail, "fill": fill, "subject_only": subject_only}
        sheet = {"background": background, "size": size, "dpi": dpi, "margin": margin, "bilevel": bilevel}
        self.controls = Controls.of(preset, kind=kind, tones=tones, lpi=lpi, flats=flats, **lines, **sheet)
        self.mask = None if mask is None else read_mask(mask)
        self.pipeline, self._photo = pipelines_for(self.style, self.controls, device, max(tile, 4 * GRID))
        self.style.model.load(device)

    @overload
    def __call__(self, picture: np.ndarray) -> np.ndarray: ...
    @overload
    def __call__(self, picture: str | os.PathLike[str] | Image.Image) -> Image.Image: ...
    def __call__(self, picture: Source) -> np.ndarray | Image.Image:
        """An array gives a uint8 array, anything else a PIL image: grey, or RGBA on a transparent background."""
        drawing = self.draw(picture)
        return drawing.array() if isinstance(picture, np.ndarray) else drawing.image()

    def _is_photo(self, colour: np.ndarray, cache: ImageCache | None) -> bool:
        known, key = cache.is_photo if cache else {}, (self.style.own_model, self.controls.kind)
        if key not in known:
            known[key] = self._photo.logit(colour) > 0
        return known[key]

    def _drawing(self, picture: Picture, colour: np.ndarray, pipeline: AnyPipeline, finished: Finished) -> Drawing:
        # The photo pipeline has left the background out itself, stroke by stroke.
        if self.controls.subject_only and pipeline is not self._photo:
            finished = masked(finished, self._photo.subject_of(colour))
        if self.mask is not None:
            check_fits(self.mask, colour.shape)
            finished = masked(finished, self.mask)
        layout = self.controls.layout(colour.shape)
        if self.controls.page:
            sheet = np.zeros(layout.sheet, np.uint8)
            sheet[layout.window] = restored(finished.ink, layout.drawn)
            finished = Finished(sheet)
        return Drawing(finished.ink, picture, self.controls.background, finished.unfilled)

    def draw(self, picture: Source | Picture, cache: ImageCache | None = None) -> Drawing:
        """The drawing, to be saved in any format. Extractors that are given one cache share their work."""
        picture = picture if isinstance(picture, Picture) else read(picture)
        colour = cache.colour if cache else picture.to_draw()
        pipeline = self._photo if self._is_photo(colour, cache) else self.pipeline
        finished = cache.run_stages(pipeline) if cache else run_stages(pipeline, colour)
        return self._drawing(picture, colour, pipeline, finished)

    def frames(self, pictures: Iterable[Source | Picture], steady: bool = True) -> Iterator[Drawing]:
        """The frames of a clip, one by one. For a portrait style, a frame without a face is blank."""
        steadier, is_photo = Steadier(steady), KindTracker(self._photo.logit)
        for each in pictures:
            picture = each if isinstance(each, Picture) else read(each)
            pipeline = self._photo if is_photo(colour := picture.to_draw()) else self.pipeline
            yield self._drawing(picture, colour, pipeline, Finished(steadier(pipeline, colour)))

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for two extractors only if their code, weights, style and controls are the same."""
        settings = [float(value) if isinstance(value, int) else value for value in astuple(self.controls)]
        shapes = [reference.ink.shape for reference in self.style.references]
        digest = hashlib.sha256(code_digest() + repr((settings, shapes, self.style.scales_with_size)).encode())
        for reference in self.style.references:
            digest.update(reference.ink.tobytes())
        if self.mask is not None:
            digest.update(repr(self.mask.shape).encode() + self.mask.tobytes())
        if model := self.style.own_model:
            digest.update("".join(map(repr, model.config.items())).encode())
            for part in (*model.graphs.values(), *model.tensors.values()):
                digest.update(part)
        return digest.digest()
