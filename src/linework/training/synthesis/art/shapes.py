"""Procedural drawings: overlapping forms, locks of hair, folds, ruled lines and lettering."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from linework.training.synthesis import paint
from linework.training.synthesis import strokes as st
from linework.training.synthesis.art.dissection import dissect
from linework.training.synthesis.sheet import Sheet, to_bytes

_T = np.linspace(0, 1, 24)[:, None]


@dataclass(frozen=True)
class _Form:
    outline: np.ndarray
    colour: np.ndarray
    closed: bool = True
    marks: list[np.ndarray] = field(default_factory=list)
    solid: bool = False


def _heading(angle: float | np.ndarray) -> np.ndarray:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def _arc(rng: Generator, start: np.ndarray, angle: float, length: float, curl: float = 0.6) -> np.ndarray:
    turn = angle + rng.normal(0, curl) * _T[:, 0] + rng.normal(0, curl) * _T[:, 0] ** 2
    return start + np.cumsum(_heading(turn), axis=0) * length / len(_T)


def _blob(rng: Generator, centre: np.ndarray, radius: float) -> np.ndarray:
    kind = rng.random()
    angles = np.linspace(0, 2 * np.pi, 160, endpoint=False)
    if kind < 0.2:
        points = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * 0.8
    elif kind < 0.35:
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 9)))
        points = _heading(angles) * rng.uniform(0.5, 1.2, (len(angles), 1))
    else:
        wobble = sum(rng.normal(0, 0.25 / k) * np.cos(k * angles + rng.uniform(0, 7)) for k in range(2, 7))
        scallop = np.abs(np.sin(angles * rng.integers(4, 12))) * rng.uniform(-0.15, 0.15) * (rng.random() < 0.25)
        points = _heading(angles) * (1 + wobble * (kind > 0.5) + scallop)[:, None]
    turn = rng.uniform(0, np.pi) * (rng.random() < 0.7)
    return centre + (points * (radius, radius * rng.uniform(0.35, 1))) @ _heading(np.array([turn, turn + np.pi / 2]))


def _hair(rng: Generator, crown: np.ndarray, size: float, colour: np.ndarray) -> Iterator[_Form]:
    fall, fan = rng.uniform(0, 2 * np.pi), rng.uniform(0.15, 0.9)
    for _ in range(rng.integers(5, 18)):
        turn = rng.normal(0, fan)
        root = crown + _heading(fall + np.pi / 2) * turn * size * 0.4
        spine = _arc(rng, root, fall + turn, size * rng.uniform(1, 3), 0.45)
        side = np.gradient(spine, axis=0)[:, ::-1] * (1, -1)
        side *= (1 - _T**2) * (0.5 + _T) * rng.uniform(5, 8 + size / 5) / np.hypot(*side.T)[:, None]
        strands = [(spine + side * rng.uniform(-0.4, 0.4))[rng.integers(8) : rng.integers(12, 19)]]
        outline = np.concatenate([spine + side, (spine - side)[::-1]])
        yield _Form(outline, colour * rng.choice([1, 1, 0.85, 0.6]), False, strands * int(rng.random() < 0.5))


def _eye(rng: Generator, centre: np.ndarray, radius: float, iris: np.ndarray) -> Iterator[_Form]:
    """A cartoon eye: white, iris, pupil, glint and a heavy upper lash."""
    ring, white = _heading(np.linspace(0, 2 * np.pi, 60, endpoint=False)), np.full(3, rng.uniform(225, 255))
    tall = rng.uniform(0.6, 1.1)
    yield _Form(centre + ring * (radius, radius * tall), white)
    size = np.array([rng.uniform(0.45, 0.7), 0.95 * tall]) * radius
    yield _Form(centre + ring * size, iris * rng.uniform(0.4, 1))
    yield _Form(centre + ring * size * rng.uniform(0.35, 0.7), np.zeros(3), solid=True)
    yield _Form(centre + (ring * rng.uniform(0.2, 0.35) + rng.uniform(-0.5, 0.5, 2)) * size[0], white)
    lid = _heading(np.linspace(-3, -0.1, 30)) * (radius * 1.05, radius * tall)
    yield _Form(centre + np.concatenate([lid, lid[::-1] * (1.1, rng.uniform(1.25, 1.5))]), np.zeros(3), solid=True)


def _forms(rng: Generator, shape: tuple[int, int]) -> Iterator[_Form]:
    count = int(paint.log_uniform(rng, 2, 26))
    radii = np.sort([paint.log_uniform(rng, 12, 170) for _ in range(count)])[::-1]
    for radius, colour in zip(radii, paint.colours(rng, count), strict=True):
        centre = rng.uniform(0.08, 0.92, 2) * shape[::-1]
        if rng.random() < 0.27:
            shade = colour if rng.random() < 0.7 else colour * 0.1 + rng.uniform(0, 45)
            yield from _hair(rng, centre, max(radius, 30), shade)
            continue
        if radius < 45 and rng.random() < 0.3:
            yield from _eye(rng, centre, radius * 0.8, colour)
            continue
        angle, marks = rng.uniform(0, 7), []
        if rng.random() < 0.1:
            gap = paint.log_uniform(rng, 3.5, 16)
            ruled = centre + _heading(angle) * radius * np.array([[-0.6], [0.6]])
            marks = [ruled + _heading(angle + np.pi / 2) * gap * k for k in range(-5, 6)]
        elif rng.random() < 0.5:
            starts = centre + rng.normal(0, radius / 3, (rng.integers(1, 5), 2))
            marks = [_arc(rng, start, angle + rng.normal(0, 0.5), radius * rng.uniform(0.3, 1.2)) for start in starts]
        yield _Form(_blob(rng, centre, radius), colour, True, marks)


def scene(rng: Generator, shape: tuple[int, int]) -> Sheet:
    """A sheet whose picture holds the flat colours alone."""
    picture = paint.flat(paint.colours(rng, 1)[0] if rng.random() < 0.7 else np.full(3, 255), shape)
    top = np.zeros(shape, np.uint16)
    pen = paint.log_uniform(rng, 0.7, 2.6) if rng.random() < 0.8 else rng.uniform(2.5, 9)
    swell = rng.uniform(0, 0.35)
    layers, is_solid = [], [0]
    for depth, form in enumerate(_forms(rng, shape), start=1):
        corners = [np.rint(form.outline * 16).astype(np.int32)]
        cv2.fillPoly(picture, corners, form.colour.tolist(), cv2.LINE_8, 4)
        cv2.fillPoly(top, corners, depth, cv2.LINE_8, 4)
        outline = st.along(form.outline, pen * np.exp(rng.normal(0, swell, 9)), 1, 0, form.closed)
        taper = pen * np.array([0.5, 0.8, 0.8, 0.5])
        marks = [st.along(mark, taper, 1, rng.uniform(0.15, 0.35)) for mark in form.marks]
        is_solid.append(255 * form.solid)
        layers.append(np.concatenate([outline, *marks]))
    strokes = st.within(np.concatenate([s[st.under(s, top) <= depth] for depth, s in enumerate(layers, 1)]), shape)
    ink = to_bytes(st.inked(strokes, shape))
    figure = (top > 0).view(np.uint8) * 255
    return Sheet(picture, strokes, ink, np.array(is_solid, np.uint8)[top], figure, ~figure, np.zeros_like(figure))


def ruled(rng: Generator, shape: tuple[int, int]) -> Sheet:
    """Fields of close straight lines on a plain ground. They are strokes, however much they look like texture."""
    fields, taken = [], np.zeros(shape, np.uint8)
    for _ in range(rng.integers(1, 3)):
        angle = rng.uniform(0, np.pi) if rng.random() < 0.5 else rng.integers(2) * np.pi / 2
        pitch, centre = paint.log_uniform(rng, 4.5, 16), np.rint(rng.uniform(0.25, 0.75, 2) * shape[::-1])
        pitch, (length, breadth) = round(pitch) if rng.random() < 0.5 else pitch, rng.uniform(50, 260, 2)
        line, pen = centre + _heading(angle) * length * np.array([[-1], [1]]), rng.uniform(0.8, min(3, pitch / 3))
        offsets = np.arange(-breadth, breadth, pitch)[:, None] * _heading(angle + np.pi / 2)
        field = np.concatenate([st.along(line + offset, pen, 1, 0.1) for offset in offsets])
        fields.append(st.within(field[st.under(field, taken) == 0], shape))
        cv2.fillPoly(taken, [np.vstack([line + offsets[0], (line + offsets[-1])[::-1]]).astype(np.int32)], 1)
    strokes, blank = np.concatenate(fields), np.zeros(shape, np.uint8)
    ground = paint.flat(paint.colours(rng, 1)[0] * 0.4 + 153, shape)
    ink = st.inked(strokes, shape)
    picture = paint.over(paint.flat(rng.uniform(0, 70, 3), shape), ink, ground)
    return Sheet(picture, strokes, to_bytes(ink), blank, ~blank, blank, blank)


def lettering(rng: Generator) -> Sheet:
    """A page of random words in boxes."""
    page = Image.new("L", (1024, 1024))
    pen, y = ImageDraw.Draw(page), 20
    size = paint.log_uniform(rng, 22, 80)
    font, weight = ImageFont.load_default(size), int(rng.random() < 0.4)
    letters = list("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!?.,        ")
    while y < 900:
        words = "\n".join("".join(rng.choice(letters, rng.integers(6, 28))) for _ in range(rng.integers(1, 4)))
        corner = (int(rng.integers(30, 400)), y + 20)
        left, top, right, bottom = pen.multiline_textbbox(corner, words, font)
        pen.multiline_text(corner, words, 255, font, stroke_width=weight)
        pen.rounded_rectangle((left - 24, top - 20, right + 24, bottom + 20), 20, outline=255, width=int(size / 12) + 1)
        y = int(bottom) + 70
    ink = np.asarray(page.reduce(2), np.float32) / 255
    return dissect(np.full((*ink.shape, 3), 255, np.uint8), ink)
