"""The shipped way to draw: the finder says where strokes go, tracing decides, and the pen inks them."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from linework.drawing import tracing
from linework.drawing.filling import filled
from linework.drawing.look import Look, look_for
from linework.drawing.measuring import sampled
from linework.drawing.methods.method import Method
from linework.drawing.model import unpacked
from linework.drawing.nib import THICKEST, THINNEST, nib, tooth
from linework.drawing.sizing import finding_zoom, resized, restored
from linework.drawing.survey import survey
from linework.drawing.tiling import GRID, tiled
from linework.drawing.toning import grained, toned, with_own_hand

# How far each network sees, rounded up to the grid.
_FINDER_HALO, _PEN_HALO = 144, 32
_FAINTEST_INK = 14
_PEN_TRIES, _WIDTH_SLACK = 3, 0.14
_FINEST_MEASURED = 1.3  # no line on a pixel grid measures less


def found(method: Method, colour: np.ndarray, detail: float, fill: float) -> list[np.ndarray]:
    """The finder's uint8 odds of centre lines, solid blacks and own ink."""
    context = method.run("surveyor", survey=survey(colour))
    controls = np.array([detail, fill], np.float32)

    def find(windows: list[np.ndarray], top: int, left: int) -> np.ndarray:
        return unpacked(method.run("finder", picture=windows[0], context=context, controls=controls))

    return tiled(find, [colour], method.tile, _FINDER_HALO)


@dataclass(eq=False)
class Traced(Method):
    _codes: dict[int, np.ndarray] = field(default_factory=dict)

    def _code(self, width: float) -> np.ndarray:
        """The references' code for a pen of this width, worked out once for each third of an octave."""
        step = round(3 * np.log2(width))
        if step not in self._codes:
            samples = (reference.sample_at(2 ** (step / 3)) for reference in self.style.references)
            padded = (np.pad(sample, [(0, -side % GRID) for side in sample.shape]) for sample in samples)
            self._codes[step] = np.mean([self.run("encoder", ink=ink) for ink in padded], axis=0)
        return self._codes[step]

    def ink(self, colour: np.ndarray) -> np.ndarray:
        shape = colour.shape
        look = look_for(self.style, self.controls, shape)
        colour = resized(colour, look.zoom)
        heat, solid_odds, own_ink = self._find(colour, look)
        guide = tracing.guide(heat)
        ink = self._strokes(guide, own_ink, look)
        if look.fill > 0:
            ink = filled(ink, solid_odds, guide, colour)
        return cv2.convertScaleAbs(restored(ink, shape), alpha=look.darkness)

    def _find(self, colour: np.ndarray, look: Look) -> list[np.ndarray]:
        seen = resized(colour, finding_zoom(colour))
        planes = found(self, seen, look.detail, look.fill)
        if seen is colour:
            return planes
        size = (colour.shape[1], colour.shape[0])
        heat = tracing.enlarged(planes[0], size)
        return [heat, cv2.resize(planes[1], size), heat]  # the heavy outlines would mislead the pen as own ink

    def _strokes(self, guide: np.ndarray, own_ink: np.ndarray, look: Look) -> np.ndarray:
        """The pen leans towards the picture's own lines. Where that costs the style its width, it draws again."""
        own_weight, asked = tracing.own_weight(own_ink, guide), look.width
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
        def ink(windows: list[np.ndarray], top: int, left: int) -> np.ndarray:
            planes = np.stack([*windows, tooth(top, left, windows[0].shape)])
            if not planes[0].any():
                return planes[:1]
            return unpacked(self.run("pen", planes=planes, nib=settings, code=self._code(width)))

        drawn = tiled(ink, [guide, own_ink], self.tile, _PEN_HALO)[0]
        return cv2.threshold(drawn, _FAINTEST_INK, 0, cv2.THRESH_TOZERO)[1]
