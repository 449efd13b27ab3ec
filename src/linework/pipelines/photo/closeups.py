"""A second look at each face, from the photo's own pixels and at a size that suits the face."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from linework.imaging.components import disc, hysteresis
from linework.imaging.filters import blurred, log_light
from linework.imaging.resizing import size_of, warped
from linework.pipelines.photo.parsing import parse
from linework.runtime.model import Device, Model
from linework.runtime.photo_inputs import CLOSE_UP_CELL, FACE_SIZES
from linework.runtime.tiling import GRID

_ROOM = 1.7  # a window's side, in sizes of its face
_MOST_FACES, _MOST_MUZZLES = 16, 6
_LEAST_CELLS, _LEAST_PIXELS = 9, 11  # of a face: its area in the inker's masks, and its size in the photo
_LEAST_MUZZLE = 45  # the peak of its probability
_SMALL = 0.11  # of the photo's size; around a smaller face, the close-up draws the ears and the hair too
_FURRY = 110  # the mean probability of fur around a patch, from which it is no person
_FINE = 1.4  # a face with this many times the network's pixels has detail to add to its accents
_SOLID, _LEAST_SOLID = 135, 500  # of the ink, out of 255; and the least sum of an accent above that level


@dataclass(frozen=True)
class Window:
    """A square of the photo. Lengths are in the photo's pixels."""

    corner: complex  # x + iy of the outer corner of its first pixel
    side: float

    @property
    def middle(self) -> complex:
        return self.corner + self.side * (0.5 + 0.5j)

    def cut(self, image: np.ndarray, shape: tuple[int, ...], pixels: int) -> np.ndarray:
        """The window, `pixels` wide, from an image of any size that shows a photo of this shape."""
        zoom = pixels / self.side
        x, y = zoom * shape[1] / image.shape[1], zoom * shape[0] / image.shape[0]
        affine = [[x, 0, (x - 1) / 2 - zoom * self.corner.real], [0, y, (y - 1) / 2 - zoom * self.corner.imag]]
        return warped(image, np.array(affine), (pixels, pixels), cv2.BORDER_REPLICATE)

    def laid(self, image: np.ndarray, page: np.ndarray, zoom: float) -> tuple[np.ndarray, np.ndarray]:
        """The part of a page, `zoom` times the photo, that the window covers; and this image of it, resized to fit."""
        corner, side = self.corner * zoom, self.side * zoom
        left, top, pixel = max(0, int(corner.real)), max(0, int(corner.imag)), side / len(image)
        part = page[top : int(corner.imag + side) + 1, left : int(corner.real + side) + 1]
        affine = [[pixel, 0, corner.real - left + (pixel - 1) / 2], [0, pixel, corner.imag - top + (pixel - 1) / 2]]
        image = cv2.GaussianBlur(image, (0, 0), max(0.6, 0.35 / pixel))
        return part, cv2.warpAffine(image, np.array(affine), part.shape[::-1], flags=cv2.INTER_CUBIC)


@dataclass(frozen=True, eq=False)
class CloseUp:
    """Square uint8 probability maps of one window."""

    window: Window
    size: float  # the square root of the face's area, in the photo's pixels
    ink: np.ndarray  # of the whole window, as are the contours
    contours: np.ndarray
    inside: np.ndarray  # what it draws: the face as far as its jaw line, or a small head
    accents: np.ndarray  # small dark shapes, such as lashes, pupils and nostrils
    is_person: bool
    is_small: bool


def face_mask(masks: dict[str, np.ndarray]) -> np.ndarray:
    return cv2.add(cv2.add(masks["face"], masks["eye"]), masks["mouth"])


def windows(mask: np.ndarray, shape: tuple[int, ...], room: float) -> Iterator[tuple[Window, float, np.ndarray]]:
    """For each patch of a uint8 mask, largest first: its window on a photo of this shape, its size and its mask."""
    _, numbers, stats, centres = cv2.connectedComponentsWithStats(cv2.compare(mask, 120, cv2.CMP_GT), connectivity=4)
    cell = np.divide(shape[1::-1], mask.shape[::-1])
    for number in np.argsort(-stats[1:, cv2.CC_STAT_AREA]) + 1:
        area = stats[number, cv2.CC_STAT_AREA]
        if area >= _LEAST_CELLS and (size := float(area * cell.prod()) ** 0.5) >= _LEAST_PIXELS:
            side = np.clip(1.15 * (stats[number, 2:4] * cell).max(), room * size, 2 * room * size)
            window = Window(complex(*(centres[number] + 0.5) * cell - side / 2), float(side))
            yield window, size, mask & cv2.dilate(cv2.compare(numbers, int(number), cv2.CMP_EQ), None)


