"""Lays a pipeline's marks, the tones and the flats on a sheet: as pixels, as layers or as curves."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from linework.controls import Controls, Svg
from linework.imaging.inking.filling import hollowed
from linework.imaging.lines.redrawing import redrawn, redrawn_shapes
from linework.imaging.resizing import WorkingInk, fitted_to
from linework.imaging.strokes.centre_lines import is_soft
from linework.imaging.strokes.outlines import cutting_level
from linework.imaging.tones.screens import screen
from linework.io.layered.layer import Layer, flat
from linework.io.picture import Picture
from linework.io.vectors import tracing
from linework.io.vectors.artwork import Artwork, Group, Pixels, Shapes, Strokes
from linework.io.vectors.plotting import plotted
from linework.page import MM_PER_INCH, Dpi, Layout
from linework.pipelines.areas.flats import finely_bordered
from linework.pipelines.areas.tones import Tone

Flats = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # from ink: labels of its size, and an RGBA palette


def _split(ink: np.ndarray, unfilled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lines and solids, of which either composited over the other gives the ink."""
    lines = cv2.min(unfilled, ink)
    solids = cv2.divide(cv2.subtract(ink, lines), ~lines, scale=255)
    # Solids are continued under fully black lines, which changes no pixel and keeps them whole without the lines.
    return lines, cv2.max(solids, cv2.morphologyEx(solids, cv2.MORPH_CLOSE, None, iterations=5) * (lines == 255))


def _name(tone: Tone) -> str:
    return f"Tone {tone.density:.0%}"


