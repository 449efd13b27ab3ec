"""The shipped way to draw: the finder says where strokes go, tracing decides, and the pen inks them."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from linework.imaging import ridges
from linework.imaging.filling import filled
from linework.imaging.lettering import lettered, lettering
from linework.imaging.resizing import finding_zoom, resized, restored
from linework.imaging.shading import shaded, shading_of
from linework.pipelines.cache import Subject
from linework.pipelines.detection import found
from linework.pipelines.reference.look import Look, look_for
from linework.pipelines.reference.own_lines import OwnHand
from linework.pipelines.reference.render import inked
from linework.pipelines.stages import Method


class Traced(Method):
    def ink(self, subject: Subject) -> np.ndarray:
        return self.layers(subject)[0]

    def layers(self, subject: Subject) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
        shape = subject.colour.shape
        look = look_for(self.style, self.controls, shape)
        colour = subject.once(("colour", look.zoom), lambda: resized(subject.colour, look.zoom))
        heat, solid_odds, own_ink = self._find(subject, colour, look)
        traced = (self.style.model, look.zoom, look.detail)
        guide = subject.once(("guide", traced), lambda: ridges.guide_for(colour, heat))
        hand = subject.once(("hand", traced), lambda: OwnHand(own_ink, heat, guide))
        words = subject.once(("words", look.zoom), lambda: lettering(colour))
        strokes = inked(self, subject, guide, own_ink, hand, look)
        if look.shading and not shading_of(strokes[:1024, :1024] / np.float32(255), look.width):
            strokes = shaded(
                strokes, self._find(subject, colour, replace(look, fill=1))[1], colour, look.shading, look.width
            )

        def finished(ink: np.ndarray) -> np.ndarray:
            return cv2.convertScaleAbs(restored(lettered(ink, words), shape), alpha=look.darkness)

        ink = filled(strokes, solid_odds, guide, colour) if look.fill > 0 else strokes
        return finished(ink), lambda: finished(strokes)

    def _find(self, subject: Subject, colour: np.ndarray, look: Look) -> list[np.ndarray]:
        zoom = subject.eased("zoom", subject.once(("zoom", look.zoom), lambda: finding_zoom(colour)))
        seen = resized(colour, round(zoom, 1))
        planes = found(self, subject, seen, look.detail, look.fill)
        if seen is colour:
            return planes
        size = (colour.shape[1], colour.shape[0])
        heat = ridges.enlarged(planes[0], size)
        return [heat, cv2.resize(planes[1], size), heat]  # the heavy outlines would mislead the pen as own ink
