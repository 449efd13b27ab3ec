"""Draws a random training scene from the library: the mix of sources, framing and wear."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import cv2
import numpy as np
from numpy.random import Generator

from linework.runtime.inputs import context_thumbnail
from linework.training.data.library import Library
from linework.training.synthesis import paint
from linework.training.synthesis import strokes as st
from linework.training.synthesis.art import colouring, shapes
from linework.training.synthesis.photos import staging
from linework.training.synthesis.sheet import Sheet, disc

SHAPE = (416, 416)


@dataclass(frozen=True)
class Scene:
    sheet: Sheet
    thumbnail: np.ndarray
    # (H, W, 9) uint8: red, green, blue, centre-line map, its rank, own ink, own solids, their rank, rank of dark areas
    layers: np.ndarray

    @property
    def lines(self) -> np.ndarray:
        """The centre-line map."""
        return self.layers[..., 3]


def _framed(rng: Generator, sheet: Sheet, zoom: float, tilt: float = 12, wander: float = 1.0) -> Sheet:
    """A window on the sheet. Half the windows near its own scale keep its exact pixels."""
    height, width = sheet.ink.shape
    exact = 0.8 < zoom < 1.25 and rng.random() < 0.6
    zoom, angle = (1, 0) if exact else (zoom, rng.normal(0, tilt))
    slack = np.abs(np.array([width, height]) - np.array(SHAPE[::-1]) / zoom) / 2
    centre = np.rint((width / 2, height / 2) + rng.uniform(-1, 1, 2) * slack * wander)
    affine = cv2.getRotationMatrix2D(tuple(centre), angle, zoom)
    affine[:, 2] += np.array(SHAPE[::-1]) // 2 - centre
    return sheet.warped(affine, SHAPE)


def _zoom(rng: Generator, sheet: Sheet) -> float:
    """Heavy outlines are mostly shown smaller, and fine ones larger."""
    if sheet.pen_width > 3.5:
        return paint.log_uniform(rng, 0.4, 1.4)
    return paint.log_uniform(rng, 0.75, 1.4) if rng.random() < 0.7 else rng.uniform(1.3, 2.2)


def _painterliness(sheet: Sheet) -> float:
    """Painted pairs teach more than flat vector art, so they are picked more often."""
    change = cv2.morphologyEx(sheet.picture[..., 1], cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return (0.05 + float(((change > 1) & (change < 12)).mean())) * sheet.ink.size**0.5


def _solid_rank(solid: np.ndarray) -> np.ndarray:
    """The least `fill` at which the artist's solid is kept. The smallest, such as pupils, are the last to go."""
    _, part, stats, _ = cv2.connectedComponentsWithStats((solid > 0).view(np.uint8))
    return np.interp(stats[:, cv2.CC_STAT_AREA] ** 0.5, [10, 50], [25, 75]).astype(np.uint8).take(part)


