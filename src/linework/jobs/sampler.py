"""Contact sheets: pictures in a grid, each with a caption."""

from collections.abc import Sequence
from functools import partial
from typing import get_args

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from linework.controls import PRESETS, PresetName
from linework.drawing import Drawing
from linework.extractor import Extractor
from linework.io.reading import Source, read
from linework.io.vectors.plotting import pen_marks
from linework.pipelines.cache import ImageCache
from linework.runtime.model import Device
from linework.style.style import BUILT_IN

_PANEL, _MARGIN, _CAPTION, _COLUMNS = 640, 12, 40, 4


def _sheet(panels: Sequence[tuple[str, Image.Image, int, float]], paper: str) -> Image.Image:
    """Each panel is a caption, a picture, its column and its row. The pictures are of one size."""
    _, pictures, columns, rows = zip(*panels, strict=True)
    width, height = max(pictures[0].width, 100) + _MARGIN, pictures[0].height + _CAPTION
    sheet = Image.new("RGB", (width * (max(columns) + 1) - _MARGIN, height * int(max(rows) + 1)), paper)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(_CAPTION * 0.65)
    for caption, picture, column, row in panels:
        x, y = column * width, int(row * height)
        sheet.paste(picture, (x, y))
        pen.text((x + (width - _MARGIN) / 2, y + height - _CAPTION / 2), caption, "black", font, anchor="mm")
    return ImageOps.expand(sheet, _MARGIN, paper)


def _preset(name: PresetName, picture: Image.Image, cache: ImageCache, device: Device) -> Image.Image:
    """Without its paper, and from twice the size, at which a screen's dots and a pen's hatching can be made."""
    size = f"{2 * picture.width}x{2 * picture.height}px"
    sheet = Extractor(preset=name, size=size, dpi=200, lpi=25, device=device).sheet(picture, cache)
    drawing = Drawing(pen_marks(sheet.artwork("plotter")), sheet) if name == "plotter" else Drawing.of(sheet)
    return drawing.image().reduce(2)


def sampler(source: Source, device: Device = "auto") -> Image.Image:
    """A grid of the picture and its drawings in every built-in style and preset."""
    picture = Image.fromarray(read(source).to_draw())
    picture.thumbnail((_PANEL, _PANEL), Image.Resampling.LANCZOS)
    cache = ImageCache(np.asarray(picture))
    drawings = {name: Extractor(name, device=device).draw(picture, cache).image() for name in BUILT_IN}
    drawings |= {f"--preset {name}": _preset(name, picture, cache, device) for name in get_args(PresetName)}
    places = [*range(1, 1 + len(BUILT_IN)), *range(2 * _COLUMNS, 2 * _COLUMNS + len(PRESETS))]
    panels = [("picture", picture, 0, 0.0)]
    # The presets get the last row to themselves.
    for index, (name, drawing) in zip(places, drawings.items(), strict=True):
        panels.append((name, drawing, index % _COLUMNS, index // _COLUMNS))
    return _sheet(panels, "white")


def contact_sheet(rows: Sequence[Sequence[Image.Image]], captions: Sequence[str], side: int = 480) -> Image.Image:
    """Each picture is fitted into a square, above its column's caption."""
    fitted = partial(ImageOps.pad, size=(side, side), method=Image.Resampling.LANCZOS, color="gainsboro")
    cells = ((image, column, row) for row, images in enumerate(rows) for column, image in enumerate(images))
    panels = [(captions[column], fitted(image.convert("RGB")), column, row) for image, column, row in cells]
    return _sheet(panels, "gainsboro")
