"""The shipped way to draw: the finder says where strokes go, tracing decides, and the pen inks them."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from linework.drawing import tracing
from linework.drawing.filling import filled
from linework.drawing.look import Look, look_for
from linework.drawing.measuring import sampled
from linework.drawing.methods.finding import found
from linework.drawing.methods.method import Method
from linework.drawing.model import Device, Model, unpacked
from linework.drawing.nib import THICKEST, THINNEST, nib, tooth
from linework.drawing.reference import Reference
from linework.drawing.sizing import finding_zoom, resized, restored
from linework.drawing.subject import Subject
from linework.drawing.tiling import GRID, tiled
from linework.drawing.toning import grained, toned, with_own_hand

_PEN_HALO = 32  # how far the pen sees, rounded up to the grid
_FAINTEST_INK = 14
_PEN_TRIES, _WIDTH_SLACK = 3, 0.14
_FINEST_MEASURED = 1.3  # no line on a pixel grid measures less


@lru_cache(256)
def _code(model: Model, device: Device, reference: Reference, step: int) -> np.ndarray:
    """A reference's code for a pen whose width is this many thirds of an octave."""
    sample = reference.sample_at(2 ** (step / 3))
    return model.run("encoder", device, ink=np.pad(sample, [(0, -side % GRID) for side in sample.shape]))


class Traced(Method):
    def ink(self, subject: Subject) -> np.ndarray:
        return self.layers(subject)[0]

    def layers(self, subject: Subject) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
        shape = subject.colour.shape
        look = look_for(self.style, self.controls, shape)
        colour = subject.once(("colour", look.zoom), lambda: resized(subject.colour, look.zoom))
        heat, solid_odds, own_ink = self._find(subject, colour, look)
        guide = subject.once(("guide", self.style.model, look.zoom, look.detail), lambda: tracing.guide(heat))
        strokes = self._strokes(subject, guide, own_ink, look)

        def finished(ink: np.ndarray) -> np.ndarray:
            return cv2.convertScaleAbs(restored(ink, shape), alpha=look.darkness)

        ink = filled(strokes, solid_odds, guide, colour) if look.fill > 0 else strokes
        return finished(ink), lambda: finished(strokes)

    def _find(self, subject: Subject, colour: np.ndarray, look: Look) -> list[np.ndarray]:
        zoom = subject.eased("zoom", subject.once(("zoom", look.zoom), lambda: finding_zoom(colour)))
        seen = resized(colour, round(zoom, 1))
        planes = found(self, subject, seen, look.detail, look.fill)
        if seen is colour:
            return planes
        size = (colour.shape[1], colour.shape[0])
        heat = tracing.enlarged(planes[0], size)
        return [heat, cv2.resize(planes[1], size), heat]  # the heavy outlines would mislead the pen as own ink

    def _strokes(self, subject: Subject, guide: np.ndarray, own_ink: np.ndarray, look: Look) -> np.ndarray:
        """The pen leans towards the picture's own lines. Where that costs the style its width, it draws again."""
        own_weight, asked = subject.eased("own weight", tracing.own_weight(own_ink, guide)), look.width
        # Away from the guide the paper stays bare, whatever the network says.
        reach = cv2.compare(cv2.dilate(guide, np.ones((2 * round(look.width + 2) + 1,) * 2, np.uint8)), 0, cv2.CMP_GT)
        for _ in range(_PEN_TRIES):
            settings = nib(asked, look.tone, look.swell, own_weight)
            ink = self._pen(guide, own_ink, settings, look.width) & reach
            ink = grained(with_own_hand(ink, own_ink, guide, own_weight), look.grain)
            if not (measures := sampled(ink)):
                break
            shortfall = np.log(max(look.width, _FINEST_MEASURED) / measures.width)
            # The correction eases in, so that two nearly equal references never draw differently.
            correction = shortfall * np.interp(abs(shortfall), (_WIDTH_SLACK, 1.5 * _WIDTH_SLACK), (0, 0.9))
            again = float(np.clip(asked * np.exp(correction), THINNEST, 1.4 * THICKEST))
            if again == asked:
                break
            asked = again
        return toned(ink, measures, look.tone) if measures else ink

    def _pen(self, guide: np.ndarray, own_ink: np.ndarray, settings: np.ndarray, width: float) -> np.ndarray:
        step = round(3 * np.log2(width))
        code = np.mean([_code(self.style.model, self.device, each, step) for each in self.style.references], axis=0)

        def ink(windows: list[np.ndarray], top: int, left: int) -> np.ndarray:
            planes = np.stack([*windows, tooth(top, left, windows[0].shape)])
            if not planes[0].any():
                return planes[:1]
            return unpacked(self.run("pen", planes=planes, nib=settings, code=code))

        drawn = tiled(ink, [guide, own_ink], self.tile, _PEN_HALO)[0]
        return cv2.threshold(drawn, _FAINTEST_INK, 0, cv2.THRESH_TOZERO)[1]
