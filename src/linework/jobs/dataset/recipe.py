"""Which styles each picture is drawn in. A recipe is plain data, so that it can travel to another computer."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from linework.controls import Background
from linework.errors import LineworkError
from linework.extractor import Extractor
from linework.imaging.resizing import size_of, working_zoom
from linework.io.stamp import origin
from linework.jobs.planning import sources_in
from linework.runtime.inputs import THICKEST
from linework.runtime.model import Device
from linework.style.style import BUILT_IN, Style, style_path

_FINEST_PEN = 1.25  # in working pixels
_HAND = 0.12  # how far one artist's line weight wanders, as a log


@lru_cache(256)
def _style(name: str | None, sketches: tuple[Path, ...], fingerprint: str) -> Style:
    """The fingerprint is for the cache: a worker may outlive a change to the files."""
    return Style.choose(name, sketches or None)


@dataclass(frozen=True)
class Pick:
    label: str  # the same look, as options of `linework extract`
    extractor: Extractor
    darkness: float = 1.0  # laid on afterwards


@dataclass(frozen=True)
class Recipe:
    count: int
    seed: int
    style: str | None
    hands: tuple[tuple[Path, ...], ...]  # each is the sketches of one style; with none, pens are sampled
    background: Background
    device: Device
    fingerprint: str = ""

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
    ) -> "Recipe":
        """Reads every reference once, so that a bad one stops the job before it starts."""
        if folder and sketches:
            raise LineworkError("give either --references or -r, not both")
        given = [tuple(sketches)] if sketches or style else []
        hands = [(path,) for path in sources_in(folder, folder)[0]] if folder else given
        if folder and not hands:
            raise LineworkError(f"{folder}: no sketches found")
        style = style and (style if style in BUILT_IN else str(style_path(style).absolute()))
        recipe = cls(count, seed, style, tuple(tuple(map(Path.absolute, hand)) for hand in hands), background, device)
        names = [[path.name for path in hand] for hand in hands]
        settings = Extractor(background=background, device=device).fingerprint + repr((count, seed, names)).encode()
        recipe = replace(recipe, fingerprint=origin(settings, recipe.files))
        for hand in recipe.hands:
            _style(style, hand, recipe.fingerprint)
        return recipe

    @property
    def files(self) -> list[Path]:
        return [*(path for hand in self.hands for path in hand), *([style_path(self.style)] if self.style else [])]

    def picks(self, name: str, shape: tuple[int, ...]) -> Iterator[Pick]:
        """They depend on the seed and on this picture's name and size, and on nothing else in the folder."""
        rng = np.random.default_rng([self.seed, *hashlib.sha256(os.fsencode(name)).digest()])
        return self._imitations(rng) if self.hands else self._samples(rng, shape)

    def _pick(self, style: str | None, hand: tuple[Path, ...], **controls: float) -> Pick:
        words = [f"-s {Path(style).name}"] if style else []
        words += [f"-r {path.name}" for path in hand]
        words += [f"--{name.replace('_', '-')} {value:g}" for name, value in controls.items()]
        chosen = _style(style, hand, self.fingerprint)
        return Pick(" ".join(words), Extractor(chosen, background=self.background, device=self.device, **controls))  # type: ignore[arg-type]

    def _imitations(self, rng: np.random.Generator) -> Iterator[Pick]:
        """No hand comes twice before all have come once, and then its weight varies."""
        order = rng.permutation(len(self.hands))
        for index in range(self.count):
            again = {"width": round(float(np.exp(rng.normal(0, _HAND))), 2)} if index >= len(order) else {}
            yield self._pick(self.style, self.hands[order[index % len(order)]], **again)

    def _samples(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Iterator[Pick]:
        """Pens take turns, and weights are spread over the range, so that a picture's drawings all differ."""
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
