"""Hatching, stippling and soft shading: reads them off a reference, and lays them on a picture's shadows."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.imaging.texture import grained, paper_texture

_LEAST_SHARE = 0.25  # of a reference's strokes
_LEAST_TONE = 0.2  # of its ink
_LEAST_WASH = 0.08  # of its ink, in smooth patches clear of any stroke
_SMOOTH = 0.14  # the contrast within a patch of tone, below which it has no strokes
_BEND = 1.6  # how many spacings a stroke moves aside between the lightest shade and the deepest
_TURN = np.pi / 72  # the step of the angles at which hatching is laid
_SWATCH = 0.5  # hatching on this share of a page is the drawing itself, and no backdrop
_MOST_FRAME = 0.05  # the share of the page's edge along which a hatched form may run
_DOTS, _LENGTH = 120, 500  # the least that counts: dots, and hatching in pen widths


@dataclass(frozen=True)
class Shading:
    spacing: float  # between marks, in pen widths
    angles: tuple[float, ...]  # across the hatching, one or two; none for stippling
    amount: float = 1  # less leaves the lighter shade bare
    wash: float = 0  # or the darkness of soft shading, which has no marks
    is_broad: bool = False  # whether that lies in smooth patches of its own, and not only among loose strokes


def _stippling(marks: np.ndarray, pen: float) -> Shading | None:
    _, _, stats, centres = cv2.connectedComponentsWithStats(marks)
    _, _, width, height, area = stats.T
    dots = (np.maximum(width, height) <= 2.2 * pen + 2) & (area >= 3) & (area > 0.55 * np.maximum(width, height) ** 2)
    if dots.sum() < _DOTS or area[dots].sum() < 0.6 * _LEAST_SHARE * area[1:].sum():
        return None
    spots = centres[dots] @ (1, 1j)
    nearest = np.sort(abs(spots[:: len(spots) // 200 + 1, None] - spots), axis=1)[:, 3]
    return Shading(float(np.clip(np.median(nearest) / pen * 0.8, 2.2, 7)), ())


def _directions(ink: np.ndarray, fields: np.ndarray, pen: float) -> tuple[tuple[float, ...], float]:
    """The one or two main angles of the strokes in a boolean mask, and the share of their power that they hold."""
    # The angles are read from the spectrum, because where two layers cross the gradient follows neither.
    power = abs(np.fft.rfft2((ink - ink[fields].mean()) * fields)) ** 2
    waves = np.fft.rfftfreq(ink.shape[1]) + 1j * np.fft.fftfreq(len(ink))[:, None]
    power *= abs(waves) > 1 / (12 * pen)
    bins = np.rint(np.angle(waves) / np.pi * 36).astype(int) % 36
    votes = np.bincount(bins.ravel(), power.ravel(), 36) / (power.sum() + 1e-9)
    near = np.sum([np.roll(votes, step) for step in range(-2, 3)], axis=0)
    first = int(near.argmax())
    second = int((near * (abs((np.arange(36) - first + 18) % 36 - 18) > 7)).argmax())
    peaks = [first, second] if near[second] > 0.2 else [first]
    chosen = [abs((bins - peak + 18) % 36 - 18) < 3 for peak in peaks]
    angles = (np.angle(np.sum(power[each] * (waves[each] / abs(waves[each]).clip(1e-6)) ** 2)) / 2 for each in chosen)
    return tuple(map(float, angles)), float(near[peaks].sum())


def _without_backdrop(fields: np.ndarray) -> np.ndarray:
    """A 0 or 1 mask as booleans, less the fields that run along the page's edge, as speed lines and rain do."""
    if fields.mean() > _SWATCH:
        return fields > 0
    count, parts = cv2.connectedComponents(fields)
    frame = np.bincount(np.r_[parts[0], parts[-1], parts[:, 0], parts[:, -1]], minlength=count)
    return (frame < _MOST_FRAME * frame.sum())[parts] & (fields > 0)


def _hatching(ink: np.ndarray, marks: np.ndarray, pen: float) -> Shading | None:
    """Broad fields of close strokes that all run one way, or two."""
    close, broad = (np.ones((2 * round(reach) + 1,) * 2, np.uint8) for reach in (2 * pen + 2, 4 * pen + 6))
    fields = _without_backdrop(cv2.morphologyEx(cv2.morphologyEx(marks, cv2.MORPH_CLOSE, close), cv2.MORPH_OPEN, broad))
    edges = cv2.morphologyEx(marks, cv2.MORPH_GRADIENT, None)
    if edges[fields].sum() <= _LEAST_SHARE * edges.sum():
        return None
    if not (0.08 < (cover := ink[fields].mean()) < 0.75 and cover * fields.sum() > _LENGTH * pen**2):
        return None
    angles, share = _directions(ink, fields, pen)
    if share < 0.42 + 0.13 * len(angles):
        return None
    return Shading(float(np.clip(len(angles) * 0.85 / cover, 2.4, 9)), angles)


def _freehand(ink: np.ndarray, pen: float, least: float) -> Shading | None:
    """Broad patches of tone that hold at least this share of the ink: smooth ones, or fine strokes that run any way."""
    broad = cv2.morphologyEx(cv2.blur(ink, (3, 3)), cv2.MORPH_OPEN, np.ones((2 * round(1.5 * pen) + 5,) * 2, np.uint8))
    fields = (broad > 0.05) & (broad < 0.55)
    if (share := broad[fields].sum() / (ink.sum() + 1)) < least:
        return None
    amount = float(np.interp(share, (_LEAST_TONE, 2 * _LEAST_TONE), (0.5, 1)))
    if np.median(abs(ink - cv2.GaussianBlur(ink, (0, 0), pen))[fields]) < _SMOOTH:
        is_broad = wash_of(cv2.convertScaleAbs(ink, alpha=255)) is not None
        return Shading(0, (), amount, float(np.percentile(broad[fields], 85)), is_broad)
    first, *_ = _directions(ink, fields, pen)[0]
    return Shading(2.4, (first, first + 1.1), amount)


