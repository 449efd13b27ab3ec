"""Draws a clip so that lines hold still where the picture does, and move with it where it moves."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from linework.pipelines.cache import Find, Number, Subject
from linework.runtime.tiling import GRID
from linework.temporal.motion import Motion, glance

_MEMORY = 0.8  # the share of the past in the odds, where it is trusted
_INK_MEMORY = 0.6  # the same for finished ink, which blurs as it is carried along
_EASING, _LOYALTY = 0.15, 0.08


@dataclass
class _Shot:
    """What is remembered since the last cut."""

    anchor: np.ndarray  # a glance at each place as it was when it was last drawn
    ink: np.ndarray
    planes: dict[Hashable, list[np.ndarray]] = field(default_factory=dict)
    numbers: dict[str, Any] = field(default_factory=dict)


class _Frame(Subject):
    def __init__(self, colour: np.ndarray, shot: _Shot, motion: Motion | None) -> None:
        super().__init__(colour)
        self._shot, self._motion = shot, motion

    def eased(self, name: str, value: Number) -> Number:
        before = self._shot.numbers.get(name, value)
        self._shot.numbers[name] = value = before + _EASING * (value - before)
        return value

    def followed(self, key: Hashable, find: Find, colour: np.ndarray, halo: int) -> list[np.ndarray]:
        planes = self._shot.planes.get(key)
        if not (self._motion and planes and planes[0].shape == colour.shape[:2]):
            self._shot.planes[key] = find(colour)
            return self._shot.planes[key]
        # Only the part that changed goes through the network.
        moved = self._motion.moved
        x, y, width, height = np.multiply(cv2.boundingRect(moved), len(colour) / len(moved))
        top, left = (max(0, int(start - halo) // GRID * GRID) for start in (y, x))
        box = np.s_[top : int(y + height + halo), left : int(x + width + halo)]
        new = [plane.copy() for plane in planes]
        for plane, part in zip(new, find(colour[box]), strict=True):
            plane[box] = part
        # A stroke that was drawn gains a little, so that one on the verge does not blink.
        gain = cv2.multiply(planes[0], cv2.resize(self._shot.ink, planes[0].shape[::-1]), scale=_LOYALTY / 255)
        past = self._motion.pulled([cv2.add(planes[0], gain), *planes[1:]])
        self._shot.planes[key] = _patched(planes, self._motion.mixed(past, new, _MEMORY), moved)
        return self._shot.planes[key]


def _patched(old: list[np.ndarray], new: list[np.ndarray], moved: np.ndarray) -> list[np.ndarray]:
    mask = cv2.resize(moved, old[0].shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return [cv2.copyTo(after, mask, before.copy()) for before, after in zip(old, new, strict=True)]


def _calmed(before: np.ndarray, ink: np.ndarray, motion: Motion) -> np.ndarray:
    """A stroke that both frames have takes a shape between the two. One that comes or goes does so with no ghost."""
    (old,) = motion.pulled([before])
    in_both = cv2.compare(cv2.min(cv2.dilate(old, None), cv2.dilate(ink, None)), 40, cv2.CMP_GT)
    return cv2.copyTo(motion.mixed([old], [ink], _INK_MEMORY)[0], in_both, ink)


class Steadier:
    """Call it with each (H, W, 3) uint8 frame in turn, for its ink."""

    def __init__(self, draw: Callable[[Subject], np.ndarray]) -> None:
        self._draw = draw
        self._shot: _Shot | None = None

    def __call__(self, colour: np.ndarray) -> np.ndarray:
        seen, shot = glance(colour), self._shot
        if shot and shot.ink.shape == colour.shape[:2]:
            motion = Motion(shot.anchor, seen)
            if not (moved := motion.moved).any():
                return shot.ink
            if not motion.is_cut:
                inks = [_calmed(shot.ink, self._draw(_Frame(colour, shot, motion)), motion)]
                (shot.ink,), (shot.anchor,) = _patched([shot.ink], inks, moved), _patched([shot.anchor], [seen], moved)
                return shot.ink
        shot = self._shot = _Shot(seen, np.empty(0))
        shot.ink = self._draw(_Frame(colour, shot, None))
        return shot.ink
