"""A picture with everything that is known about how to draw it."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.training.synthesis import strokes as st

OWN_RANK = 0.6  # strokes from this rank up are not in a sheet's own ink


@dataclass(frozen=True)
class Sheet:
    picture: np.ndarray  # (H, W, 3) uint8
    strokes: np.ndarray  # see `strokes`
    ink: np.ndarray  # (H, W) uint8: the artist's own lines, with solid blacks hollowed to a rim
    solid: np.ndarray  # (H, W) uint8: the artist's solid blacks
    figure: np.ndarray  # (H, W) uint8: 0 on the background
    spared: np.ndarray  # (H, W) uint8: 255 where darkness is no reason for solid black, as on skin or a backdrop
    hair: np.ndarray  # (H, W) uint8: 255 on hair and the like, which is inked solid as a whole or not at all

    @property
    def planes(self) -> tuple[np.ndarray, ...]:
        """The fields that follow the strokes."""
        return self.ink, self.solid, self.figure, self.spared, self.hair

    @property
    def pen_width(self) -> float:
        return float(np.median(self.strokes[:, st.WIDTH])) if len(self.strokes) else 1.5

    def warped(self, affine: np.ndarray, shape: tuple[int, int]) -> "Sheet":
        """The sheet under a 2 x 3 affine map. Past its edges the picture is mirrored, and its strokes with it."""
        zoom = abs(np.linalg.det(affine[:, :2])) ** 0.5
        height, width = self.ink.shape
        corners = np.array([[0, 0], [shape[1], 0], [0, shape[0]], shape[::-1]]) - affine[:, 2]
        seen = corners @ np.linalg.inv(affine[:, :2]).T
        # OpenCV 5's cubic warp mirrors only once and then repeats the edge, so the mirror images are added first.
        before = np.ceil(-seen.min(0)).clip(0).astype(int)
        after = np.ceil(seen.max(0) - (width, height)).clip(0).astype(int)
        from_padded = np.column_stack([affine[:, :2], affine[:, 2] - affine[:, :2] @ before])

        def warp(image: np.ndarray) -> np.ndarray:
            if zoom < 0.85:
                image = cv2.GaussianBlur(image, (0, 0), 0.42 * (1 / zoom**2 - 1) ** 0.5)
            image = cv2.copyMakeBorder(image, before[1], after[1], before[0], after[0], cv2.BORDER_REFLECT)
            return cv2.warpAffine(image, from_padded, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)

        (left, top), (right, bottom) = np.floor(np.array([seen.min(0), seen.max(0)]) / (width, height)).astype(int)
        copies = []
        for row in range(top, bottom + 1):
            for column in range(left, right + 1):
                (sx, tx), (sy, ty) = _mirror(column, width), _mirror(row, height)
                placed = affine @ np.array([[sx, 0, tx], [0, sy, ty], [0, 0, 1]])
                copies.append(st.within(st.moved(self.strokes, placed.astype(np.float32)), shape))
        return Sheet(warp(self.picture), np.concatenate(copies), *map(warp, self.planes))

    def bent(self, shift: np.ndarray) -> "Sheet":
        """The sheet with what lands on each pixel moved there by a smooth (H, W, 2) float32 `shift`."""
        source = np.indices(self.ink.shape, np.float32)[::-1].transpose(1, 2, 0) - shift
        strokes, ends = self.strokes.copy(), self.strokes[:, :4].reshape(-1, 2, 2)
        landed = ends
        for _ in range(5 if len(ends) else 0):
            landed = ends + cv2.remap(shift, landed, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        strokes[:, :4] = landed.reshape(-1, 4)

        def bend(image: np.ndarray) -> np.ndarray:
            return cv2.remap(image, source, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

        return Sheet(bend(self.picture), strokes, *map(bend, self.planes))


def _mirror(copy: int, length: int) -> tuple[int, int]:
    """The scale and shift that place one copy in a row of mirror images."""
    return (-1, (copy + 1) * length - 1) if copy % 2 else (1, copy * length)


def to_bytes(levels: np.ndarray) -> np.ndarray:
    """0..1 to uint8."""
    return cv2.convertScaleAbs(np.maximum(levels, 0), alpha=255)


def own_ink(strokes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The `ink` of a sheet that no artist drew."""
    return to_bytes(st.inked(strokes[strokes[:, st.RANK] < OWN_RANK], shape))


def disc(radius: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)
