"""Samples a data set's styles, and adds what no option of `extract` gives: hatching, a loose hand and fading."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from linework.imaging.inking.shading import Shading, shaded
from linework.imaging.resizing import size_of, working_zoom
from linework.runtime.inputs import THICKEST
from linework.sheet import Sheet
from linework.style.style import BUILT_IN

_FINEST_PEN = 1.25  # in working pixels
_DETAIL = ((0, 0.5, 1), (0.2, 0.55, 0.9))  # by a drawing's place among its picture's
HATCHED, _GREY, SHADED = 0.1, 0.16, 0.2  # the places up to which a drawing is shaded in each way
_LOOSE, _FADED = 0.3, 0.2  # shares of the drawings
_HATCHED_FROM = 0.2  # the density of the lightest tone that is hatched


@dataclass(frozen=True)
class Touches:
    """What is done to a finished drawing."""

    hatching: float | None = None  # the angle across the strokes that stand for its tones
    looseness: float = 0.0  # up to 1
    darkness: float = 1.0
    seed: int = 0

    @property
    def words(self) -> list[str]:
        said = {"hatched": self.hatching is not None, f"{self.looseness:.0%} loose": self.looseness > 0}
        return [word for word, holds in (said | {f"at {self.darkness:.0%}": self.darkness < 1}).items() if holds]

    def ink_of(self, sheet: Sheet, pen: float) -> np.ndarray:
        """The sheet's uint8 ink. `pen` is the width of its strokes."""
        ink = sheet.ink() if self.hatching is None else _hatched(sheet, self.hatching, pen)
        if self.looseness:
            ink = _loosened(ink, self.looseness, np.random.default_rng(self.seed))
        return cv2.convertScaleAbs(ink, alpha=self.darkness)


@dataclass(frozen=True)
class Sample:
    style: str
    controls: dict[str, Any] = field(default_factory=dict)
    touches: Touches = Touches()


def _hatched(sheet: Sheet, angle: float, pen: float) -> np.ndarray:
    ink = replace(sheet, tones=()).ink()
    area = np.zeros_like(ink)
    for tone in sheet.tones:
        if tone.density > _HATCHED_FROM:
            area = cv2.add(area, tone.at(ink.shape))
    grey, no_shadows = cv2.cvtColor(sheet.picture.on(), cv2.COLOR_RGB2GRAY), np.zeros((1, 1), np.float32)
    return shaded(ink, area, no_shadows, grey, Shading(5, (angle, angle + 1.2)), max(1, 0.6 * pen))


def _loosened(ink: np.ndarray, looseness: float, rng: np.random.Generator) -> np.ndarray:
    """As if sketched: the pressure comes and goes, and a fainter try lies beside each stroke, which stays in place."""
    size = size_of(ink.shape)

    def noise(cells: int) -> np.ndarray:
        coarse = rng.standard_normal([2 + int(cells * side / size) for side in ink.shape], np.float32)
        return cv2.resize(coarse, ink.shape[::-1], interpolation=cv2.INTER_CUBIC)

    def pressed(strokes: np.ndarray, usual: float) -> np.ndarray:
        return cv2.multiply(strokes, (usual + 0.25 * looseness * noise(30)).clip(0, 1), dtype=cv2.CV_8U)

    columns, rows = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in ink.shape[::-1]))
    reach = np.float32(looseness * max(1.2, size / 350))
    beside = cv2.remap(ink, columns + reach * noise(14), rows + reach * noise(14), cv2.INTER_LINEAR)
    solids = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((round(size / 70) | 1,) * 2, np.uint8))
    return np.maximum.reduce([solids, pressed(ink, 1 - 0.15 * looseness), pressed(beside, 0.35)])


def samples(rng: np.random.Generator, count: int, shape: tuple[int, ...], shaded_share: float) -> Iterator[Sample]:
    """The built-in styles take turns and every other trait is stratified, so that a picture's drawings all differ."""
    pens, zoom = rng.permutation(list(BUILT_IN)).tolist(), working_zoom(shape, size_of(shape) / 400)
    heaviest = 0.9 * THICKEST * min(1, size_of(shape) * zoom / 640)
    places = np.stack([(rng.permutation(count) + rng.random(count)) / count for _ in range(6)], axis=1).tolist()
    for index, (weight, detail, blacks, shading, loose, faded) in enumerate(places):
        pen, touches = pens[index % len(pens)], Touches(seed=int(rng.integers(2**32)))
        controls: dict[str, Any] = {
            "line_px": round(max(0.5, _FINEST_PEN * (heaviest / _FINEST_PEN) ** weight / zoom), 2),
            "detail": round(float(np.interp(detail, *_DETAIL)), 2),
        }
        if blacks > 0.75:
            controls["fill"] = round(blacks - 0.2, 2)
        elif blacks < 0.15:
            controls["fill"] = 0
        if shading < shaded_share:
            controls["tones"] = "grey" if shading < _GREY else "screen"
            touches = replace(touches, hatching=np.pi * shading / HATCHED) if shading < HATCHED else touches
        if loose < _LOOSE and controls.get("tones") != "screen":
            touches = replace(touches, looseness=round(0.4 + 0.6 * loose / _LOOSE, 2))
        if faded < _FADED and pen != "pencil":
            touches = replace(touches, darkness=round(0.55 + 0.35 * faded / _FADED, 2))
        yield Sample(pen, controls, touches)
