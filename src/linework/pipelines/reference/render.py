"""Gives each stroke the width of its rank, and runs the renderer."""

from weakref import WeakKeyDictionary

import cv2
import numpy as np

from linework.imaging.filters import blurred
from linework.imaging.inking.accents import eye_insides
from linework.imaging.inking.weighting import weights_at
from linework.imaging.measuring import sampled
from linework.imaging.texture import grained, paper_texture
from linework.pipelines.look import Look
from linework.pipelines.reference.finish import Rendering
from linework.pipelines.reference.trace import Strokes, cleared
from linework.pipelines.retouching import widened
from linework.pipelines.stages import Setup
from linework.runtime.inputs import conditioning, even_conditioning, width_levels
from linework.runtime.model import Model, pixel_shuffle
from linework.runtime.tiling import GRID, box_around, tiled
from linework.style.reference import Reference

_HALO = 32  # the renderer's receptive radius, rounded up to the grid
_FAINTEST_INK, _OWN_SHARE = 14, 0.55
_SEALED = 140  # a hairline between two rows of pixels is half black in both, and would let a bucket fill through
_OWN_CONTRAST, _HEAVIEST_OWN = 1.3, 2.6  # the detector evens out own ink, and the first undoes that
# Log ratios of widths, for a firm reference and a loose one, which measures less surely. Own ink measures a little
# narrower than the artist's.
_OWN_BIAS, _SLACK = (0.05, 0.12), (0.14, 0.23)
_MOST_MISMATCH = 0.45
_WIDTH_SLACK, _TONE_SLACK = 1.18, 1.07  # the ratios by which two drawings in one hand may differ
_MOST_COVER, _NEVER_BLOTS = 0.4, 2.2  # a stroke's width as a share of the spacing, and in pixels
_BROAD_PEN, _IN_EYES = 3.2, 2.0  # widths in pixels
_CODES: WeakKeyDictionary[Reference, dict[tuple[Model, int], np.ndarray]] = WeakKeyDictionary()


def _code(setup: Setup, reference: Reference, width: float) -> np.ndarray:
    """A reference's style code for this stroke width, computed once for each third of an octave."""
    codes, key = _CODES.setdefault(reference, {}), (setup.style.model, round(3 * np.log2(width)))
    if key not in codes:
        sample = reference.sample_at(2 ** (key[1] / 3))
        codes[key] = setup.run("encoder", ink=np.pad(sample, [(0, -side % GRID) for side in sample.shape]))
    return codes[key]


def _finer_in_eyes(levels: np.ndarray, accents: np.ndarray, pen: float) -> np.ndarray:
    """The width levels, tapering to a fine pen's inside each eye."""
    share = (2 * blurred(cv2.resize(eye_insides(accents), levels.shape[::-1]), pen / 2) / 255).clip(0, 1)
    fine = np.minimum(levels, width_levels(np.array(max(_IN_EYES, pen / 3))))
    return cv2.blendLinear(fine, levels, share, 1 - share)


def _widths(strokes: Strokes, look: Look, fidelity: float) -> np.ndarray:
    """The centre lines, each as strong as its stroke is to be wide."""
    levels = cv2.LUT(strokes.ranks, width_levels(look.width * weights_at(np.linspace(0, 1, 256), look.weights)))
    # A broad pen goes finer where strokes crowd, or it would blot them.
    room = np.maximum(_MOST_COVER * np.arange(256) / 4, max(_NEVER_BLOTS, min(look.weights[0], 0.6) * look.width))
    levels = cv2.min(levels, cv2.LUT(strokes.spacing, width_levels(room)))
    if look.width > _BROAD_PEN and strokes.maps.accents is not None:
        levels = _finer_in_eyes(levels, strokes.maps.accents, look.width)
    if (kept := min(1, fidelity + 1)) > 0:
        own = width_levels(look.width * np.minimum(strokes.own_weights**_OWN_CONTRAST, _HEAVIEST_OWN))
        levels = cv2.addWeighted(own, kept, levels, 1 - kept, 0)
    return cv2.multiply(strokes.centre_lines, cv2.resize(levels, strokes.centre_lines.shape[::-1]), scale=1 / 255)


