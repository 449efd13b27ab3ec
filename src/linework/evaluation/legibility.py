"""What LPIPS at 256 px cannot see: whether a drawing can be recognised, and whether its outlines are closed.

More ink makes every figure easier, so they count only beside `ink`. CLIP stands in for a viewer, so a network that is
scored by `recognised` or `likeness` must not be trained against CLIP.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from scipy.ndimage import distance_transform_edt
from skimage.morphology import skeletonize
from skimage.segmentation import find_boundaries
from torch.nn import functional

from linework.models.perceptual import clip_encoder

Images = Sequence[Image.Image]
_NEAR = 3  # pixels between a boundary and the line that draws it
_SURE_FACE, _SMALLEST_FACE = 0.85, 40
_shared_clip = cache(clip_encoder)


def ink_of(drawing: Image.Image, size: tuple[int, int] | None = None) -> np.ndarray:
    """(H, W) float32, 0 for paper and 1 for black, at this (width, height) or the drawing's own."""
    return 1 - np.asarray(drawing.convert("L").resize(size or drawing.size, Image.Resampling.LANCZOS), np.float32) / 255


def _embedded(crops: Images) -> np.ndarray:
    """CLIP's unit vectors less their mean, which holds what all photos or all drawings have in common."""
    greys = 1 - torch.from_numpy(np.stack([ink_of(crop, (224, 224)) for crop in crops]))
    batches = ((greys[:, None].expand(-1, 3, -1, -1) - 0.45) / 0.27).split(32)
    with torch.inference_mode():
        codes = functional.normalize(torch.cat([_shared_clip()(batch) for batch in batches]))
    return functional.normalize(codes - codes.mean(0)).numpy()


def _matched(drawings: Images, photos: Images) -> float:
    """The mean reciprocal rank of each drawing's own photo among all the photos; NaN for fewer than two."""
    if len(photos) < 2:
        return np.nan
    similarity = _embedded(drawings) @ _embedded(photos).T
    return float(np.mean(1 / (similarity >= similarity.diagonal()[:, None]).sum(axis=1)))


def _quarters(pictures: Images) -> Images:
    halves = [(each, each.width // 2, each.height // 2) for each in pictures]
    return [each.crop((x, y, x + w, y + h)) for each, w, h in halves for x in (0, w) for y in (0, h)]


def recognised(drawings: Images, photos: Images) -> float:
    """How well each quarter of a drawing is matched to the same quarter of its photo."""
    return _matched(_quarters(drawings), _quarters(photos))


def face_boxes(photo: np.ndarray, yunet: Path, confidence: float = _SURE_FACE) -> np.ndarray:
    """(N, 4): the left, top, width and height of each face that YuNet finds in an RGB photo."""
    detector = cv2.FaceDetectorYN.create(str(yunet), "", photo.shape[1::-1], confidence)
    rows = detector.detect(cv2.cvtColor(photo, cv2.COLOR_RGB2BGR))[1]
    return np.empty((0, 4)) if rows is None else rows[:, :4]


def likeness(drawings: Images, photos: Images, boxes: Sequence[np.ndarray]) -> float:
    """How well each drawn face is matched to its own among all the faces. `boxes` has each photo's `face_boxes`."""
    crops: tuple[list[Image.Image], list[Image.Image]] = ([], [])
    for drawing, photo, faces in zip(drawings, photos, boxes, strict=True):
        for x, y, w, h in faces[faces[:, 2] >= _SMALLEST_FACE].tolist():
            for kept, picture in zip(crops, (drawing, photo), strict=True):
                zoom = picture.width / photo.width
                kept.append(picture.crop((x * zoom, y * zoom, (x + w) * zoom, (y + h) * zoom)))
    return _matched(*crops)


def silhouettes(drawing: Image.Image, objects: np.ndarray) -> float:
    """The share of the boundaries in an (H, W) map of numbered objects that has a line near it; NaN without any."""
    lines, boundaries = ink_of(drawing, (objects.shape[1], objects.shape[0])) > 0.25, find_boundaries(objects)
    if not boundaries.any():
        return np.nan
    return float((distance_transform_edt(~lines)[boundaries] <= _NEAR).mean()) if lines.any() else 0.0


def _cells(drawing: Image.Image) -> np.ndarray:
    """The areas that a bucket fill that stops at half grey would fill, numbered from 1."""
    return cv2.connectedComponents((ink_of(drawing) < 0.5).view(np.uint8), connectivity=4)[1]


def sealed(drawing: Image.Image, areas: np.ndarray) -> float:
    """The share of the numbered areas that a bucket fills without spilling a tenth as much into the others.

    0 in `areas` is no area. The result is NaN if fewer than two areas are large enough to count.
    """
    areas, cells = cv2.resize(areas.astype(np.int32), drawing.size, interpolation=cv2.INTER_NEAREST), _cells(drawing)
    inside = (distance_transform_edt(~find_boundaries(areas)) > _NEAR) & (cells > 0) & (areas > 0)
    overlaps = np.zeros((areas.max() + 1, cells.max() + 1))
    np.add.at(overlaps, (areas[inside], cells[inside]), 1)
    overlaps = overlaps[overlaps.sum(axis=1) > areas.size / 1000]
    if len(overlaps) < 2:
        return np.nan
    own = overlaps.max(axis=1)
    return float(np.mean(overlaps.sum(axis=0)[overlaps.argmax(axis=1)] - own < own / 10))


def sealed_as_drawn(drawing: Image.Image, artists: Image.Image) -> float:
    """`sealed`, for the areas that the artist's own lines close."""
    return sealed(drawing, _cells(artists))


def accents(drawing: Image.Image, artists: Image.Image) -> float:
    """Along the lines that both drew: the correlation between how heavy ours is and how heavy the artist's is."""
    inks = [ink_of(each, artists.size) for each in (drawing, artists)]
    ours, theirs = (skeletonize(ink > 0.25 * np.percentile(ink, 99.5)) for ink in inks)
    distance, nearest = distance_transform_edt(~ours, return_indices=True)
    both = theirs & (distance <= 2)
    weights = [cv2.GaussianBlur(ink, (0, 0), 1.5) for ink in inks]
    return float(np.corrcoef(weights[0][tuple(nearest[:, both])], weights[1][both])[0, 1])
