"""Draws pictures in one style. Every front end and job reaches the networks through here."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import astuple, replace
from functools import cached_property
from typing import overload

import numpy as np
from PIL import Image

from linework.controls import Background, Controls, Kind, PresetName, Tones, preset_named
from linework.drawing import Drawing
from linework.imaging.resizing import fitted_to
from linework.imaging.tones.descreening import has_screentone
from linework.io.reading import Picture, Source, read
from linework.page import Dpi
from linework.pipelines.areas.flats import flats
from linework.pipelines.areas.tones import tone_layers
from linework.pipelines.cache import ImageCache
from linework.pipelines.choosing import pipelines_for
from linework.pipelines.colouring import framed
from linework.pipelines.masking import check_fits, cut, masked, masked_flats, read_mask
from linework.pipelines.stages import Finished, run_stages
from linework.runtime.digest import code_digest
from linework.runtime.model import Device
from linework.runtime.threads import in_order
from linework.runtime.tiling import GRID
from linework.sheet import Sheet
from linework.style.style import Style
from linework.temporal.kinds import KindTracker
from linework.temporal.steadying import Steadier, Step

VERSION = "0.2.0"  # here, and not in the package's metadata, since ComfyUI runs a checkout that is not installed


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
        # A damaged model or a device that cannot start is refused now. Other graphs load only if a picture needs them.
        if self.style.own_model or device not in ("auto", "cpu"):
            self.style.model.load(device)

    @overload
    def __call__(self, picture: np.ndarray) -> np.ndarray: ...
    @overload
    def __call__(self, picture: str | os.PathLike[str] | Image.Image) -> Image.Image: ...
    def __call__(self, picture: Source) -> np.ndarray | Image.Image:
        """An array gives a uint8 array, anything else a PIL image: grey, or RGBA on a transparent background."""
        drawing = self.draw(picture)
        return drawing.array() if isinstance(picture, np.ndarray) else drawing.image()

    @cached_property
    def _follows_a_screen(self) -> bool:
        """Whether a screentoned reference switches screens on. The built-in styles, which scale, have none."""
        is_open = self.controls.tones is None and not self.style.is_built_in
        return is_open and any(has_screentone(reference.ink) for reference in self.style.references)

    def check(self, shape: tuple[int, ...], dpi: Dpi = None) -> None:
        """Refuses a picture that the mask does not fit, or whose dpi is too low for the screen. Names no file."""
        if self.mask is not None:
            check_fits(self.mask, shape)
        self.controls.resolution(dpi)

    def _sheet(self, picture: Picture, cache: ImageCache, is_photo: bool, finished: Finished) -> Sheet:
        controls = self.controls.with_screen(picture.dpi) if self._follows_a_screen else self.controls
        strokes, subject = finished.strokes if is_photo else None, None
        has_tones = controls.tones in ("grey", "screen")
        tones = tone_layers(cache.colour, finished.ink, strokes, controls) if has_tones else []
        masks, uncut = [] if self.mask is None else [self.mask], finished.ink
        if controls.subject_only:
            # The photo pipeline has left the background out itself, stroke by stroke.
            subject = strokes.segments.subject if strokes else cache.subject(self._photo)
            masks += [] if strokes else [subject]
        for mask in masks:
            finished, tones = masked(finished, mask), [replace(tone, cover=cut(tone.cover, mask)) for tone in tones]
        if controls.preset == "colouring":
            finished = framed(finished)

        def flats_for(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            figures = [each for each in (subject, picture.alpha) if each is not None]
            # A mask has cut the lines open, so those outside it are put back.
            walls = ink if self.mask is None else np.maximum(ink, cut(fitted_to(uncut, ink.shape), ~self.mask))
            return masked_flats(*flats(picture.on(), walls), figures, self.mask)

        return Sheet(
            finished.ink, picture, controls, finished.unfilled, tuple(tones), flats_for if controls.flats else None
        )

    def draw(self, picture: Source | Picture, cache: ImageCache | None = None) -> Drawing:
        """The drawing, to be saved in any format. Extractors that are given one cache share their work."""
        return Drawing.of(self.sheet(picture, cache))

    def sheet(self, picture: Source | Picture, cache: ImageCache | None = None) -> Sheet:
        """All of a drawing but its pixels, which a vector file does not need."""
        picture = picture if isinstance(picture, Picture) else read(picture)
        self.check(picture.colour.shape, picture.dpi)
        kept = cache or ImageCache(picture.to_draw())
        pipeline = self._photo if kept.is_photo(self._photo) else self.pipeline
        finished = cache.run_stages(pipeline) if cache else run_stages(pipeline, kept.colour)
        return self._sheet(picture, kept, pipeline is self._photo, finished)

    def frames(self, pictures: Iterable[Source | Picture], steady: bool = True, ahead: int = 0) -> Iterator[Drawing]:
        """The frames of a clip, one by one. For a portrait style, a frame without a face is blank.

        With `ahead`, another thread analyses that many pictures in advance, so their arrays must not be reused.
        """
        steadier, is_photo = Steadier(steady), KindTracker(self._photo.logit)
        # Ink is steadied at the frame's size, so a frame is resized for the page before it is drawn.
        unpaged = replace(self.controls, size=None, margin=None)
        art, photo = pipelines_for(self.style, unpaged, self._photo.device, self._photo.tile)

        def analysed(each: Source | Picture) -> tuple[Picture, np.ndarray, Step]:
            picture = each if isinstance(each, Picture) else read(each)
            self.check(picture.colour.shape, picture.dpi)
            colour = fitted_to(picture.to_draw(), self.controls.layout(picture.colour.shape).drawn)
            return picture, colour, steadier.analyse(photo if is_photo(colour) else art, colour)

        for picture, colour, step in in_order(analysed, pictures, 1, ahead) if ahead else map(analysed, pictures):
            finished = Finished(steadier.draw(step), strokes=steadier.strokes)
            yield Drawing.of(self._sheet(picture, ImageCache(colour), step.pipeline is photo, finished))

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
