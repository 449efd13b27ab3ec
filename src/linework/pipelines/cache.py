"""Draws one picture in several styles, repeating no stage whose result is already known."""

from collections.abc import Hashable
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from linework.pipelines.stages import AnyPipeline, Finished, finished_from

_MOST_BYTES = 300e6


def _size(result: object) -> int:
    """The bytes of the arrays in a stage's result."""
    if is_dataclass(result):
        return sum(map(_size, vars(result).values()))
    return sum(map(_size, result)) if isinstance(result, list | tuple) else getattr(result, "nbytes", 0)


class ImageCache:
    def __init__(self, colour: np.ndarray) -> None:
        self.colour = colour  # (H, W, 3) uint8
        self._results: dict[Hashable, Any] = {}  # the least recently used come first
        self.is_photo: dict[Hashable, bool] = {}  # by the style's own model and the kind asked for
        self.subjects: dict[Hashable, np.ndarray] = {}  # of a picture drawn as art, by the photo model

    def run_stages(self, pipeline: AnyPipeline) -> Finished:
        analysis_key, strokes_key = pipeline.cache_keys(self.colour.shape)
        first = type(pipeline).analyse, analysis_key  # a subclass that inherits a stage shares its result
        second = first, type(pipeline).trace, strokes_key
        analysis = self._results.pop(first, None) or pipeline.analyse(self.colour)
        strokes = self._results.pop(second, None) or pipeline.trace(pipeline.condition(analysis))
        self._results |= {second: strokes, first: analysis}
        while sum(map(_size, self._results.values())) > _MOST_BYTES:
            del self._results[next(iter(self._results))]
        return finished_from(pipeline, strokes)
