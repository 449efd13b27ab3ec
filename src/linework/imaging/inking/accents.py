"""Inks the accents of a drawn eye, its lash line and the dark of its iris, in the picture's own shapes."""

import cv2
import numpy as np

from linework.imaging.filters import blurred
from linework.imaging.inking.filling import cover_of, warmth
from linework.imaging.resizing import size_of

_LIKELY, _SURE_IRIS, _SURE_LASH = 70, 235, 170  # probabilities, out of 255
_PARTNER = 3  # how far one eye may lie from the other, in its own widths
_LEAST_SKIN = 90  # out of 255, below an eye
_LARGEST_DOT = 0.09  # of the picture's size
_LEAST_CONTRAST = 25  # of a dot with its surroundings, in grey levels
_LEAST_IRIS = 5.5  # across, in pixels; the lines alone fill a smaller one
_SAMPLES = 60  # an eye is worked on at about this many pixels across, or more


def _lash(grey: np.ndarray, mask: np.ndarray, share: float) -> np.ndarray:
    """Above 0 on the lash line, which ends this share of the way from its own darkness to the skin's."""
    dark, light = np.percentile(grey[mask >= mask.max() / 2], 12), np.percentile(grey, 85)
    return np.minimum((dark - grey) / max(light - dark, 30) + share, (mask - _LIKELY) / 200)


def _iris(grey: np.ndarray, mask: np.ndarray, share: float) -> np.ndarray:
    """Above 0 on the darkest share of the iris. Where it has one colour, that is its middle and its top."""
    inside = mask > 128
    y, x = np.indices(grey.shape).astype(np.float32)
    across, down = ((each - np.mean(each, where=inside)) / (2 * np.std(each, where=inside) + 0.5) for each in (x, y))
    dark, light = np.percentile(grey[inside], 10), np.percentile(grey, 85)
    level = (grey - dark) / max(light - dark, 30)
    cost = level + 0.45 * share * down + 0.35 * (1 - share) ** 2 * np.hypot(across, down)
    # A glint stays white, however much of the iris is filled.
    return np.minimum(np.minimum(np.quantile(cost[inside], share) - cost, 0.45 - level), (mask - 100) / 300)


def _eyes(lashes: np.ndarray, irises: np.ndarray, least_area: float) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """A map of numbered patches, and the box of each that is an eye. A doubtful one counts beside a sure one."""
    either = cv2.dilate(cv2.compare(cv2.max(lashes, irises), _LIKELY, cv2.CMP_GT), None)
    count, numbers, stats, centres = cv2.connectedComponentsWithStats(either)
    area, sure_iris, sure_lash = (
        np.bincount(numbers[where], minlength=count)
        for where in (irises > 128, irises > _SURE_IRIS, lashes > _SURE_LASH)
    )
    sure = (sure_iris > 0) & (sure_lash > 0) & (area >= least_area)
    apart = np.linalg.norm(centres[:, None] - centres[sure], axis=2) / stats[sure, 2:4].max(axis=1, initial=1)
    alike = (apart < _PARTNER) & (area[:, None] > area[sure] / 5) & (area[:, None] < area[sure] * 4)
    # A single eye may be a face in profile, but beside a pair it is more likely a curl or a button.
    is_paired = alike.sum(axis=0) > 1
    is_eye = (alike[:, is_paired] if is_paired.any() else alike).any(axis=1)
    return numbers, {int(number): stats[number, :4] for number in np.flatnonzero(is_eye)}


def eye_accents(colour: np.ndarray, lashes: np.ndarray, irises: np.ndarray, filled: bool) -> np.ndarray:
    """(H, W) uint8 coverage, from the eye finder's two uint8 maps. Unless `filled`, an iris gets only its pupil."""
    accents, zoom = np.zeros(colour.shape[:2], np.uint8), np.divide(colour.shape[1::-1], lashes.shape[::-1])
    numbers, boxes = _eyes(lashes, irises, _LEAST_IRIS**2 / zoom.prod())
    # Where some lie in skin, the others are not eyes.
    skin = warmth(cv2.resize(colour, lashes.shape[::-1]))
    cheeks = {key: skin[y + h // 2 : y + 2 * h, x : x + w].mean() for key, (x, y, w, h) in boxes.items()}
    in_skin = {key: box for key, box in boxes.items() if cheeks[key] > _LEAST_SKIN}
    for number, (x, y, width, height) in (in_skin or boxes).items():
        cells = np.s_[y : y + height, x : x + width]
        lash, iris = (each[cells] * (numbers[cells] == number) for each in (lashes, irises))
        (left, top), (right, bottom) = np.rint(np.array([(x, y), (x + width, y + height)]) * zoom).astype(int)
        grey = cv2.cvtColor(colour[top:bottom, left:right], cv2.COLOR_RGB2GRAY)
        masks = [blurred(cv2.resize(each, grey.shape[::-1]), 0.35 * zoom[0]) for each in (lash, iris)]
        if masks[1].max() <= 128:
            continue
        smooth = blurred(grey, max(0.5, grey.shape[1] / _SAMPLES / 1.5))
        shapes = _lash(smooth, masks[0], 0.4 if filled else 0.28), _iris(smooth, masks[1], 0.54 if filled else 0.2)
        accents[top:bottom, left:right] |= cover_of(np.maximum(*shapes).astype(np.float32), grey.shape)
    return accents


def eye_insides(accents: np.ndarray) -> np.ndarray:
    """0 or 255: the inside of each eye, which reaches from its lash line to a little below its accents."""
    insides, marks = np.zeros_like(accents), cv2.dilate(cv2.compare(accents, 127, cv2.CMP_GT), None)
    for outline in cv2.findContours(marks, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        *_, width, height = cv2.boundingRect(outline)
        if min(width, height) > 2 * _LEAST_IRIS:
            lowered = [outline + np.array([0, share * height], np.int32) for share in (0.15, 0.65)]
            cv2.fillConvexPoly(insides, cv2.convexHull(np.concatenate(lowered)), 255)
    return insides


def _stands_out(colour: np.ndarray, shape: np.ndarray) -> bool:
    """Whether most of what surrounds the uint8 mask is lighter. A patch inside dark hair is no dot."""
    grey, ring = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), cv2.dilate(shape, None, iterations=2) == 0
    return bool(ring.any() and np.percentile(grey[ring], 35) > np.median(grey[shape > 0]) + _LEAST_CONTRAST)


def black_dots(colour: np.ndarray, solids: np.ndarray) -> np.ndarray:
    """Uint8 coverage of the small, round shapes in a probability map of solid blacks, such as a cartoon's pupils."""
    sure, dots = cv2.compare(solids, 150, cv2.CMP_GT), np.zeros_like(solids)
    for outline in cv2.findContours(sure, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        is_round = cv2.contourArea(outline) > 0.5 * width * height and max(width, height) < 3 * min(width, height)
        if is_round and 5 < max(width, height) < _LARGEST_DOT * size_of(solids.shape):
            box = np.s_[max(0, y - 4) : y + height + 4, max(0, x - 4) : x + width + 4]
            if _stands_out(colour[box], sure[box]):
                dots[box] |= cover_of(blurred(cv2.dilate(solids[box], None), 0.8) - 128, dots[box].shape)
    return dots
