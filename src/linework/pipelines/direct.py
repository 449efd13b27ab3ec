"""The direct pipeline: a fine-tuned network or Ref2Sketch's generator gives the marks, which are retouched."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from linework.imaging.lines.firming import firmed
from linework.imaging.resizing import most_zoom, pen_scale, resized, restored, size_of
from linework.pipelines.detection import detect, probability_maps
from linework.pipelines.guided import MOST_PIXELS, guided_probability
from linework.pipelines.retouching import retouched
from linework.pipelines.stages import PLANE, Finished, History, Setup
from linework.runtime.inputs import ATTENTION_PLACES, NEUTRAL_CONTROLS, ink_from, seen, squared

_HAZE = 4  # the generator ends in a tanh, which never reaches white


@dataclass(frozen=True, eq=False)
class Marks:
    ink: np.ndarray  # uint8, at the network's size
    shape: tuple[int, ...]  # of the picture


@dataclass(frozen=True, eq=False)
class InkMap:
    """A fine-tuned network's probability of ink. Unlike the generator's square it has the picture's proportions."""

    probability: np.ndarray = field(metadata=PLANE)
    shape: tuple[int, ...]
    context: np.ndarray | None = None


class DirectPipeline(Setup):
    def cache_keys(self, shape: tuple[int, ...]) -> tuple[Hashable, Hashable]:
        return (self.style.model, self.tile, self.style.references), None

    def analyse(self, colour: np.ndarray, history: History | None = None) -> Marks | InkMap:
        if self.style.references:
            ink = np.rint(self._generated(colour)[0] * 255).astype(np.uint8)
            return Marks(ink * (ink > _HAZE), colour.shape)
        config = self.style.model.config  # the size of the artist's pictures, and the zoom at which they were learned
        zoom = min(config["zoom"] / pen_scale(size_of(colour.shape) / config["size"]), most_zoom(colour.shape))
        if "guided" in self.style.model.graphs:
            zoom = min(zoom, (MOST_PIXELS / (colour.shape[0] * colour.shape[1])) ** 0.5)
            return InkMap(guided_probability(self, resized(colour, zoom)), colour.shape)
        detection = detect(self, resized(colour, zoom), history)
        return InkMap(probability_maps(self, detection, *NEUTRAL_CONTROLS)[2], colour.shape, detection.context)

    def trace(self, maps: Marks | InkMap) -> Marks:
        if isinstance(maps, Marks):
            return maps
        return Marks(firmed(ink_from(maps.probability), self.style.model.config), maps.shape)

    def render(self, strokes: Marks) -> Marks:
        return Marks(retouched(strokes.ink, self.controls.in_pixels_of(strokes.shape), strokes.shape), strokes.shape)

    def finish(self, rendering: Marks) -> Finished:
        return Finished(restored(rendering.ink, rendering.shape))

    def _generated(self, colour: np.ndarray) -> np.ndarray:
        """Four square planes in 0..1: the ink, then a map for each of ATTENTION_PLACES, 0 where there is no CBAM."""
        picture, references = seen(colour), (squared(255 - each.ink) for each in self.style.references)
        return np.mean([self.run("generator", picture=picture, reference=each) for each in references], axis=0)

    def attention(self, colour: np.ndarray) -> dict[str, np.ndarray]:
        """The generator's attention maps. The detector has none."""
        if not self.style.references:
            return {}
        maps = self._generated(colour)[1:]
        return {place: plane for place, plane in zip(ATTENTION_PLACES, maps, strict=True) if plane.any()}
