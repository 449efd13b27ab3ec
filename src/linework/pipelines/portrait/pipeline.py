"""The portrait pipeline: each face is drawn in an upright window, and the drawings are pasted on one page."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from linework.errors import NoFaceError
from linework.imaging.lines.firming import firmed
from linework.imaging.orientation import with_strands
from linework.pipelines.portrait.faces import Face, find_faces
from linework.pipelines.portrait.windows import Framing, features_in, levelled, pasted, sized
from linework.pipelines.stages import Finished, History, Setup
from linework.runtime.inputs import PORTRAIT_SIDE


@dataclass(frozen=True, eq=False)
class Sketches:
    inks: list[np.ndarray]  # a square uint8 drawing for each face
    faces: list[Face]
    frames: list[Face]  # for each drawing, the face whose window it fills
    shape: tuple[int, ...]  # of the photo


class PortraitPipeline(Setup):
    """With the DINOv2 backbone. `StyleGanPipeline` replaces `analyse` with the other."""

    @property
    def framing(self) -> Framing:
        return Framing(*(self.style.model.config[key] for key in ("units", "above", "size")))

    def faces(self, colour: np.ndarray) -> list[Face]:
        if not (faces := find_faces(lambda picture: self.run("faces", picture=picture), colour)):
            raise NoFaceError
        return faces

    def cache_keys(self, shape: tuple[int, ...]) -> tuple[Hashable, Hashable]:
        return self.style.model, None

    def analyse(self, colour: np.ndarray, history: History | None = None) -> Sketches:
        faces = self.faces(colour)
        frames = [self.framing.roomier(levelled(face), colour.shape) for face in faces]
        windows = (with_strands(self.framing.cut(colour, frame, PORTRAIT_SIDE)) for frame in frames)
        return Sketches([self.run("portrait", picture=each) for each in windows], faces, frames, colour.shape)

    def trace(self, maps: Sketches) -> Sketches:
        inks = []
        for ink, face, frame in zip(maps.inks, maps.faces, maps.frames, strict=True):
            delicate = features_in(face.moved(self.framing.window(frame, len(ink))), len(ink))
            inks.append(firmed(ink, self.style.model.config, delicate, zoom=abs(face.down / frame.down)))
        return replace(maps, inks=inks)

    def render(self, strokes: Sketches) -> Sketches:
        pairs = zip(strokes.inks, strokes.frames, strict=True)
        controls = self.controls.in_pixels_of(strokes.shape)
        return replace(strokes, inks=[sized(ink, frame, self.framing, controls) for ink, frame in pairs])

    def finish(self, rendering: Sketches) -> Finished:
        return Finished(pasted(rendering.inks, rendering.frames, self.framing, rendering.shape))
