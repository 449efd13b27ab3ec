"""Turns screentone and halftone back into flat greys, and keeps the solid lines that run through them."""

import numpy as np

from linework.imaging.lattices import find_screens


def has_screentone(ink: np.ndarray) -> bool:
    """Whether (H, W) uint8 ink, 0 for bare paper, holds a dot screen."""
    return bool(find_screens(~ink))
