"""Brings every picture of a data set to one size."""

import re

import cv2
import numpy as np

from linework.errors import LineworkError
from linework.io.picture import Picture, check_size

_SIDES = re.compile(r"(\d{1,9})(?: ?x ?(\d{1,9}))?(?: ?px)?", re.IGNORECASE)
_LEAST_SIDE = 16


def parse_size(size: str) -> tuple[int, int]:
    """A width and a height in pixels."""
    if not (sides := _SIDES.fullmatch(size)):
        raise LineworkError(f"a data set's size is in pixels, like 512 or 768x512px, not {size!r}")
    width, height = int(sides[1]), int(sides[2] or sides[1])
    if min(width, height) < _LEAST_SIDE:
        raise LineworkError(f"a data set's size must be at least {_LEAST_SIDE} px a side, not {size}")
    check_size(width, height)
    return width, height


def cropped(picture: Picture, size: tuple[int, int]) -> Picture:
    """The largest middle part that has the size's proportions, resized to it."""
    shape = picture.colour.shape[:2]
    zoom = max(size[1] / shape[0], size[0] / shape[1])
    kept = (min(own, max(1, round(side / zoom))) for own, side in zip(shape, size[::-1], strict=True))
    window = tuple(slice((own - part) // 2, (own + part) // 2) for own, part in zip(shape, kept, strict=True))

    def fitted(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane[window], size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)

    if picture.alpha is None:
        return Picture(fitted(picture.colour))
    # The colour under clear pixels is meaningless, and must not seep into the edge.
    alpha = fitted(picture.alpha)
    return Picture(cv2.divide(fitted(picture.on(0)), cv2.merge([np.maximum(alpha, 1)] * 3), scale=255), alpha)
