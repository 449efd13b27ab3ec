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

from linework.errors import LineworkError
from linework.io.atomic import atomic
from linework.io.reading import pictures_in, read
from linework.training.config import Material
from linework.training.data.pairs import Files, Say, manageable, pairs_in, read_pair
from linework.training.synthesis import paint
from linework.training.synthesis import strokes as st
from linework.training.synthesis.art.dissection import dissect
from linework.training.synthesis.photos import portraits
from linework.training.synthesis.photos.teacher import Teacher
from linework.training.synthesis.sheet import Sheet, own_ink

_HELD_OUT = 16  # one source in this many
_EDITION = b"2"  # changes with what a sheet holds, so that a resumed run makes its stored sheets again
_Recipe = tuple[str, bool, list[Path], Callable[[], Sheet]]  # group, whether held out, files, how to make the sheet


@dataclass(frozen=True)
class Library:
    pairs: list[Sheet] = field(default_factory=list)
    line_art: list[Sheet] = field(default_factory=list)
    paintings: list[Sheet] = field(default_factory=list)  # without strokes if there is no teacher
    portraits: list[Sheet] = field(default_factory=list)


def is_held_out(index: int) -> bool:
    return index % _HELD_OUT == _HELD_OUT // 2


def _pixels(path: Path) -> np.ndarray:
    return manageable(read(path).on()).copy()


def _pair(files: Files) -> Sheet:
    pair = read_pair(files)
    return dissect(pair.colour.copy(), pair.ink / np.float32(255))


def _line_art(path: Path) -> Sheet:
    picture = _pixels(path)
    return dissect(picture, 1 - cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) / np.float32(255))


def _recipes(material: Material, say: Say) -> Iterator[_Recipe]:
    teacher = cache(lambda: Teacher(material.teacher) if material.teacher else None)
    teacher_files = [material.teacher] if material.teacher else []

    def painting(path: Path) -> Sheet:
        picture = paint.unlined(_pixels(path))
        strokes = labeller.contours(picture) if (labeller := teacher()) else st.NO_STROKES.copy()
        strokes[:, st.RANK] *= 0.85
        ink = own_ink(strokes, picture.shape)
        blank = np.zeros_like(ink)
        return Sheet(picture, strokes, ink, blank, ~blank, blank, blank)

    def portrait(path: Path, neutral: Path, marks: np.ndarray) -> Sheet:
        if not (labeller := teacher()):
            raise LineworkError("--portraits needs --teacher")
        calm = read(neutral).on()
        return portraits.portrait(calm if path == neutral else read(path).on(), calm, marks, labeller)

    for index, pair in enumerate(pair for folder in material.pairs for pair in pairs_in(folder, say)):
        yield "pairs", is_held_out(index), list(pair), partial(_pair, pair)
    for index, path in enumerate(pictures_in(material.line_art) if material.line_art else []):
        yield "line_art", is_held_out(index), [path], partial(_line_art, path)
    for index, path in enumerate(pictures_in(material.paintings) if material.paintings else []):
        # Cut-out figures would put unlabelled people into the backdrops.
        if read(path).alpha is None:
            yield "paintings", is_held_out(index), [path, *teacher_files], partial(painting, path)
    if material.portraits:
        for index, (name, marks) in enumerate(portraits.landmarks(material.portraits).items()):
            neutral = material.portraits / "neutral" / name
            for path in sorted(material.portraits.glob(f"*/{name}")):
                yield "portraits", is_held_out(index), [path], partial(portrait, path, neutral, marks)


def prepare(material: Material, store: Path, say: Say) -> tuple[Library, Library]:
    """The training and validation libraries. Sheets already in `store` are not made again."""
    training, validation = Library(), Library()
    recipes = list(_recipes(material, say))
    for group, held_out, files, make in track(recipes, "Preparing", console=Console(stderr=True), transient=True):
        digest = hashlib.sha256(b"".join([_EDITION, *(file.read_bytes() for file in files)])).hexdigest()
        path = store / f"{group}-{digest[:24]}.npz"
        if not path.exists():
            try:
                sheet = make()
            except LineworkError as error:
                if group != "pairs":
                    raise
                say(f"leaving out {error}")
                continue
            with atomic(path) as file:
                np.savez(file, **vars(sheet))
        with np.load(path) as arrays:
            getattr(validation if held_out else training, group).append(Sheet(**arrays))
    if not training.pairs:
        raise LineworkError("none of the pairs can be used")
    return training, validation if validation.pairs else replace(validation, pairs=training.pairs)
