"""Runs the line detector, which gives probability maps of centre lines, solid blacks and the picture's own ink."""

from dataclasses import dataclass

import numpy as np

from linework.pipelines.stages import History, Setup
from linework.runtime.inputs import context_thumbnail
from linework.runtime.model import pixel_shuffle
from linework.runtime.tiling import GRID, tile_windows, tiled

_HALO = 144  # the detector's receptive radius, rounded up to the grid
_EASING = 0.15  # the weight of a frame's own context in a clip, where a jump in it would change every line
_MOST_KEPT_PIXELS = 6e6  # logits take 20 bytes a pixel


@dataclass(frozen=True, eq=False)
class Detection:
    colour: np.ndarray  # as the detector sees it
    box: tuple[slice, slice]  # the part that is wanted
    context: np.ndarray
    # One for each tile. There are none for a very large picture, or a detector that takes the controls as an input.
    logits: tuple[np.ndarray, ...]


def detect(setup: Setup, colour: np.ndarray, history: History | None) -> Detection:
    """The part of the work that no control affects."""
    context, box = setup.run("surveyor", survey=context_thumbnail(colour)), np.s_[0 : len(colour), 0 : colour.shape[1]]
    if history:
        if history.context is not None:
            context = history.context + _EASING * (context - history.context)
        left, top, right, bottom = np.multiply(history.region, len(colour))
        y, x = (max(0, int(start - _HALO) // GRID * GRID) for start in (top, left))
        box = np.s_[y : int(bottom + _HALO), x : int(right + _HALO)]
    if "steering" not in setup.style.model.graphs or colour[box].size > 3 * _MOST_KEPT_PIXELS:
        return Detection(colour, box, context, ())
    windows = tile_windows(colour[box], setup.tile, _HALO)
    logits = tuple(setup.run("finder", picture=each, context=context) for each in windows)
    return Detection(colour, box, context, logits)


def probability_maps(setup: Setup, detection: Detection, detail: float, fill: float) -> list[np.ndarray]:
    """Three uint8 planes of the size of `detection.colour`, 0 outside its box."""
    controls, kept = np.array([detail, fill], np.float32), iter(detection.logits)

    def network(windows: list[np.ndarray], top: int, left: int) -> np.ndarray:
        inputs = {"picture": windows[0], "context": detection.context}
        if "steering" not in setup.style.model.graphs:
            return pixel_shuffle(setup.run("finder", controls=controls, **inputs))
        logits = next(kept) if detection.logits else setup.run("finder", **inputs)
        return pixel_shuffle(setup.run("steering", logits=logits, controls=controls))

    planes = tiled(network, [detection.colour[detection.box]], setup.tile, _HALO)
    if planes[0].shape == detection.colour.shape[:2]:
        return planes
    whole = np.zeros((len(planes), *detection.colour.shape[:2]), np.uint8)
    whole[:, *detection.box] = planes
    return list(whole)
