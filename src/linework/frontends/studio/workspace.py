"""What the studio does, apart from the page: previews, downloads, and the command that gives the same."""

import shlex
import shutil
import tempfile
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from linework.controls import RANGES, Background, Controls, Kind
from linework.errors import LineworkError
from linework.extractor import Extractor
from linework.imaging.resizing import resized
from linework.io.reading import Picture, page_count, read
from linework.jobs import batch, planning
from linework.pipelines.cache import ImageCache
from linework.pipelines.look import pen_pixels
from linework.runtime.model import Device
from linework.style.style import BUILT_IN, Style

SAMPLES = Path(__file__).with_name("samples")
FORMATS = ("png", "svg", "svg outline", "psd", "ora", "jpg", "webp", "tiff")
_PREVIEW_PIXELS, _PREVIEWS_KEPT = 800**2, 40


@dataclass(frozen=True)
class Choice:
    """The pictures and the style that one browser tab has chosen."""

    pictures: tuple[Path, ...] = (SAMPLES / "cat.png",)
    style: str | Path | None = "ink"
    references: tuple[Path, ...] = ()

    def loaded(self) -> Style:
        return _style(self.style, self.references)

    def controls(
        self,
        width: float,
        detail: float,
        fill: float,
        background: Background,
        kind: Kind = "auto",
        subject_only: bool = False,
    ) -> Controls:
        fill = fill if self.loaded().model.descriptor.takes_fill else Controls.fill
        return Controls(width, None, detail, fill, background, kind, subject_only)


@lru_cache(16)
def _style(style: str | Path | None, references: tuple[Path, ...]) -> Style:
    return Style.choose(style, references or None)


@dataclass(frozen=True)
class _Preview:
    shape: tuple[int, ...]  # of the whole picture
    small: ImageCache
    before: Path


def command(choice: Choice, controls: Controls, format_: str) -> str:
    """The command that gives the same drawings when run in the folder that holds the files."""

    def name(path: str | Path) -> str:
        return f"./{Path(path).name}" if Path(path).name.startswith("-") else Path(path).name

    words = ["linework", "extract", *map(name, choice.pictures)]
    words += ["-s", name(choice.style)] if choice.style else []
    words += [word for path in choice.references for word in ("-r", name(path))]
    for option in ("width", "detail", "fill", "background", "kind"):
        if (value := getattr(controls, option)) != getattr(Controls, option):
            words += [f"--{option}", str(value)]
    words += ["--subject-only"] if controls.subject_only else []
    extension, _, kind = format_.partition(" ")
    return shlex.join(words + ["--format", extension] * (extension != "png") + ["--svg", kind] * bool(kind))


class Workspace:
    def __init__(self, folder: Path, device: Device) -> None:
        """Everything that it writes goes below `folder`."""
        self.folder, self.device = folder, device
        self._preview_of = lru_cache(2)(self._new_preview)
        self._previews: deque[Path] = deque()
        self._drawing = threading.Lock()

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def without_paths(self, message: str) -> str:
        """The message with temporary paths replaced by the names of the user's files."""
        for folder in (SAMPLES, *(path for path in self.folder.iterdir() if path.is_dir())):
            message = message.replace(str(folder / "_")[:-1], "")
        return message

    def _shown(self, pixels: np.ndarray) -> Path:
        Image.fromarray(pixels).save(path := self.new_folder() / "preview.png", compress_level=1)
        return path

    def _new_preview(self, path: Path) -> _Preview:
        picture = read(path)
        zoom = min(1, (3 * _PREVIEW_PIXELS / picture.colour.size) ** 0.5)
        cache = ImageCache(resized(picture.to_draw(), zoom))
        return _Preview(picture.colour.shape, cache, self._shown(resized(picture.on(), zoom)))

    def thumbnails(self) -> list[tuple[Path, str]]:
        picture = read(SAMPLES / "cat.png")
        shared, side = ImageCache(picture.on()), len(picture.colour)
        face = np.s_[side // 8 : side * 5 // 8, side // 5 : side * 7 // 10]
        return [(self._shown(Extractor(name).draw(picture, shared).array()[face]), name) for name in BUILT_IN]

    def preview(self, choice: Choice, controls: Controls) -> tuple[Path, Path]:
        """The first picture and its drawing. A large one is drawn small, with its pen in proportion."""
        with self._drawing:
            preview, style = self._preview_of(choice.pictures[0]), choice.loaded()
            controls = replace(controls, background="black" if controls.background == "black" else "white")
            if style.references and preview.small.colour.shape != preview.shape:
                pen = pen_pixels(style, controls, preview.shape) * len(preview.small.colour) / preview.shape[0]
                controls = replace(controls, width=1, line_px=float(np.clip(pen, *RANGES["line_px"])))
            extractor = Extractor(style, device=self.device, **vars(controls))
            drawing = extractor.draw(Picture(preview.small.colour), preview.small)
            self._previews.append(after := self._shown(drawing.array()))
            if len(self._previews) > _PREVIEWS_KEPT:
                shutil.rmtree(self._previews.popleft().parent)
        return preview.before, after

    def download(self, choice: Choice, controls: Controls, format_: str) -> tuple[Path, list[str]]:
        """One drawing at full size, or an archive of several, and a line for each that failed or was left out."""
        out, (extension, _, kind) = self.new_folder(), format_.partition(" ")
        alone = len(choice.pictures) == 1 and page_count(choice.pictures[0]) == 1
        single = out / f"{choice.pictures[0].stem}-lines.{extension}" if alone else None
        plan = planning.plan(choice.pictures, str(single or out / "lines"), extension)
        extractor = Extractor(choice.loaded(), device=self.device, **vars(controls))
        outcomes = batch.run(plan, extractor, batch.Options(svg="outline" if kind else "centre"))
        errors = [outcome.error for outcome in outcomes if outcome.error]
        if len(errors) == len(plan.tasks):
            raise LineworkError(errors[0])
        return single or Path(shutil.make_archive(str(out / "lines"), "zip", out / "lines")), [*plan.notices, *errors]

    def saved_style(self, choice: Choice) -> Path:
        name = Path(choice.references[0] if choice.references else choice.style or "").stem
        choice.loaded().save(path := self.new_folder() / f"{name}.style")
        return path

    def gathered(self, uploads: Sequence[tuple[str, str]], folder: Path | None = None) -> tuple[Path, ...]:
        """Gives uploaded files their original names. Each is a pair of its temporary path and its name."""
        paths = tuple((folder or self.new_folder()) / Path(name).name for _, name in uploads)
        for (where, _), path in zip(uploads, paths, strict=True):
            path.parent.mkdir(exist_ok=True)
            shutil.copyfile(where, path)
        return paths
