"""Draws a clip so that lines hold still where the picture does, and move with it where it moves."""

from dataclasses import dataclass, field, fields, replace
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


@dataclass
class _Shot:
    """What is remembered since the last cut."""

    pipeline: AnyPipeline
    anchor: np.ndarray  # a thumbnail that shows each place as it was when it was last drawn
    ink: np.ndarray
    planes: dict[str, np.ndarray] = field(default_factory=dict)
    context: np.ndarray | None = None
    strokes: Any = None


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


def _carried(maps: Any, shot: _Shot, motion: Motion | None) -> dict[str, np.ndarray]:
    """Returns the planes that `maps` marks as carried, blended with the shot's where the picture moved."""
    marked = [each for each in fields(maps) if each.metadata.get("carried") and getattr(maps, each.name) is not None]
    planes = {each.name: getattr(maps, each.name) for each in marked}
    for each in marked:
        if motion and (old := shot.planes.get(each.name)) is not None:
            past = old
            if each.metadata.get("lines"):
                past = cv2.add(old, cv2.multiply(old, cv2.resize(shot.ink, old.shape[::-1]), scale=_DRAWN_GAIN / 255))
            mixed = motion.mixed(_supported(motion.pulled(past), planes[each.name]), planes[each.name], _MEMORY)
            planes[each.name] = _patched(old, mixed, motion.moved)
    return planes


def _drawn(colour: np.ndarray, shot: _Shot, motion: Motion | None) -> np.ndarray:
    """Runs the stages on one frame and updates the shot's planes. For a portrait style, a faceless frame is blank."""
    pipeline = shot.pipeline
    try:
        analysis = pipeline.analyse(colour, History(motion.region, shot.context) if motion else None)
    except NoFaceError:
        return np.zeros(colour.shape[:2], np.uint8)
    maps = pipeline.condition(analysis)
    shot.planes, shot.context = _carried(maps, shot, motion), getattr(analysis, "context", None)
    shot.strokes = pipeline.trace(replace(maps, **shot.planes))
    return pipeline.finish(pipeline.render(shot.strokes)).ink


class Steadier:
    """Returns the ink of each (H, W, 3) uint8 frame. A change of pipeline is a cut."""

    def __init__(self, steady: bool = True) -> None:
        self._steady = steady
        self._shot: _Shot | None = None

    @property
    def strokes(self) -> Any:
        """What the pipeline traced for the last frame that was drawn."""
        return self._shot and self._shot.strokes

    def __call__(self, pipeline: AnyPipeline, colour: np.ndarray) -> np.ndarray:
        seen, shot = thumbnail(colour), self._shot
        if self._steady and shot and shot.pipeline is pipeline and shot.ink.shape == colour.shape[:2]:
            motion = Motion(shot.anchor, seen)
            if not (moved := motion.moved).any():
                return shot.ink
            if not motion.is_cut:
                ink = _calmed(shot.ink, _drawn(colour, shot, motion), motion)
                shot.ink, shot.anchor = _patched(shot.ink, ink, moved), _patched(shot.anchor, seen, moved)
                return shot.ink
        shot = self._shot = _Shot(pipeline, seen, np.empty(0))
        shot.ink = _drawn(colour, shot, None)
        return shot.ink