@dataclass(frozen=True, eq=False)
class Sheet:
    """Whatever has the sheet's size is made when it is first asked for, since a vector file needs none of it."""

    marks: np.ndarray  # uint8 lines and blacks as the pipeline gave them, at any size
    picture: Picture
    controls: Controls = field(default_factory=Controls)
    unfilled: WorkingInk | None = None  # the marks without solid blacks, if the pipeline adds them last
    tones: tuple[Tone, ...] = ()
    flats: Flats | None = None

    @cached_property
    def layout(self) -> Layout:
        return self.controls.layout(self.picture.colour.shape)

    @property
    def dpi(self) -> Dpi:
        return self.controls.resolution(self.picture.dpi)

    def ink(self) -> np.ndarray:
        """(H, W) uint8 on the whole sheet, 0 for bare paper: lines, blacks and tones."""
        ink = self._inked[0]
        if self.tones:
            clear = np.multiply(~ink, 257, dtype=np.uint16)  # in 16 bits, so that rounding does not add up
            for tone in self.tones:
                cv2.multiply(clear, ~self._tone_ink(tone), clear, 1 / 255, cv2.CV_16U)
            ink = ~cv2.convertScaleAbs(clear, alpha=1 / 257)
        return self._on_sheet(ink)

    def lines_and_solids(self) -> tuple[np.ndarray, np.ndarray]:
        """Two uint8 coverage maps of the sheet. Either composited over the other gives the ink, but for its tones."""
        ink, lines = self._inked
        lines, solids = _split(ink, self._crisp(self._unfilled()) if lines is None else lines)
        return self._on_sheet(lines), self._on_sheet(solids)

    def artwork(self, kind: Svg, soft_as_pixels: bool = False) -> Artwork:
        """The drawing as curves. With `soft_as_pixels`, grain and soft tone are kept as they are."""
        inches, background = self.layout.inches_at(self.dpi), self.controls.background
        if kind == "plotter":
            tones = [(_name(tone), tone.density, tone.cover) for tone in self.tones]
            per_mm = self.layout.sheet[1] / inches[1] / MM_PER_INCH
            groups, background = plotted(*self._traceable(), tones, self.layout, per_mm), "transparent"
        else:
            groups = self._groups(kind, soft_as_pixels)
        return Artwork(groups, self.layout, inches, background, bool(self.dpi))

    def _groups(self, kind: Svg, soft_as_pixels: bool) -> list[Group]:
        layout = self.layout
        groups: list[Group] = []
        if self.flats:
            labels, palette = self.flats(walls := tracing.for_shapes(self.marks))
            groups.append(tracing.flats_of("Flats", finely_bordered(labels, walls), palette, layout))
        for tone in self.tones:
            shapes = tracing.shapes_of(_name(tone), tone.at(tuple(2 * side for side in tone.cover.shape)), layout)
            groups.append(replace(shapes, darkness=np.full(len(shapes.rings), tone.density), pitch=self._pitch))
        if soft_as_pixels and is_soft(self.marks):
            return [*groups, Pixels("Lines", self._crisp(self.marks))]
        lines, solids = self._traceable()
        solids = tracing.for_shapes(solids)
        strokes: Strokes | Shapes
        if kind == "centre":
            strokes, spots = tracing.strokes_of("Lines", lines, layout)
            solids = tracing.overlaid(solids, spots)
        else:
            strokes = tracing.outlined_strokes_of("Lines", lines, layout)
        marks = [tracing.shapes_of("Solid blacks", solids, layout), strokes]
        if self.controls.bilevel:
            marks = [replace(each, darkness=np.ones_like(each.darkness)) for each in marks]
        return [*groups, *marks]

    @property
    def _pitch(self) -> float | None:
        """Of the screen, in the sheet's pixels."""
        return self.dpi[0] / self.controls.lpi if self.dpi and self.controls.tones == "screen" else None

    def _unfilled(self) -> np.ndarray:
        return self.unfilled.at(self.marks.shape) if self.unfilled else hollowed(self.marks)

    def _traceable(self) -> tuple[np.ndarray, np.ndarray]:
        """Lines and solids at the marks' size. A solid takes in its outline, so that no paper shows between."""
        lines, solids = _split(self.marks, self._unfilled())
        return lines, np.maximum(solids, lines) * (solids > 0)

    def _crisp(self, ink: np.ndarray) -> np.ndarray:
        return cv2.compare(ink, cutting_level(ink), cv2.CMP_GT) if self.controls.bilevel else ink

    @cached_property
    def _inked(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The marks at the size at which they are shown, and their lines alone if they had to be redrawn for that."""
        if self.marks.shape == self.layout.drawn:
            return self._crisp(self.marks), None
        lines, solids = self._traceable()
        lines = self._crisp(redrawn(lines, self.layout.drawn))
        if not solids.any():
            return lines, lines
        return cv2.max(lines, self._crisp(redrawn_shapes(solids, self.layout.drawn))), lines

    def _tone_ink(self, tone: Tone) -> np.ndarray:
        cover = tone.at(self.layout.drawn)
        if self._pitch:
            return screen(tone.density, self._pitch, cover.shape) * (cover > 127)
        return cv2.convertScaleAbs(cover, alpha=tone.density)

    @cached_property
    def flat_colours(self) -> np.ndarray:
        """(H, W, 4) uint8 on the whole sheet."""
        assert self.flats
        labels, palette = self.flats(self._inked[0])
        pixels = np.zeros(self.layout.sheet, np.uint32)
        pixels[self.layout.window] = palette.view(np.uint32).ravel()[labels]
        return pixels.view(np.uint8).reshape(*pixels.shape, 4)

    def _on_sheet(self, plane: np.ndarray) -> np.ndarray:
        if plane.shape[:2] == self.layout.sheet:
            return plane
        sheet = np.zeros(self.layout.sheet + plane.shape[2:], np.uint8)
        sheet[self.layout.window] = plane
        return sheet

    def _original(self) -> Layer:
        colour, alpha = self.picture.colour, self.picture.alpha
        if self.controls.page:
            colour = self._on_sheet(fitted_to(self.picture.on(), self.layout.drawn))
            alpha = self._on_sheet(
                flat(255, self.layout.drawn) if alpha is None else fitted_to(alpha, self.layout.drawn)
            )
        return Layer("Original", colour, alpha, visible=False)

    def layers(self) -> list[Layer]:
        """From the bottom up."""
        background = self.controls.background
        pen, paper = (flat(level, self.layout.sheet) for level in ((255, 0) if background == "black" else (0, 255)))
        lines, solids = self.lines_and_solids()
        return [
            Layer("Paper", paper, visible=background != "transparent"),
            self._original(),
            *([Layer("Flats", self.flat_colours[..., :3], self.flat_colours[..., 3])] if self.flats else []),
            *(Layer(_name(tone), pen, self._on_sheet(self._tone_ink(tone))) for tone in self.tones),
            Layer("Solid blacks", pen, solids),
            Layer("Lines", pen, lines),
        ]
