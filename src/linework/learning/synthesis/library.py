"""The training material, taken apart once and kept in the run's folder."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from rich.console import Console
from rich.progress import track

from linework.drawing.atomic import atomic
from linework.drawing.errors import LineworkError
from linework.drawing.reading import read
from linework.learning.pairs import pairs_in, pictures_in
from linework.learning.settings import Material
from linework.learning.synthesis import paint, portraits
from linework.learning.synthesis import strokes as st
from linework.learning.synthesis.dissection import dissect
from linework.learning.synthesis.sheet import Sheet, to_bytes
from linework.learning.synthesis.teacher import Teacher

_LARGEST_SIZE = 1200
_HELD_OUT = 16  # one source in this many
_Recipe = tuple[str, bool, list[Path], Callable[[], Sheet]]  # shelf, whether held out, files, how to make the sheet


@dataclass(frozen=True)
class Library:
    pairs: list[Sheet] = field(default_factory=list)
    line_art: list[Sheet] = field(default_factory=list)
    paintings: list[Sheet] = field(default_factory=list)  # without strokes if there is no teacher
    portraits: list[Sheet] = field(default_factory=list)


def is_held_out(index: int) -> bool:
    return index % _HELD_OUT == _HELD_OUT // 2


def _pixels(path: Path) -> np.ndarray:
    pixels = read(path).on()
    zoom = _LARGEST_SIZE / (pixels.shape[0] * pixels.shape[1]) ** 0.5
    return cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) if zoom < 1 else pixels.copy()


def _pair(color: Path, sketch: Path) -> Sheet:
    picture, lines = _pixels(color), cv2.cvtColor(_pixels(sketch), cv2.COLOR_RGB2GRAY)
    if abs(np.log(picture.shape[0] * lines.shape[1] / (picture.shape[1] * lines.shape[0]))) > 0.02:
        raise LineworkError(f"{sketch}: its proportions differ from those of {color}")
    lines = cv2.resize(lines, picture.shape[1::-1], interpolation=cv2.INTER_AREA)
    return dissect(picture, 1 - lines / np.float32(255))


def _recipes(material: Material) -> Iterator[_Recipe]:
    teacher = cache(lambda: Teacher(material.teacher) if material.teacher else None)
    teacher_files = [material.teacher] if material.teacher else []

    def painting(path: Path) -> Sheet:
        picture = paint.unlined(_pixels(path))
        strokes = labeller.contours(picture) if (labeller := teacher()) else st.NO_STROKES.copy()
        strokes[:, st.RANK] *= 0.85
        ink = to_bytes(st.inked(strokes[strokes[:, st.RANK] < 0.6], picture.shape))
        return Sheet(picture, strokes, ink, np.zeros_like(ink), np.full_like(ink, 255), np.zeros_like(ink))

    def portrait(path: Path, neutral: Path, marks: np.ndarray) -> Sheet:
        if not (labeller := teacher()):
            raise LineworkError("--portraits needs --teacher")
        calm = read(neutral).on()
        return portraits.portrait(calm if path == neutral else read(path).on(), calm, marks, labeller)

    for index, pair in enumerate(pair for folder in material.pairs for pair in pairs_in(folder)):
        yield "pairs", is_held_out(index), list(pair), partial(_pair, *pair)
    for index, path in enumerate(pictures_in(material.line_art) if material.line_art else []):
        yield "line_art", is_held_out(index), [path], partial(_pair, path, path)
    for index, path in enumerate(pictures_in(material.paintings) if material.paintings else []):
        # Cut-out figures would put unlabelled people into the backdrops.
        if read(path).alpha is None:
            yield "paintings", is_held_out(index), [path, *teacher_files], partial(painting, path)
    if material.portraits:
        for index, (name, marks) in enumerate(portraits.landmarks(material.portraits).items()):
            neutral = material.portraits / "neutral" / name
            for path in sorted(material.portraits.glob(f"*/{name}")):
                yield "portraits", is_held_out(index), [path], partial(portrait, path, neutral, marks)


def prepare(material: Material, store: Path) -> tuple[Library, Library]:
    """The training and validation libraries. Sheets already in `store` are not made again."""
    training, validation = Library(), Library()
    recipes = list(_recipes(material))
    for shelf, held_out, files, make in track(recipes, "Preparing", console=Console(stderr=True), transient=True):
        digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
        path = store / f"{shelf}-{digest[:24]}.npz"
        if not path.exists():
            sheet = make()
            with atomic(path) as file:
                np.savez(file, **vars(sheet))
        with np.load(path) as arrays:
            getattr(validation if held_out else training, shelf).append(Sheet(**arrays))
    return training, validation if validation.pairs else replace(validation, pairs=training.pairs)
