"""Training crops for the photo inker: a clean view that the drawing is judged against, and a worn one that it sees."""

import cv2
import numpy as np
from numpy.random import Generator

from linework.training.photo.sheets import Arrays, PhotoSheet
from linework.training.photo.targets import DISTANCE_STEPS
from linework.training.synthesis.paint import clouds, lit, log_uniform

_SIZES = (470, 800)  # the square root of a whole photo's area, in a crop's pixels
_FACE_SIZES = (92, 270)  # in a close-up's pixels


def recoloured(rng: Generator, picture: np.ndarray) -> np.ndarray:
    """The uint8 picture with another exposure, white balance and saturation, and now and then in grey."""
    grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    saturation = rng.uniform(0.5, 1.3) if rng.random() > 0.07 else 0
    curve = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.22)) * rng.uniform(0.87, 1.1, 3)
    curve = (curve * rng.uniform(0.75, 1.05) * 255).clip(0, 255).astype(np.uint8)
    return cv2.LUT(cv2.addWeighted(picture, saturation, grey, 1 - saturation, 0), curve[None])


def _harshly_lit(rng: Generator, picture: np.ndarray) -> np.ndarray:
    """With light from one side, cast shadows, or the deep tones and sheen of darker skin."""
    gain = np.exp(clouds(rng, picture.shape, rng.uniform(70, 200)) * rng.uniform(0, 0.4))
    if rng.random() < 0.4:
        shadows = (clouds(rng, picture.shape, rng.uniform(30, 110)) * log_uniform(rng, 2, 14)).clip(0, 1)
        gain *= 1.15 - shadows * rng.uniform(0.2, 0.65)
    if rng.random() < 0.3:
        picture = cv2.LUT(picture, ((np.arange(256) / 255) ** rng.uniform(1.2, 2.2) * 255).astype(np.uint8))
    return lit(picture, gain)


def _worn(rng: Generator, picture: np.ndarray, zoom: float) -> np.ndarray:
    """As it comes out of a JPEG that is `zoom` times its size, enlarged again."""
    small = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    punch = rng.uniform(-0.3, 0.9)
    small = cv2.addWeighted(small, 1 + punch, cv2.GaussianBlur(small, (5, 5), 1), -punch, 0)
    small = cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 99))])[1], 1)
    return cv2.resize(small, picture.shape[:2], interpolation=cv2.INTER_CUBIC)


def _framing(rng: Generator, sheet: PhotoSheet, side: int, is_close_up: bool) -> tuple[np.ndarray, float, float]:
    """A crop's centre, the photo's pixels for each of its own, and the least zoom at which it may be worn."""
    if is_close_up:
        window, face = sheet.faces[rng.integers(len(sheet.faces))]
        drawn = rng.triangular(_FACE_SIZES[0], _FACE_SIZES[0], np.clip(1.6 * face, 110, _FACE_SIZES[1]))
        centre = (window.middle.real, window.middle.imag) + rng.uniform(-1, 1, 2) * face * max(
            0.12, 0.6 - 0.5 * side / drawn
        )
        return centre, face / drawn, 22 / drawn
    size = np.array(sheet.photo.shape[1::-1])
    step = min(size.prod() ** 0.5 / log_uniform(rng, *_SIZES), size.min() / side)
    return size / 2 + rng.uniform(-0.5, 0.5, 2) * (size - side * step), step, 0.3


def photo_crop(rng: Generator, sheet: PhotoSheet, side: int, is_close_up: bool) -> Arrays:
    centre, step, least_zoom = _framing(rng, sheet, side, is_close_up)
    angle, mirror = rng.normal(0, 0.07) * (rng.random() < 0.6), rng.choice([-1, 1])
    turn = step * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [mirror, 1]

    def cut(image: np.ndarray, cell: int = 1, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        """From an image with one pixel for each `cell` of the photo's, and at that scale."""
        affine = np.c_[turn, (centre - turn @ np.full(2, (side - cell) / 2)) / cell - 0.5]
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, affine, (side // cell,) * 2, flags=flags, borderMode=cv2.BORDER_REFLECT)

    photo = cv2.GaussianBlur(sheet.photo, (0, 0), 0.35 * step) if step > 1.3 else sheet.photo
    clean = cut(photo, interpolation=cv2.INTER_CUBIC)
    seen = recoloured(rng, _harshly_lit(rng, clean) if rng.random() < 0.2 else clean)
    return {
        "clean": cv2.cvtColor(clean, cv2.COLOR_RGB2GRAY),
        "picture": _worn(rng, seen, log_uniform(rng, least_zoom, 1)) if rng.random() < 0.45 else seen,
        # From places on the crop to places on the photo, both from -1 to 1.
        "placement": (np.c_[turn * side, 2 * centre] / np.array(sheet.photo.shape[1::-1])[:, None] - (0, 0, 1)).astype(
            "f4"
        ),
        "planes": cut(sheet.planes),
        "has_regions": np.array(sheet.has_regions, np.float32),
        "distance_unit": np.array(DISTANCE_STEPS * step, np.float32),
        "classes": np.stack([cut(plane, 4) for plane in sheet.classes]),
    }
