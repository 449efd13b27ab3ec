"""Paints random faces in the manner of anime and comics, with masks of their lash lines and irises."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from linework.training.synthesis import paint

Place = Callable[[np.ndarray], np.ndarray]  # from points x + iy of a part, to pixels
_ROUND = np.exp(1j * np.linspace(0, 2 * np.pi, 28))
_ALONG = np.linspace(0, 1, 18)
_LASH, _IRIS, _NEITHER = (255, 0), (0, 255), (0, 0)


@dataclass(frozen=True)
class _Canvas:
    picture: np.ndarray  # (H, W, 3) uint8
    labels: np.ndarray  # (H, W, 2) uint8

    def fill(self, points: np.ndarray, colour: np.ndarray, label: tuple[int, int] = _NEITHER) -> None:
        polygon = [np.rint(np.column_stack([points.real, points.imag]) * 8).astype(np.int32)]
        cv2.fillPoly(self.picture, polygon, np.clip(colour, 0, 255).tolist(), shift=3)
        cv2.fillPoly(self.labels, polygon, label, shift=3)

    def stroke(
        self, path: np.ndarray, width: np.ndarray | float, colour: np.ndarray, label: tuple[int, int] = _NEITHER
    ) -> None:
        heading = np.gradient(path)
        side = 0.5j * heading / (abs(heading) + 1e-6) * np.maximum(width - 1, 0)
        self.fill(np.concatenate([path + side, (path - side)[::-1]]), colour, label)


def _oval(centre: complex, x: float, y: float) -> np.ndarray:
    return centre + _ROUND.real * x + 1j * _ROUND.imag * y


def _arc(start: complex, end: complex, bulge: float) -> np.ndarray:
    return start + (end - start) * (_ALONG + 4j * bulge * _ALONG * (1 - _ALONG))


def _iris(rng: Generator, canvas: _Canvas, place: Place, height: float, gaze: float) -> None:
    x = rng.uniform(0.2, 0.37) if rng.random() < 0.8 else rng.uniform(0.09, 0.2)
    y, centre = max(x, min(x * rng.uniform(1, 1.7), 0.62 * height)), gaze + 1j * rng.uniform(-0.12, 0.03)
    colour = paint.colours(rng, 1)[0] * 0.4 + rng.uniform(0, 1, 3) ** 2 * rng.uniform(30, 190)
    shade, glow = rng.uniform(0.1, 0.8), rng.uniform(0, 70)
    canvas.fill(place(_oval(centre, x, y)), colour * rng.uniform(0.1, 0.7), _IRIS)
    for step in np.linspace(0, 1, rng.integers(2, 7)):  # lighter towards the bottom
        band = _oval(centre + 0.55j * y * step, x * (0.88 - 0.25 * step), y * (0.9 - 0.56 * step))
        canvas.fill(place(band), colour * (shade + (1 - shade) * step) + glow * step**2, _IRIS)
    pupil = rng.uniform(0.1, 0.6)
    canvas.fill(place(_oval(centre - 0.05j * y, x * pupil, y * pupil)), colour * rng.uniform(0, 0.4), _IRIS)
    for _ in range(rng.choice(4, p=(0.12, 0.38, 0.3, 0.2))):
        spot = centre + x * rng.uniform(-0.8, 0.8) + 1j * y * rng.uniform(-0.7, 0.5)
        canvas.fill(place(_oval(spot, *x * rng.uniform(0.1, 0.42, 2))), np.full(3, rng.uniform(215, 270)), _IRIS)


def _eye(rng: Generator, canvas: _Canvas, place: Place, gaze: float, skin: np.ndarray, ink: np.ndarray) -> None:
    """One unit wide, with its outer corner towards +x."""
    unit, height, slant = abs(np.diff(place(np.array([0, 1j])))[0]), rng.uniform(0.32, 1.05), rng.normal(-0.06, 0.13)
    x, corners = _ALONG - 0.5, rng.uniform(-0.3, 0.1) * height
    arch = np.sin(np.pi * _ALONG ** rng.uniform(0.75, 1.4)).clip(0) ** rng.uniform(0.55, 1)
    upper = x + 1j * (corners + slant * x - (height / 2 + corners) * arch)
    lower = x + 1j * (corners + slant * x + (height / 2 - corners) * (1 - 4 * x**2) ** rng.uniform(0.3, 0.8))
    if rng.random() < 0.93:  # or it is closed
        ball, white = _Canvas(canvas.picture.copy(), canvas.labels.copy()), rng.uniform(225, 262) + rng.normal(0, 4, 3)
        opening = place(np.concatenate([upper, lower[::-1]]))
        ball.fill(opening, white if rng.random() < 0.85 else skin)
        ball.stroke(place(upper), unit * rng.uniform(0, 0.45), white * rng.uniform(0.65, 0.95))
        _iris(rng, ball, place, height, gaze)
        inside = np.zeros(canvas.labels.shape[:2], np.uint8)
        cv2.fillPoly(inside, [np.column_stack([opening.real, opening.imag]).round().astype(np.int32)], 255)
        cv2.copyTo(ball.picture, inside, canvas.picture)
        cv2.copyTo(ball.labels, inside, canvas.labels)
        lid = place(lower[rng.integers(0, 8) : rng.integers(12, 19)])
        canvas.stroke(lid, unit * rng.uniform(0.01, 0.05), skin + (ink - skin) * rng.uniform(0.3, 1))
    weight = unit * rng.uniform(0.06, 0.22)
    swell = np.sin(np.pi * (0.04 + 0.9 * _ALONG ** rng.uniform(1, 2))) ** rng.uniform(0.4, 1)
    canvas.stroke(place(upper * (1 + rng.uniform(0, 0.15))), weight * swell, ink, _LASH)
    if rng.random() < 0.6:
        canvas.stroke(place(lower[: -rng.integers(3, 6) : -1]), 0.6 * weight * rng.uniform(0.5, 1), ink, _LASH)
    for root in rng.choice(upper[5:], rng.choice([0, 0, 1, 2, 3, 5])):
        tip = root + rng.uniform(0.1, 0.25) * np.exp(1j * (2 * root.real - 1.3))
        canvas.stroke(place(_arc(root, tip, -0.1)), 0.7 * weight * (1 - _ALONG), ink, _LASH)
    if rng.random() < 0.6:  # the fold of the lid
        canvas.stroke(
            place(upper[2 : rng.integers(9, 17)] - 1j * rng.uniform(0.15, 0.3)), unit * 0.025, (ink + skin) / 2
        )
    brow = _arc(-0.5 + 1j * rng.normal(0, 0.15), 0.6, -rng.uniform(0, 0.15)) - 1j * (
        height / 2 + rng.uniform(0.25, 0.7)
    )
    canvas.stroke(place(brow), unit * rng.uniform(0.03, 0.14) * swell, ink + rng.uniform(0, 50))
    if rng.random() < 0.1:  # glasses
        canvas.stroke(
            place(_oval(0, 0.8, rng.uniform(0.5, 0.8))), unit * rng.uniform(0.03, 0.1), paint.colours(rng, 1)[0] / 2
        )


def _locks(rng: Generator, canvas: _Canvas, place: Place, hair: np.ndarray, line: np.ndarray, fringe: bool) -> None:
    unit, reach = abs(np.diff(place(np.array([0, 1])))[0]), rng.uniform(-1.2, 0)
    for _ in range(rng.integers(5, 18)):
        x = rng.uniform(-1.8, 1.8) if fringe else rng.choice([-1, 1]) * rng.uniform(1.6, 3.2)
        end = rng.normal(reach, 0.35) if fringe else rng.uniform(0, 5)
        path = place(_arc(0.6 * x - 3.2j, x + rng.normal(0, 0.2) + 1j * end, rng.normal(-0.04 * x, 0.04)))
        width = unit * rng.uniform(0.1, 0.9) * (1 - _ALONG**2.5)
        canvas.stroke(path, width + max(2, unit * 0.05), line)
        canvas.stroke(path[:-1], width[:-1], hair * rng.uniform(0.75, 1.15))


def face(rng: Generator, picture: np.ndarray, eye_width: float) -> tuple[np.ndarray, np.ndarray]:
    """The uint8 picture with a face on it, and (H, W, 2) uint8 masks of the lash lines and the irises."""
    large = cv2.resize(picture, None, fx=2, fy=2)
    canvas, unit = _Canvas(large, np.zeros((*large.shape[:2], 2), np.uint8)), 2 * eye_width
    turn, spacing, aside = unit * np.exp(1j * rng.normal(0, 0.25)), rng.uniform(0.85, 1.25), rng.normal(0, 0.25)
    centre = complex(*rng.uniform(0.25, 0.75, 2) * large.shape[1::-1]) + turn * rng.uniform(-1, 1)

    if rng.random() < 0.15:  # the hair beside the face
        centre -= turn * complex(rng.choice([-2.7, 2.7]), rng.uniform(0, 4))

    def place(points: np.ndarray) -> np.ndarray:
        return centre + points * turn

    skin = np.array([255, 226, 205]) + rng.uniform(-1, 1) * np.array([0, 18, 30])
    if (kind := rng.random()) < 0.25:
        skin *= rng.uniform(0.35, 1) ** np.array([0.8, 1.05, 1.25])
    elif kind < 0.32:
        skin = paint.colours(rng, 1)[0] / 2 + 120
    hair, ink = paint.colours(rng, 1)[0], rng.uniform(0, 1, 3) * (1, 0.5, 0.7) * rng.uniform(0, 130)
    line = ink if rng.random() < 0.5 else hair * rng.uniform(0.4, 1)
    if rng.random() < 0.8:
        canvas.fill(place(_oval(-0.5j, *rng.uniform(2.3, 3.3, 2))), hair * 0.8)
    jaw = _oval(0, spacing + rng.uniform(0.7, 1.1), rng.uniform(2, 2.9))
    canvas.fill(place(jaw), skin)
    canvas.stroke(place(jaw), unit * rng.uniform(0, 0.06), ink)
    canvas.fill(place(_oval(-1.7j, 2, rng.uniform(0.3, 2))), skin * (0.92, 0.82, 0.82))  # the fringe's shadow
    seed, gaze = rng.integers(2**32), rng.normal(0, 0.09)
    for side in (-1, 1):
        squeeze = np.clip(1 - 0.8 * side * aside, 0.5, 1.1)

        def on_eye(points: np.ndarray, side: int = side, squeeze: float = squeeze) -> np.ndarray:
            return place(aside + side * squeeze * (spacing + points.real) + 1j * points.imag)

        canvas.fill(on_eye(_oval(0.2 + 0.9j, 0.5, 0.25)), skin * (1, *[rng.uniform(0.85, 1)] * 2))
        _eye(np.random.default_rng(seed), canvas, on_eye, side * gaze, skin, ink)
    canvas.stroke(place(_arc(aside + 0.7j, aside + 1j, 0.3)), unit * 0.04, (ink + skin) / 2)
    middle, half = aside + 1j * rng.uniform(1.4, 1.8), rng.uniform(0.15, 0.7)
    mouth = _arc(middle - half, middle + half, rng.normal(0.1, 0.1))
    if rng.random() < 0.5:
        gape = np.concatenate([mouth, _arc(mouth[-1], mouth[0], -rng.uniform(0.2, 0.8))])
        canvas.fill(place(gape), np.array([200, 80, 90]) * rng.uniform(0.2, 1.2))
        canvas.stroke(place(mouth + 0.06j), unit * rng.uniform(0, 0.2), np.full(3, 250))
    canvas.stroke(place(mouth), unit * rng.uniform(0.02, 0.08), ink)
    for fringe in (False, True)[: 1 + (rng.random() < 0.85)]:
        _locks(rng, canvas, place, hair, line, fringe)
    small, labels = (
        cv2.resize(each, picture.shape[1::-1], interpolation=cv2.INTER_AREA) for each in (large, canvas.labels)
    )
    return small, labels
