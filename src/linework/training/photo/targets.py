"""Turns the teachers' labels into what the photo inker learns: contours, a subject, and a class for each pixel."""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage.measure import label
from skimage.segmentation import find_boundaries

from linework.imaging.filters import edge_strength
from linework.imaging.strokes.regions import flood, region_means
from linework.runtime.photo_inputs import CLASSES

DISTANCE_STEPS = 16  # of a byte, for each pixel of distance
_LIVING, _VEHICLES, _TABLE = (1, *range(16, 26), 88), range(2, 10), 67  # COCO's classes; 88 is a teddy bear
_FIRST_LIVING = CLASSES.index("clothes")  # the classes from here on belong to people and animals


def without_slivers(parts: np.ndarray) -> np.ndarray:
    """Slivers and specks go to their nearest neighbour, so that each boundary is one line."""
    cores = label(distance_transform_edt(~find_boundaries(parts)) >= np.where(parts == 0, 5, 1.5))
    solid = (cores > 0) & (np.bincount(cores.ravel())[cores] >= np.where(parts == 0, 150, 25))
    return parts[tuple(distance_transform_edt(~solid, return_distances=False, return_indices=True))]


def _distance(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(np.uint8(~mask), cv2.DIST_L2, 5).clip(max=100)


def _snapped(areas: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """SAM's boundaries wobble by about 2 px, so each moves to the photo's strongest edge within that reach."""
    away = _distance(find_boundaries(areas))
    height = (0.3 + 0.7 * edges) * np.exp(-0.5 * (away / 2.5) ** 2)
    is_core = (away >= 3) | ((away >= 1) & (away == cv2.dilate(away, np.ones((7, 7)))))
    return flood(cv2.convertScaleAbs(height, alpha=255), (areas.astype(np.int32) + 1) * is_core) - 1


def _still_life(objects: np.ndarray, things: np.ndarray, classes: np.ndarray, texture: np.ndarray) -> np.ndarray:
    """The subject of a photo without people or animals: large things, and whole objects near its middle."""
    rim, (y, x) = np.pad(np.zeros(np.subtract(objects.shape, 6)), 3, constant_values=1), np.indices(objects.shape)
    area = np.bincount(objects.ravel())
    off_centre = np.hypot(*(region_means(objects, each / each.max()) - 0.5 for each in (x, y)))
    is_whole = region_means(objects, rim) * area / 3 < 0.8 * area**0.5
    chosen = is_whole & (area > 0.02 * objects.size) & (off_centre < 0.3) & (region_means(objects, texture) < 0.5)
    is_large = np.bincount(things.ravel())[things] > 0.015 * things.size
    return (chosen[objects] & (objects > 0)) | ((things > 0) & is_large & (classes[things] != _TABLE))


def targets(photo: np.ndarray, labels: dict[str, np.ndarray], guesses: np.ndarray) -> dict[str, np.ndarray]:
    """From the teachers' `labels`, and (rows, columns, CLASSES) probabilities on a coarse grid. Both results are uint8.

    `marks` is (H, W), with a bit each for part contours, object contours, the subject, and where SAM found anything.
    `classes` is (CLASSES, H/4, W/4), in 16 levels. Both compress well.
    """
    edges, classes, things = edge_strength(photo) / 255, labels["classes"], cv2.medianBlur(labels["things"], 5)
    regions = _snapped(labels["regions"], edges)
    living = _snapped(without_slivers(things * np.isin(classes, _LIVING)[things]), edges)
    objects, parts = np.divmod(regions, 256)
    on_part, on_object, on_living = map(find_boundaries, (regions, objects, living))
    # A figure's outline is an object's even where SAM saw only its clothes and limbs, but it is not drawn twice.
    missed = on_living & (_distance(on_part) > 4)
    contours = (on_part | missed, on_object | missed | (on_part & (_distance(on_living) <= 3)))

    guesses = cv2.resize(guesses, photo.shape[1::-1])
    areas = np.unique(parts * 256 + living, return_inverse=True)[1].reshape(parts.shape)
    alive = guesses[..., _FIRST_LIVING:].sum(axis=2)
    share = region_means(areas, alive)[areas]
    is_part = (share > 0.5) | (region_means(parts, living > 0)[parts] > 0.6)
    figure = np.where(parts > 0, is_part, (living > 0) | ((share > 0.6) & (alive > 0.5)))
    vehicles = np.isin(classes, _VEHICLES)[things] & (np.bincount(things.ravel())[things] > 0.025 * things.size)
    subject = figure | vehicles
    if figure.mean() < 0.02:
        subject |= _still_life(objects, things, classes, guesses[..., CLASSES.index("texture")])

    # The guesses are coarse, so each leans towards the mean of its region, and towards the figures' outlines.
    guesses, areas, figure = guesses[2::4, 2::4], areas[2::4, 2::4], figure[2::4, 2::4, None]
    regional = np.dstack([region_means(areas, plane)[areas] for plane in np.moveaxis(guesses, 2, 0)])
    prior = np.where(np.arange(len(CLASSES)) >= _FIRST_LIVING, np.where(figure, 1, 0.3), np.where(figure, 0.1, 1))
    odds = (guesses * (regional + 0.15) ** 0.5 * prior + 1e-6) ** 1.5
    return {
        "marks": np.packbits(np.dstack([*contours, subject, parts > 0]), axis=2)[..., 0],
        "classes": np.rint(np.moveaxis(odds / odds.sum(axis=2, keepdims=True), 2, 0) * 15).astype(np.uint8) * 17,
    }


def planes_of(marks: np.ndarray) -> np.ndarray:
    """(H, W, 4) uint8: the distances to part and object contours, the subject, and where SAM found anything."""
    parts, objects, subject, found = ((marks & bit) > 0 for bit in (128, 64, 32, 16))
    distances = [np.minimum(_distance(each), 15.5) * DISTANCE_STEPS + 6 for each in (parts, objects)]
    return cv2.merge([plane.astype(np.uint8) for plane in (*distances, subject * 255, found * 255)])
