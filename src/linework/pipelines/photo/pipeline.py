"""The photo pipeline: networks find contours, faces and what things are; strokes are traced and inked as vectors."""

from collections.abc import Hashable

import cv2
import numpy as np

from linework.pipelines.photo.analyse import Analysis, analyse
from linework.pipelines.photo.finish import finish
from linework.pipelines.photo.parsing import photo_logit
from linework.pipelines.photo.render import Rendering, render
from linework.pipelines.photo.segments import segment
from linework.pipelines.photo.trace import Strokes, trace
from linework.pipelines.stages import Finished, History, Setup
from linework.runtime.model import Model


class PhotoPipeline(Setup):
    @property
    def model(self) -> Model:
        """The style's own photo networks, if it was trained with the preset `photo`."""
        return self.style.model if self.style.model.descriptor.pipeline == "photo" else Model.shipped("photo")

    def logit(self, colour: np.ndarray) -> float:
        """Above 0 if this picture is to be drawn as a photo. A model trained on a user's pairs draws all itself."""
        if self.controls.kind == "auto" and self.style.own_model in (None, self.model):
            return photo_logit(self.model, self.device, colour)
        return np.inf if self.controls.kind == "photo" else -np.inf

    def subject_of(self, colour: np.ndarray) -> np.ndarray:
        """A uint8 mask of any picture's subject, at the working scale, with room for its outline."""
        subject = segment(self.analyse(colour)).subject
        return cv2.blur(cv2.dilate(subject, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))), (3, 3))

    def cache_keys(self, shape: tuple[int, ...]) -> tuple[Hashable, Hashable]:
        return self.model, None

    def analyse(self, colour: np.ndarray, history: History | None = None) -> Analysis:
        return analyse(self.model, self.device, colour)

    def trace(self, maps: Analysis) -> Strokes:
        return trace(maps)

    def render(self, strokes: Strokes) -> Rendering:
        return render(self, strokes)

    def finish(self, rendering: Rendering) -> Finished:
        return finish(rendering)
