"""Makes screentone: a 45 degree dot screen of pure black and white, at the output's own resolution."""

import math

import numpy as np

_PITCH_ERROR = 0.02  # how far the pitch may be moved, so that the pattern repeats in a whole number of pixels
_MOST_REPEATS = 5


def _tile_side(pitch_px: float) -> tuple[int, int]:
    """The side of the smallest square that tiles the screen, and how many dots lie along it."""
    period = pitch_px * math.sqrt(2)
    sides = [(max(2, round(period * dots)), dots) for dots in range(1, _MOST_REPEATS + 1)]
    return min(sides, key=lambda each: max(_PITCH_ERROR, abs(each[0] / each[1] / period - 1)))


def _thresholds(side: int, dots: int) -> np.ndarray:
    """(side, side) in 0..1: the density at which each pixel turns black. All dots grow by turns."""
    y, x = (np.mgrid[:side, :side] + 0.5) * dots / side
    # The slight offset breaks ties in the same way in every dot.
    u, v = x + y + 1e-4, x - y + 3e-4
    row, column = np.rint(u), np.rint(v)
    dot = ((row + column) % (2 * dots) * 2 * dots + (row - column) % (2 * dots)).ravel()
    # Round dots up to a chequerboard at one half, and round holes beyond.
    u, v = 2 * abs(u - row), 2 * abs(v - column)
    spot = np.where(u + v <= 1, u**2 + v**2, 2 - (1 - u) ** 2 - (1 - v) ** 2).ravel()
    order = np.lexsort((spot, dot))
    turn = np.arange(side**2) - np.searchsorted(dot[order], dot[order])
    rank = np.empty(side**2)
    rank[order[np.lexsort((spot[order], turn))]] = np.arange(side**2)
    return ((rank + 0.5) / side**2).reshape(side, side)


def screen(density: float, pitch_px: float, shape: tuple[int, ...]) -> np.ndarray:
    """(H, W) uint8 ink, 0 or 255, whose dots are `pitch_px` apart and cover `density` of the paper.

    The pattern repeats exactly within a few dots, so it cannot beat against the pixel grid. Screens of one pitch
    share their dots' centres, so two tones meet without a seam.
    """
    side, dots = _tile_side(pitch_px)
    tile = np.where(_thresholds(side, dots) < density, np.uint8(255), np.uint8(0))
    return tile.take(np.arange(shape[1]), 1, mode="wrap").take(np.arange(shape[0]), 0, mode="wrap")
