"""Sizes of paper, and where a drawing lies on one."""

import re
from dataclasses import dataclass

from linework.errors import LineworkError

Dpi = tuple[float, float] | None  # across and down
MAX_MEGAPIXELS = 175
TOO_LARGE = f"larger than the limit of {MAX_MEGAPIXELS} megapixels"
MM_PER_INCH = 25.4
PRINT_DPI, SCREEN_DPI = 600.0, 96.0
OWN_SIZE = "input"  # the `size` that undoes a preset's

# Upright, in millimetres. B4 to B6 are the Japanese sizes, on which manga is drawn and printed.
PAPERS = {
    "A0": (841, 1189),
    "A1": (594, 841),
    "A2": (420, 594),
    "A3": (297, 420),
    "A4": (210, 297),
    "A5": (148, 210),
    "A6": (105, 148),
    "B4": (257, 364),
    "B5": (182, 257),
    "B6": (128, 182),
    "letter": (215.9, 279.4),
    "legal": (215.9, 355.6),
    "tabloid": (279.4, 431.8),
}
_PAPER_MARGIN = 10.0  # in millimetres; a desk printer cannot reach the edge
_LARGEST_GUESS = 594  # in millimetres: a longer side than this comes from a camera's dpi, and not from the user
_LEAST_SIDE = 8  # in pixels
_MM_PER_UNIT = {"mm": 1, "cm": 10, "in": MM_PER_INCH}
_SIDES = re.compile(r"(\d{1,9}(?:\.\d+)?) ?x ?(\d{1,9}(?:\.\d+)?) ?(mm|cm|in|px)", re.IGNORECASE)


def is_physical(dpi: Dpi) -> bool:
    """Cameras and screenshots state 72 or 96 dpi whatever their size, so only a higher one is believed."""
    return dpi is not None and min(dpi) > SCREEN_DPI + 1


@dataclass(frozen=True)
class Layout:
    """A drawing's place on its sheet, in the output's pixels. Shapes are a height and a width."""

    sheet: tuple[int, int]
    drawn: tuple[int, int]
    inches: tuple[float, float] | None = None  # the sheet's exact height and width, which its pixels round

    @property
    def corner(self) -> tuple[int, int]:
        """The drawing's top and left."""
        return (self.sheet[0] - self.drawn[0]) // 2, (self.sheet[1] - self.drawn[1]) // 2

    @property
    def window(self) -> tuple[slice, slice]:
        (top, left), (height, width) = self.corner, self.drawn
        return slice(top, top + height), slice(left, left + width)

    def inches_at(self, dpi: Dpi) -> tuple[float, float]:
        """The sheet's height and width. One that a screen's resolution would make huge gets the size of A4."""
        if self.inches:
            return self.inches
        across, down = dpi or (SCREEN_DPI, SCREEN_DPI)
        inches = self.sheet[0] / down, self.sheet[1] / across
        if is_physical(dpi) or max(inches) * MM_PER_INCH <= _LARGEST_GUESS:
            return inches
        zoom = min(paper / MM_PER_INCH / side for paper, side in zip(PAPERS["A4"], sorted(inches), strict=True))
        return inches[0] * zoom, inches[1] * zoom


@dataclass(frozen=True)
class Page:
    width: float  # this and the next two are in pixels, not yet rounded
    height: float
    margin: float
    dpi: float
    turns: bool  # whether it lies on its side for a wide picture

    @classmethod
    def parse(cls, size: str, dpi: float | None, margin: float | None) -> "Page":
        """`size` is a paper's name, or two sides and a unit. `margin` is in millimetres."""
        dpi = dpi or PRINT_DPI
        per_mm = dpi / MM_PER_INCH
        if paper := {name.lower(): sides for name, sides in PAPERS.items()}.get(str(size).lower()):
            (width, height), scale, usual_margin = paper, per_mm, _PAPER_MARGIN
        elif sides := _SIDES.fullmatch(str(size)):
            width, height, unit, usual_margin = float(sides[1]), float(sides[2]), sides[3].lower(), 0
            scale = 1 if unit == "px" else _MM_PER_UNIT[unit] * per_mm
        else:
            raise LineworkError(f"size must be {', '.join(PAPERS)}, or like 180x120mm or 2000x1500px, not {size!r}")
        margin = usual_margin if margin is None else margin
        page = cls(width * scale, height * scale, margin * per_mm, dpi, bool(paper))
        across, down = round(page.width), round(page.height)
        if across * down > MAX_MEGAPIXELS * 1e6:
            at = "" if scale == 1 else f" at {dpi:g} dpi"
            raise LineworkError(f"{size}{at} is {across} x {down} px, {TOO_LARGE}; lower the size or the dpi")
        if min(across, down) < _LEAST_SIDE:
            raise LineworkError(f"{size} is {across} x {down} px, and a side must have at least {_LEAST_SIDE}")
        if min(across, down) - 2 * page.margin < _LEAST_SIDE:
            raise LineworkError(f"a margin of {margin:g} mm leaves no room on {size}")
        return page

    def layout(self, shape: tuple[int, ...]) -> Layout:
        """A picture of this shape, as large as fits inside the margin."""
        height, width = (self.width, self.height) if self.turns and shape[1] > shape[0] else (self.height, self.width)
        sheet = round(height), round(width)
        zoom = min((room - 2 * self.margin) / side for room, side in zip(sheet, shape, strict=False))
        drawn = max(1, round(shape[0] * zoom)), max(1, round(shape[1] * zoom))
        return Layout(sheet, drawn, (height / self.dpi, width / self.dpi))
