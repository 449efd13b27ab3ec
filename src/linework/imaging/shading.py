"""Hatching and stippling: reads them off a reference, and lays them on a picture's shadows."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.imaging.texture import paper_texture

_LEAST_SHARE = 0.25  # of a reference's strokes
_DOTS, _LENGTH = 120, 500  # the least that counts: dots, and hatching in pen widths


@dataclass(frozen=True)
class Shading:
    spacing: float  # between marks, in pen widths
    angles: tuple[float, ...]  # across the hatching, one or two; none for stippling


def _stippling(marks: np.ndarray, pen: float) -> Shading | None:
    _, _, stats, centres = cv2.connectedComponentsWithStats(marks)
    _, _, width, height, area = stats.T
    dots = (np.maximum(width, height) <= 2.2 * pen + 2) & (area >= 3) & (area > 0.55 * np.maximum(width, height) ** 2)
    if dots.sum() < _DOTS or area[dots].sum() < 0.6 * _LEAST_SHARE * area[1:].sum():
        return None
    spots = centres[dots] @ (1, 1j)
    nearest = np.sort(abs(spots[:: len(spots) // 200 + 1, None] - spots), axis=1)[:, 3]
    return Shading(float(np.clip(np.median(nearest) / pen * 0.8, 2.2, 7)), ())


def _hatching(ink: np.ndarray, marks: np.ndarray, pen: float) -> Shading | None:
    """Broad fields of close strokes that all run one way, or two."""
    close, broad = (np.ones((2 * round(reach) + 1,) * 2, np.uint8) for reach in (2 * pen + 2, 4 * pen + 6))
    fields = cv2.morphologyEx(cv2.morphologyEx(marks, cv2.MORPH_CLOSE, close), cv2.MORPH_OPEN, broad) > 0
    edges = cv2.morphologyEx(marks, cv2.MORPH_GRADIENT, None)
    if edges[fields].sum() <= _LEAST_SHARE * edges.sum():
        return None
    if not (0.08 < (cover := ink[fields].mean()) < 0.75 and cover * fields.sum() > _LENGTH * pen**2):
        return None
    # The angles are read from the spectrum, because where two layers cross the gradient follows neither.
    power = abs(np.fft.rfft2((ink - cover) * fields)) ** 2
    waves = np.fft.rfftfreq(ink.shape[1]) + 1j * np.fft.fftfreq(len(ink))[:, None]
    power *= abs(waves) > 1 / (12 * pen)
    bins = np.rint(np.angle(waves) / np.pi * 36).astype(int) % 36
    votes = np.bincount(bins.ravel(), power.ravel(), 36) / power.sum()
    near = np.sum([np.roll(votes, step) for step in range(-2, 3)], axis=0)
    first = int(near.argmax())
    second = int((near * (abs((np.arange(36) - first + 18) % 36 - 18) > 7)).argmax())
    peaks = [first, second] if near[second] > 0.2 else [first]
    if near[peaks].sum() < 0.42 + 0.13 * len(peaks):
        return None
    chosen = [abs((bins - peak + 18) % 36 - 18) < 3 for peak in peaks]
    angles = (np.angle(np.sum(power[each] * (waves[each] / abs(waves[each]).clip(1e-6)) ** 2)) / 2 for each in chosen)
    return Shading(float(np.clip(len(peaks) * 0.85 / cover, 2.4, 9)), tuple(map(float, angles)))


def shading_of(ink: np.ndarray, pen: float) -> Shading | None:
    """From (H, W) float32 ink whose darkest strokes are at 1, and their width."""
    marks = (ink > 0.3).view(np.uint8)
    return _stippling(marks, pen) or _hatching(ink, marks, pen)


def _lines(shape: tuple[int, ...], angle: float, spacing: float, pen: float) -> np.ndarray:
    """Uint8 ink: parallel strokes that vary a little in position and width, as drawn ones do."""
    rough = paper_texture(0, 0, (shape[0] // 40 + 2, shape[1] // 40 + 2)).astype(np.float32) / 40 - 3.2
    waver = cv2.resize(rough, None, fx=40, fy=40, interpolation=cv2.INTER_CUBIC)[: shape[0], : shape[1]]
    y, x = (np.arange(side, dtype=np.float32) / np.float32(spacing) for side in shape[:2])
    place = x * np.float32(np.cos(angle)) + y[:, None] * np.float32(np.sin(angle)) + 0.09 * waver
    away = cv2.absdiff(place, np.rint(place))
    return cv2.addWeighted(away, -255 * spacing, waver, 18 * pen, 255 * (pen + 1) / 2, dtype=cv2.CV_8U)


def _dots(shade: np.ndarray, spacing: float, pen: float) -> np.ndarray:
    """Uint8 ink: dots on a jittered grid, more of them where the shade is deep."""
    cells = tuple(int(side / spacing) + 1 for side in shade.shape)
    size = (2 * cells[0], 2 * cells[1])
    across, down, luck = (paper_texture(97 * n, 211 * n, size)[::2, ::2] / 40 - 3.2 for n in range(3))
    y, x = (np.indices(cells) + 0.5 + 0.22 * np.stack([down, across])) * spacing
    there = shade[y.astype(int).clip(0, shade.shape[0] - 1), x.astype(int).clip(0, shade.shape[1] - 1)]
    kept, ink = (there > 0) & (luck < there / 80 - 1.3), np.zeros_like(shade)
    for spot in np.rint(np.column_stack([x[kept], y[kept]]) * 8).astype(int).tolist():
        cv2.circle(ink, spot, round(4 * max(pen - 0.6, 1)), 255, -1, cv2.LINE_AA, 3)
    return ink


def shaded(ink: np.ndarray, probability: np.ndarray, colour: np.ndarray, shading: Shading, pen: float) -> np.ndarray:
    """The uint8 ink with its shading. `probability` is the map of a figure's dark areas."""
    grey = cv2.medianBlur(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), 5)
    side = 2 * round(2 * pen) + 3
    dark = cv2.compare(cv2.blur(probability, (5, 5)), 70, cv2.CMP_GT)
    area = cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones((side, side)))
    shade = cv2.max(cv2.addWeighted(grey, -1.7, grey, 0, 310), 60) & area
    spacing = max(shading.spacing * pen, 3.5)
    if not shading.angles:
        return cv2.max(ink, _dots(shade, spacing, pen))
    for angle, least in zip(shading.angles, (0, 150), strict=False):  # a second layer is for the deepest shade
        mask = cv2.blur(cv2.compare(shade, least, cv2.CMP_GT), (3, 3))
        ink = cv2.max(ink, cv2.multiply(_lines(ink.shape, angle, spacing, 0.85 * pen), mask, scale=1 / 255))
    return ink
