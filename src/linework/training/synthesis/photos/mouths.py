"""Finds the lips of a smile, which have no landmarks, from the same person's lips at rest."""

import cv2
import numpy as np

_T = np.linspace(0, 1, 40)
_THINNEST_OPENING = 3.5


def _corner(light: np.ndarray, guess: np.ndarray, outwards: int) -> np.ndarray:
    """The darkest spot near the guess, and the outermost of those."""
    x, y = np.rint(guess).astype(int)
    aside, below = np.meshgrid(np.arange(-7, 8), np.arange(-6, 7))
    window = light[y + below, x + aside] - 2 * outwards * aside + 0.07 * (aside**2 + below**2)
    return np.array([x + aside.flat[window.argmin()], y + below.flat[window.argmin()]], np.float32)


def _under(plane: np.ndarray, arcs: np.ndarray) -> np.ndarray:
    """The plane's sum along each of (N, points, 2) arcs."""
    return cv2.remap(plane, arcs.astype(np.float32), None, cv2.INTER_LINEAR).sum(axis=1)


def _thickness(marks: np.ndarray, outer: list[int], inner: list[int]) -> np.ndarray:
    return np.interp(_T, np.linspace(0, 1, 7), np.pad(marks[outer, 1] - marks[inner, 1], 1))


def smile(photo: np.ndarray, marks: np.ndarray, at_rest: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Paths of the lips' two outer edges, and of their inner ones: two, or one if the mouth is shut.

    `marks` are roughly where the landmarks `at_rest` lie in this photo.
    """
    light, red, _ = cv2.split(cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_RGB2Lab).astype(np.float32), (0, 0), 0.8))
    left, right = _corner(light, marks[87], -1), _corner(light, marks[93], 1)
    chord = left + _T[:, None] * (right - left)
    x, y = np.rint((left + right) / 2).astype(int)
    usual_light, usual_red = (np.median(plane[y - 14 : y + 22, x - 24 : x + 24]) for plane in (light, red - 128))
    # Teeth and throat are less red, or much darker, than lips and skin.
    toothy = 0.7 - (red - 128) / max(usual_red, 9) - (0.8 - light / usual_light).clip(0) * 0.5
    opening = np.maximum(toothy, 2 * (0.62 - light / usual_light)).clip(-0.25, 0.4)
    bows = [sag * (1 - abs(2 * _T - 1) ** power) for sag in np.arange(-10, 26, 0.5) for power in (1.6, 2.1, 2.8)]
    arcs = chord + np.array(bows)[..., None] * (0, 1)
    above = _under(np.cumsum(opening, axis=0, dtype=np.float32) - opening / 2, arcs)
    seam = _under(cv2.GaussianBlur(light, (0, 0), 2.5) - light, arcs) / usual_light
    gap = arcs[None, :, 20, 1] - arcs[:, None, 20, 1]
    scores = np.where(gap >= 0, above[None] - above[:, None] + 1.5 * (seam[None] + seam[:, None]), -np.inf)
    top, bottom = np.unravel_index(scores.argmax(), gap.shape)
    inner = [arcs[top], arcs[bottom]] if gap[top, bottom] > _THINNEST_OPENING else [arcs[seam.argmax()]]

    rise = cv2.Sobel(cv2.GaussianBlur(red, (0, 0), 1), -1, 0, 1)
    upper, lower = _thickness(at_rest, [88, 89, 90, 91, 92], [94, 95, 96, 97, 98]), 1 - abs(2 * _T - 1) ** 2.1
    lower *= at_rest[106, 1] - at_rest[101, 1]
    outer = []
    for edge, thickness, sign in ((inner[0], upper, 1), (inner[-1], lower, -1)):  # a smile stretches the lips thinner
        tries = edge + np.outer(np.linspace(0.55, 1.1, 12), thickness)[..., None] * (0, 1)
        outer.append(tries[(sign * _under(rise, tries)).argmax()])
    return outer, inner
