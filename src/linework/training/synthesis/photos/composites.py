"""Composites for the face detector: studio portraits cut out and placed on other pictures, at any size and tilt."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from linework.imaging.resizing import resized
from linework.pipelines.portrait.faces import CLOSE_UP, CLOSE_UP_UNITS, Face
from linework.runtime.tiling import GRID
from linework.training.synthesis import paint
from linework.training.synthesis.photos import staging
from linework.training.synthesis.photos.props import Head

SHAPE = (CLOSE_UP, CLOSE_UP)
_SMALLEST_UNIT = 11


@dataclass(frozen=True)
class Portrait:
    photo: np.ndarray
    masks: np.ndarray  # see `portraits.regions`
    face: Face


def _surroundings(rng: Generator, pictures: list[np.ndarray]) -> np.ndarray:
    if rng.random() < 0.2:
        return paint.clutter(rng, SHAPE)
    picture = pictures[rng.integers(len(pictures))]
    side = round(min(picture.shape[:2]) * paint.log_uniform(rng, 0.2, 1))
    top, left = (rng.integers(length - side + 1) for length in picture.shape[:2])
    return cv2.resize(picture[top : top + side, left : left + side], SHAPE, interpolation=cv2.INTER_AREA)


def _turned(rng: Generator, portrait: Portrait, unit: float) -> tuple[np.ndarray, Face]:
    """The restyled photo and its masks as six layers, about this large, with the head turned as if it were round."""
    zoom = min(1, 1.3 * unit / abs(portrait.face.down))
    photo, masks = resized(portrait.photo, max(zoom, 0.5)), resized(portrait.masks, max(zoom, 0.5))
    dressed = staging.restyled(rng, photo, masks[..., 1] & ~masks[..., 0])
    layers = resized(np.dstack([dressed, masks])[..., :4], zoom / max(zoom, 0.5))
    layers = np.dstack([layers, cv2.resize(masks, layers.shape[1::-1], interpolation=cv2.INTER_AREA)[..., 1:]])
    face = portrait.face.moved(np.array([[zoom, 0, (zoom - 1) / 2], [0, zoom, (zoom - 1) / 2]]))
    y, x = np.mgrid[: len(layers), : layers.shape[1]]
    depth, turn = Head(face.centre - face.down / 2, face.down / 1j).turned(rng, y, x)
    source = np.dstack([x, y]) - depth[..., None] * turn
    moved = Face(face.centre + 0.9 * complex(*turn), face.down)  # the mean depth of the eyes and the mouth
    return cv2.remap(layers, source.astype(np.float32), None, cv2.INTER_LINEAR), moved


def _hidden(rng: Generator, picture: np.ndarray, face: Face, pictures: list[np.ndarray]) -> np.ndarray:
    """Something covers a part of the head, as a hat, a hand or a beard would."""
    unit = abs(face.down)
    centre = face.centre + face.down * rng.choice([-1.6, 1.3, 1.1j, -1.1j]) + complex(*rng.normal(0, 0.15 * unit, 2))
    cover = np.zeros(SHAPE, np.float32)
    cv2.ellipse(cover, ((centre.real, centre.imag), rng.uniform(0.8, 2, 2) * unit, rng.uniform(0, 180)), 1, -1)
    return paint.over(_surroundings(rng, pictures), cv2.blur(cover, (3, 3)), picture)


def _places(rng: Generator) -> list[Face]:
    """Far to near. Four composites in ten are close-ups, like those that the detector takes of its candidates."""
    if rng.random() < 0.4:
        centre = CLOSE_UP / 2 * (1 + 1j) + complex(*rng.normal(0, 12, 2))
        return [Face(centre, 1j * CLOSE_UP / CLOSE_UP_UNITS * np.exp(complex(*rng.normal(0, 0.22, 2))))]
    usual, faces = paint.log_uniform(rng, _SMALLEST_UNIT, 95), list[Face]()
    for _ in range(rng.integers(1, int(2 + 110 / usual)) * (rng.random() < 0.75)):
        down = 1j * usual * np.exp(complex(rng.normal(0, 0.15), rng.normal(0, 0.25 if rng.random() < 0.7 else 0.7)))
        face = Face(complex(*rng.uniform(0.1, 0.9, 2)) * CLOSE_UP, down)
        if all(abs(face.centre - other.centre) > 2.6 * usual for other in faces):
            faces.append(face)
    return sorted(faces, key=lambda face: face.centre.imag)


def composite(
    rng: Generator, photos: list[Portrait], pictures: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, list[Face]]:
    """A picture, its masks and its faces. `pictures` hold no photographed face, and may hold drawn ones or animals."""
    picture, masks, faces = _surroundings(rng, pictures), np.zeros((*SHAPE, 3), np.uint8), []
    for place in _places(rng):
        layers, face = _turned(rng, photos[rng.integers(len(photos))], abs(place.down))
        stretch = np.diag([rng.choice([-1, 1]) * rng.uniform(0.85, 1.15), 1, 1])
        upright = stretch @ np.vstack([face.window(1, 1), (0, 0, 1)])
        affine = cv2.invertAffineTransform(place.window(1, 1)) @ upright
        photo, cut = (cv2.warpAffine(np.ascontiguousarray(each), affine, SHAPE) for each in np.split(layers, 2, axis=2))
        cover = cut[..., 1] / np.float32(255)
        picture, masks = paint.over(photo, cover, picture), paint.over(cut, cover, masks)
        picture = _hidden(rng, picture, place, pictures) if rng.random() < 0.3 else picture
        faces.append(place)
    picture = paint.worn(rng, staging.relit(rng, picture))
    if rng.random() < 0.12:
        picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.4 and all(abs(face.down) > 2 * GRID for face in faces):  # a close-up of something small
        picture = cv2.resize(resized(picture, rng.uniform(0.17, 0.5)), SHAPE, interpolation=cv2.INTER_CUBIC)
    return picture, masks, faces
