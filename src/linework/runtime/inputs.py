"""The inputs and outputs of the graphs, which drawing and training must agree on."""

from typing import Literal

import cv2
import numpy as np
from PIL import Image

THINNEST, THICKEST = 1.1, 7.0  # the median stroke widths that the renderer can draw, in its own pixels
WIDEST = 13.0  # of any one stroke
CONDITIONING_SIZE = 4
EYE_FINDER_CELLS = 22  # see `on_grid`
THUMBNAIL_SHAPE = (5, 64, 64)
_LOOKING_PIXELS = 512 * 512
NEUTRAL_CONTROLS = (0.5, 0.5)  # the detail and fill at which a freehand detector is trained and run
REF2SKETCH_SIDE, PORTRAIT_SIDE = 256, 512
ATTENTION_PLACES = ("picture", "reference", "correspondence")  # where Ref2Sketch has its three CBAMs
# The trained planes of the face detector's output, for each cell: the logit that a face is centred there; the offset
# to that centre, in face units; the log of the unit, in cells; and the direction from eyes to mouth. Two untrained
# planes follow: the similarity of the cell, and of the 3 x 3 cells around it, to a typical face.
VOTE_PLANES = 6
Attention = Literal["all", "correspondence", "none"]


def conditioning(width: float, tone: float, fidelity: float, own_mass: float) -> np.ndarray:
    """The renderer's conditioning: (CONDITIONING_SIZE,) float32, each about -2..2.

    `fidelity` is -1 to redraw the strokes with the pen, 0 to keep the picture's own, and 1 to keep its faint marks too.
    """
    surplus = np.clip(np.log(own_mass / (width * tone)), -1.2, 1.2)
    return np.array([np.log(width / 2.2) * 2, (tone - 0.75) * 5, 1.5 * fidelity, 2 * surplus], np.float32)


def even_conditioning(width: float, tone: float, swell: float, own_mass: float) -> np.ndarray:
    """The conditioning of a stored `traced` model, whose renderer is given one width for the whole picture."""
    weight = np.log(min(own_mass / 6, 1) + 0.03) * 1.6 + 2.2
    return np.array([np.log(width / 2.2) * 2, (tone - 0.75) * 5, min(swell, 1.8) * 2.5 - 1.7, weight], np.float32)


def width_levels(widths: np.ndarray) -> np.ndarray:
    """Stroke widths in pixels, as the uint8 levels of the renderer's third plane."""
    return np.rint(np.sqrt(np.minimum(widths / WIDEST, 1)) * 255).astype(np.uint8)


def context_thumbnail(picture: np.ndarray) -> np.ndarray:
    """The context encoder's float32 input: brightness, thin and wide dark lines, light lines, and edges.

    Lines vanish in a plain thumbnail, so they are found in the (H, W, 3) uint8 picture first, and then averaged.
    """
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    shrink = round((grey.size / _LOOKING_PIXELS) ** 0.5)
    if shrink > 1:
        size = (max(1, grey.shape[1] // shrink), max(1, grey.shape[0] // shrink))
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    probes = [(cv2.MORPH_BLACKHAT, 4), (cv2.MORPH_BLACKHAT, 11), (cv2.MORPH_TOPHAT, 4), (cv2.MORPH_GRADIENT, 3)]
    planes = [grey] + [cv2.morphologyEx(grey, probe, np.ones((side | 1,) * 2, np.uint8)) for probe, side in probes]
    small = np.stack([cv2.resize(plane, THUMBNAIL_SHAPE[1:], interpolation=cv2.INTER_AREA) for plane in planes])
    return np.sqrt(small.astype(np.float32) / 255)


def squared(grey: np.ndarray) -> np.ndarray:
    """An (H, W) uint8 plane at Ref2Sketch's size, whatever its proportions."""
    return np.asarray(Image.fromarray(grey).resize((REF2SKETCH_SIDE, REF2SKETCH_SIDE), Image.Resampling.LANCZOS))


def seen(colour: np.ndarray) -> np.ndarray:
    return squared(np.asarray(Image.fromarray(colour).convert("L")))


def levels[Probabilities](probabilities: Probabilities) -> Probabilities:
    """Probabilities, as an array or tensor, stretched into ink so that bare paper and full black are reached."""
    return (probabilities * 1.1 - 0.06).clip(0, 1)  # type: ignore[operator, attr-defined]


def ink_from(probability: np.ndarray) -> np.ndarray:
    """`levels`, from uint8 to uint8."""
    return cv2.LUT(probability, np.rint(levels(np.arange(256) / 255) * 255).astype(np.uint8))
