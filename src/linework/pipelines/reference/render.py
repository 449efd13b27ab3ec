"""Runs the pen, and holds what it draws to the style's width, grain and tone."""

from weakref import WeakKeyDictionary

import cv2
import numpy as np

from linework.imaging.measuring import sampled
from linework.imaging.toning import grained, toned, unclotted
from linework.pipelines.cache import Subject
from linework.pipelines.reference.look import Look
from linework.pipelines.reference.own_lines import OwnHand
from linework.pipelines.reference.swatch import swatcher
from linework.pipelines.stages import Method
from linework.runtime.inputs import THINNEST, nib, tooth
from linework.runtime.model import Model, unpacked
from linework.runtime.tiling import GRID, tiled
from linework.style.reference import Reference

_HALO = 32  # how far the pen sees, rounded up to the grid
_FAINTEST_INK = 14
_TRIES, _WIDTH_SLACK = 2, 0.12
_FINEST_MEASURED = 1.3  # no line on a pixel grid measures less
_CODES: WeakKeyDictionary[Reference, dict[tuple[Model, int], np.ndarray]] = WeakKeyDictionary()


def _code(method: Method, reference: Reference, width: float) -> np.ndarray:
    """A reference's code for a pen of this width, worked out once for each third of an octave."""
    codes, key = _CODES.setdefault(reference, {}), (method.style.model, round(3 * np.log2(width)))
    if key not in codes:
        sample = reference.sample_at(2 ** (key[1] / 3))
        codes[key] = method.run("encoder", ink=np.pad(sample, [(0, -side % GRID) for side in sample.shape]))
    return codes[key]


def _drawn(method: Method, guide: np.ndarray, own_ink: np.ndarray, settings: np.ndarray, width: float) -> np.ndarray:
    code = np.mean([_code(method, each, width) for each in method.style.references], axis=0)

    def pen(windows: list[np.ndarray], top: int, left: int) -> np.ndarray:
        planes = np.stack([*windows, tooth(top, left, windows[0].shape)])
        return unpacked(method.run("pen", planes=planes, nib=settings, code=code)) if planes[0].any() else planes[:1]

    ink = tiled(pen, [guide, own_ink], method.tile, _HALO)[0]
    # Away from the guide the paper stays bare, whatever the network says.
    reach = cv2.compare(cv2.dilate(guide, np.ones((2 * round(width + 2) + 1,) * 2, np.uint8)), 0, cv2.CMP_GT)
    return cv2.threshold(ink, _FAINTEST_INK, 0, cv2.THRESH_TOZERO)[1] & reach


def inked(
    method: Method, subject: Subject, guide: np.ndarray, own_ink: np.ndarray, hand: OwnHand, look: Look
) -> np.ndarray:
    """The pen leans towards the picture's own lines, so it is tried on a swatch, and told another width if off."""
    own_weight = subject.eased("own weight", hand.weight)
    share = 0 if method.controls.line_px else hand.share(look)

    def ink_with(width: float, share: float, guide: np.ndarray, own_ink: np.ndarray) -> np.ndarray:
        ink = _drawn(method, guide, own_ink, nib(width, look.tone, look.swell, own_weight), look.width)
        return grained(hand.kept(unclotted(ink, guide, look.width), own_ink, share, look.looseness), look.grain)

    swatches, asked = list(map(swatcher(guide), (guide, own_ink))), look.width
    for _ in range(_TRIES):
        ink = ink_with(tried := asked, share, *swatches)
        if not (measures := sampled(ink)):
            break
        shortfall = np.log(max(look.width, _FINEST_MEASURED) / measures.width)
        # The correction eases in, so that two nearly equal references never draw differently.
        urgency = float(np.interp(abs(shortfall), (_WIDTH_SLACK, 1.5 * _WIDTH_SLACK), (0, 0.9)))
        asked = float(np.clip(asked * np.exp(shortfall * urgency * (1 - share / 2)), THINNEST, 1.4 * look.width))
        share *= 1 - urgency / 2
        if asked == tried:
            break
    asked, share = subject.eased("width", asked), subject.eased("own hand", share)
    if swatches[0] is not guide or asked != tried:
        ink = ink_with(asked, share, guide, own_ink)
    return toned(ink, subject.eased("tone", measures.tone * measures.darkness), look.tone) if measures else ink
