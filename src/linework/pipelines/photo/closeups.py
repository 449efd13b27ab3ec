"""A second look at each face, from the photo's own pixels and at a size that suits the face."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from linework.imaging.resizing import warped
from linework.pipelines.photo.accents import around_teeth, darkest_shapes, detailed
from linework.runtime.model import Device, Model, pixel_shuffle
from linework.runtime.photo_inputs import FACE_SIZES
from linework.runtime.tiling import GRID

_ROOM = 1.7  # a window's side, in sizes of its face
_MOST_FACES, _MOST_MUZZLES = 16, 6
_LEAST_CELLS, _LEAST_PIXELS = 9, 11  # of a face: its area in the inker's masks, and its size in the photo
_MUZZLE_SIZE, _LEAST_MUZZLE = 110, 45  # the size at which it is drawn, and the least peak of its probability
_FURRY = 110  # the mean probability of fur around a patch, from which it is no person
_TOOTHED = 90  # the size of a face, in the photo's pixels, from which its teeth are drawn
_BLANK = 1.5  # the mean accent of a face in which the inker has found no features
_FINE = 1.4  # a face with this many times the network's pixels has detail to add to its accents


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


@dataclass(frozen=True, eq=False)
class CloseUp:
    """Square uint8 probability maps of one window."""

    window: Window
    size: float  # the square root of the face's area, in the photo's pixels
    lines: np.ndarray
    accents: np.ndarray  # small dark shapes, such as lashes, pupils and nostrils
    is_person: bool = True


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


@dataclass(frozen=True, eq=False)
class _View:
    """One window on the photo and on its masks, at any size."""

    window: Window
    colour: np.ndarray
    masks: dict[str, np.ndarray]

    def picture(self, pixels: int) -> np.ndarray:
        return self.window.cut(self.colour, self.colour.shape, pixels)

    def mask(self, name: str, pixels: int) -> np.ndarray:
        return self.window.cut(self.masks[name], self.colour.shape, pixels)


def _trimmed(accents: np.ndarray, view: _View, trust: float) -> np.ndarray:
    """Without the blots that the photo's own ink does not bear out. Around the eyes, faint ink is enough."""
    if trust <= 0.5:  # which trims nothing
        return accents
    eyes = cv2.dilate(view.mask("eye", len(accents)), None, iterations=len(accents) // 40)
    support = cv2.blur(view.mask("ink", len(accents)), (3, 3)) / np.float32(235) + eyes / np.float32(330)
    return np.where(1 - trust + trust * support >= 0.5, accents, 0)


def _person(model: Model, device: Device, view: _View, size: float) -> CloseUp:
    # A face that is small in the picture gets few lines, however many pixels it has.
    share = size / (view.colour.shape[0] * view.colour.shape[1]) ** 0.5
    pixels = GRID * round(np.interp(share, (0.12, 0.5), FACE_SIZES) * view.window.side / size / GRID)
    picture, inside = view.picture(pixels), cv2.compare(view.mask("own", pixels), 90, cv2.CMP_GT)
    lines, accents = pixel_shuffle(model.run("faces", device, picture=picture))
    around = cv2.dilate(inside, np.ones((pixels // 12 | 1,) * 2, np.uint8))  # as far as the jaw line
    accents &= around
    lines &= around | cv2.compare(cv2.dilate(view.mask("skin", pixels), None, iterations=4), 128, cv2.CMP_GT)
    if cv2.mean(accents, inside)[0] < _BLANK:  # a tiny profile, say, whose darkest marks are all that shows
        core = cv2.blur(cv2.erode(inside, None, iterations=pixels // 20), (9, 9))
        accents = cv2.max(accents, darkest_shapes(picture, core, 0.25))
    if (zoom := min(2.5, view.window.side / pixels)) > _FINE:
        picture = view.picture(round(zoom * pixels))
        accents = detailed(accents, picture)
    accents = _trimmed(accents, view, float(np.interp(share, (0.2, 0.35), (0, 0.58))))
    if size > _TOOTHED:
        on_lips = cv2.resize(cv2.blur(cv2.dilate(lines, None, iterations=3), (5, 5)), picture.shape[:2])
        # The mouth's own probability is low beside the face's, so it is judged against its peak.
        mouth = cv2.blur(view.mask("mouth", len(picture)), (len(picture) // 14,) * 2)
        mouth = cv2.compare(mouth, max(2, 0.22 * mouth.max()), cv2.CMP_GT) & cv2.compare(on_lips, 130, cv2.CMP_GT)
        accents = cv2.max(accents, around_teeth(picture, mouth))
    return CloseUp(view.window, size, lines, accents)


def _animal(model: Model, device: Device, view: _View, size: float) -> CloseUp:
    """The face inker has seen only people, but it finds an animal's eyes too. A filter finds the nose."""
    pixels = GRID * round(_MUZZLE_SIZE * view.window.side / size / GRID)
    picture, inside = view.picture(pixels), cv2.dilate(view.mask("own", pixels), None, iterations=6)
    around = cv2.compare(inside, 70, cv2.CMP_GT)
    lines, accents = (plane & around for plane in pixel_shuffle(model.run("faces", device, picture=picture)))
    accents = cv2.max(accents, darkest_shapes(picture, inside, 0.33))
    if (zoom := min(4, view.window.side / pixels)) > _FINE:
        accents = detailed(accents, view.picture(round(zoom * pixels)))
    return CloseUp(view.window, size, lines, accents, is_person=False)


def close_ups(model: Model, device: Device, colour: np.ndarray, masks: dict[str, np.ndarray]) -> Iterator[CloseUp]:
    furry = cv2.add(masks["fur"], masks["muzzle"])
    for window, size, own in islice(windows(face_mask(masks), colour.shape, _ROOM), _MOST_FACES):
        # Parts of an animal's face can pass for a person's.
        if cv2.mean(furry, cv2.dilate(own, None, iterations=2))[0] < _FURRY:
            yield _person(model, device, _View(window, colour, masks | {"own": own}), size)
    # An unfamiliar creature's face gets a low probability, so the mask is judged against its peak.
    peak = max(_LEAST_MUZZLE, int(masks["muzzle"].max()))
    muzzle = cv2.convertScaleAbs((masks["muzzle"] / peak) ** np.interp(peak, (235, 255), (0.25, 0.7)), alpha=255)
    for window, size, own in islice(windows(muzzle, colour.shape, _ROOM), _MOST_MUZZLES if peak > 200 else 1):
        if own.max() > 215 and cv2.mean(furry, own // 128)[0] > 170:
            yield _animal(model, device, _View(window, colour, {"own": own}), size)
