"""Runs a network over a picture of any size in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product

import cv2
import numpy as np

Network = Callable[[list[np.ndarray], int, int], np.ndarray | Sequence[np.ndarray]]
GRID = 16  # the networks' coarsest cell: tiles start on it, so that every tile sees the same cells


def _cuts(length: int, tile: int) -> list[tuple[int, int]]:
    cells, count = -(-length // GRID), -(-length // tile)
    return list(pairwise(min(length, cells * index // count * GRID) for index in range(count + 1)))


def _tiles(shape: tuple[int, ...], tile: int) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    return product(_cuts(shape[0], tile), _cuts(shape[1], tile))


def tile_windows(image: np.ndarray, tile: int, halo: int) -> Iterator[np.ndarray]:
    """Each tile with its halo, in the order that `tiled` takes them."""
    for (top, bottom), (left, right) in _tiles(image.shape, tile):
        yield _padded(image[max(0, top - halo) : bottom + halo, max(0, left - halo) : right + halo])


def tiled(network: Network, images: Sequence[np.ndarray], tile: int, halo: int) -> list[np.ndarray]:
    """The planes that `network(windows, top, left)`, which gives (planes, H, W), would give for whole images.

    There are no seams as long as the network sees no further than `halo`, a multiple of GRID.
    """
    height, width = images[0].shape[:2]
    planes: list[np.ndarray] = []
    sources = (tile_windows(image, tile, halo) for image in images)
    for ((top, bottom), (left, right)), *windows in zip(_tiles((height, width), tile), *sources, strict=True):
        y, x = max(0, top - halo), max(0, left - halo)
        results = network(windows, y, x)
        if (bottom - top, right - left) == (height, width):
            return [np.ascontiguousarray(result[:height, :width]) for result in results]
        planes = planes or [np.empty((height, width), result.dtype) for result in results]
        for plane, result in zip(planes, results, strict=True):
            plane[top:bottom, left:right] = result[top - y : bottom - y, left - x : right - x]
    return planes


def box_around(plane: np.ndarray, halo: int) -> tuple[slice, slice]:
    """The part of a uint8 plane that is not 0, with a halo, and out to the grid."""
    left, top, width, height = cv2.boundingRect(plane)
    rows, columns = (
        slice(max(0, start - halo) // GRID * GRID, -(-(start + length + halo) // GRID) * GRID)
        for start, length in ((top, height), (left, width))
    )
    return rows, columns


def _padded(window: np.ndarray) -> np.ndarray:
    below, beside = (-side % GRID for side in window.shape[:2])
    if below or beside:
        return cv2.copyMakeBorder(window, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    return np.ascontiguousarray(window)
