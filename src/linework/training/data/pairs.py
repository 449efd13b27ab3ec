"""Pairs of a picture and its sketch, found and read as people keep them."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten

import cv2
import numpy as np

from linework.errors import LineworkError
from linework.imaging.resizing import resized, size_of
from linework.io.reading import Picture, pictures_in, read, walk
from linework.style.cleaning import clean, dark_on_light
from linework.training.data.registration import UNMOVED, moved, placement_of

Say = Callable[[str], None]  # tells the user one line
Files = tuple[Path, Path]  # the picture and its sketch
_LEAST_LIKENESS, _SHARE_OF_USUAL = 0.1, 0.35
_READERS = 3
_LARGEST_SIZE = 1200
_PROPORTIONS = 0.06  # how far they may differ, as a scan's margins make them


@dataclass(frozen=True)
class Pair:
    files: Files
    colour: np.ndarray  # (H, W, 3) uint8
    ink: np.ndarray  # (H, W) uint8, 0 is bare paper; registered
    size: float  # of the picture in its file, which may be larger than here
    was_moved: bool
    likeness: float  # see `placement_of`


def pairs_in(folder: Path, say: Say) -> list[Files]:
    """Files matched by stem, from every `color/` and `sketch/` at or below the folder. Lone files are named."""
    sides = {(side.parent, side.name.casefold()): side for side in walk(folder) if side.is_dir()}
    roots = sorted(root for root, name in sides if name == "color" and (root, "sketch") in sides)
    if not roots:
        raise LineworkError(f"{folder}: expected the folders color/ and sketch/ in it")
    pairs = []
    for root in roots:
        colors, sketches = (by_stem(sides[root, name]) for name in ("color", "sketch"))
        for stem in sorted(colors.keys() ^ sketches.keys()):
            say(f"leaving out {(colors | sketches)[stem]}: no partner with the same stem")
        pairs += [(color, sketches[stem]) for stem, color in colors.items() if stem in sketches]
    if not pairs:
        raise LineworkError(f"{folder}: no picture in color/ has a sketch with the same stem")
    return pairs


def stem_of(path: Path, folder: Path) -> str:
    return unicodedata.normalize("NFC", str(path.relative_to(folder).with_suffix(""))).casefold()


def by_stem(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in pictures_in(folder):
        if (first := found.setdefault(stem_of(path, folder), path)) != path:
            raise LineworkError(f"{first} and {path} have the same stem")
    return found


def manageable(pixels: np.ndarray) -> np.ndarray:
    return resized(pixels, min(1, _LARGEST_SIZE / (pixels.shape[0] * pixels.shape[1]) ** 0.5))


def _check_proportions(files: Files, picture: tuple[int, ...], sketch: tuple[int, ...]) -> None:
    if abs(np.log(picture[0] * sketch[1] / (picture[1] * sketch[0]))) > _PROPORTIONS:
        raise LineworkError(f"{files[1]}: its proportions differ from those of {files[0].name}")


def read_pair(files: Files) -> Pair:
    whole, ink = read(files[0]).on(), clean(Picture(manageable(dark_on_light(read(files[1])))), any_shading=True)
    _check_proportions(files, whole.shape, ink.shape)
    if np.count_nonzero(ink > 25) < 8:
        raise LineworkError(f"{files[1]}: the page is blank")
    colour = manageable(whole)
    interpolation = cv2.INTER_AREA if len(ink) > len(colour) else cv2.INTER_CUBIC
    ink = cv2.resize(ink, colour.shape[1::-1], interpolation=interpolation)
    placement, likeness = placement_of(colour, ink)
    if likeness < _LEAST_LIKENESS:
        raise LineworkError(_misaligned(files))
    was_moved = placement is not UNMOVED
    return Pair(files, colour, moved(ink, placement) if was_moved else ink, size_of(whole.shape), was_moved, likeness)


def _misaligned(files: Files) -> str:
    return f"{files[1]}: its lines do not line up with {files[0].name}"


def _read_each(pairs: Iterable[Files]) -> Iterator[Pair | LineworkError]:
    def attempt(files: Files) -> Pair | LineworkError:
        try:
            return read_pair(files)
        except LineworkError as error:
            return error

    with ThreadPoolExecutor(_READERS) as pool:
        yield from pool.map(attempt, pairs)


def read_pairs[Kept](pairs: Iterable[Files], say: Say, keep: Callable[[Pair], Kept]) -> list[Kept]:
    """What `keep` takes from each pair that can be used. The others are named."""
    kept: dict[Files, Kept] = {}
    folders: dict[Path, dict[Files, float]] = defaultdict(dict)
    shifted = []
    for pair in _read_each(pairs):
        if isinstance(pair, LineworkError):
            say(f"leaving out {pair}")
            continue
        files = pair.files
        kept[files], folders[files[1].parent][files] = keep(pair), pair.likeness
        shifted += [files] * pair.was_moved
    # Freehand portraits all fit loosely, and traced lines all tightly, so a pair is judged by its neighbours too.
    for likenesses in folders.values():
        least = _SHARE_OF_USUAL * np.median(list(likenesses.values()))
        for files in (files for files, likeness in likenesses.items() if likeness < least):
            say(f"leaving out {_misaligned(files)}")
            del kept[files]
    if names := [files[1].name for files in shifted if files in kept]:
        say(f"registered {len(names)} of {len(kept)} sketches to their pictures: {shorten(', '.join(names), 120)}")
    return list(kept.values())
