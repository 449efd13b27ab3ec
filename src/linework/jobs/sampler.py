"""Contact sheets: pictures in a grid, each with a caption."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from linework.extractor import Extractor
from linework.io.reading import Source, read
from linework.pipelines.cache import ImageCache
from linework.runtime.model import Device
from linework.style.style import BUILT_IN

_PANEL, _MARGIN, _CAPTION, _COLUMNS = 640, 12, 40, 3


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


def sampler(source: Source, device: Device = "auto") -> Image.Image:
    """The picture at the left, and beside it a grid of its drawings in every built-in style."""
    picture = Image.fromarray(read(source).to_draw())
    picture.thumbnail((_PANEL, _PANEL), Image.Resampling.LANCZOS)
    cache = ImageCache(np.asarray(picture))
    panels = [("picture", picture, 0, (len(BUILT_IN) - 1) // _COLUMNS / 2)]
    for index, name in enumerate(BUILT_IN):
        drawing = Extractor(name, device=device).draw(picture, cache).image()
        panels.append((name, drawing, 1 + index % _COLUMNS, index // _COLUMNS))
    return _sheet(panels, "white")


def contact_sheet(rows: Sequence[Sequence[Image.Image]], captions: Sequence[str], side: int = 480) -> Image.Image:
    """Each picture is fitted into a square, above its column's caption."""
    fitted = partial(ImageOps.pad, size=(side, side), method=Image.Resampling.LANCZOS, color="gainsboro")
    cells = ((image, column, row) for row, images in enumerate(rows) for column, image in enumerate(images))
    panels = [(captions[column], fitted(image.convert("RGB")), column, row) for image, column, row in cells]
    return _sheet(panels, "gainsboro")
