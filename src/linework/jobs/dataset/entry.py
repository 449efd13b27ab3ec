"""One picture's files and rows. This is all that a worker runs, with Ray or without."""

import io
import json
import os
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
from PIL import Image

from linework.errors import LineworkError, cause
from linework.io.atomic import atomic, refuse_existing
from linework.io.reading import Picture, read
from linework.io.stamp import origin, origin_of
from linework.jobs.dataset.recipe import Recipe
from linework.pipelines.cache import ImageCache

IMAGES, DRAWINGS = "images", "conditioning"
_HARMLESS = {"dpi", "jfif", "jfif_version", "jfif_unit", "jfif_density", "progressive", "progression", "aspect", "srgb"}


@dataclass(frozen=True)
class Entry:
    source: str  # below the folder of pictures
    stem: str  # below each folder of the data set


@dataclass(frozen=True)
class Outcome:
    rows: str = ""  # JSON lines
    already_done: bool = False
    error: str = ""


def _caption(picture: Path) -> str:
    for path in (*map(picture.with_suffix, (".txt", ".TXT", ".caption")), picture.with_name(f"{picture.name}.txt")):
        if path.is_file():
            try:
                return path.read_text(encoding="utf-8-sig").strip()
            except UnicodeDecodeError:
                raise LineworkError(f"{path}: the caption is not UTF-8; save it as that") from None
    return ""


def _target(source: Path, picture: Picture, as_jpeg: bool) -> bytes:
    """The picture as it was drawn: upright, sRGB, on white, and without camera data. A plain file is copied."""
    format_ = "JPEG" if as_jpeg else "PNG"
    if source.suffix.lower() in (".png", ".jpg", ".jpeg"):
        with Image.open(source) as image:
            has_metadata = image.getexif() or image.info.keys() - _HARMLESS
            if (image.format, image.mode) == (format_, "RGB") and not has_metadata:
                return source.read_bytes()
    flat = Image.fromarray(picture.on())
    flat.save(encoded := io.BytesIO(), format_, quality=95, subsampling=0, compress_type=zlib.Z_RLE)
    return encoded.getvalue()


@dataclass(frozen=True)
class Worker:
    pictures: Path
    out: Path
    recipe: Recipe
    overwrite: bool

    def __call__(self, entry: Entry) -> Outcome:
        try:
            return self._made(entry)
        except (LineworkError, OSError) as error:
            return Outcome(error=cause(error, self.pictures / entry.source))

    def _made(self, entry: Entry) -> Outcome:
        source = self.pictures / entry.source
        made_from, text, picture = origin(self.recipe.fingerprint.encode(), [source]), _caption(source), read(source)
        as_jpeg = source.suffix.lower() in (".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".hif")
        image = f"{IMAGES}/{entry.stem}.{'jpg' if as_jpeg else 'png'}"
        names = [f"{DRAWINGS}/{entry.stem}-{index}.png" for index in range(self.recipe.count)]
        missing = {name for name in names if self.overwrite or origin_of(self.out / name) != made_from}
        for name in () if self.overwrite else sorted(missing):
            refuse_existing(self.out / name)
        if missing or not (self.out / image).exists():
            self._write_image(self.out / image, _target(source, picture, as_jpeg))
        cache, rows = ImageCache(picture.on()), []
        for name, pick in zip(names, self.recipe.picks(entry.source, picture.colour.shape), strict=True):
            if name in missing:
                drawing = pick.extractor.draw(picture, cache)
                drawing = replace(drawing, ink=cv2.convertScaleAbs(drawing.ink, alpha=pick.darkness))
                drawing.save(self.out / name, overwrite=True, origin=made_from)  # a retried twin may get there first
            row = {"file_name": image, "conditioning_image_file_name": name, "text": text, "style": pick.label}
            rows.append(json.dumps(row | {"source": entry.source}) + "\n")
        return Outcome("".join(rows), already_done=not missing)

    def _write_image(self, path: Path, content: bytes) -> None:
        if not (os.path.lexists(path) and path.read_bytes() == content):
            with atomic(path, self.overwrite) as file:
                file.write(content)
