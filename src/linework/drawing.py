"""A finished drawing, as an array, an image or a file."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
from PIL import Image

from linework.controls import Background, Svg
from linework.errors import LineworkError
from linework.imaging.filling import hollowed
from linework.imaging.resizing import WorkingInk
from linework.io import raster
from linework.io.atomic import atomic
from linework.io.layered import openraster, psd
from linework.io.layered.layer import Layer, flat
from linework.io.picture import Picture
from linework.io.stamp import UNKNOWN, stamp

FORMATS = (*raster.FORMATS, "svg", "psd", "ora")


def on_background(ink: np.ndarray, background: Background) -> np.ndarray:
    if background == "transparent":
        return cv2.merge([np.zeros_like(ink)] * 3 + [ink])
    return ink if background == "black" else 255 - ink


def check_format(name: str, background: Background) -> None:
    if name not in ("svg", "psd", "ora"):
        raster.check_format(name, background, FORMATS)


def check_writable(format_: str, size: tuple[int, int]) -> None:
    """Refuses a width and height that the format cannot hold. The message names no file."""
    if format_ in raster.FORMATS:
        raster.check_writable(format_, size)
    elif format_ == "psd" and max(size) > psd.LONGEST_SIDE:
        raise LineworkError(f"PSD holds at most {psd.LONGEST_SIDE} px a side; choose ora")


@dataclass(frozen=True, eq=False)
class Drawing:
    ink: np.ndarray  # (H, W) uint8, 0 is bare paper
    picture: Picture
    background: Background
    unfilled: WorkingInk | None = None  # the ink without solid blacks, if the pipeline adds them last

    def array(self) -> np.ndarray:
        return on_background(self.ink, self.background)

    def image(self) -> Image.Image:
        image = Image.fromarray(self.array())
        if self.picture.dpi:
            image.info["dpi"] = self.picture.dpi
        return image

    def lines_and_solids(self) -> tuple[np.ndarray, np.ndarray]:
        """Two uint8 coverage maps. Either composited over the other gives the ink."""
        lines = cv2.min(self.unfilled.at(self.ink.shape) if self.unfilled else hollowed(self.ink), self.ink)
        solids = cv2.divide(cv2.subtract(self.ink, lines), ~lines, scale=255)
        # Solids are continued under fully black lines, which changes no pixel and keeps them whole without the lines.
        return lines, cv2.max(solids, cv2.morphologyEx(solids, cv2.MORPH_CLOSE, None, iterations=5) * (lines == 255))

    def save(
        self, path: str | os.PathLike[str], overwrite: bool = False, svg: Svg = "centre", origin: str = UNKNOWN
    ) -> None:
        """The extension picks the format."""
        path = Path(path)
        format_ = path.suffix[1:].lower()
        check_format(format_, self.background)
        if svg not in get_args(Svg):
            raise LineworkError(f"svg must be centre or outline, not {svg!r}")
        if format_ in raster.FORMATS:
            return raster.write(self.image(), path, overwrite, origin)
        with raster.naming(path):
            check_writable(format_, (self.ink.shape[1], self.ink.shape[0]))
        with atomic(path, overwrite) as file:
            if format_ == "svg":
                from linework.io.svg import document  # SciPy is slow to import

                file.write(document(*self.lines_and_solids(), self.background, self.picture.dpi, svg, stamp(origin)))
            else:
                writer = psd if format_ == "psd" else openraster
                writer.write(file, self._layers(), self._merged(), self.picture.dpi, stamp(origin))

    def _merged(self) -> Layer:
        if self.background == "transparent":
            return Layer("Merged", flat(0, self.ink.shape), self.ink)
        return Layer("Merged", self.array())

    def _layers(self) -> list[Layer]:
        """From the bottom up."""
        pen, paper = (flat(level, self.ink.shape) for level in ((255, 0) if self.background == "black" else (0, 255)))
        lines, solids = self.lines_and_solids()
        return [
            Layer("Paper", paper, visible=self.background != "transparent"),
            Layer("Original", self.picture.colour, self.picture.alpha, visible=False),
            Layer("Solid blacks", pen, solids),
            Layer("Lines", pen, lines),
        ]