def _darkness_rank(sheet: Sheet) -> np.ndarray:
    """The least `fill` at which a dark area is inked solid although the artist left it open."""
    picture = sheet.picture
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    light = cv2.addWeighted(grey, 0.6, np.maximum.reduce(cv2.split(picture)), 0.4, 0)
    # Warm colours count as lighter, so that dark skin stays open when dark hair is filled.
    light = cv2.addWeighted(light, 1, cv2.subtract(picture[..., 0], picture[..., 2]), 0.6, 0)
    light = cv2.morphologyEx(cv2.medianBlur(light, 5), cv2.MORPH_CLOSE, disc(min(sheet.pen_width * 0.8 + 2, 9)))
    light = cv2.medianBlur(light, 5)
    if sheet.hair.any():
        hair = cv2.compare(sheet.hair, 127, cv2.CMP_GT)
        evened = cv2.divide(cv2.blur(light & hair, (99, 99)), cv2.blur(hair, (99, 99)), scale=215)
        light = cv2.copyTo(evened, hair, light)
    return cv2.add(cv2.convertScaleAbs(light, alpha=1.15, beta=88), sheet.spared // 2)


@cache
def _lettering(number: int) -> Sheet:
    return shapes.lettering(np.random.default_rng(number))


class Scenes:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._backdrops = [sheet.picture for sheet in library.paintings]
        self._labelled = [sheet for sheet in library.paintings if len(sheet.strokes)]
        self._shares: dict[Callable[[Generator], Sheet], float] = {
            self._pair: 0.32,
            self._pair_without_lines: 0.05,
            self._coloured_in: 0.22,
            self._lineless: 0.03,
            self._shapes: 0.09,
            self._lineless_shapes: 0.08,
            partial(shapes.ruled, shape=SHAPE): 0.025,
            self._portrait: 0.31 if library.portraits else 0,
            self._painting: 0.09 if self._labelled else 0,
        }

    @cached_property
    def _pair_probabilities(self) -> np.ndarray:
        weights = np.array([_painterliness(sheet) for sheet in self._library.pairs])
        return weights / weights.sum()

    def draw(self, rng: Generator) -> Scene:
        probabilities = np.array(list(self._shares.values()))
        sheet = list(self._shares)[rng.choice(len(probabilities), p=probabilities / probabilities.sum())](rng)
        picture = paint.worn(rng, sheet.picture)
        ranks = _solid_rank(sheet.solid), _darkness_rank(sheet)
        layers = cv2.merge([picture, *st.probability_map(sheet.strokes, SHAPE), sheet.ink, sheet.solid, *ranks])
        return Scene(sheet, context_thumbnail(picture), layers)

    def _pair(self, rng: Generator) -> Sheet:
        sheet = self._library.pairs[rng.choice(len(self._pair_probabilities), p=self._pair_probabilities)]
        return _framed(rng, sheet, _zoom(rng, sheet))

    def _pair_without_lines(self, rng: Generator) -> Sheet:
        sheet = self._pair(rng)
        return colouring.without_outlines(rng, replace(sheet, picture=colouring.painted_out(sheet)))

    def _flats(self, rng: Generator) -> Sheet:
        kind = rng.random()
        sources = self._library.line_art if self._library.line_art and kind < 0.72 else self._library.pairs
        sheet = _lettering(int(rng.integers(40))) if kind > 0.95 else sources[rng.integers(len(sources))]
        sheet = _framed(rng, sheet, _zoom(rng, sheet))
        return replace(sheet, picture=colouring.flats(rng, sheet))

    def _coloured_in(self, rng: Generator) -> Sheet:
        return colouring.with_outlines(rng, self._flats(rng), self._backdrops)

    def _lineless(self, rng: Generator) -> Sheet:
        return colouring.without_outlines(rng, self._flats(rng))

    def _shapes(self, rng: Generator) -> Sheet:
        return colouring.with_outlines(rng, shapes.scene(rng, SHAPE), self._backdrops)

    def _lineless_shapes(self, rng: Generator) -> Sheet:
        return colouring.without_outlines(rng, shapes.scene(rng, SHAPE), scenery=rng.random() < 0.4)

    def _portrait(self, rng: Generator) -> Sheet:
        sheet = self._library.portraits[rng.integers(len(self._library.portraits))]
        zoom = rng.uniform(1.1, 2.1) if rng.random() < 0.8 else rng.uniform(0.6, 1.1)
        framed = _framed(rng, staging.posed(rng, sheet), zoom, tilt=9, wander=0.6)
        return staging.staged(rng, framed, self._backdrops)

    def _painting(self, rng: Generator) -> Sheet:
        sheet = _framed(rng, self._labelled[rng.integers(len(self._labelled))], paint.log_uniform(rng, 0.45, 1.1))
        return replace(sheet, picture=staging.textured(rng, sheet.picture)) if rng.random() < 0.55 else sheet
