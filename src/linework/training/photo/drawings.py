"""The line art that the photo inker's critic learns from: clean pen drawings, at the inker's own line width."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from skimage.morphology import skeletonize

from linework.errors import LineworkError
from linework.imaging.orientation import orientation_field, structure_tensor
from linework.imaging.resizing import resized
from linework.io.reading import pictures_in, read
from linework.training.data.pairs import manageable

_PEN = 1.8  # in pixels
TILE = 224
_INK = (0.028, 0.16)  # the share of a tile
_MOST_SOLID, _MOST_GREY, _LEAST_FLOW = 0.012, 0.25, 0.68  # blacks, pencil and scratchy lines would teach other habits


def _tiles(path: Path) -> list[np.ndarray]:
    ink = 1 - cv2.cvtColor(manageable(read(path).on()), cv2.COLOR_RGB2GRAY) / np.float32(255)
    paper, black = np.percentile(ink, (50, 99.5))
    ink = ((ink - paper - 0.04) / max(black - paper - 0.04, 0.1)).clip(0, 1).astype(np.float32)
    depth = cv2.distanceTransform((ink > 0.35).view(np.uint8), cv2.DIST_L2, 3)[spine := skeletonize(ink > 0.35)]
    if len(depth) < 200:
        return []
    reach = 2 * round(float(np.median(depth)) * 2) + 3
    lines = cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, np.ones((reach, reach), np.uint8))
    ink = resized(ink, float(np.clip(_PEN * spine.sum() / (lines.sum() + 1), 0.25, 1.4))).clip(0, 1)
    ink = np.pad(ink, [(0, max(0, TILE - side)) for side in ink.shape])
    flow = ink * orientation_field(structure_tensor(ink, 2.5))[0]
    grey = ink * (cv2.dilate(ink, np.ones((5, 5), np.uint8)) < 0.5)
    solid = cv2.blur(ink, (7, 7)) > 0.8
    tops, lefts = (np.linspace(0, side - TILE, -(-2 * side // TILE) - 1).astype(int) for side in ink.shape)
    return [
        (ink[box] * 255).astype(np.uint8)
        for box in (np.s_[y : y + TILE, x : x + TILE] for y in tops for x in lefts)
        if _INK[0] < ink[box].mean() < _INK[1]
        and solid[box].mean() < _MOST_SOLID
        and flow[box].sum() > _LEAST_FLOW * ink[box].sum()
        and grey[box].sum() < _MOST_GREY * ink[box].sum()
    ]


class Drawings:
    """Each folder has an equal share."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders: list[list[np.ndarray]] = []
        with ThreadPoolExecutor() as pool:
            for folder in folders:
                self._folders.append([tile for tiles in pool.map(_tiles, pictures_in(folder)) for tile in tiles])
                if not self._folders[-1]:
                    raise LineworkError(f"{folder}: has no clean pen drawing")

    def crop(self, rng: Generator, side: int) -> np.ndarray:
        """(side, side) uint8 ink, pieced together from tiles that are turned and mirrored at random."""

        def tile() -> np.ndarray:
            tiles = self._folders[rng.integers(len(self._folders))]
            chosen = np.rot90(tiles[rng.integers(len(tiles))], rng.integers(4))[:, :: rng.choice([-1, 1])]
            turn = cv2.getRotationMatrix2D((TILE / 2, TILE / 2), rng.normal(0, 10), rng.uniform(0.95, 1.2))
            return cv2.warpAffine(chosen.copy(), turn, (TILE, TILE), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)

        count = -(-side // TILE)
        return np.block([[tile() for _ in range(count)] for _ in range(count)])[:side, :side]
