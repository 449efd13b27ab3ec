"""Sheets of pictures side by side."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

from linework.extractor import Extractor
from linework.io.reading import Source, read
from linework.runtime.model import Device
from linework.style.style import BUILT_IN

_PANEL, _MARGIN, _CAPTION, _COLUMNS = 640, 12, 40, 3


def sampler(source: Source, device: Device = "auto") -> Image.Image:
    """The picture at the left, and beside it a grid of its drawings in every built-in style."""
    picture = Image.fromarray(read(source).on())
    picture.thumbnail((_PANEL, _PANEL), Image.Resampling.LANCZOS)
    width, height = max(picture.width, 100) + _MARGIN, picture.height + _CAPTION
    rows = -(-len(BUILT_IN) // _COLUMNS)
    sheet = Image.new("RGB", (width * (_COLUMNS + 1) - _MARGIN, height * rows), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(_CAPTION * 0.65)
    panels = [("picture", picture, 0, (rows - 1) / 2)]
    for index, name in enumerate(BUILT_IN):
        panels.append((name, Extractor(name, device=device)(picture), 1 + index % _COLUMNS, index // _COLUMNS))
    for name, panel, column, row in panels:
        x, y = column * width, int(row * height)
        sheet.paste(panel, (x, y))
        pen.text((x + (width - _MARGIN) / 2, y + height - _CAPTION / 2), name, "black", font, anchor="mm")
    return ImageOps.expand(sheet, _MARGIN, "white")


def contact_sheet(rows: Sequence[Sequence[Image.Image]], captions: Sequence[str], side: int = 480) -> Image.Image:
    """Each panel is fitted into a square, under its column's caption."""
    step = side + _MARGIN
    sheet = Image.new("RGB", (step * len(captions) + _MARGIN, step * len(rows) + _CAPTION), "gainsboro")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(_CAPTION * 0.55)
    for column, caption in enumerate(captions):
        left = _MARGIN + column * step
        pen.text((left + side / 2, _CAPTION / 2), caption, "black", font, anchor="mm")
        for row, panels in enumerate(rows):
            panel = ImageOps.pad(panels[column].convert("RGB"), (side, side), Image.Resampling.LANCZOS, "gainsboro")
            sheet.paste(panel, (left, _CAPTION + row * step))
    return sheet
