"""The pictures and styles that the user adds. Each is tried before it is accepted."""

import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from linework.errors import LineworkError, NoFaceError
from linework.extractor import Extractor
from linework.frontends.studio.images import encoded, fitted
from linework.io.reading import Picture, page_count, read
from linework.jobs import video
from linework.jobs.planning import page_name
from linework.runtime.model import Device
from linework.style.style import BUILT_IN, Style

SAMPLES = Path(__file__).parents[1] / "samples"
_THUMBNAIL = 192


def new_id() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True, eq=False)
class Source:
    """A picture file, or one page of it."""

    path: Path  # in a folder of its own, under the name that the user gave it
    page: int
    name: str
    size: tuple[int, int]
    animated: bool
    thumbnail: bytes = field(repr=False)
    id: str = field(default_factory=new_id)


@dataclass(frozen=True, eq=False)
class StyleChoice:
    name: str
    about: str
    loaded: Style
    style: str | None  # what follows -s, and each -r, on the command line
    references: tuple[str, ...] = ()
    thumbnail: bytes | None = field(default=None, repr=False)
    id: str = field(default_factory=new_id)


@lru_cache(2)
def decoded(path: Path, page: int) -> Picture:
    return read(path, page)


@lru_cache(1)
def on_white(source: Source) -> np.ndarray:
    """Kept, since the page asks for a part of it at every pan and zoom."""
    return decoded(source.path, source.page).on()


def without_folders(message: str, *paths: Path) -> str:
    """The message with the names of these files alone, since the user cannot reach the folders that they are in."""
    for path in paths:
        message = message.replace(f"{path.parent}{os.sep}", "")
    return message


def sources_in(path: Path) -> list[Source]:
    if video.is_video_name(path):
        raise LineworkError(f"{path}: the studio takes no video; draw it with linework extract")
    sources, pages = [], page_count(path)
    for page in range(pages):
        pixels, name = decoded(path, page).on(), page_name(path, page, pages).name
        size, thumbnail = (pixels.shape[1], pixels.shape[0]), encoded(fitted(pixels, _THUMBNAIL))
        sources.append(Source(path, page, name, size, video.is_animated(path), thumbnail))
    return sources


def _reference_thumbnail(style: Style) -> bytes | None:
    """Of its busiest part, since a whole page would be too small to show the pen."""
    if not style.references:
        return None
    ink = (style.references[0].sample * 255 * style.references[0].measures.darkness).astype(np.uint8)
    top, left = (max(0, side - _THUMBNAIL) // 2 for side in ink.shape)
    return encoded(255 - ink[top : top + _THUMBNAIL, left : left + _THUMBNAIL])


@cache
def sample() -> Source:
    return sources_in(SAMPLES / "cat.png")[0]


@cache
def built_in_styles() -> tuple[StyleChoice, ...]:
    styles = ((name, about, Style.load(name)) for name, about in BUILT_IN.items())
    return tuple(
        StyleChoice(name, about, each, name, (), _reference_thumbnail(each), name) for name, about, each in styles
    )


def _try_model(style: Style, path: Path, device: Device) -> None:
    try:
        with suppress(NoFaceError):
            Extractor(style, device=device).draw(np.full((64, 64), 255, np.uint8))
    except LineworkError as error:
        if error.__cause__:  # ONNX Runtime's own words would mean nothing to the user
            raise LineworkError(f"{path}: its model is damaged, so it cannot draw") from None
        raise


def style_from(paths: Sequence[Path], device: Device) -> StyleChoice:
    """Of sketches, a `.style` file, or both."""
    files = [path for path in paths if path.suffix.lower() == ".style"]
    sketches = [path for path in paths if path not in files]
    if len(files) > 1:
        raise LineworkError("add one .style file at a time")
    file = files[0] if files else None
    style = Style.choose(file, sketches or None)
    if file and style.own_model:
        _try_model(style, file, device)
    about = {0: "your style file", 1: "from your sketch"}.get(len(sketches), f"from {len(sketches)} sketches")
    thumbnail = encoded(fitted(read(sketches[0]).on(), _THUMBNAIL)) if sketches else _reference_thumbnail(style)
    names = tuple(path.name for path in sketches)
    return StyleChoice((sketches or files)[0].name, about, style, file.name if file else None, names, thumbnail)