def _detailed(accents: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The accents at a larger picture's size, with its hairs in the brows and its glints in the eyes."""
    light = blurred(log_light(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), 25), 0.8)
    large = blurred(cv2.resize(accents, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC), 1)
    fine = ((blurred(light, 2.6) - light) * 4.5).clip(-1, 0.6) * blurred(large, 2).clip(0, 130)
    return cv2.addWeighted(large, 0.82, fine, 1.3, 0, dtype=cv2.CV_8U)


def _levelled(picture: np.ndarray) -> np.ndarray:
    """With the contrast of a well-lit face, judged by the window's middle."""
    middle = picture[len(picture) // 5 : -len(picture) // 5 : 2, len(picture) // 5 : -len(picture) // 5 : 2]
    black, white = np.percentile(cv2.cvtColor(middle, cv2.COLOR_RGB2GRAY), (0.5, 98))
    gain = np.clip(195 / (white - 0.7 * black + 1), 1, 3)
    return cv2.addWeighted(picture, gain, picture, 0, 5 - 0.7 * black * gain)


def _close_up(
    model: Model, device: Device, photo: np.ndarray, window: Window, size: float, own: np.ndarray, is_person: bool
) -> CloseUp:
    # A face that is small in the picture gets few lines, however many pixels it has.
    share = size / size_of(photo.shape)
    pixels = GRID * round(np.interp(share, (0.05, 0.25), FACE_SIZES) * window.side / size / GRID)
    picture = _levelled(window.cut(photo, photo.shape, pixels))
    (ink, contours, _), masks = parse(model, device, picture, round(pixels / CLOSE_UP_CELL))
    # The first look says which face this is, and the second where it ends.
    own = cv2.compare(window.cut(own, photo.shape, len(masks["face"])), 90, cv2.CMP_GT)
    found = cv2.compare(face_mask(masks) if is_person else masks["muzzle"], 110, cv2.CMP_GT)
    face = own | (found & cv2.dilate(own, disc(pixels // 24 | 1)))
    inside = cv2.dilate(face, disc(pixels // 40 | 1))
    if is_small := share < _SMALL:
        living = cv2.compare(cv2.add(masks["other"], masks["texture"]), 150, cv2.CMP_LT)
        inside |= cv2.dilate(face, disc(pixels // 12 | 1)) & cv2.dilate(living, disc(5))
    inside = cv2.resize(cv2.blur(inside, (3, 3)), ink.shape)
    # Shadows at the face's edge would be blots.
    level = cv2.min(cv2.morphologyEx(ink, cv2.MORPH_OPEN, disc(3)), cv2.resize(cv2.blur(face, (5, 5)), ink.shape))
    accents = level & cv2.dilate(
        hysteresis(cv2.compare(level, _SOLID, cv2.CMP_GT), level, _LEAST_SOLID, _SOLID), disc(5)
    )
    if (zoom := min(2.5, window.side / pixels)) > _FINE:
        accents = _detailed(accents, window.cut(photo, photo.shape, round(zoom * pixels)))
    return CloseUp(window, size, ink, contours, inside, accents, is_person, is_small)


def close_ups(model: Model, device: Device, colour: np.ndarray, masks: dict[str, np.ndarray]) -> Iterator[CloseUp]:
    furry = cv2.add(masks["fur"], masks["muzzle"])
    for window, size, own in islice(windows(face_mask(masks), colour.shape, _ROOM), _MOST_FACES):
        # Parts of an animal's face can pass for a person's.
        if cv2.mean(furry, cv2.dilate(own, None, iterations=2))[0] < _FURRY:
            yield _close_up(model, device, colour, window, size, own, True)
    # An unfamiliar creature's face gets a low probability, so the mask is judged against its peak.
    peak = max(_LEAST_MUZZLE, int(masks["muzzle"].max()))
    muzzle = cv2.convertScaleAbs((masks["muzzle"] / peak) ** np.interp(peak, (235, 255), (0.25, 0.7)), alpha=255)
    for window, size, own in islice(windows(muzzle, colour.shape, _ROOM), _MOST_MUZZLES if peak > 200 else 1):
        if own.max() > 215 and cv2.mean(furry, own // 128)[0] > 170:
            yield _close_up(model, device, colour, window, size, own, False)
