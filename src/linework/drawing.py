"""A finished drawing, as an array, an image or a file."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from linework.controls import Background, Svg
from linework.errors import LineworkError, naming
from linework.io import raster
from linework.io.atomic import atomic
from linework.io.formats import VECTOR_FORMATS, check_format, check_writable, vector_kind
from linework.io.layered import openraster, psd
from linework.io.layered.layer import Layer, flat
from linework.io.picture import Picture, bands
from linework.io.stamp import UNKNOWN, stamp
from linework.io.vectors.artwork import Artwork
from linework.sheet import Sheet


def on_background(ink: np.ndarray, background: Background) -> np.ndarray:
    if background == "transparent":
        return cv2.merge([np.zeros_like(ink)] * 3 + [ink])
    return ink if background == "black" else 255 - ink


@dataclass(frozen=True, eq=False)
class Drawing:
    ink: np.ndarray  # (H, W) uint8 lines, blacks and tones on the whole sheet, 0 for bare paper
    sheet: Sheet

    @classmethod
    def of(cls, sheet: Sheet) -> "Drawing":
        return cls(sheet.ink(), sheet)

    @property
    def picture(self) -> Picture:
        return self.sheet.picture

    def array(self) -> np.ndarray:
        """Grey, or RGB with flats, or RGBA on a transparent background."""
        if not self.sheet.flats:
            return on_background(self.ink, self.sheet.controls.background)
        background = self.sheet.controls.background
        paper, pen = ("black", "white") if background == "black" else ("white", "black")
        whole = np.empty((*self.ink.shape, 4 if background == "transparent" else 3), np.uint8)
        for rows in bands(*self.ink.shape):
            flats, ink = (Image.fromarray(each[rows]) for each in (self.sheet.flat_colours, self.ink))
            if background == "transparent":
                band = Image.alpha_composite(flats, Image.fromarray(on_background(self.ink[rows], background)))
            else:
                band = Image.new("RGB", flats.size, paper)
                band.paste(flats, mask=flats)
                band.paste(pen, mask=ink)
            whole[rows] = np.asarray(band)
        return whole

    def image(self) -> Image.Image:
        image = Image.fromarray(self.array())
        if self.sheet.dpi:
            image.info["dpi"] = self.sheet.dpi
        return image

    def lines_and_solids(self) -> tuple[np.ndarray, np.ndarray]:
        return self.sheet.lines_and_solids()

    def save(
        self, path: str | os.PathLike[str], overwrite: bool = False, svg: Svg | None = None, origin: str = UNKNOWN
    ) -> None:
        """The extension picks the format. `svg` is the kind of curves in SVG, PDF and DXF."""
        path, sheet = Path(path), self.sheet
        format_ = path.suffix[1:].lower()
        check_format(format_, sheet.controls, svg)
        with naming(path):
            check_writable(format_, sheet.layout.sheet[::-1])
        if format_ in raster.FORMATS:
            raster.write(self.image(), path, overwrite, origin, sheet.controls.bilevel)
        elif format_ in VECTOR_FORMATS:
            save_vectors([sheet], path, overwrite, svg, origin)
        else:
            with atomic(path, overwrite) as file:
                writer = psd if format_ == "psd" else openraster
                writer.write(file, sheet.layers(), self._merged(), sheet.dpi, stamp(origin))

    def _merged(self) -> Layer:
        if self.sheet.controls.background != "transparent":
            return Layer("Merged", self.array())
        if not self.sheet.flats:
            return Layer("Merged", flat(0, self.ink.shape), self.ink)
        pixels = self.array()
        return Layer("Merged", pixels[..., :3], pixels[..., 3])


def save_vectors(sheets: Iterable[Sheet], path: Path, overwrite: bool, svg: Svg | None, origin: str) -> None:
    """Only a PDF holds more than one sheet. The writers are imported late, since ComfyUI may lack their libraries."""
    format_ = path.suffix[1:].lower()

    def artwork(sheet: Sheet) -> Artwork:
        check_format(format_, sheet.controls, svg)
        return sheet.artwork(vector_kind(format_, sheet.controls, svg), soft_as_pixels=format_ == "pdf" and not svg)

    with atomic(path, overwrite) as file:
        import_module(f"linework.io.vectors.{format_}").write(file, map(artwork, sheets), stamp(origin))


def save_pdf(
    drawings: Iterable[Drawing], path: str | os.PathLike[str], overwrite: bool = False, svg: Svg | None = None
) -> None:
    """One document with a page for each drawing. A generator's drawings are held only one at a time."""
    if Path(path).suffix.lower() != ".pdf":
        raise LineworkError(f"{os.fspath(path)}: the name of a PDF must end in .pdf")
    save_vectors((drawing.sheet for drawing in drawings), Path(path), overwrite, svg, UNKNOWN)
