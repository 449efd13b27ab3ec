"""Filters that know a square lattice of dots. Its `step` leads from a dot to a neighbour, as x + iy."""

from functools import reduce

import cv2
import numpy as np


def _shifted(image: np.ndarray, by: complex) -> np.ndarray:
    """Beyond the frame there is paper, so that only dots inside it explain others."""
    affine = np.array([[1, 0, by.real], [0, 1, by.imag]])
    return cv2.warpAffine(image, affine, image.shape[1::-1], borderValue=(255,) * 4)


def repeating_marks(image: np.ndarray, step: complex) -> np.ndarray:
    """The image without whatever dark marks do not repeat with the lattice: a closing by one cell's corners."""
    corners = (step, 1j * step, step + 1j * step)
    lightest = reduce(cv2.max, (_shifted(image, -corner) for corner in corners), image)
    return reduce(cv2.min, (_shifted(lightest, corner) for corner in corners), lightest)


def waves(dark: np.ndarray, step: complex) -> tuple[np.ndarray, np.ndarray]:
    """The amplitude of the weaker of the lattice's two waves, at two points a pitch, and each pixel's place in a cell.

    The place is 2 on a dot's centre, 0 where dots first touch, and -2 on the last of the paper to be covered.
    """
    small = tuple(round(side / max(2, abs(step) / 2)) for side in dark.shape[::-1])
    plane = dark.astype(np.float32)
    plane -= cv2.blur(plane, (round(abs(step)) | 1,) * 2)
    amplitudes, place = [], np.zeros_like(plane)
    for wave in (2 * np.pi / step.conjugate(), 2j * np.pi / step.conjugate()):
        across = np.exp(1j * wave.real * np.arange(dark.shape[1])).astype(np.complex64)
        carrier = across * np.exp(1j * wave.imag * np.arange(len(dark))).astype(np.complex64)[:, None]
        turned = (plane * carrier).view(np.float32).reshape(*plane.shape, 2)
        near = cv2.GaussianBlur(cv2.resize(turned, small, interpolation=cv2.INTER_AREA), (0, 0), 1.6)
        amplitudes.append(np.hypot(near[..., 0], near[..., 1]))
        far = cv2.blur(near, (11, 11))
        phase = cv2.resize(far / (np.hypot(far[..., :1], far[..., 1:]) + 1e-6), dark.shape[::-1])
        place += phase[..., 0] * carrier.real + phase[..., 1] * carrier.imag
    return np.minimum(*amplitudes), place


def cell_means(image: np.ndarray, step: complex, blur: float) -> np.ndarray:
    """The mean over one cell of the lattice, which makes an even screen flat, blurred by a share of the pitch."""
    half = int(abs(step) * 0.71) + 1
    offsets = (np.arange(-half, half + 1) + 1j * np.arange(-half, half + 1)[:, None]) / step
    cell = np.prod(
        [np.clip((0.5 - abs(each)) * abs(step) + 0.5, 0, 1) for each in (offsets.real, offsets.imag)], axis=0
    )
    return cv2.GaussianBlur(cv2.filter2D(image, -1, cell / cell.sum()), (0, 0), blur * abs(step))
