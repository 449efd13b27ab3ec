"""Fills areas with solid black, each as a whole, from a probability map."""

import cv2
import numpy as np

from linework.imaging.components import hysteresis
from linework.imaging.measuring import sampled

_OPEN, _LIKELY, _FILLED, _CERTAIN = 25, 60, 115, 215
_BLACK, _MARK = 32, 26  # grey levels: of the ground, and of a mark above it
_AS_DARK, _TRUE_BLACK, _PARTLY = 14, 26, 0.15  # two grey levels; the share of an area
_SHEEN, _LIGHTEST = 50, 92  # how much lighter the rest of a black may be if it cannot be skin, and at most
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def cover_of(surplus: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Uint8 coverage, of this shape, of where a smooth float32 field is above 0. Its edges are about a pixel wide."""
    slope = cv2.magnitude(*(cv2.Sobel(surplus, -1, x, 1 - x, scale=1 / 8) for x in (0, 1)))
    distance = cv2.resize((surplus / (slope + 1e-3)).clip(-2, 2), shape[::-1], interpolation=cv2.INTER_CUBIC)
    return cv2.addWeighted(distance, 210 * shape[0] / len(surplus), distance, 0, 128, dtype=cv2.CV_8U)


def _smoothed(cover: np.ndarray, sigma: float) -> np.ndarray:
    """Uint8 coverage without the steps of the pixel grid, and with edges as sharp as before."""
    gain = 2 * sigma
    return cv2.addWeighted(cv2.GaussianBlur(cover, (0, 0), sigma), gain, cover, 0, 127.5 * (1 - gain))


def _light_marks(light: np.ndarray) -> np.ndarray:
    """Uint8 coverage of thin light marks on black, such as strands of hair, which should stay white."""
    ground = cv2.morphologyEx(light, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    rise = cv2.subtract(light, ground) & cv2.compare(ground, _BLACK, cv2.CMP_LT)
    marks = hysteresis(cv2.compare(rise, _MARK, cv2.CMP_GT), rise, 90, _MARK)
    return cv2.addWeighted(rise, 10, rise, 0, -10 * _MARK) & marks


def warmth(colour: np.ndarray) -> np.ndarray:
    """255 where an (H, W, 3) uint8 picture has a colour that skin can have, however dark."""
    red, green, blue = cv2.split(colour)
    return cv2.compare(red, cv2.add(cv2.max(green, blue), 5), cv2.CMP_GT) & cv2.compare(
        cv2.add(green, 6), blue, cv2.CMP_GE
    )


def _evened(probability: np.ndarray, centre_lines: np.ndarray, colour: np.ndarray, light: np.ndarray) -> np.ndarray:
    """The probability, raised over the rest of any area that is partly filled and evenly dark."""
    sure, smooth = cv2.compare(probability, _FILLED, cv2.CMP_GT), cv2.blur(light, (5, 5))
    level = cv2.mean(light, sure)[0]
    # Skin can be as dark as the hair beside it, so in a warm colour only true black overrules the detector.
    dark = cv2.compare(probability, _LIKELY, cv2.CMP_GT) | cv2.compare(light, _TRUE_BLACK, cv2.CMP_LT)
    dark &= cv2.compare(smooth, level + _AS_DARK, cv2.CMP_LT)
    dark |= cv2.compare(smooth, min(level + _SHEEN, _LIGHTEST), cv2.CMP_LT) & ~warmth(colour)
    areas = cv2.morphologyEx(dark & cv2.compare(centre_lines, 100, cv2.CMP_LE), cv2.MORPH_OPEN, None)
    return cv2.max(probability, hysteresis(areas, sure, 255 * 40, above=round(255 * _PARTLY), connectivity=4) & 180)


def filled(ink: np.ndarray, probability: np.ndarray, centre_lines: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """The uint8 ink with its solid blacks."""
    if probability.max() < 160:
        return ink
    light = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    black = solids(_evened(probability, centre_lines, colour, light), centre_lines)
    inside = cv2.erode(cv2.morphologyEx(black, cv2.MORPH_CLOSE, _DISC), _DISC)
    return cv2.subtract(cv2.max(ink, black), cv2.min(_light_marks(light), inside))


def solids(probability: np.ndarray, centre_lines: np.ndarray) -> np.ndarray:
    """(H, W) uint8 ink from a uint8 probability map. The centre lines separate one area from the next."""
    lines = cv2.compare(centre_lines, 100, cv2.CMP_GT)
    smooth = cv2.GaussianBlur(probability, (5, 5), 1.2)
    areas = hysteresis(cv2.compare(smooth, _LIKELY, cv2.CMP_GT) & ~lines, smooth, 400, above=_FILLED, connectivity=4)
    # Reach the outline, so that no paper shows between it and the solid.
    between = cv2.morphologyEx(areas | lines, cv2.MORPH_CLOSE, _DISC) & cv2.dilate(areas, _DISC)
    # Close small holes, but keep highlights, where the probability is very low.
    body = cv2.morphologyEx(areas | between, cv2.MORPH_CLOSE, _DISC, iterations=2)
    body &= cv2.compare(probability, _OPEN, cv2.CMP_GT) | lines
    body = cv2.medianBlur(body, 5)
    # Where the detector is certain, its edge is finer than this one and keeps the tips of hair and lashes.
    tips = cv2.dilate(cv2.compare(probability, _CERTAIN, cv2.CMP_GT), None) & cv2.dilate(body, _DISC, iterations=3)
    tips &= cv2.addWeighted(probability, 2, probability, 0, -128)
    return cv2.max(_smoothed(body, 1.6), _smoothed(tips, 0.8))


def hollowed(ink: np.ndarray) -> np.ndarray:
    """A finished uint8 drawing with its solid blacks cut down to an outline as wide as its pen."""
    pen = measures.width if (measures := sampled(ink)) else 2
    depth = cv2.distanceTransform(cv2.compare(ink, 0.7 * max(int(ink.max()), 128), cv2.CMP_GT), cv2.DIST_L2, 3)
    return ink & ~hysteresis(cv2.compare(depth, pen, cv2.CMP_GT), cv2.compare(depth, 1.3 * pen + 1.5, cv2.CMP_GT), 1)
