"""Runs the networks that look at a whole photo: the one that tells it from art, and the scene parser."""

import numpy as np

from linework.runtime.inputs import context_thumbnail
from linework.runtime.model import Device, Model, pixel_shuffle
from linework.runtime.photo_inputs import BACKBONE_CELLS, KIND_CELLS, MASKS, PARSER_CELLS, on_grid

_DOUBTFUL = (-3.0, 3.5)  # only a picture whose quick logit lies between these is shown to the backbone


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


def parse(model: Model, device: Device, colour: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Uint8 probability maps: (2, H, W) of all contours and of objects' alone, and MASKS at a quarter of that size."""
    features = features_of(colour, device=device)
    planes = model.run("parser", device, picture=on_grid(colour, PARSER_CELLS), features=features)
    return pixel_shuffle(pixel_shuffle(planes[: -len(MASKS)])), dict(zip(MASKS, planes[-len(MASKS) :], strict=True))
