"""Adds what studio portraits lack: loose hair, glasses, hats and collars, with exact strokes."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from linework.training.synthesis import paint
from linework.training.synthesis import strokes as st
from linework.training.synthesis.sheet import Sheet, disc, to_bytes

_ROUND = np.exp(1j * np.linspace(0, 2 * np.pi, 120))


@dataclass(frozen=True)
class Head:
    """Places are complex numbers: 0 is between the eyes, which lie at -0.5 and 0.5, and 1j is about the mouth."""

    centre: complex
    across: complex

    @classmethod
    def of(cls, sheet: Sheet) -> "Head | None":
        """A portrait's only solids are its irises."""
        y, x = np.nonzero(sheet.solid > 127)
        if not len(x) or not 0.08 < np.ptp(x) / len(sheet.solid) < 0.3:
            return None
        left, right = ((x + 1j * y)[side].mean() for side in (x < x.mean(), x >= x.mean()))
        return cls((left + right) / 2, right - left)

    def turned(self, rng: Generator, y: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A random small turn of a ball with a nose: each pixel moves by its depth times an (x, y) shift."""
        turn = rng.normal(0, (0.2, 0.07)).clip(-0.36, 0.36) * abs(self.across)
        place = (x + 1j * y - self.centre - 0.8 * complex(*turn)) / self.across
        ball = np.exp(-((place.real / 1.15) ** 2) - ((place.imag - 0.4) / 2) ** 2)
        return ball + 0.25 * np.exp(-((place.real / 0.28) ** 2) - ((place.imag - 0.55) / 0.38) ** 2), turn

    def path(self, places: np.ndarray) -> np.ndarray:
        pixels = self.centre + places * self.across
        return np.stack([pixels.real, pixels.imag], axis=-1)


def _cover(path: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [np.rint(path * 16).astype(np.int32)], 255, cv2.LINE_AA, 4)


def _laid_on(
    rng: Generator, sheet: Sheet, colours: np.ndarray, cover: np.ndarray, strokes: np.ndarray, is_hair: bool = False
) -> Sheet:
    """The sheet with something in front, which casts a shadow and hides the strokes behind it."""
    shadow = np.roll(cv2.blur(cover, (int(rng.integers(4, 18)),) * 2), rng.integers((0, -3), (6, 4)), (0, 1))
    behind = paint.lit(sheet.picture, 1 - (shadow & sheet.figure) * np.float32(rng.uniform(0.1, 0.6) / 255))
    return replace(
        sheet,
        picture=paint.over(colours, cv2.GaussianBlur(cover, (0, 0), 0.6) / np.float32(255), behind),
        strokes=np.concatenate([sheet.strokes[st.under(sheet.strokes, cover) < 128], strokes]),
        solid=cv2.subtract(sheet.solid, cover),
        figure=cv2.max(sheet.figure, cover),
        spared=cv2.subtract(sheet.spared, cover),
        hair=(cv2.max if is_hair else cv2.subtract)(sheet.hair, cover),
    )


def _cloth(rng: Generator, cover: np.ndarray) -> np.ndarray:
    """Colours for a rounded thing of this shape."""
    bulge = cv2.blur(cover, (41, 41)) / np.float32(255)
    light = paint.clouds(rng, cover.shape, 70) * rng.uniform(0.05, 0.25) + (bulge - 1) * rng.uniform(0, 1)
    light += paint.brushwork(rng, cover.shape) * rng.uniform(0, 0.1)
    return paint.lit(paint.flat(paint.colours(rng, 1)[0] * 0.85, cover.shape), np.exp(light))


def _with_piece(rng: Generator, sheet: Sheet, outline: np.ndarray, allowed: np.ndarray | None = None) -> Sheet:
    cover, strokes = _cover(outline, sheet.ink.shape), st.along(outline, 1.7, 1, 0.05, closed=True)
    if allowed is not None:
        cover, strokes = cover & cv2.erode(allowed, disc(1)), strokes[st.under(strokes, allowed) > 0]
    return _laid_on(rng, sheet, _cloth(rng, cover), cover, strokes)


def with_hat(rng: Generator, sheet: Sheet, head: Head) -> Sheet:
    turn, brow = np.exp(1j * rng.normal(0, 0.1)), -1j * rng.uniform(0.45, 0.85)
    x, y = _ROUND.real, _ROUND.imag
    dome = x * rng.uniform(1.25, 1.45) + 1j * y * np.where(y < 0, rng.uniform(1.3, 1.8), rng.uniform(-0.25, 0.1))
    brim = x * rng.uniform(1.2, 2.3) + 1j * (y * rng.uniform(0.12, 0.3) + x**2 * rng.uniform(-0.1, 0.35) - 0.15)
    for piece in (dome, brim)[: rng.integers(1, 3)]:
        sheet = _with_piece(rng, sheet, head.path((piece + brow) * turn))
    return sheet


def with_collar(rng: Generator, sheet: Sheet, head: Head) -> Sheet:
    """Lapels, a scarf or a jacket: the same piece on both sides of the neck."""
    body = cv2.compare(sheet.figure, 127, cv2.CMP_GT) & ~_cover(head.path(_ROUND * 1.55 + 0.35j), sheet.ink.shape)
    for _ in range(rng.integers(1, 3)):
        corners = np.array([0.75 + 1.6j, 0.15 + 2.9j, 0.9 + 3.4j, 1.6 + 2.1j]) + rng.normal(0, 0.25, (4, 2)) @ (1, 1j)
        outline = np.interp(np.linspace(0, 4, 80), range(4), corners, period=4)
        outline = np.convolve(np.pad(outline, 2, "wrap"), np.ones(5) / 5, "valid") + 0.04 * _ROUND[:80] ** 6
        seed = rng.integers(2**32)
        for side in (outline, -outline.conj()):
            sheet = _with_piece(np.random.default_rng(seed), sheet, head.path(side), body)
    return sheet


def with_glasses(rng: Generator, sheet: Sheet, head: Head) -> Sheet:
    shape, squareness = sheet.ink.shape, rng.uniform(0.45, 1)
    x, y = (np.sign(each) * abs(each) ** squareness for each in (_ROUND.real, _ROUND.imag))
    width, drop = rng.uniform(0.36, 0.43), rng.uniform(0, 0.1)
    lens = 0.53 + x * width * (1 - y * rng.uniform(0, 0.12)) + 1j * (y * rng.uniform(0.2, 0.38) + drop)
    bridge = np.linspace(-1, 1, 12) * (0.53 - width) + 1j * (drop - 0.1 - 0.04 * np.sin(np.linspace(0, np.pi, 12)))
    arm = np.linspace(0.53 + width, 1.1, 5) + 1j * (drop - 0.1)
    paths = [head.path(each) for each in (lens, -lens.conj(), bridge, arm, -arm.conj())]
    lenses, thickness = _cover(paths[0], shape) | _cover(paths[1], shape), paint.log_uniform(rng, 1.2, 7)
    if rng.random() < 0.15:  # sunglasses
        dark = paint.lit(paint.flat(rng.uniform(12, 45, 3), shape), np.exp(0.3 * paint.clouds(rng, shape, 30)))
        sheet = _laid_on(rng, sheet, dark, lenses, st.NO_STROKES)
    else:
        glare = (paint.clouds(rng, shape, 25) + 0.5).clip(0, 1) * lenses * np.float32(rng.uniform(0, 0.3) / 255)
        sheet = replace(sheet, picture=paint.over(paint.flat(rng.uniform(150, 255, 3), shape), glare, sheet.picture))
    strokes = np.concatenate([st.along(path, thickness, 1, 0) for path in paths])
    frame = to_bytes(st.inked(strokes, shape))
    if thickness > 3.2:  # a heavy frame is drawn along both its edges
        edges = cv2.findContours(cv2.resize(frame, None, fx=2, fy=2) // 128, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        smooth = (cv2.blur(edge[:, 0].astype(np.float32), (1, 7)) / 2 - 0.25 for edge in edges)
        strokes = np.concatenate([st.NO_STROKES, *(st.along(path, 1, 1, 0, closed=True) for path in smooth)])
    strokes[:, st.WIDTH] = 1.6
    colour = paint.flat(paint.colours(rng, 1)[0] * rng.choice([0.15, 0.3, 0.9]), shape)
    return _laid_on(rng, sheet, paint.lit(colour, np.exp(0.35 * paint.clouds(rng, shape, 12))), frame, strokes)


def _tress(rng: Generator, spine: np.ndarray, widths: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """The log brightness, cover and strokes of hair that runs down the rows. `spine` and `widths` have one per row."""
    rows = np.arange(shape[0], dtype=np.float32)
    sway = paint.clouds(rng, shape, rng.uniform(40, 90)) * np.float32(rng.uniform(0.5, 4))
    across = (np.arange(shape[1], dtype=np.float32) - spine[:, None] + sway) / np.maximum(widths, 1e-3)[:, None]
    across, along = across.astype(np.float32), np.repeat(rows[:, None], shape[1], axis=1)

    def streaks(count: float, length: float) -> np.ndarray:
        noise = rng.standard_normal((int(shape[0] / length) + 3, 96), np.float32)
        return cv2.remap(noise, across.clip(-2, 2) * count + 48, along / length, cv2.INTER_CUBIC)

    def path_at(place: np.ndarray) -> np.ndarray:
        x = spine + place * widths
        for _ in range(2):
            x = spine + place * widths - sway[np.arange(shape[0]), x.astype(int).clip(0, shape[1] - 1)]
        return np.column_stack([cv2.blur(x[:, None], (1, 7)), rows])

    broad, inside = float(widths.max()), np.flatnonzero(widths > 0.5)
    light = rng.uniform(0.04, 0.16) * streaks(broad / 1.3, 30) + rng.uniform(0.04, 0.14) * streaks(broad / 5, 70)
    light += rng.uniform(0.1, 0.4) * streaks(0.8, rng.uniform(25, 60))
    strokes, partings = [st.along(path_at(np.array(side))[inside], 1.6, 1, 0.1) for side in (-1, 1)], [st.NO_STROKES]
    for place in np.arange(-1 + 6 / broad, 1 - 5 / broad, rng.uniform(9, 18) / broad):
        start, depth = rng.uniform(0, 0.6), rng.uniform(0.25, 1)
        part = inside[int(max(start, 0.1) * len(inside)) : int(min(start + rng.uniform(0.3, 0.9), 0.92) * len(inside))]
        if len(part) > 20:
            drift = place + (rng.normal(0, 1.5) + rng.normal(0, 0.02) * (rows - part.mean())) / broad
            path = path_at(drift.clip(-0.95, 0.95))[part]
            partings.append(st.along(path, np.array([0.8, 1.5, 1.6, 1.5, 0.8]), depth, 0.62 - 0.45 * depth))
    grooves = np.concatenate(partings)
    # A parting is visible only in places, but an artist draws it as one line.
    shade = cv2.GaussianBlur(st.inked(grooves, shape), (0, 0), rng.uniform(0.8, 1.8))
    light -= shade * (1 + 0.5 * paint.clouds(rng, shape, 14)).clip(0) * np.float32(rng.uniform(0.7, 2))
    grooves[:, st.TONE] = 0.9
    light -= across.clip(-1, 1) ** 4 * np.float32(rng.uniform(0, 0.35))
    edge = (1 - abs(across) + 0.04 * streaks(broad / 1.5, 25)) * widths[:, None] / rng.uniform(1, 3) + 0.5
    return light, to_bytes(edge.astype(np.float32) * (widths > 0.5)[:, None]), np.concatenate([*strokes, grooves])


def with_loose_hair(rng: Generator, sheet: Sheet, head: Head) -> Sheet:
    """Tresses in the person's own colour, which fall from the crown round the face, or across the brow."""
    shape, unit = sheet.ink.shape, abs(head.across)
    colour = np.array(cv2.mean(sheet.picture, sheet.hair)[:3]) * rng.uniform(0.9, 1.25) + 4
    rows = (np.arange(shape[0]) - head.centre.imag) / unit
    top = rows[sheet.figure[:, round(head.centre.real)].argmax()] + 0.05
    parting, length, wave = rng.normal(0, 0.3), rng.uniform(1.2, 4.5), rng.uniform(0, 0.12) * (rng.random() < 0.7)
    for side, reach in [(side, reach) for reach in (1.42, 1.13) for side in (-1, 1) if rng.random() < 0.8]:
        end = length * rng.uniform(0.8, 1.2) if reach > 1.2 or rng.random() < 0.6 else rng.uniform(-0.2, 1)
        down = ((rows - top) / (end - top)).clip(0, 1)
        bend = (1 - (1 - ((rows - top) / (rng.uniform(0, 0.7) - top)).clip(0, 1)) ** 2) ** 0.75
        spine = parting + (side * reach * rng.uniform(0.93, 1.1) - parting) * bend
        spine += rng.normal(0, 0.07) * rows.clip(0) + wave * np.sin(rows * rng.uniform(3, 6) + rng.uniform(0, 7)) * bend
        widths = rng.uniform(0.18, 0.4) * np.minimum(down * 14, 1) ** 0.5 * (1 - down**6) * (1.5 - 0.5 * bend)
        light, cover, strokes = _tress(rng, head.centre.real + spine * unit, widths * unit, shape)
        colours = paint.lit(paint.flat(colour, shape), np.exp(light))
        sheet = _laid_on(rng, sheet, colours, cover, strokes, is_hair=True)
    return sheet
