"""A few patches of a large drawing, side by side, on which the renderer is calibrated."""

from collections.abc import Callable

import cv2
import numpy as np

_PATCH, _COUNT = 64, 12


def swatcher(centre_lines: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function that cuts the same patches from any plane of this size, chosen by their length of stroke.

    A small drawing is its own swatch.
    """
    rows, columns = (side // _PATCH for side in centre_lines.shape)
    if rows * columns <= 2 * _COUNT:
        return lambda plane: plane
    whole = centre_lines[: rows * _PATCH, : columns * _PATCH]
    length = np.cumsum(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), dtype=float)
    y, x = np.divmod(np.searchsorted(length, (np.arange(_COUNT) + 0.5) / _COUNT * length[-1]), columns)

    def swatch(plane: np.ndarray) -> np.ndarray:
        cells = plane[: rows * _PATCH, : columns * _PATCH].reshape(rows, _PATCH, columns, _PATCH)
        return np.hstack(list(cells[y, :, x].reshape(4, -1, _PATCH)))

    return swatch
