"""A second look at each face, from the photo's own pixels and at a size that suits the face."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import cv2
import numpy as np

from linework.controls import Controls
from linework.imaging.components import disc, hysteresis
from linework.imaging.filters import blurred, log_light
from linework.imaging.resizing import size_of, warped
from linework.pipelines.detection import detect, probability_maps
from linework.pipelines.photo.parsing import Parsed, parse
from linework.pipelines.stages import Setup
from linework.runtime.inputs import NEUTRAL_CONTROLS
from linework.runtime.model import Device, Model
from linework.runtime.photo_inputs import CLOSE_UP_CELL, FACE_SIZES
from linework.runtime.tiling import GRID
from linework.style.style import Style

_ROOM = 1.7  # a window's side, in sizes of its face
_MOST_FACES, _MOST_MUZZLES = 16, 6
_LEAST_CELLS, _LEAST_PIXELS = 9, 11  # of a face: its area in the inker's masks, and its size in the photo
_MOST_CELLS = 8  # along the side of a close-up, for DINOv2
_LEAST_MUZZLE = 45  # the peak of its probability
_SMALL = 0.11  # of the photo's size; around a smaller face, the close-up draws the ears and the hair too
_LARGE = 0.26  # likewise; from here on, the first look has seen the face closely enough
_FURRY = 110  # the mean probability of fur around a patch, from which it is no person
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
    """One window of the photo, and square uint8 probability maps of it."""

    window: Window
    size: float  # the square root of the face's area, in the photo's pixels
    picture: np.ndarray
    ink: np.ndarray  # of the whole window, as are the contours
    contours: np.ndarray
    inside: np.ndarray  # what it draws: the face as far as its jaw line, or a small head
    accents: np.ndarray  # small dark shapes, such as lashes, pupils and nostrils
    is_person: bool
    is_small: bool

    def outlines(self, device: Device) -> np.ndarray:
        """In place of the ink, for a pen that fills nothing: the line detector draws around brows, irises and lips."""
        setup = Setup(Style.load("ink"), Controls(), device)
        return probability_maps(setup, detect(setup, self.picture, None), *NEUTRAL_CONTROLS)[0]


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
    """The accents at the picture's size, with its hairs in the brows and its glints in the eyes."""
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


def _accents(ink: np.ndarray, face: np.ndarray) -> np.ndarray:
    """The ink's dark shapes inside a coarse mask of the face. Shadows at its edge would be blots."""
    core = cv2.resize(cv2.blur(cv2.erode(face, disc(len(face) / 18)), (3, 3)), ink.shape)
    level = cv2.min(cv2.morphologyEx(ink, cv2.MORPH_OPEN, disc(3)), core)
    solid = hysteresis(cv2.compare(level, _SOLID, cv2.CMP_GT), level, _LEAST_SOLID, _SOLID)
    return cv2.min(ink, core) & cv2.dilate(solid, disc(5))


def _close_up(
    look: Callable[[np.ndarray, int], Parsed],
    photo: np.ndarray,
    first: Parsed,
    window: Window,
    size: float,
    own: np.ndarray,
    is_person: bool,
) -> CloseUp:
    # A face that is small in the picture gets few lines, however many pixels it has.
    share = size / size_of(photo.shape)
    pixels = GRID * round(np.interp(share, (0.05, _LARGE), FACE_SIZES) * window.side / size / GRID)
    picture = _levelled(window.cut(photo, photo.shape, pixels))
    if share < _LARGE or not is_person:  # at the working scale, a large cat's pupil is too wide to be an accent
        (ink, contours, _), masks = look(picture, min(round(pixels / CLOSE_UP_CELL), _MOST_CELLS))
    else:
        pixels = round(window.side * len(first[0][0]) / len(photo))
        ink, contours, _ = (window.cut(each, photo.shape, pixels) for each in first[0])
        masks = {name: window.cut(mask, photo.shape, pixels // 4) for name, mask in first[1].items()}
    # The first look says which face this is, and the second where it ends.
    found, cells = face_mask(masks) if is_person else masks["muzzle"], len(masks["face"])
    own = cv2.compare(window.cut(own, photo.shape, cells), 90, cv2.CMP_GT)
    face = own | (cv2.compare(found, 110, cv2.CMP_GT) & cv2.dilate(own, disc(cells / 6)))
    inside = cv2.dilate(face, disc(cells / 10))
    if is_small := share < _SMALL:
        living = cv2.compare(cv2.add(masks["other"], masks["texture"]), 150, cv2.CMP_LT)
        inside |= cv2.dilate(face, disc(cells / 3)) & cv2.dilate(living, disc(5))
    else:
        in_hair = cv2.compare(cv2.dilate(masks["hair"], disc(cells / 30)), 110, cv2.CMP_GT)
        inside &= ~in_hair | cv2.erode(face, disc(cells / 12))
    inside, accents = cv2.resize(cv2.blur(inside, (3, 3)), ink.shape), _accents(ink, face)
    accents = _detailed(accents, window.cut(photo, photo.shape, round(np.clip(window.side, pixels, 2.5 * pixels))))
    return CloseUp(window, size, picture, ink, contours, inside, accents, is_person, is_small)


def close_ups(model: Model, device: Device, colour: np.ndarray, first: Parsed) -> Iterator[CloseUp]:
    """`first` is what the inker found in the whole photo."""
    masks, close_up = first[1], partial(_close_up, partial(parse, model, device), colour, first)
    furry = cv2.add(masks["fur"], masks["muzzle"])
    for window, size, own in islice(windows(face_mask(masks), colour.shape, _ROOM), _MOST_FACES):
        # Parts of an animal's face can pass for a person's.
        if cv2.mean(furry, cv2.dilate(own, None, iterations=2))[0] < _FURRY:
            yield close_up(window, size, own, is_person=True)
    # An unfamiliar creature's face gets a low probability, so the mask is judged against its peak.
    peak = max(_LEAST_MUZZLE, int(masks["muzzle"].max()))
    muzzle = cv2.convertScaleAbs((masks["muzzle"] / peak) ** np.interp(peak, (235, 255), (0.25, 0.7)), alpha=255)
    for window, size, own in islice(windows(muzzle, colour.shape, _ROOM), _MOST_MUZZLES if peak > 200 else 1):
        if own.max() > 215 and cv2.mean(furry, own // 128)[0] > 170:
            yield close_up(window, size, own, is_person=False)
