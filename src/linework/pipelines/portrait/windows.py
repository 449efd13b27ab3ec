"""The upright window around each face, and the way from its drawing back to the page."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.controls import Controls
from linework.imaging.orientation import line_integral_convolution, orientation_field, structure_tensor
from linework.imaging.resizing import resized, restored, warped
from linework.pipelines.portrait.faces import Face
from linework.pipelines.retouching import retouched

_MAP = 128  # the side at which a window's fading is worked out
_FEATURES = ((-0.53, 0.24, 0.85), (0.02, 0.22, 0.36), (0.52, 0.24, 0.52))  # ovals, in units: depth and radii
_MOST_ROOM = 1.16  # the network was trained on faces up to this much smaller
_LEANING = 0.12  # radians; a head that leans less is drawn as it stands, since turning blurs fine lines


@dataclass(frozen=True)
class Framing:
    """How a style frames a face. Lengths are in face units, the distance from the eyes to the mouth."""

    units: float  # the window's side
    above: float  # from its top to the face's centre
    size: float  # its usual side in the artist's files, in pixels

    def window(self, face: Face, side: int) -> np.ndarray:
        return face.window(side, self.units, self.units / 2 - self.above)

    def cut(self, image: np.ndarray, face: Face, side: int) -> np.ndarray:
        return warped(image, self.window(face, side), (side, side), cv2.BORDER_REFLECT)

    def roomier(self, face: Face, shape: tuple[int, ...]) -> Face:
        """A face whose window is this one's, moved and widened a little to hold more of the photo."""
        seen = self.window(face, 1) @ (np.array([[0, 1, 0, 1], [0, 0, 1, 1], [1] * 4]) * [[shape[1]], [shape[0]], [1]])
        low, high = seen.min(axis=1).clip(min=-_MOST_ROOM / 2 - 0.06), seen.max(axis=1).clip(max=_MOST_ROOM / 2 + 0.06)
        room = float(np.clip((high - low).max(), 1, _MOST_ROOM))
        across, down = ((low + high) / 2).clip(-0.1, 0.1) * self.units
        drop = self.units / 2 - self.above
        return Face(face.centre + face.down * complex(down + drop * (1 - room), -across), face.down * room)


def levelled(face: Face) -> Face:
    return Face(face.centre, 1j * abs(face.down)) if abs(np.angle(face.down / 1j)) < _LEANING else face


def _share(face: Face, faces: list[Face], window: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(_MAP, _MAP) in 0..1: a drawing fades out where the photo extends past its window, and near another face."""
    y, x = np.indices((2 * _MAP, 2 * _MAP)) - _MAP // 2
    back = cv2.invertAffineTransform(window)
    spot = np.tensordot(back[0] + 1j * back[1], [x, y, np.ones_like(x)], 1)
    in_photo = (abs(spot.real - shape[1] / 2) < shape[1] / 2) & (abs(spot.imag - shape[0] / 2) < shape[0] / 2)
    beyond = in_photo & (np.maximum(abs(2 * x + 1 - _MAP), abs(2 * y + 1 - _MAP)) > _MAP)
    share = 1 - 2.3 * cv2.GaussianBlur(beyond.astype(np.float32), (0, 0), _MAP / 14)
    for other in (other for other in faces if other is not face):
        lead = abs((spot - other.centre) / other.down) - abs((spot - face.centre) / face.down)
        share = np.minimum(share, 0.5 + 2 * lead)
    return share.clip(0, 1)[_MAP // 2 : -_MAP // 2, _MAP // 2 : -_MAP // 2].astype(np.float32)


def features_in(face: Face, side: int) -> np.ndarray:
    """(side, side) float32: 1 on the eyes, nose and mouth of a face in its window, easing to 0 around them."""
    y, x = np.indices((side, side), np.float32)
    spot = (x + 1j * y - face.centre) / face.down
    nearest = np.min([np.hypot((spot.real - low) / tall, spot.imag / wide) for low, tall, wide in _FEATURES], axis=0)
    return (2.6 - 1.6 * nearest).clip(0, 1).astype(np.float32)


def _doubled(ink: np.ndarray) -> np.ndarray:
    """Uint8 ink at twice the size, smoothed along its strokes, because plain enlarging makes hairlines lumpy."""
    large = resized(ink.astype(np.float32), 2)
    agreement, angle = orientation_field(structure_tensor(cv2.GaussianBlur(large, (0, 0), 1.2), 2.5))
    for reach in (6, 4):
        large = line_integral_convolution(large, reach * agreement**2, angle)
    return cv2.convertScaleAbs((1.6 * large - 0.6 * cv2.GaussianBlur(large, (0, 0), 1.5)).clip(0))


def _darkest(ink: np.ndarray) -> float:
    return float(np.percentile(ink, 99)) + 1


def sized(ink: np.ndarray, face: Face, framing: Framing, controls: Controls) -> np.ndarray:
    """A window's uint8 drawing at the size that it has in the photo, with the controls applied."""

    def at(plane: np.ndarray, side: int) -> np.ndarray:
        return restored(retouched(plane, controls, (side, side)), (side, side))

    side = max(1, round(framing.units * abs(face.down)))
    result = at(_doubled(ink) if side > 2 * len(ink) else ink, side)
    if side >= framing.size:
        return result
    # Smaller than the artist drew, thin lines would fade away, so they are darkened.
    usual = at(ink, min(round(framing.size), len(ink)))
    return cv2.convertScaleAbs(result, alpha=max(1, _darkest(usual) / _darkest(result)))


def pasted(inks: list[np.ndarray], faces: list[Face], framing: Framing, shape: tuple[int, ...]) -> np.ndarray:
    """The faces' `sized` drawings on one page of the photo's size."""
    page = np.zeros(shape[:2], np.uint8)
    for ink, face in zip(inks, faces, strict=True):
        side, share = len(ink), (_share(face, faces, framing.window(face, _MAP), shape) * 255).astype(np.uint8)
        faded = cv2.multiply(ink, cv2.resize(share, (side, side)), scale=1 / 255)
        back = cv2.invertAffineTransform(framing.window(face, side))
        corners = back @ [[0, side, 0, side], [0, 0, side, side], [1] * 4]
        (left, top), (right, bottom) = np.clip([corners.min(1), corners.max(1) + 1], 0, shape[1::-1]).astype(int)
        if (part := page[top:bottom, left:right]).size:
            back[:, 2] -= left, top
            part[:] = cv2.add(part, warped(faded, back, part.shape))
    return page
