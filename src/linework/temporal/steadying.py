"""Draws a clip so that lines hold still where the picture does, and move with it where it moves."""

from dataclasses import dataclass, fields, replace
from typing import Any

import cv2
import numpy as np

from linework.errors import NoFaceError
from linework.pipelines.stages import AnyPipeline, History
from linework.temporal.motion import Motion, thumbnail

_MEMORY = 0.8  # the weight of earlier frames in a carried plane, where the motion is trusted
_INK_MEMORY = 0.6  # the same for finished ink, which is lower because ink blurs as it is carried
_DRAWN_GAIN = 0.08  # how much a line's probability rises where it was drawn, so that a borderline one does not blink
_SUPPORT_GAIN, _UNSUPPORTED = 3, 8  # A carried value is at most this many times the new one, plus this many levels.


@dataclass(frozen=True, eq=False)
class Step:
    """One frame, analysed and ready to be drawn."""

    pipeline: AnyPipeline
    shape: tuple[int, ...]
    motion: Motion | None  # None at a cut
    maps: Any = None  # None if nothing moved, or if a portrait style finds no face


def _patched(old: np.ndarray, new: np.ndarray, moved: np.ndarray) -> np.ndarray:
    return cv2.copyTo(new, cv2.resize(moved, old.shape[1::-1], interpolation=cv2.INTER_NEAREST), old.copy())


def _calmed(before: np.ndarray, ink: np.ndarray, motion: Motion) -> np.ndarray:
    """Blends the strokes that both frames have. One that appears or vanishes is not blended, so it leaves no ghost."""
    old = motion.pulled(before)
    in_both = cv2.compare(cv2.min(cv2.dilate(old, None), cv2.dilate(ink, None)), 40, cv2.CMP_GT)
    return cv2.copyTo(motion.mixed(old, ink, _INK_MEMORY), in_both, ink)


def _supported(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Clamps a carried plane by the new one nearby. It can prop up a weak line, but not one that is gone."""
    return cv2.min(old, cv2.convertScaleAbs(cv2.dilate(new, None), alpha=_SUPPORT_GAIN, beta=_UNSUPPORTED))


def _carried(maps: Any, before: dict[str, np.ndarray], ink: np.ndarray, motion: Motion | None) -> dict[str, np.ndarray]:
    """The planes that `maps` marks as carried, blended with those of the frame before where the picture moved."""
    marked = [each for each in fields(maps) if each.metadata.get("carried") and getattr(maps, each.name) is not None]
    planes = {each.name: getattr(maps, each.name) for each in marked}
    for each in marked:
        new = planes[each.name]
        if motion and (old := before.get(each.name)) is not None and (old.any() or new.any()):
            past, is_lines = old, bool(each.metadata.get("lines"))
            if is_lines:
                past = cv2.add(old, cv2.multiply(old, cv2.resize(ink, old.shape[::-1]), scale=_DRAWN_GAIN / 255))
            mixed = motion.mixed(_supported(motion.pulled(past, sharp=is_lines), new), new, _MEMORY)
            planes[each.name] = _patched(old, mixed, motion.moved)
    return planes


class Steadier:
    """Returns the ink of each (H, W, 3) uint8 frame. A change of pipeline is a cut.

    `analyse` and `draw` share no state, so one thread may analyse a frame while another draws the one before.
    """

    def __init__(self, steady: bool = True) -> None:
        self._steady = steady
        self._shot: tuple[AnyPipeline, tuple[int, ...]] | None = None  # its pipeline and shape
        self._anchor: np.ndarray = np.empty(0)  # a thumbnail that shows each place as it was when it was last drawn
        self._context: np.ndarray | None = None
        self._ink: np.ndarray = np.empty(0)
        self._planes: dict[str, np.ndarray] = {}
        self.strokes: Any = None  # what the pipeline traced for the last frame that was drawn

    def __call__(self, pipeline: AnyPipeline, colour: np.ndarray) -> np.ndarray:
        return self.draw(self.analyse(pipeline, colour))

    def analyse(self, pipeline: AnyPipeline, colour: np.ndarray) -> Step:
        seen, shape = thumbnail(colour), colour.shape[:2]
        motion = Motion(self._anchor, seen) if self._steady and self._shot == (pipeline, shape) else None
        if motion and not motion.moved.any():
            return Step(pipeline, shape, motion)
        history = None
        if motion and not motion.is_cut:
            self._anchor, history = _patched(self._anchor, seen, motion.moved), History(motion.region, self._context)
        else:
            self._shot, self._anchor = (pipeline, shape), seen
            motion = self._context = None
        try:
            analysis = pipeline.analyse(colour, history)
        except NoFaceError:
            return Step(pipeline, shape, motion)
        self._context = getattr(analysis, "context", None)
        return Step(pipeline, shape, motion, pipeline.condition(analysis))

    def draw(self, step: Step) -> np.ndarray:
        """For a portrait style, a frame without a face is blank."""
        pipeline, motion = step.pipeline, step.motion
        if not motion:
            self._planes, self.strokes = {}, None
        elif not motion.moved.any():
            return self._ink
        if step.maps is None:
            ink = np.zeros(step.shape, np.uint8)
        else:
            self._planes = _carried(step.maps, self._planes, self._ink, motion)
            self.strokes = pipeline.trace(replace(step.maps, **self._planes))
            ink = pipeline.finish(pipeline.render(self.strokes)).ink
        self._ink = _patched(self._ink, _calmed(self._ink, ink, motion), motion.moved) if motion else ink
        return self._ink
