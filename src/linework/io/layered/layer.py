"""The layers of a PSD or OpenRaster file, held so that a large drawing needs few copies of itself."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class Layer(NamedTuple):
    name: str
    colour: np.ndarray  # (H, W) or (H, W, 3) uint8
    alpha: np.ndarray | None = None  # (H, W) uint8
    visible: bool = True

    def planes(self, rows: slice = slice(None)) -> Iterator[np.ndarray]:
        """Red, green, blue and alpha. Colours under full transparency are cleared, so that they cannot leak."""
        colour, alpha = self.colour[rows], None if self.alpha is None else self.alpha[rows]
        for index in range(3):
            if colour.ndim == 2:
                yield colour
            else:
                yield colour[..., index] if alpha is None else colour[..., index] * (alpha > 0)
        yield flat(255, colour.shape[:2]) if alpha is None else alpha


def flat(level: int, shape: tuple[int, ...]) -> np.ndarray:
    """A read-only plane of one level, which takes no memory."""
    return np.broadcast_to(np.uint8(level), shape)
