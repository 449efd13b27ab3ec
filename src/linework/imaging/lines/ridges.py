"""Finds the ridges of a probability map, and turns them into centre lines."""

import cv2
import numpy as np

from linework.imaging.components import hysteresis
from linework.imaging.lines.thinning import bridged, redrawn
from linework.imaging.orientation import line_integral_convolution, orientation_field, structure_tensor
from linework.imaging.resizing import halved, resized
from linework.runtime.tiling import tiled

_SQUARE = np.ones((5, 5), np.uint8)
_SURENESS = np.interp(np.arange(256), (95, 165), (0, 255)).astype(np.uint8)  # by the nearby maximum
_SMOOTHING_REACH = 6  # how far a ridge is averaged along its length, in half-size pixels
_GAIN = 2.5  # brings a certain stroke's ridge to about 200
_ECHO = 0.16  # a ridge below this share of its strongest neighbour is dropped
_LOWEST_RIDGE, _LOWEST_PROBABILITY = 3, 16
_UNSURE_TO_SURE = (88, 112)  # the mean probability of all ridges, which sets the next two
_LEVEL = (24, 48)  # above which support counts
_EVIDENCE = (800, 400)  # the support that a stroke needs in all
_RAGGED = (130, 145)  # the mean sharpness of a picture's strokes, up to which any are redrawn
_RAGGEDNESS = np.interp(np.arange(256), (90, 130), (255, 0))  # by the sharpest ridge nearby
_LIGHT, _DARK, _WHISKER = 70, 55, 50  # grey levels of a light line and of its ground, and its least area
_TILE, _HALO = 1280, 48
_INK_BLUR = 0.9
# A stroke's strength is its ink as a share of the pen's.
_FAINTEST_INK, _SURE_INK, _INK_EVIDENCE = 0.17, 0.4, 4.0
_LONG_INK, _LONG_EVIDENCE = 0.24, 12.0  # a fainter stroke is kept too, if it is long enough


def _smoothed_along_strokes(probability: np.ndarray) -> np.ndarray:
    """The map averaged along its ridges, which bridges gaps and removes jitter. It is worked out at half size."""
    small = halved(probability).astype(np.float32)
    agreement, angle = orientation_field(structure_tensor(small, 2, 9))
    # The reach shrinks where ridges cross or turn a corner.
    smooth = line_integral_convolution(small, _SMOOTHING_REACH * agreement, angle)
    return cv2.resize(smooth, probability.shape[::-1], interpolation=cv2.INTER_CUBIC)


def _ridge_maps(probability: np.ndarray) -> list[np.ndarray]:
    """Three uint8 planes: how far each pixel stands above its surroundings, their level, and its sharpness.

    Ridges are taken as they are where the probability is high, and smoothed along their length where it is low.
    """
    probability = cv2.GaussianBlur(probability, (3, 3), 0)  # cancels any two-pixel pattern from the pixel shuffle
    sure = cv2.LUT(cv2.blur(cv2.dilate(probability, _SQUARE), (5, 5)), _SURENESS)
    spread = cv2.GaussianBlur(probability, (5, 5), 1.1)
    sharp = cv2.addWeighted(probability, 2 * _GAIN, spread, -2 * _GAIN, 0)
    along = _smoothed_along_strokes(probability)
    smooth = cv2.addWeighted(along, _GAIN, cv2.GaussianBlur(along, (7, 7), 1.5), -_GAIN, 0, dtype=cv2.CV_8U)
    ridge = cv2.add(cv2.multiply(sharp, sure, scale=1 / 255), cv2.multiply(smooth, ~sure, scale=1 / 255))
    echo = cv2.compare(ridge, cv2.multiply(cv2.dilate(ridge, np.ones((9, 9), np.uint8)), _ECHO), cv2.CMP_LT)
    return [ridge & ~echo, spread, sharp]


def _mean_within(plane: np.ndarray, mask: np.ndarray) -> float:
    """For a mask of 0 and 255. `cv2.mean` branches at every pixel, which is ten times slower on thin lines."""
    return cv2.sumElems(plane & mask)[0] / max(cv2.countNonZero(mask), 1)


def trace_ridges(probability: np.ndarray) -> np.ndarray:
    """Thin full-strength lines along the ridges of an (H, W) uint8 probability map.

    A faint ridge is kept only if it is connected to a strong one, which keeps strokes whole and drops specks.
    """
    ridge, spread, sharp = tiled(lambda windows, *_: _ridge_maps(windows[0]), [probability], _TILE, _HALO)
    band = cv2.compare(ridge, _LOWEST_RIDGE, cv2.CMP_GT) & cv2.compare(spread, _LOWEST_PROBABILITY, cv2.CMP_GT)
    if not band.any():
        return band
    # Among strong strokes, the faint ones are likely noise. Where all are faint, as in a photo, the short ones are.
    sure, evidence = (np.interp(_mean_within(spread, band), _UNSURE_TO_SURE, each) for each in (_LEVEL, _EVIDENCE))
    band &= cv2.compare(spread, sure, cv2.CMP_GT)
    # A sharp ridge counts for more than a high plateau, which is only texture.
    kept = hysteresis(band, cv2.addWeighted(spread, 0.5, ridge, 2 / _GAIN, -sure), evidence)
    return _neatened(cv2.divide(ridge, cv2.dilate(ridge, None), scale=255) & kept, spread, sharp)


