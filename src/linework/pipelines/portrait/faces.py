"""Finds the faces in a photo, and cuts upright windows around them."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from linework.imaging.resizing import resized, warped
from linework.runtime.tiling import GRID, tiled

Voter = Callable[[np.ndarray], np.ndarray]  # (H, W, 3) uint8, sides multiples of GRID, to (8, H / GRID, W / GRID)

CLOSE_UP, CLOSE_UP_UNITS = 256, 5.0  # the window in which a candidate is looked at again
_MIDDLE = slice(6, 10)  # its cells
_SCANS, _MOST_ZOOM = (200, 500, 1000, 2000), 2.2  # the sizes at which the photo is searched
_TILE, _HALO = 640, 48
_CANDIDATE, _LIKE_ENOUGH = 0.2, 0.5  # the probability or similarity at which a cell gets a close-up
# The similarity to a typical face that a close-up needs, by its probability. The head is sure of any frontal face,
# even a cat's, while a frontal human face is far more typical than a profile.
_HUMAN = (0.7, 0.75)
_MOST_CANDIDATES = 120


@dataclass(frozen=True)
class Face:
    centre: complex  # x + iy, halfway from between the eyes to the mouth
    down: complex  # from between the eyes to the mouth; its length is the face's unit

    def window(self, side: int, units: float, drop: float = 0.0) -> np.ndarray:
        """The 2 x 3 map from the photo to an upright square, `units` wide and centred `drop` units below the face."""
        turn = 1j * side / units / self.down
        shift = (side - 1) / 2 * (1 + 1j) - turn * (self.centre + drop * self.down)
        return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])

    def moved(self, affine: np.ndarray) -> "Face":
        eyes, mouth = (complex(*affine @ (p.real, p.imag, 1)) for p in self.centre + self.down * np.array([-0.5, 0.5]))
        return Face((eyes + mouth) / 2, mouth - eyes)

    def overlaps(self, other: "Face") -> bool:
        return abs(self.centre - other.centre) < 1.3 * max(abs(self.down), abs(other.down))


def _peaks(votes: np.ndarray) -> list[tuple[float, Face]]:
    """Each local peak's probability, and the face that the cells around it agree on."""
    probabilities = np.maximum((1 + np.tanh(votes[0] / 2)) / 2, _CANDIDATE + votes[6] - _LIKE_ENOUGH).clip(0)
    rows, columns = np.indices(probabilities.shape)
    down = np.exp(votes[3].clip(-2, 4)) * GRID * np.exp(1j * np.arctan2(votes[5], votes[4]))
    centre = (columns + 1j * rows) * GRID + (GRID - 1) / 2 * (1 + 1j) + (votes[1] + 1j * votes[2]) * abs(down)
    found = []
    for y, x in np.argwhere((probabilities == cv2.dilate(probabilities, None)) & (probabilities > _CANDIDATE)):
        weight = probabilities**2 * (abs(centre - centre[y, x]) < 0.5 * abs(down[y, x]))
        face = Face(*(complex(np.average(each, weights=weight)) for each in (centre, down)))
        found.append((float(probabilities[y, x]), face))
    return found


def _scan(vote: Voter, photo: np.ndarray, zoom: float) -> list[tuple[float, Face]]:
    def spread(windows: list[np.ndarray], top: int, left: int) -> np.ndarray:
        return vote(windows[0]).repeat(GRID, 1).repeat(GRID, 2)

    votes = np.stack([plane[::GRID, ::GRID] for plane in tiled(spread, [resized(photo, zoom)], _TILE, _HALO)])
    half = 0.5 + 0.5j
    return [(score, Face((face.centre + half) / zoom - half, face.down / zoom)) for score, face in _peaks(votes)]


def _confirmed(vote: Voter, photo: np.ndarray, face: Face) -> Face | None:
    """The face as an upright close-up shows it, or None. The close-up is repeated while it moves the face much."""
    expected = Face((CLOSE_UP - 1) / 2 * (1 + 1j), 1j * CLOSE_UP / CLOSE_UP_UNITS)
    for _ in range(3):
        window = face.window(CLOSE_UP, CLOSE_UP_UNITS)
        votes = vote(warped(photo, window, (CLOSE_UP, CLOSE_UP), cv2.BORDER_REPLICATE))
        if not (peaks := [peak for peak in _peaks(votes) if peak[1].overlaps(expected)]):
            return None
        probabilities, seen = max(peaks, key=lambda peak: peak[0])
        face = seen.moved(cv2.invertAffineTransform(window))
        if abs(seen.down / expected.down - 1) < 0.15:
            break
    return face if votes[7, _MIDDLE, _MIDDLE].max() > np.interp(probabilities, (0, 1), _HUMAN) else None


def find_faces(vote: Voter, photo: np.ndarray) -> list[Face]:
    """Largest first. The search gets finer until it has found a face, and none that is small for its scale."""
    size, tried = (photo.shape[0] * photo.shape[1]) ** 0.5, 0
    faces: list[Face] = []
    for side in _SCANS:
        if (zoom := side / size) > _MOST_ZOOM and side > _SCANS[0]:
            break
        for _, candidate in sorted(_scan(vote, photo, zoom), key=lambda peak: -peak[0]):
            if tried < _MOST_CANDIDATES and not any(map(candidate.overlaps, faces)):
                tried += 1
                if (face := _confirmed(vote, photo, candidate)) and not any(map(face.overlaps, faces)):
                    faces.append(face)
        if faces and min(abs(face.down) for face in faces) * zoom > 1.8 * GRID:
            break
    return sorted(faces, key=lambda face: -abs(face.down))
