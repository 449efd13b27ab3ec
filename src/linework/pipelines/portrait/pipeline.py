"""Draws each face of a photo in an upright window of its own, and puts the drawings back."""

import cv2
import numpy as np

from linework.errors import NoFaceError
from linework.imaging.firming import firmed
from linework.imaging.orientation import combed, directions, tensor, with_strands
from linework.imaging.resizing import resized
from linework.pipelines.cache import Subject
from linework.pipelines.portrait.faces import Face, find_faces, warped
from linework.pipelines.retouching import retouched
from linework.pipelines.stages import Method

SIDE = 512
_MAP = 128  # the side at which a window's fading is worked out
_FEATURES = ((-0.53, 0.24, 0.85), (0.02, 0.22, 0.36), (0.52, 0.24, 0.52))  # ovals, in units: depth and radii
_MOST_ROOM = 1.16  # the sketcher has met faces that much smaller
_LEANING = 0.12  # radians; a head that leans less is drawn as it stands, since turning blurs fine lines


def steadied(face: Face) -> Face:
    return Face(face.centre, 1j * abs(face.down)) if abs(np.angle(face.down / 1j)) < _LEANING else face


def _share(face: Face, faces: list[Face], window: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(_MAP, _MAP) in 0..1: a drawing fades where the photo goes on past its window, and yields to a nearer face."""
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
    """Uint8 ink at twice the size, smoothed along its strokes: enlarged as they are, hairlines turn to beads."""
    large = resized(ink.astype(np.float32), 2)
    agreement, angle = directions(tensor(cv2.GaussianBlur(large, (0, 0), 1.2), 2.5))
    for reach in (6, 4):
        large = combed(large, reach * agreement**2, angle)
    return cv2.convertScaleAbs((1.6 * large - 0.6 * cv2.GaussianBlur(large, (0, 0), 1.5)).clip(0))


def _darkest(ink: np.ndarray) -> float:
    return float(np.percentile(ink, 99)) + 1


class Portrait(Method):
    def faces(self, colour: np.ndarray) -> list[Face]:
        if not (faces := find_faces(lambda picture: self.run("faces", picture=picture), colour)):
            raise NoFaceError
        return faces

    def window(self, face: Face, side: int) -> np.ndarray:
        facts = self.style.model.facts  # in the face's units: the window's side, and its top above the face
        return face.window(side, facts["units"], facts["units"] / 2 - facts["above"])

    def cut(self, colour: np.ndarray, face: Face, side: int) -> np.ndarray:
        return warped(colour, self.window(face, side), (side, side), cv2.BORDER_REFLECT)

    def ink(self, subject: Subject) -> np.ndarray:
        inks, frames = subject.once(self.style.model, lambda: self.sketched(subject.colour))
        return self.put_back(inks, frames, subject.colour.shape)

    def sketched(self, colour: np.ndarray) -> tuple[list[np.ndarray], list[Face]]:
        """Each face's uint8 drawing, and the face whose window it fills."""
        faces = self.faces(colour)
        frames = [self._roomier(steadied(face), colour.shape) for face in faces]
        return [self._drawn(colour, face, frame) for face, frame in zip(faces, frames, strict=True)], frames

    def _roomier(self, face: Face, shape: tuple[int, ...]) -> Face:
        """The face whose window is this one's, moved and widened a little to hold more of the photo."""
        seen = self.window(face, 1) @ (np.array([[0, 1, 0, 1], [0, 0, 1, 1], [1] * 4]) * [[shape[1]], [shape[0]], [1]])
        low, high = seen.min(axis=1).clip(min=-_MOST_ROOM / 2 - 0.06), seen.max(axis=1).clip(max=_MOST_ROOM / 2 + 0.06)
        room, facts = float(np.clip((high - low).max(), 1, _MOST_ROOM)), self.style.model.facts
        across, down = ((low + high) / 2).clip(-0.1, 0.1) * facts["units"]
        drop = facts["units"] / 2 - facts["above"]
        return Face(face.centre + face.down * complex(down + drop * (1 - room), -across), face.down * room)

    def _drawn(self, colour: np.ndarray, face: Face, frame: Face) -> np.ndarray:
        ink = self.run("portrait", picture=with_strands(self.cut(colour, frame, SIDE)))
        seen, facts = face.moved(self.window(frame, SIDE)), self.style.model.facts
        return firmed(ink, facts, features_in(seen, SIDE), zoom=abs(face.down / frame.down))

    def put_back(self, inks: list[np.ndarray], faces: list[Face], shape: tuple[int, ...]) -> np.ndarray:
        """The faces' uint8 drawings, each from its window, on one page of the photo's size."""
        page, facts = np.zeros(shape[:2], np.uint8), self.style.model.facts
        for ink, face in zip(inks, faces, strict=True):
            side = max(1, round(facts["units"] * abs(face.down)))
            sized = retouched(_doubled(ink) if side > 2 * len(ink) else ink, self.controls, (side, side))
            if side < facts["size"]:  # smaller than the artist drew: thin lines would fade to nothing
                usual = retouched(ink, self.controls, (min(round(facts["size"]), len(ink)),) * 2)
                sized = cv2.convertScaleAbs(sized, alpha=max(1, _darkest(usual) / _darkest(sized)))
            share = (_share(face, faces, self.window(face, _MAP), shape) * 255).astype(np.uint8)
            sized = cv2.multiply(sized, cv2.resize(share, (side, side)), scale=1 / 255)
            back = cv2.invertAffineTransform(self.window(face, side))
            corners = back @ [[0, side, 0, side], [0, 0, side, side], [1] * 4]
            (left, top), (right, bottom) = (
                end.clip(0, shape[1::-1]).astype(int) for end in (corners.min(1), corners.max(1) + 1)
            )
            if (part := page[top:bottom, left:right]).size:
                back[:, 2] -= left, top
                part[:] = cv2.add(part, warped(sized, back, part.shape))
        return page
