"""Runs the networks that look at a whole photo: the one that tells it from art, and the inker."""

import cv2
import numpy as np

from linework.runtime.inputs import context_thumbnail
from linework.runtime.model import Device, Model, pixel_shuffle
from linework.runtime.photo_inputs import BACKBONE_CELLS, KIND_CELLS, LOGIT_STEPS, MASKS, on_grid, padded_to_grid

Parsed = tuple[list[np.ndarray], dict[str, np.ndarray]]
_DOUBTFUL = (-3.0, 3.5)  # only a picture whose quick logit lies between these is shown to the backbone
_SIGMOID = np.rint(255 / (1 + np.exp((128 - np.arange(256)) / LOGIT_STEPS))).astype(np.uint8)


def features_of(colour: np.ndarray, cells: int = BACKBONE_CELLS, device: Device = "auto") -> np.ndarray:
    """DINOv2's (1, C, rows, columns) features."""
    return Model.shipped("backbone").run("dinov2", device, picture=on_grid(colour, cells))


def kind_sample(colour: np.ndarray) -> np.ndarray:
    """Every few pixels of a large picture, which is enough to tell its kind and far quicker than resizing it."""
    step = max(1, int((colour.shape[0] * colour.shape[1]) ** 0.5 / 900))
    return np.ascontiguousarray(colour[::step, ::step])


def photo_logit(model: Model, device: Device, colour: np.ndarray) -> float:
    """Above 0 for photos, renders and lineless paintings, and below for outlined art and flat graphics."""
    quick = model.run("quick_kind", device, thumbnail=context_thumbnail(colour := kind_sample(colour)))
    if not _DOUBTFUL[0] < quick.item() < _DOUBTFUL[1]:
        return quick.item()
    return model.run("sure_kind", device, quick=quick, features=features_of(colour, KIND_CELLS, device)).item()


def parse(model: Model, device: Device, colour: np.ndarray, cells: int = BACKBONE_CELLS) -> Parsed:
    """Uint8 maps of ink, of all contours and of objects' alone, at the picture's size; and MASKS at a quarter of it."""
    height, width = colour.shape[:2]
    picture = padded_to_grid(colour)
    planes = model.run("inker", device, picture=picture, features=features_of(picture, cells, device))
    logits = pixel_shuffle(pixel_shuffle(planes[: -len(MASKS)]))
    maps = [cv2.LUT(cv2.GaussianBlur(each[:height, :width], (3, 3), 0), _SIGMOID) for each in logits]
    masks = planes[-len(MASKS) :, : max(1, round(height / 4)), : max(1, round(width / 4))].copy()
    return maps, dict(zip(MASKS, masks, strict=True))
