"""Draws one picture in several styles, repeating no stage whose result is already known."""

from collections.abc import Hashable
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from linework.pipelines.photo.pipeline import PhotoPipeline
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
        self.logits: dict[Hashable, float] = {}  # of being a photo, by the style's own model and the kind asked for
        self._subjects: dict[Hashable, np.ndarray] = {}

    def is_photo(self, photo: PhotoPipeline) -> bool:
        if (key := (photo.style.own_model, photo.controls.kind)) not in self.logits:
            self.logits[key] = photo.logit(self.colour)
        return self.logits[key] > 0

    def subject(self, photo: PhotoPipeline) -> np.ndarray:
        """Of a picture that is drawn as art."""
        if photo.model not in self._subjects:
            self._subjects[photo.model] = photo.subject_of(self.colour)
        return self._subjects[photo.model]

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