def _fidelity(setup: Setup, strokes: Strokes, look: Look) -> float:
    """No retracing can match a picture's own lines, so they are kept if they are about like the reference's."""
    controls = setup.controls
    if setup.style.is_built_in or controls.line_px or controls.width != 1 or not (own := strokes.own_pen):
        return -1
    bias, slack = (float(np.interp(look.looseness, (0, 1), each)) for each in (_OWN_BIAS, _SLACK))
    mismatch = max(abs(np.log(look.width / own.width) - bias), 0.7 * abs(np.log(look.tone / own.tone)))
    return float(np.interp(mismatch, (slack, _MOST_MISMATCH), (look.looseness, -1)))


def _in_step(ink: np.ndarray, look: Look) -> np.ndarray:
    """The picture's own lines bring their own width and tone, so both are moved to near the reference's."""
    measures = sampled(ink)
    if measures and (growth := _near(measures.width, look.width, _WIDTH_SLACK) - measures.width):
        measures = sampled(ink := widened(ink, growth / 2))
    if not measures:
        return ink
    median = min(measures.tone * measures.darkness, 0.98)
    drawn, wanted = (0, median, max(measures.darkness, median + 0.01, 0.75)), _near(median, look.tone, _TONE_SLACK)
    return cv2.LUT(ink, np.rint(255 * np.interp(np.arange(256) / 255, drawn, (0, wanted, 1))).astype(np.uint8))


def _near(value: float, aim: float, ratio: float) -> float:
    return min(max(value, aim / ratio), aim * ratio)


def render(setup: Setup, strokes: Strokes, look: Look) -> Rendering:
    maps, centre_lines = strokes.maps, strokes.centre_lines
    code = np.mean([_code(setup, each, look.width) for each in setup.style.references], axis=0)
    fidelity = _fidelity(setup, strokes, look)
    if setup.style.model.descriptor.takes_widths:
        third = _widths(strokes, look, fidelity)
        nib = conditioning(look.width, look.tone, fidelity, strokes.own_mass)
    else:
        third = paper_texture(0, 0, centre_lines.shape)
        nib = even_conditioning(look.width, look.tone, look.swell, strokes.own_mass)

    def renderer(windows: list[np.ndarray], top: int, left: int) -> np.ndarray:
        ink = np.zeros((1, *windows[0].shape), np.uint8)
        if windows[0].any():
            box = np.s_[:, :] if fidelity > 0 else box_around(windows[0], _HALO)  # faint marks may lie anywhere
            planes = np.stack([window[box] for window in windows])
            ink[:, *box] = pixel_shuffle(setup.run("pen", planes=planes, nib=nib, code=code))
        return ink

    ink = tiled(renderer, [centre_lines, maps.own_ink, third], setup.tile, _HALO)[0]
    ink = cv2.threshold(ink, _FAINTEST_INK, 0, cv2.THRESH_TOZERO)[1]
    if share := _OWN_SHARE * min(1, fidelity + 1):  # the renderer works at half size, and smooths their grain
        ink = _in_step(cv2.addWeighted(cleared(maps.own_ink), share, ink, 1 - share, 0), look)
    if fidelity <= 0:  # without faint marks, the paper away from the strokes is bare
        side = 2 * round(look.width * look.weights[-1] / 2 + 3) + 1
        ink &= cv2.compare(cv2.dilate(centre_lines, np.ones((side, side), np.uint8)), 0, cv2.CMP_GT)
    if fidelity < 0 and look.seals:
        ink = cv2.max(ink, strokes.skeleton * np.uint8(_SEALED))
    if maps.accents is not None:
        ink = cv2.max(ink, cv2.convertScaleAbs(maps.accents, alpha=look.tone**0.4))
    return Rendering(
        maps.picture, look, grained(ink, look.grain), centre_lines, maps.solids, fidelity, maps.accents, maps.dark_areas
    )
