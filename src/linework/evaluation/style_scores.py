"""Whether the reference decides the style: the paper's cyclic and dissimilarity tests, and a four-way choice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from linework.errors import LineworkError
from linework.evaluation.signature import FINEST, Strokes, nearest, signature
from linework.extractor import Extractor
from linework.imaging.resizing import pen_scale, size_of
from linework.io.reading import pictures_in, read
from linework.runtime.model import Device, Model
from linework.style.cleaning import clean
from linework.style.reference import Reference
from linework.style.style import Style

BUILT_IN_RIVALS = ("fine", "ink", "bold", "pencil")
_MIDDLE = 512


@dataclass(frozen=True, eq=False)
class Example:
    """One sketch in some style."""

    reference: Reference

    @classmethod
    def read(cls, path: Path) -> "Example":
        try:
            return cls(Reference.of(clean(read(path), any_shading=True)))
        except LineworkError as error:
            raise LineworkError(str(error) if str(path) in str(error) else f"{path}: {error}") from None

    @cached_property
    def _strokes(self) -> Strokes:
        return signature(255 - self.reference.ink)

    def strokes_on(self, picture: np.ndarray) -> Strokes:
        """What this style's strokes should be on the picture."""
        ratio = size_of(picture.shape) / size_of(self.reference.ink.shape)
        return self._strokes._replace(width=max(FINEST, self._strokes.width * pen_scale(ratio)))


def examples(source: str | Path, most: int) -> list[Example]:
    """The sketches in a folder, or in its sketch/; one sketch; or those of a style."""
    path = Path(source)
    if path.is_dir():
        folder = path / "sketch" if (path / "sketch").is_dir() else path
        return [Example.read(each) for each in pictures_in(folder)[:most]]
    if path.is_file() and path.suffix != ".style":
        return [Example.read(path)]
    style = Style.load(source)
    if not style.references:
        raise LineworkError(f"{source}: this style holds no sketches")
    if not style.is_built_in:
        return list(map(Example, style.references))
    # Scaled to a small picture, built-in styles would all be hairlines. The middle of each keeps its own pen.
    inks = (each.ink for each in style.references)
    middles = (ink[(len(ink) - _MIDDLE) // 2 :, (ink.shape[1] - _MIDDLE) // 2 :] for ink in inks)
    return [Example(Reference.of(ink[:_MIDDLE, :_MIDDLE].copy())) for ink in middles]


def most_unlike(own: Sequence[Example], others: Sequence[list[Example]], picture: np.ndarray) -> list[Example]:
    """The style among the others that differs most in stroke width."""

    def width(style: Sequence[Example]) -> float:
        return geometric_mean(example.strokes_on(picture).width for example in style)

    return max(others, key=lambda style: abs(np.log(width(style) / width(own))))


@dataclass(frozen=True)
class Imitator:
    model: Model | None
    device: Device

    def extractor(self, example: Example) -> Extractor:
        return Extractor(Style((example.reference,), self.model), device=self.device)

    def twice(self, example: Example, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """`second`, with a drawing of `first` in the example's style as its reference."""
        try:
            go_between = Example(Reference.of(255 - self.extractor(example)(first)))
        except LineworkError:  # a blank drawing carries no style on
            return np.full(second.shape[:2], 255, np.uint8)
        return self.extractor(go_between)(second)

    def recognised(self, picture: np.ndarray, rivals: Sequence[Example]) -> list[bool]:
        """Whether the picture, drawn in each rival's style, is nearest to that rival."""
        candidates = [rival.strokes_on(picture) for rival in rivals]
        drawings = (self.extractor(rival)(picture) for rival in rivals)
        return [nearest(signature(drawing), candidates) == index for index, drawing in enumerate(drawings)]