def _neatened(lines: np.ndarray, spread: np.ndarray, sharp: np.ndarray) -> np.ndarray:
    """The lines, thinned and smoothed where their ridges are blunt. Skipped if few of them are."""
    if not (share := float(np.interp(_mean_within(sharp, cv2.compare(lines, 200, cv2.CMP_GT)), _RAGGED, (1, 0)))):
        return lines
    neat = tiled(lambda windows, *_: redrawn(*windows)[None], [lines, spread], _TILE, _HALO)[0]
    ragged = cv2.LUT(cv2.blur(cv2.dilate(sharp, _SQUARE), (5, 5)), (_RAGGEDNESS * share).astype(np.uint8))
    return cv2.add(cv2.multiply(neat, ragged, scale=1 / 255), cv2.multiply(lines, ~ragged, scale=1 / 255))


def _with_light_lines(probability: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Makes a thin light line on black, such as a whisker, one ridge, where the detector may give two edges."""
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    rise = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, _SQUARE)
    marks = cv2.compare(rise, _LIGHT, cv2.CMP_GT) & cv2.compare(cv2.blur(grey, (15, 15)), _DARK, cv2.CMP_LT)
    if cv2.countNonZero(marks) < _WHISKER:
        return probability
    ridge = cv2.GaussianBlur(rise, (5, 5), 0.8)
    near = cv2.dilate(hysteresis(marks, marks, 255 * _WHISKER), np.ones((7, 7), np.uint8))
    lines = cv2.divide(ridge, cv2.max(cv2.dilate(ridge, _SQUARE), _LIGHT), scale=230)
    return cv2.copyTo(lines, near, probability.copy())


def _near_change(colour: np.ndarray) -> np.ndarray:
    """(H, W) uint8: 0 in large flat areas, where any response of the detector is rounding noise."""
    small = cv2.resize(colour, (-(-colour.shape[1] // 2), -(-colour.shape[0] // 2)))
    change = np.maximum.reduce(cv2.split(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((13, 13), np.uint8))))
    return cv2.resize(cv2.compare(change, 2, cv2.CMP_GT), colour.shape[1::-1], interpolation=cv2.INTER_NEAREST)


def centre_lines_for(colour: np.ndarray, probability: np.ndarray, own_ink: np.ndarray) -> np.ndarray:
    """The centre lines of a probability map, corrected for light lines and flat areas, and with small gaps closed."""
    probability = _with_light_lines(probability, colour)
    return bridged(trace_ridges(probability) & _near_change(colour), cv2.max(probability, own_ink))


def enlarged(probability: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A uint8 probability map at a larger (width, height), with ridges as narrow as before."""
    smooth = cv2.GaussianBlur(probability.astype(np.float32), (0, 0), 1)

    def larger(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane, size, interpolation=cv2.INTER_CUBIC)

    # Slope over curvature is the distance to the top of a ridge.
    distance = cv2.magnitude(*(larger(cv2.Sobel(smooth, -1, x, 1 - x, ksize=1, scale=0.5)) for x in (0, 1)))
    distance /= larger(cv2.Laplacian(smooth, -1, scale=-1)).clip(0.01)
    sixteenths = cv2.convertScaleAbs(distance.clip(max=16, out=distance), alpha=16 * size[0] / probability.shape[1])
    bell = np.exp(-0.5 * (np.arange(256) / 16 / 0.9) ** 2) * 255
    return cv2.multiply(larger(probability), cv2.LUT(sixteenths, bell.astype(np.uint8)), scale=1 / 255)


def inked_ridges(ink: np.ndarray, width: float, zoom: float) -> np.ndarray:
    """A line of this width along each ridge that belongs to a well-supported stroke, fading where the ridge does."""
    soft, spread = cv2.GaussianBlur(ink, (0, 0), _INK_BLUR), _INK_BLUR**2 + 0.5
    gx, gy = (cv2.Sobel(soft, -1, x, 1 - x, ksize=1, scale=0.5) for x in (1, 0))
    xx, yy = (cv2.Sobel(soft, -1, x, 2 - x, ksize=1) for x in (2, 0))
    split, double_angle = cv2.cartToPolar(yy - xx, cv2.Sobel(soft, -1, 1, 1, scale=-0.5))
    curvature, (nx, ny) = (split - xx - yy) / 2, cv2.polarToCart(None, double_angle / 2)
    # Slope over curvature overstates the distance to a Gaussian's peak. It is corrected for slightly blurred lines.
    distance = np.abs(gx * nx + gy * ny) / np.maximum(curvature, 1e-4)
    distance = 2.25 * distance / (1 + np.sqrt(1 + 4 * distance**2 / spread))
    is_ridge = (curvature > 0.15 * soft / spread) & (split > 0.6 * curvature)
    cover = (width * zoom / 2 + 0.5 - distance).clip(0, 1) * is_ridge
    strength = soft * (2 * np.pi * spread) ** 0.5 / width
    band = ((cover > 0.2) & (strength > _FAINTEST_INK)).view(np.uint8)
    percent = cv2.convertScaleAbs(strength.clip(0, 1), alpha=100)
    kept = hysteresis(band, percent, 100 * _INK_EVIDENCE, round(100 * _SURE_INK))
    kept |= hysteresis(band, percent, 100 * _LONG_EVIDENCE, round(100 * _LONG_INK))
    return cover * (cv2.dilate(kept, None) > 0) * (strength / _FAINTEST_INK / 1.5 - 0.45).clip(0, 1)


def ridge_mask(strength: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Where a float32 map in 0..1 is above both `least` and its surroundings, and the map, both at twice its size."""
    large = cv2.GaussianBlur(resized(strength, 2), (0, 0), 1.2)
    return (large > least) & (large > cv2.GaussianBlur(large, (0, 0), 3) + 0.004), large.clip(0, 1)
