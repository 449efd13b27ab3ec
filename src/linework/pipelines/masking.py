"""Leaves parts of a finished drawing bare: outside a mask that the user gives, or outside the subject."""

from collections.abc import Iterable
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


def _fitted(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    method = cv2.INTER_AREA if mask.size > shape[0] * shape[1] else cv2.INTER_LINEAR
    return cv2.resize(mask, shape[::-1], interpolation=method)


def cut(plane: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A uint8 plane, within a mask of any size."""
    return cv2.multiply(plane, _fitted(mask, plane.shape), scale=1 / 255)


def masked(finished: Finished, mask: np.ndarray) -> Finished:
    unfilled = finished.unfilled and replace(finished.unfilled, ink=cut(finished.unfilled.ink, mask))
    return replace(finished, ink=cut(finished.ink, mask), unfilled=unfilled)


def masked_flats(
    labels: np.ndarray, palette: np.ndarray, figures: Iterable[np.ndarray], mask: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """With an RGBA palette, which is clear outside the mask and for areas that lie mostly outside a figure."""
    palette = np.pad(np.insert(palette, 3, 255, axis=1), ((0, 1), (0, 0)))
    few = labels[:: (step := 1 + max(labels.shape) // 2000), ::step]
    for figure in figures:
        balance = np.bincount(few.ravel(), _fitted(figure, few.shape).ravel() - 127.5, len(palette))
        palette[balance < 0] = 0
    if mask is not None:
        labels = np.where(_fitted(mask, labels.shape) > 127, labels, np.int32(len(palette) - 1))
    return labels, palette
