"""Between a frame as it is stored and as a player shows it."""

import numpy as np


def _steps(display: tuple[int, ...] | None) -> tuple[bool, tuple[slice, slice]]:
    """Whether rows become columns, and the flips that follow, to the nearest quarter turn."""
    a, b, _, c, d = (display or (1, 0, 0, 0, 1))[:5]
    swapped = abs(b) > abs(a)
    across, down = (c, b) if swapped else (a, d)
    return swapped, np.s_[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]


def upright(stored: np.ndarray, display: tuple[int, ...] | None) -> np.ndarray:
    swapped, flips = _steps(display)
    return np.ascontiguousarray((stored.swapaxes(0, 1) if swapped else stored)[flips])


def as_stored(shown: np.ndarray, display: tuple[int, ...] | None) -> np.ndarray:
    swapped, flips = _steps(display)
    return np.ascontiguousarray(shown[flips].swapaxes(0, 1) if swapped else shown[flips])
