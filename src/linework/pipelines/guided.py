"""Runs the network of a style that was learned from photos. The style holds its own DINOv2."""

import numpy as np

from linework.imaging.orientation import with_strands
from linework.pipelines.stages import Setup
from linework.runtime.photo_inputs import on_grid, padded_to_grid

MOST_PIXELS = 4e6  # the network sees the whole picture at once, so this bounds its memory


def guided_probability(setup: Setup, colour: np.ndarray) -> np.ndarray:
    """The uint8 probability of ink, at the picture's size."""
    height, width = colour.shape[:2]
    picture = padded_to_grid(colour)
    features = setup.run("dinov2", picture=on_grid(picture, round(setup.style.model.config["cells"])))
    return np.ascontiguousarray(setup.run("guided", picture=with_strands(picture), features=features)[:height, :width])
