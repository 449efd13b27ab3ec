"""The reference pipeline: the line detector finds strokes, tracing decides on them, and the renderer inks them."""

from collections.abc import Hashable

import numpy as np

from linework.pipelines.look import Look, look_for
from linework.pipelines.reference.analyse import Analysis, Maps, analyse, condition
from linework.pipelines.reference.finish import Rendering, finish
from linework.pipelines.reference.render import render
from linework.pipelines.reference.trace import Strokes, trace
from linework.pipelines.stages import Finished, History, Setup


class ReferencePipeline(Setup):
    def _look(self, shape: tuple[int, ...]) -> Look:
        return look_for(self.style, self.controls, shape)

    def cache_keys(self, shape: tuple[int, ...]) -> tuple[Hashable, Hashable]:
        look = self._look(shape)
        maps = look.detail, look.fill, bool(look.shading), look.fills_accents, look.fills_dots
        return (self.style.model, self.tile, look.zoom), maps

    def analyse(self, colour: np.ndarray, history: History | None = None) -> Analysis:
        return analyse(self, colour, self._look(colour.shape).zoom, history)

    def condition(self, analysis: Analysis) -> Maps:
        return condition(self, analysis, self._look(analysis.picture.shape))

    def trace(self, maps: Maps) -> Strokes:
        return trace(maps)

    def render(self, strokes: Strokes) -> Rendering:
        return render(self, strokes, self._look(strokes.maps.picture.shape))

    def finish(self, rendering: Rendering) -> Finished:
        return finish(rendering, bool(self.controls.page))
