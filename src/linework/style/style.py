"""A look to draw in: reference sketches, and the model that reads them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from linework.errors import LineworkError
from linework.io.atomic import atomic
from linework.io.reading import Source, Sources
from linework.runtime.model import Model
from linework.style import stylefile
from linework.style.reference import Reference

BUILT_IN = {
    "fine": "hairlines from a technical pen",
    "ink": "a dip pen, with a little swell (the default)",
    "bold": "a thick marker for contours, and a finer one inside",
    "brush": "swelling strokes that taper to a point",
    "pencil": "soft grey graphite with grain",
    "manga": "crisp pen lines and solid blacks",
}
BUILT_IN_FOLDER = Path(__file__).with_name("built_in")


@dataclass(frozen=True, eq=False)
class Style:
    references: tuple[Reference, ...]
    own_model: Model | None = None  # None draws with the shipped weights
    scales_with_size: bool = False  # whether line weight is always in proportion to the picture

    @classmethod
    def from_reference(cls, reference: Source | Sequence[Source]) -> "Style":
        """The style of one sketch, or the average of several."""
        sources = list(reference) if isinstance(reference, Sequence) and not isinstance(reference, str) else [reference]
        if not 1 <= len(sources) <= stylefile.MAX_REFERENCES:
            raise LineworkError(f"a style needs 1 to {stylefile.MAX_REFERENCES} references, not {len(sources)}")
        return cls(tuple(Reference.read(source) for source in sources))

    @classmethod
    def load(cls, name: str | os.PathLike[str]) -> "Style":
        """A built-in style, a `.style` file, or the folder of a training run."""
        return _built_in(name) if name in BUILT_IN else cls(*stylefile.decode(style_path(name)))

    @classmethod
    def choose(cls, style: "StyleName", reference: Sources) -> "Style":
        """Given both, `style` supplies the model and `reference` the look. Given neither, `ink`."""
        if reference is None:
            return style if isinstance(style, Style) else cls.load("ink" if style is None else style)
        own_model = None if style is None else cls.choose(style, None).own_model
        if own_model and not own_model.descriptor.takes_references:
            raise LineworkError("this style draws in the hand that it learned, and takes no reference")
        return replace(cls.from_reference(reference), own_model=own_model)

    @property
    def model(self) -> Model:
        return self.own_model or Model.shipped()

    @property
    def is_built_in(self) -> bool:
        """Whether its look is a built-in pen, which says nothing of how much to draw. Only those scale with size."""
        return self.scales_with_size

    @property
    def is_bare_model(self) -> bool:
        """True of what `linework train` makes, which has a built-in look only as a stand-in for a reference."""
        return self.own_model is not None and self.is_built_in

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        with atomic(Path(path), overwrite) as file:
            file.write(stylefile.encode(self.references, self.own_model, self.scales_with_size))


StyleName = Style | str | os.PathLike[str] | None


@cache
def _built_in(name: str) -> Style:
    return Style(*stylefile.decode(style_path(name)))


def style_path(name: str | os.PathLike[str]) -> Path:
    path = BUILT_IN_FOLDER / f"{name}.style" if name in BUILT_IN else Path(name)
    path = path / "model.style" if path.is_dir() else path
    if not path.is_file():
        raise LineworkError(f"{os.fspath(name)}: neither a .style file nor a built-in style ({', '.join(BUILT_IN)})")
    return path
