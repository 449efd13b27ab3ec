"""What changed between two frames, and where it came from. Both are judged on small copies."""

from functools import cached_property

import cv2
import numpy as np

from linework.imaging.resizing import resized, size_of

_THUMBNAIL_SIDE = 480
_LEAST_CHANGE, _QUIET, _MOST_NOISE = 3.0, 1.5, 7.0  # grey levels
_DOUBT = np.interp(np.arange(256), (3, 10), (0, 255)).astype(np.uint8)
_MARGIN = 6  # how far around a change the lines are drawn again
_CAMERA = 0.3  # the share of the frame that must change for all of it to count as moving
_LEAST_SIDE = 32  # for optical flow


def thumbnail(colour: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(resized(colour, min(1, _THUMBNAIL_SIDE / size_of(colour.shape))), (3, 3), 0)


def _difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.maximum.reduce(cv2.split(cv2.blur(cv2.absdiff(a, b), (3, 3))))


def _noise(difference: np.ndarray) -> float:
    """The difference in the calmest places, leaving out constant ones such as black bars and blown highlights."""
    blocks = cv2.blur(difference.astype(np.float32), (12, 12))[::12, ::12]
    alive = blocks[blocks > 0.2]
    return min(float(np.percentile(alive, 25)), _MOST_NOISE) if alive.size > blocks.size / 4 else 0


def _grey(image: np.ndarray) -> np.ndarray:
    below, beside = (max(0, _LEAST_SIDE - side) for side in image.shape[:2])
    return cv2.copyMakeBorder(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 0, below, 0, beside, cv2.BORDER_REPLICATE)


def _pulled(image: np.ndarray, flow: np.ndarray) -> np.ndarray:
    return cv2.remap(image, flow, None, cv2.INTER_CUBIC | cv2.WARP_RELATIVE_MAP, None, cv2.BORDER_REPLICATE)


class Motion:
    """The motion from one thumbnail to the next."""

    def __init__(self, before: np.ndarray, after: np.ndarray) -> None:
        self._before, self._after = before, after

    @cached_property
    def _flow(self) -> np.ndarray:
        flow, (height, width, _) = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST), self._after.shape
        flow.setFinestScale(1)
        return flow.calc(_grey(self._after), _grey(self._before), None)[:height, :width].copy()

    @cached_property
    def _miss(self) -> np.ndarray:
        return _difference(_pulled(self._before, self._flow), self._after)

    @cached_property
    def _edges(self) -> np.ndarray:
        return np.maximum.reduce(cv2.split(cv2.morphologyEx(self._after, cv2.MORPH_GRADIENT, None)))

    @cached_property
    def _doubt(self) -> np.ndarray:
        """255 where the motion does not explain the change. Edges never match exactly, so they get more tolerance."""
        miss = cv2.addWeighted(self._miss, 1, self._edges, -0.12, -2 * _noise(self._miss))
        return cv2.blur(cv2.LUT(cv2.dilate(miss, None), _DOUBT), (3, 3))

    @cached_property
    def moved(self) -> np.ndarray:
        """255 around every change that noise does not explain, and else 0."""
        difference = _difference(self._before, self._after)
        if (noise := _noise(difference)) > _QUIET:  # it may be a pan over grass
            noise = min(noise, 1.2 * _noise(self._miss))
        # Compression changes edges even in a held frame.
        change = cv2.addWeighted(difference, 1, self._edges, -0.06, 0)
        moved = cv2.compare(change, _LEAST_CHANGE + 2.2 * noise, cv2.CMP_GT)
        moved = cv2.dilate(moved, np.ones((2 * _MARGIN + 1,) * 2, np.uint8))
        # When the camera moves, plain areas show no change but must move too.
        return np.full_like(moved, 255) if moved.mean() > _CAMERA * 255 else moved

    @property
    def is_cut(self) -> bool:
        """Whether the motion fails to explain most of the frame, or nearly all of its outlines."""
        outlines = self._doubt[self._edges > 12 + 4 * _noise(self._miss)]
        return bool(self._doubt.mean() > 140 or (outlines.size and outlines.mean() > 190))

    @property
    def region(self) -> tuple[float, float, float, float]:
        """The left, top, right and bottom of all that moved, in units of the frame's height."""
        x, y, width, height = (each / len(self.moved) for each in cv2.boundingRect(self.moved))
        return x, y, x + width, y + height

    def pulled(self, plane: np.ndarray) -> np.ndarray:
        """A plane of the earlier frame, at any size, warped to the later one."""
        size = plane.shape[1::-1]
        return _pulled(plane, cv2.resize(self._flow * (size[0] / self._flow.shape[1]), size))

    def mixed(self, pulled: np.ndarray, new: np.ndarray, memory: float) -> np.ndarray:
        """The new uint8 plane, with this share of the old one wherever the motion explains the change."""
        share = cv2.resize(~self._doubt * np.float32(memory / 255), new.shape[1::-1])
        return cv2.blendLinear(pulled, new, share, 1 - share)
