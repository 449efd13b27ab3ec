"""Leaves parts of a finished drawing bare: outside a mask that the user gives, or outside the subject."""

from dataclasses import replace

import cv2
import numpy as np

from linework.errors import LineworkError
from linework.io.reading import Source, name_of, read
from linework.pipelines.stages import Finished

_PROPORTIONS = 0.02  # how far a mask's may be from the picture's, beyond the rounding of its sides


def read_mask(source: Source) -> np.ndarray:
    """(H, W) uint8, 255 where lines are kept. Transparent is black, and a JPEG's ripples are flattened."""
    grey = cv2.cvtColor(read(source).on(0), cv2.COLOR_RGB2GRAY)
    if grey.max() < 128:
        raise LineworkError(
            f"{name_of(source, 'the mask')}: a mask is white where lines are kept, and this has no white"
        )
    return cv2.addWeighted(grey, 1.25, grey, 0, -32)


def check_fits(mask: np.ndarray, shape: tuple[int, ...]) -> None:
    if abs(np.log(mask.shape[0] * shape[1] / (mask.shape[1] * shape[0]))) > _PROPORTIONS + 1 / min(mask.shape):
        sizes = (f"{each[1]} x {each[0]}" for each in (mask.shape, shape))
        raise LineworkError("the mask is {} and the picture {}; they must have the same proportions".format(*sizes))


def masked(finished: Finished, mask: np.ndarray) -> Finished:
    """The mask may have any size."""

    def cut(ink: np.ndarray) -> np.ndarray:
        method = cv2.INTER_AREA if mask.size > ink.size else cv2.INTER_LINEAR
        return cv2.multiply(ink, cv2.resize(mask, ink.shape[::-1], interpolation=method), scale=1 / 255)

    unfilled = finished.unfilled and replace(finished.unfilled, ink=cut(finished.unfilled.ink))
    return replace(finished, ink=cut(finished.ink), unfilled=unfilled)
