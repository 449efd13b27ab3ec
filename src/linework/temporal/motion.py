"""Change detection and optical flow between two frames. Both work on thumbnails."""

from functools import cached_property, reduce

import cv2
import numpy as np

from linework.imaging.resizing import resized, size_of

_THUMBNAIL_SIDE = 480
_LEAST_LENGTH = 10  # OpenCV 4 takes an array of a few pixels for a scalar.
_LEAST_CHANGE, _QUIET, _MOST_NOISE = 3.0, 1.5, 7.0  # grey levels
_DOUBT = np.interp(np.arange(256), (3, 10), (0, 255)).astype(np.uint8)
_LEAST_DRIFT = 1.3  # grey levels by which a region's mean must change
_REGION = (25, 25)  # a window wide enough for noise to average out
_MARGIN = 6  # thumbnail pixels around a change in which lines are drawn again
_CAMERA = 0.3  # the share of the frame that must change for all of it to count as moving
_LEAST_SIDE = 32  # the smallest image that DIS optical flow accepts


def thumbnail(colour: np.ndarray) -> np.ndarray:
    zoom = max(min(1, _THUMBNAIL_SIDE / size_of(colour.shape)), _LEAST_LENGTH / max(colour.shape[:2]))
    return cv2.GaussianBlur(resized(colour, zoom), (3, 3), 0)


def _largest_channel(image: np.ndarray) -> np.ndarray:
    return reduce(np.maximum, cv2.split(image))


def _difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _largest_channel(cv2.blur(cv2.absdiff(a, b), (3, 3)))


def _gradient(image: np.ndarray) -> np.ndarray:
    return _largest_channel(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, None))


def _noise(difference: np.ndarray) -> float:
    """Estimates noise from the calmest blocks, leaving out constant ones such as black bars and blown highlights."""
    blocks = cv2.blur(difference.astype(np.float32), (12, 12))[::12, ::12]
    alive = blocks[blocks > 0.2]
    return min(float(np.percentile(alive, 25)), _MOST_NOISE) if alive.size > blocks.size / 4 else 0


def _grey(image: np.ndarray) -> np.ndarray:
    below, beside = (max(0, _LEAST_SIDE - side) for side in image.shape[:2])
    return cv2.copyMakeBorder(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 0, below, 0, beside, cv2.BORDER_REPLICATE)


def _pulled(image: np.ndarray, flow: np.ndarray, interpolation: int = cv2.INTER_CUBIC) -> np.ndarray:
    return cv2.remap(image, flow, None, interpolation | cv2.WARP_RELATIVE_MAP, None, cv2.BORDER_REPLICATE)


