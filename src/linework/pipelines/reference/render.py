"""Runs the renderer, and matches its strokes to the style's width, grain and tone."""

from weakref import WeakKeyDictionary

import cv2
import numpy as np

from linework.imaging.measuring import sampled
from linework.imaging.texture import paper_texture
from linework.imaging.toning import grained, toned, unclotted
from linework.pipelines.look import Look
from linework.pipelines.reference.finish import Rendering
from linework.pipelines.reference.swatch import swatcher
from linework.pipelines.reference.trace import Strokes
from linework.pipelines.stages import Setup
from linework.runtime.inputs import THINNEST, conditioning
from linework.runtime.model import Model, pixel_shuffle
from linework.runtime.tiling import GRID, tiled
from linework.style.reference import Reference

_HALO = 32  # the renderer's receptive radius, rounded up to the grid
_FAINTEST_INK = 14
_TRIES, _WIDTH_SLACK = 2, 0.12
_FINEST_MEASURED = 1.3  # no line on a pixel grid measures less
_CODES: WeakKeyDictionary[Reference, dict[tuple[Model, int], np.ndarray]] = WeakKeyDictionary()


def _code(setup: Setup, reference: Reference, width: float) -> np.ndarray:
    """A reference's style code for this stroke width, computed once for each third of an octave."""
    codes, key = _CODES.setdefault(reference, {}), (setup.style.model, round(3 * np.log2(width)))
    if key not in codes:
        sample = reference.sample_at(2 ** (key[1] / 3))
        codes[key] = setup.run("encoder", ink=np.pad(sample, [(0, -side % GRID) for side in sample.shape]))
    return codes[key]


def _drawn(
    setup: Setup, centre_lines: np.ndarray, own_ink: np.ndarray, settings: np.ndarray, width: float
) -> np.ndarray:
    code = np.mean([_code(setup, each, width) for each in setup.style.references], axis=0)

    def renderer(windows: list[np.ndarray], top: int, left: int) -> np.ndarray:
        planes = np.stack([*windows, paper_texture(top, left, windows[0].shape)])
        if not planes[0].any():
            return planes[:1]
        return pixel_shuffle(setup.run("pen", planes=planes, nib=settings, code=code))

    ink = tiled(renderer, [centre_lines, own_ink], setup.tile, _HALO)[0]
    # Away from the centre lines the paper stays bare, whatever the network gives.
    reach = cv2.compare(cv2.dilate(centre_lines, np.ones((2 * round(width + 2) + 1,) * 2, np.uint8)), 0, cv2.CMP_GT)
    return cv2.threshold(ink, _FAINTEST_INK, 0, cv2.THRESH_TOZERO)[1] & reach


def render(setup: Setup, strokes: Strokes, look: Look) -> Rendering:
    """The renderer is biased towards the picture's own lines, so its width is first calibrated on a swatch."""
    maps, centre_lines, own = strokes.maps, strokes.centre_lines, strokes.own_lines
    share = 0 if setup.controls.line_px else own.share(look)

    def ink_with(width: float, share: float, centre_lines: np.ndarray, own_ink: np.ndarray) -> np.ndarray:
        ink = _drawn(setup, centre_lines, own_ink, conditioning(width, look.tone, look.swell, own.weight), look.width)
        return grained(own.kept(unclotted(ink, centre_lines, look.width), own_ink, share, look.looseness), look.grain)

    swatches, asked = list(map(swatcher(centre_lines), (centre_lines, own.ink))), look.width
    for _ in range(_TRIES):
        ink = ink_with(tried := asked, share, *swatches)
        if not (measures := sampled(ink)):
            break
        shortfall = np.log(max(look.width, _FINEST_MEASURED) / measures.width)
        # The correction grows gradually, so that two nearly equal references draw nearly alike.
        urgency = float(np.interp(abs(shortfall), (_WIDTH_SLACK, 1.5 * _WIDTH_SLACK), (0, 0.9)))
        asked = float(np.clip(asked * np.exp(shortfall * urgency * (1 - share / 2)), THINNEST, 1.4 * look.width))
        share *= 1 - urgency / 2
        if asked == tried:
            break
    if swatches[0] is not centre_lines or asked != tried:
        ink = ink_with(asked, share, centre_lines, own.ink)
    if measures:
        ink = toned(ink, measures.tone * measures.darkness, look.tone)
    return Rendering(maps.picture, look, ink, centre_lines, maps.solids, maps.dark_areas)
