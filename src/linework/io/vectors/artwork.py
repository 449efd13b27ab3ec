"""What a vector file holds: named groups of strokes or shapes, in the pixels of the sheet."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from linework.controls import Background
from linework.io.vectors.curves import Curves
from linework.page import Layout

OPAQUE = 0.9  # a mark at least this dark is written as black
MITRE_LIMIT = 2  # a right angle is sharp, and a narrow one is cut off


@dataclass(frozen=True, eq=False)
class Strokes:
    name: str
    curves: Curves
    widths: np.ndarray  # this and the next have one value for each path
    darkness: np.ndarray


@dataclass(frozen=True, eq=False)
class Shapes:
    name: str
    curves: Curves  # the rings of each shape in turn
    rings: np.ndarray  # how many each shape has
    darkness: np.ndarray  # of each shape; for a screen, the share that its dots cover
    colours: np.ndarray | None = None  # (N, 3) uint8, in place of the pen's
    overlap: float = 0  # coloured shapes are outlined this wide, so that no paper shows between them
    pitch: float | None = None  # of a dot screen that fills the shapes

    def spelled(self, *templates: str) -> Iterator[str]:
        """Each shape as text; see `Curves.spelled`."""
        rings = self.curves.spelled(*templates)
        return ("".join(islice(rings, count)) for count in self.rings.tolist())


@dataclass(frozen=True, eq=False)
class Pixels:
    """Uint8 ink that is too soft for curves. It covers the drawing's place on the sheet."""

    name: str
    ink: np.ndarray


Group = Strokes | Shapes | Pixels


@dataclass(frozen=True, eq=False)
class Artwork:
    groups: list[Group]  # from the bottom up
    layout: Layout
    inches: tuple[float, float]  # the sheet's height and width
    background: Background
    has_dpi: bool  # if not, the size on paper is a guess


def dot_radius(density: float, pitch: float) -> float:
    """Of the dots that cover this share of the paper. Above 0.78 they overlap, and cover a little less."""
    return float(pitch * np.sqrt(density / np.pi))