class Motion:
    """The motion from one thumbnail to the next."""

    def __init__(self, before: np.ndarray, after: np.ndarray) -> None:
        self._before, self._after = before, after
        self._flows: dict[tuple[int, ...], np.ndarray] = {}  # by size
        self._shares: dict[tuple[tuple[int, ...], float], tuple[np.ndarray, np.ndarray]] = {}  # by size and memory

    @cached_property
    def _flow(self) -> np.ndarray:
        flow, (height, width, _) = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST), self._after.shape
        flow.setFinestScale(1)
        return flow.calc(_grey(self._after), _grey(self._before), None)[:height, :width].copy()

    @cached_property
    def _predicted(self) -> np.ndarray:
        return _pulled(self._before, self._flow)

    @cached_property
    def _miss(self) -> np.ndarray:
        return _difference(self._predicted, self._after)

    @cached_property
    def _regional_drift(self) -> np.ndarray:
        """The local mean of the signed change, as float32. Noise cancels in it, and a fade does not."""
        return cv2.blur(cv2.subtract(self._after, self._before, dtype=cv2.CV_32F), _REGION)

    @cached_property
    def _noise_level(self) -> float:
        """The regional drift is taken out first, or a fade would pass for noise and hide itself."""
        levelled = cv2.add(self._before, self._regional_drift, dtype=cv2.CV_8U)
        if (noise := _noise(_difference(levelled, self._after))) > _QUIET:  # It may be a pan over a fine texture.
            noise = min(noise, 1.2 * _noise(self._miss))
        return noise

    @cached_property
    def _edges(self) -> np.ndarray:
        return _gradient(self._after)

    @cached_property
    def _doubt(self) -> np.ndarray:
        """255 where the motion does not explain the change. Edges never match exactly, so they get more tolerance."""
        miss = cv2.addWeighted(self._miss, 1, self._edges, -0.12, -2 * _noise(self._miss))
        return cv2.blur(cv2.LUT(cv2.dilate(miss, None), _DOUBT), (3, 3))

    @cached_property
    def _vanished(self) -> np.ndarray:
        """255 where an edge has lost most of its contrast. The detector draws edges too faint to count as a change."""
        loss = cv2.addWeighted(_gradient(self._before), 1, cv2.dilate(self._edges, None), -2, 0)
        return cv2.compare(loss, 1 + 2 * self._noise_level, cv2.CMP_GT)

    @cached_property
    def moved(self) -> np.ndarray:
        """255 around every change that noise does not explain, and else 0."""
        difference, noise = _difference(self._before, self._after), self._noise_level
        # Compression changes edges even in a held frame.
        change = cv2.addWeighted(difference, 1, self._edges, -0.06, 0)
        moved = cv2.compare(change, _LEAST_CHANGE + 2.2 * noise, cv2.CMP_GT)
        drifted = cv2.compare(_largest_channel(np.abs(self._regional_drift)), _LEAST_DRIFT, cv2.CMP_GT)
        drifted = cv2.erode(drifted, np.ones(_REGION, np.uint8))  # The window spreads a small, strong change.
        moved = cv2.dilate(moved | drifted | self._vanished, np.ones((2 * _MARGIN + 1,) * 2, np.uint8))
        # When the camera moves, plain areas show no change but must move too.
        return np.full_like(moved, 255) if moved.mean() > _CAMERA * 255 else moved

    @property
    def is_cut(self) -> bool:
        """Whether the motion fails to explain most of the frame, or nearly all of its outlines."""
        # A fade changes every pixel, and would pass for noise. But noise leaves the local means as they were.
        fade = cv2.absdiff(cv2.blur(self._predicted, _REGION), cv2.blur(self._after, _REGION))
        if np.median(_largest_channel(fade[::4, ::4])) > _LEAST_DRIFT:
            return True
        outlines = self._doubt[self._edges > 12 + 4 * _noise(self._miss)]
        return bool(self._doubt.mean() > 140 or (outlines.size and outlines.mean() > 190))

    @property
    def region(self) -> tuple[float, float, float, float]:
        """The left, top, right and bottom of all that moved, in units of the frame's height."""
        x, y, width, height = (each / len(self.moved) for each in cv2.boundingRect(self.moved))
        return x, y, x + width, y + height

    def pulled(self, plane: np.ndarray, sharp: bool = True) -> np.ndarray:
        """Warps a plane of the earlier frame, of any size, to the later one. `sharp` is four times slower."""
        if (size := plane.shape[1::-1]) not in self._flows:
            self._flows[size] = cv2.resize(self._flow * (size[0] / self._flow.shape[1]), size)
        return _pulled(plane, self._flows[size], cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR)

    def mixed(self, pulled: np.ndarray, new: np.ndarray, memory: float) -> np.ndarray:
        """Blends a share `memory` of the warped uint8 plane into the new one, wherever the flow explains the change."""
        if (key := (new.shape, memory)) not in self._shares:
            share = cv2.resize(~self._doubt * np.float32(memory / 255), new.shape[1::-1])
            self._shares[key] = share, 1 - share
        return cv2.blendLinear(pulled, new, *self._shares[key])
