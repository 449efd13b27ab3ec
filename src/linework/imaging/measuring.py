"""Measures a drawing's stroke width, darkness and share of solid black."""

from dataclasses import dataclass

import cv2
import numpy as np

_BAND, _SAMPLED_PIXELS = 32, 130_000
WEIGHT_RANKS = (0.04, 0.2, 0.5, 0.8, 0.96)


@dataclass(frozen=True)
class Measures:
    width: float  # of the median stroke, in pixels
    darkness: float  # of the darkest strokes, 0..1
    tone: float  # the median stroke's darkness as a share of that
    solids: float  # the share of the drawn area that is solid black
    weights: tuple[float, ...]  # width times darkness at each of WEIGHT_RANKS, as a multiple of the median stroke's

    @property
    def swell(self) -> float:
        """The log of the ratio of heavy to light strokes; 0 is a technical pen."""
        return float(np.log(self.weights[3] / self.weights[1]))


def _runs(ink: np.ndarray, mask: np.ndarray) -> list[np.ndarray]:
    """For each masked pixel, the length, total ink and darkest ink of the horizontal run that it lies in."""
    levels, inside = (np.pad(plane, ((0, 0), (1, 1))).ravel() for plane in (ink, mask))
    turns = np.flatnonzero(inside[1:] != inside[:-1]) + 1
    starts, ends = turns[::2], turns[1::2]
    total = np.add.reduceat(levels, turns)[::2] + levels[starts - 1] + levels[ends]
    darkest = np.maximum.reduceat(levels, turns)[::2]
    return [np.repeat(values, ends - starts) for values in (ends - starts, total, darkest)]


def _quantiles(values: np.ndarray, weights: np.ndarray, *shares: float) -> np.ndarray:
    """Weighted quantiles. `np.quantile` takes weights only from NumPy 2, and ComfyUI may have 1.26."""
    order = np.argsort(values)
    totals = np.cumsum(weights[order], dtype=float)
    return values[order[np.searchsorted(totals / totals[-1], shares)]]


def _from_solids(ink: np.ndarray, width: float, darkness: float) -> np.ndarray | None:
    """How far each pixel is from a solid black, which is 0 or less inside one. None if there are none."""
    black, radius = (ink > 0.7 * darkness).view(np.uint8), 1.3 * width + 1.5
    cores = (cv2.distanceTransform(black, cv2.DIST_L2, 3) > radius).view(np.uint8)
    return cv2.distanceTransform(1 - cores, cv2.DIST_L2, 3) - radius if cores.any() else None


def measure(ink: np.ndarray, quick: bool = False) -> Measures | None:
    """ink: (H, W) float32, 0 is bare paper. None if there are no strokes. A quick measure leaves the solids at 0."""
    drawn = ink[ink > 0.06]
    if drawn.size < 8:
        return None
    threshold = max(0.06, 0.25 * np.percentile(drawn[:: drawn.size // 9000 | 1], 98))
    mask = np.maximum(ink, cv2.GaussianBlur(ink, (3, 3), 0.6)) > threshold
    y, x = np.divmod(np.flatnonzero(mask), mask.shape[1])
    across = np.stack(_runs(ink, mask))
    down = np.empty_like(across)
    down[:, np.argsort(x.astype(np.min_scalar_type(mask.shape[1])), kind="stable")] = _runs(ink.T, mask.T)
    some = np.s_[:: len(y) // (3000 if quick else 50_000) | 1]
    across, down = across[:, some], down[:, some]
    # A straight stroke that a row crosses in h and a column in v is hv / hypot(h, v) wide, whatever its angle.
    span, mass = across[:2] * down[:2] / np.maximum(np.hypot(across[:2], down[:2]), 1e-6)
    peak = np.maximum(np.where(across[0] < down[0], across[2], down[2]), 1e-3)
    per_length = 1 / span
    per_length *= span < 4 * _quantiles(span, per_length, 0.25)[0] + 2  # a solid black is no stroke
    width, darkness = _quantiles(mass / peak, per_length, 0.5)[0], _quantiles(peak, per_length, 0.98)[0]
    solid = 0
    if not quick and (distance := _from_solids(ink, width, darkness)) is not None:
        solid = int(np.count_nonzero(distance <= 0))
        # Nor are its corners and tips, unless the drawing has little else.
        if (clear := per_length * (distance[y[some], x[some]] > 2 * width)).sum() > 0.25 * per_length.sum():
            per_length, width = clear, _quantiles(mass / peak, clear, 0.5)[0]
    median_peak = _quantiles(peak, per_length, 0.5)[0]
    masses = np.maximum(_quantiles(mass, per_length, *WEIGHT_RANKS), 1e-3)
    tone, weights = float(median_peak / darkness), tuple((masses / masses[2]).tolist())
    return Measures(float(width), float(darkness), tone, min(1, solid / len(y)), weights)


def sampled(ink: np.ndarray) -> Measures | None:
    """The quick measures of uint8 ink, from evenly spaced bands of it."""
    every = min(ink.size // _SAMPLED_PIXELS + 1, len(ink) // (4 * _BAND) + 1)
    return measure(ink[np.arange(len(ink)) // _BAND % every == every // 2] / np.float32(255), quick=True)


def looseness(ink: np.ndarray) -> float:
    """Of (H, W) float32 ink: 0 if every mark is a firm stroke, and 1 if many are faint touches or tone."""
    faint = cv2.dilate(ink, np.ones((5, 5), np.uint8))[ink > 0.05] < 0.5
    return float(np.interp(faint.mean() if faint.size else 0, (0.02, 0.08), (0, 1)))


def roughness(ink: np.ndarray) -> float:
    """How much the (H, W) float32 ink flickers along its strokes, as a share of their tone."""
    padded = np.pad(ink, 1)
    y, x = np.nonzero(padded > 0.3)
    steps = ((0, 1), (1, 0), (1, 1), (1, -1))
    # Across a stroke the ink always changes, so take the direction in which it changes least.
    bends = np.min([np.abs(padded[y - a, x - b] + padded[y + a, x + b] - 2 * padded[y, x]) for a, b in steps], axis=0)
    return float(np.median(bends / padded[y, x])) if y.size else 0.0
