"""Which styles each picture is drawn in. A recipe is plain data, so that it can travel to another computer."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from linework.controls import Background, Kind
from linework.errors import LineworkError
from linework.extractor import Extractor
from linework.imaging.resizing import size_of, working_zoom
from linework.io.stamp import origin
from linework.jobs import sources
from linework.runtime.inputs import THICKEST
from linework.runtime.model import Device
from linework.style.style import BUILT_IN, Style, style_path

_FINEST_PEN = 1.25  # in working pixels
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
    darkness: float = 1.0  # multiplies the finished ink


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
        recipe = cls(count, seed, style, absolute, background, device, kind, subject_only, notices=tuple(notices))
        recipe = replace(recipe, fingerprint=recipe._digest())
        for artist in recipe.artists:
            _style(style, artist, recipe.fingerprint)
        Extractor(background=background, device=device)  # A device that cannot be used also stops the job here.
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
        return repr((self.count, self.seed, names, *self._reading())).encode()

    def _digest(self) -> str:
        """A built-in style counts by its name, since its file changes with linework."""
        built_in = self.style if self.style in BUILT_IN else None
        files = self.files[:-1] if built_in else self.files
        return origin(repr((self.background, built_in)).encode() + self._choices(), files)

    def released_fingerprint(self) -> str:
        """What release 0.1.0 stored in a data set that it made with the same choices."""
        return origin(bytes.fromhex(_RELEASED_EXTRACTORS[self.background]) + self._choices(), self.files)

    def picks(self, name: str, shape: tuple[int, ...]) -> Iterator[Pick]:
        """A picture's styles depend on the seed and on its name and size, and on nothing else in the folder."""
        rng = np.random.default_rng([self.seed, *hashlib.sha256(os.fsencode(name)).digest()])
        return self._imitations(rng) if self.artists else self._samples(rng, shape)

    def _pick(self, style: str | None, artist: tuple[Path, ...], **controls: float) -> Pick:
        words = [f"-s {Path(style).name}"] if style else []
        words += [f"-r {path.name}" for path in artist]
        words += [f"--{name.replace('_', '-')} {value:g}" for name, value in controls.items()]
        chosen = _style(style, artist, self.fingerprint)
        shared = {"background": self.background, "kind": self.kind, "subject_only": self.subject_only}
        extractor = Extractor(chosen, device=self.device, **shared, **controls)  # type: ignore[arg-type]
        return Pick(" ".join(words + self._reading()), extractor)

    def _imitations(self, rng: np.random.Generator) -> Iterator[Pick]:
        """Every artist is used once before any is repeated, and a repeat varies the line weight."""
        order = rng.permutation(len(self.artists))
        for index in range(self.count):
            again = {"width": round(float(np.exp(rng.normal(0, _WEIGHT_JITTER))), 2)} if index >= len(order) else {}
            yield self._pick(self.style, self.artists[order[index % len(order)]], **again)

    def _samples(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Iterator[Pick]:
        """The built-in styles take turns and line weights are stratified, so that a picture's drawings all differ."""
        pens, zoom = rng.permutation(list(BUILT_IN)).tolist(), working_zoom(shape, size_of(shape) / 400)
        heaviest = 0.9 * THICKEST * min(1, size_of(shape) * zoom / 640)
        for index, place in enumerate((rng.permutation(self.count) + rng.random(self.count)) / self.count):
            pen, solids, faded = pens[index % len(pens)], *rng.random(2)
            controls = {"line_px": round(max(0.5, _FINEST_PEN * (heaviest / _FINEST_PEN) ** place / zoom), 2)}
            if solids > 0.85:
                controls["fill"] = round(rng.uniform(0.55, 0.75), 2)
            pick = self._pick(pen, (), **{name: float(value) for name, value in controls.items()})
            darkness = round(rng.uniform(0.55, 0.9), 2) if faded > 0.75 and pen != "pencil" else 1
            yield replace(pick, label=f"{pick.label}, at {darkness:.0%}", darkness=darkness) if darkness < 1 else pick