def shading_of(ink: np.ndarray, pen: float, least_tone: float = _LEAST_TONE) -> Shading | None:
    """From (H, W) float32 ink whose darkest strokes are at 1, and their width."""
    marks = (ink > 0.3).view(np.uint8)
    return _stippling(marks, pen) or _hatching(ink, marks, pen) or _freehand(ink, pen, least_tone)


def wash_of(ink: np.ndarray) -> np.ndarray | None:
    """The soft shading under the strokes of uint8 ink, at half size. None unless broad, smooth patches hold some."""
    side = min(round(ink.size**0.5 / 100) + 3, 15) | 1
    small = cv2.blur(ink, (3, 3))[::2, ::2].copy()
    ground, darkest = cv2.medianBlur(small, side), int(small.max())
    is_wash = (ground > 0.1 * darkest) & (ground < 0.55 * darkest) & (cv2.absdiff(small, ground) < 0.25 * ground)
    is_wash = cv2.morphologyEx(is_wash.view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8)) > 0
    if small[is_wash].sum() <= _LEAST_WASH * small.sum():
        return None
    return np.minimum(cv2.dilate(ground, None), np.uint8(np.percentile(ground[is_wash], 90)))


def without_wash(ink: np.ndarray) -> np.ndarray:
    """Uint8 ink without its soft shading, whose grain would pass for a pale, broad pen."""
    if (wash := wash_of(ink)) is None:
        return ink
    wash = cv2.resize(wash, ink.shape[::-1])
    return cv2.divide(cv2.subtract(ink, wash), ~wash, scale=255)


def _lines(shade: np.ndarray, relief: np.ndarray, angle: float, spacing: float, pen: float) -> np.ndarray:
    """Uint8 ink: strokes that swell with the float32 `shade`, 0..1, taper out of it, and curve over the `relief`."""
    shape = shade.shape
    rough = paper_texture(0, 0, (shape[0] // 40 + 2, shape[1] // 40 + 2)).astype(np.float32) / 40 - 3.2
    waver = cv2.resize(rough, None, fx=40, fy=40, interpolation=cv2.INTER_CUBIC)[: shape[0], : shape[1]]
    y, x = (np.arange(side, dtype=np.float32) / np.float32(spacing) for side in shape)
    place = x * np.float32(np.cos(angle)) + y[:, None] * np.float32(np.sin(angle)) + 0.09 * waver + _BEND * relief
    stroke = np.rint(place)
    # Each stroke has its own pressure, so they end at different places.
    width = pen * (1.25 * shade - 0.25 * np.sin(stroke * np.float32(12.9)) ** 2 * (1 - shade))
    cover = np.minimum(width, width / 2 + 0.5 - cv2.absdiff(place, stroke) * np.float32(spacing))
    return cv2.convertScaleAbs(cover.clip(0, 1), alpha=255)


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


def shaded(
    ink: np.ndarray, dark: np.ndarray, shadows: np.ndarray, grey: np.ndarray, shading: Shading, pen: float
) -> np.ndarray:
    """The uint8 ink with its shading.

    `dark` is the uint8 probability map of a figure's dark areas, and `shadows` a float32 depth of any size, 0..1.
    """
    grey, side = cv2.medianBlur(grey, 5), 2 * round(2 * pen) + 3
    area = cv2.morphologyEx(cv2.compare(cv2.blur(dark, (5, 5)), 70, cv2.CMP_GT), cv2.MORPH_OPEN, np.ones((side, side)))
    shadows = cv2.convertScaleAbs(cv2.resize(shadows, ink.shape[::-1]), alpha=255)
    shade = cv2.max(cv2.addWeighted(grey, -1.7, grey, 0, 310), 60) & area
    shade, shadows = (cv2.subtract(each, 200 * (1 - shading.amount)) for each in (shade, shadows))
    if shading.wash:
        darkest = shading.wash * (1 if shading.is_broad else 0.7)  # strokes make up part of a looser patch's tone
        tone = cv2.addWeighted(cv2.GaussianBlur(shade, (0, 0), pen), darkest, shadows, 1.2 * shading.wash, 0)
        return ~cv2.multiply(~ink, ~grained(tone, 0.22), scale=1 / 255)
    # Spacing and angle go in steps, since the least change in either would move every mark on the page.
    shade, spacing = cv2.add(shade, cv2.subtract(shadows, 50)), max(round(2 * shading.spacing * pen) / 2, 3.5)
    if not shading.angles:
        return cv2.max(ink, _dots(shade, spacing, pen))
    depth, reach = cv2.blur(shade, (side, side)) / np.float32(255), (2 * round(2 * spacing) + 1,) * 2
    relief = cv2.blur(cv2.blur(grey.astype(np.float32), reach), reach) / 128
    for angle, levels in zip(shading.angles, ((0.08, 0.5), (0.5, 0.9)), strict=False):  # the second is for deep shade
        pressure = ((depth - levels[0]) / (levels[1] - levels[0])).clip(0, 1) * (shade > 0)
        ink = cv2.max(ink, _lines(pressure, relief, _TURN * round(angle / _TURN), spacing, 0.75 * pen))
    return ink
