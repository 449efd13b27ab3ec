"""The layers of a PSD or OpenRaster file, held so that a large drawing needs few copies of itself."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class Layer(NamedTuple):
    name: str
    colour: np.ndarray  # (H, W) or (H, W, 3) uint8
    alpha: np.ndarray | None = None  # (H, W) uint8
    visible: bool = True

    def planes(self) -> Iterator[np.ndarray]:
        """Red, green, blue and alpha. Colours under full transparency are cleared, so that they cannot leak."""
        for index in range(3):
            if self.colour.ndim == 2:
                yield self.colour
            else:
                yield self.colour[..., index] if self.alpha is None else self.colour[..., index] * (self.alpha > 0)
        yield flat(255, self.colour.shape[:2]) if self.alpha is None else self.alpha


def flat(level: int, shape: tuple[int, ...]) -> np.ndarray:
    """A read-only plane of one level, which takes no memory."""
    return np.broadcast_to(np.uint8(level), shape)
