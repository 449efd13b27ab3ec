"""Runs the finder, which says where strokes and solid blacks belong."""

import numpy as np

from linework.pipelines.cache import Subject
from linework.pipelines.stages import Method
from linework.runtime.model import unpacked
from linework.runtime.thumbnail import survey
from linework.runtime.tiling import tiled

_HALO = 144  # how far the finder sees, rounded up to the grid


def found(method: Method, subject: Subject, colour: np.ndarray, detail: float, fill: float) -> list[np.ndarray]:
    """Uint8 odds of centre lines, solid blacks and own ink, for the subject as `colour` shows it."""
    model, controls = method.style.model, np.array([detail, fill], np.float32)
    context = subject.once((model, colour.shape), lambda: method.run("surveyor", survey=survey(colour)))
    context = subject.eased("context", context)

    def find(windows: list[np.ndarray], top: int, left: int) -> np.ndarray:
        inputs, place = {"picture": windows[0], "context": context}, (model, colour.shape, top, left, windows[0].shape)
        if "steering" not in model.graphs:
            return subject.once(
                (place, detail, fill), lambda: unpacked(method.run("finder", controls=controls, **inputs))
            )
        logits = subject.once(place, lambda: method.run("finder", **inputs))
        return unpacked(method.run("steering", logits=logits, controls=controls))

    return subject.followed((detail, fill), lambda part: tiled(find, [part], method.tile, _HALO), colour, _HALO)
