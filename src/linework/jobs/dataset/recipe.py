"""Which styles each picture is drawn in. A recipe is plain data, so that it can travel to another computer."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from linework.controls import Background, Kind, Tones
from linework.drawing import Drawing
from linework.errors import LineworkError
from linework.extractor import Extractor
from linework.io.picture import Picture
from linework.io.stamp import origin
from linework.jobs import sources
from linework.jobs.dataset.cropping import parse_size
from linework.jobs.dataset.sampling import HATCHED, SHADED, Touches, samples
from linework.pipelines.cache import ImageCache
from linework.runtime.model import Device
from linework.style.style import BUILT_IN, Style, style_path

_WEIGHT_JITTER = 0.12  # the standard deviation of the logarithm of one artist's line weight
# Release 0.1.0 hashed its own weights into a data set's settings. These were its digests, for each background.
_RELEASED_EXTRACTORS = {
    "white": "272b3fb1b930573c9a8a329bd8a70e45cd324a2a28df650a900fc04d68d76674",
    "black": "781bcd0c3c346fcffc76d37e9a86181fb286c70e9904d851a21350164aa2a940",
    "transparent": "8776d1f74e6f7e4c5344afed2bdf7386aff57ada045367d67d9d91f7ea16d60f",
}


@lru_cache(256)
def _style(name: str | None, sketches: tuple[Path, ...], fingerprint: str) -> Style:
    """The fingerprint is only a cache key, since a worker may outlive a change to the files."""
    return Style.choose(name, sketches or None)


@dataclass(frozen=True)
class Pick:
    label: str  # the same look, as options of `linework extract`
    extractor: Extractor
    touches: Touches

    def draw(self, picture: Picture, cache: ImageCache) -> Drawing:
        # A network sees pixels, so a screen's pitch must not depend on the resolution that a file states.
        is_screened = self.extractor.controls.tones == "screen"
        sheet = self.extractor.sheet(replace(picture, dpi=None) if is_screened else picture, cache)
        return Drawing(self.touches.ink_of(sheet, self.extractor.controls.line_px or 1), sheet)


@dataclass(frozen=True)
class Recipe:
    count: int
    seed: int
    style: str | None
    artists: tuple[tuple[Path, ...], ...]  # the sketches of each style; with none, built-in styles are sampled
    background: Background
    device: Device
    kind: Kind = "auto"
    subject_only: bool = False
    size: tuple[int, int] | None = None  # the width and height to which every picture is cropped
    fixed: tuple[tuple[str, float | str], ...] = ()  # the controls that the user gave, which are then not sampled
    fingerprint: str = ""  # of the user's choices alone, so that it outlasts any change to linework
    notices: tuple[str, ...] = ()  # of files in the folder of references that are left out

    @classmethod
    def of(
        cls,
        count: int,
        seed: int,
        folder: Path | None,
        sketches: Sequence[Path],
        style: str | None,
        background: Background,
        device: Device,
        kind: Kind = "auto",
        subject_only: bool = False,
        size: str | None = None,
        detail: float | None = None,
        fill: float | None = None,
        tones: Tones | None = None,
    ) -> "Recipe":
        """Reads every reference once, so that a bad one stops the job before it starts."""
        if folder and sketches:
            raise LineworkError("give either --references or -r, not both")
        artists, notices = [tuple(sketches)] if sketches or style else [], []
        if folder:
            found = sources.select_pictures(folder, folder)
            if not found.sources:
                raise sources.nothing_found(folder, "sketches", found.left_out)
            artists, notices = [(path,) for path in found.sources], sources.notices(found.left_out)
        style = style and (style if style in BUILT_IN else str(style_path(style).absolute()))
        absolute = tuple(tuple(map(Path.absolute, artist)) for artist in artists)
        given = {"detail": detail, "fill": fill, "tones": tones}
        fixed = tuple((name, value) for name, value in given.items() if value is not None)
        sides = None if size is None else parse_size(size)
        recipe = cls(count, seed, style, absolute, background, device, kind, subject_only, sides, fixed)
        recipe = replace(recipe, fingerprint=recipe._digest(), notices=tuple(notices))
        # A control or a device that cannot be used also stops the job here.
        for artist in recipe.artists or [()]:
            recipe._pick(style, artist, {}, Touches())
        return recipe

    @property
    def files(self) -> list[Path]:
        return [
            *(path for artist in self.artists for path in artist),
            *([style_path(self.style)] if self.style else []),
        ]

    def _reading(self) -> list[str]:
        """The options for reading pictures, where they are not the default."""
        words = [] if self.kind == "auto" else [f"--kind {self.kind}"]
        return [*words, "--subject-only"] if self.subject_only else words

    def _choices(self) -> bytes:
        names = [[path.name for path in artist] for artist in self.artists]
        # Options that are not given add nothing, so that a data set made before they existed has the same choices.
        later = (*self._reading(), *([self.size] if self.size else []), *self.fixed)
        return repr((self.count, self.seed, names, *later)).encode()

    def _digest(self) -> str:
        """A built-in style counts by its name, since its file changes with linework."""
        built_in = self.style if self.style in BUILT_IN else None
        files = self.files[:-1] if built_in else self.files
        return origin(repr((self.background, built_in)).encode() + self._choices(), files)

    def released_fingerprint(self) -> str:
        """What release 0.1.0 stored in a data set that it made with the same choices."""
        files = self.files
        if self.style in BUILT_IN:  # it hashed the style's file as it was then
            files[-1] = Path(__file__).with_name("released_styles") / files[-1].name
        return origin(bytes.fromhex(_RELEASED_EXTRACTORS[self.background]) + self._choices(), files)

    def picks(self, name: str, shape: tuple[int, ...]) -> Iterator[Pick]:
        """A picture's styles depend on the seed and on its name and size, and on nothing else in the folder."""
        rng = np.random.default_rng([self.seed, *hashlib.sha256(os.fsencode(name)).digest()])
        if self.artists:
            return self._imitations(rng)
        # White on black is for ControlNet, which expects strokes alone.
        shaded_share = 0 if "tones" in dict(self.fixed) else HATCHED if self.background == "black" else SHADED
        sampled = samples(rng, self.count, shape, shaded_share)
        return (self._pick(each.style, (), each.controls, each.touches) for each in sampled)

    def _pick(self, style: str | None, artist: tuple[Path, ...], controls: dict[str, Any], touches: Touches) -> Pick:
        controls = controls | dict(self.fixed)
        words = [f"-s {Path(style).name}"] if style else []
        words += [f"-r {path.name}" for path in artist]
        for name, value in controls.items():
            words.append(f"--{name.replace('_', '-')} {value if isinstance(value, str) else format(value, 'g')}")
        chosen = _style(style, artist, self.fingerprint)
        shared: dict[str, Any] = {"background": self.background, "kind": self.kind, "subject_only": self.subject_only}
        label = ", ".join([" ".join(words + self._reading()), *touches.words])
        return Pick(label, Extractor(chosen, device=self.device, **shared, **controls), touches)

    def _imitations(self, rng: np.random.Generator) -> Iterator[Pick]:
        """Every artist is used once before any is repeated, and a repeat varies the line weight."""
        order = rng.permutation(len(self.artists))
        for index in range(self.count):
            again = {"width": round(float(np.exp(rng.normal(0, _WEIGHT_JITTER))), 2)} if index >= len(order) else {}
            yield self._pick(self.style, self.artists[order[index % len(order)]], again, Touches())
