"""The inputs and outputs of the photo graphs, which drawing and training must agree on."""

import cv2
import numpy as np

from linework.runtime.tiling import GRID

# How many GRID cells a square picture has along its side for each network. Other shapes get the same area.
BACKBONE_CELLS, KIND_CELLS = 22, 8
CLOSE_UP_CELL = 24  # how many of a close-up's pixels one of DINOv2's cells spans
# `texture` is grass, foliage, gravel and water. `skin` is all but the face. `muzzle` is an animal's face.
CLASSES = ("other", "texture", "clothes", "skin", "face", "eye", "mouth", "hair", "fur", "muzzle")
MASKS = ("subject", *CLASSES)  # the inker's masks, in order
LOGIT_STEPS = 16  # of a byte, for each unit of the inker's logits; 128 is 0
FACE_SIZES = (100, 180)  # the square root of a face's area, in the pixels of the network that draws it
_MOST_ELONGATION = 4


def padded_to_grid(picture: np.ndarray) -> np.ndarray:
    """Mirrored below and on the right, to a whole number of cells."""
    return cv2.copyMakeBorder(picture, 0, -picture.shape[0] % GRID, 0, -picture.shape[1] % GRID, cv2.BORDER_REFLECT)


def on_grid(picture: np.ndarray, cells: int) -> np.ndarray:
    """The whole picture, resized to about `cells` squared cells. A long strip is squeezed."""
    stretch = np.clip(picture.shape[1] / picture.shape[0], _MOST_ELONGATION**-2, _MOST_ELONGATION**2) ** 0.5
    size = (GRID * max(2, round(cells * stretch)), GRID * max(2, round(cells / stretch)))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if size[0] < picture.shape[1] else cv2.INTER_CUBIC)
