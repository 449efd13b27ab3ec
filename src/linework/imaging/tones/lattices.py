"""Finds printed dot screens in a picture, from the spectra of a few of its busiest patches.

A screen is a square lattice of dots, as sharp as ink on paper and the same from one patch to the next. Cloth, mesh and
windows in a photo are not that exact, cross-hatching has no dots, and pixel art has all its edges on one grid.
"""

from dataclasses import dataclass

import cv2
import numpy as np

_PATCH = 64
_PITCHES = (2.9, 15.5)  # that a patch can show, in its own pixels
_COARSER = 3  # a large scan is searched again, this many times smaller
_LEAST_CELLS = 60  # along the side of a page. Larger dots than that are a pattern that was drawn
_BUSY = 7  # the least mean difference between neighbouring pixels
_PAPERS, _CONTRASTS = (160, 215), (120, 70)  # from the darkest paper on: the least contrast of its dots
_SHARE = 0.14  # of a patch's variance, that its two strongest waves must hold
_ALIKE = 0.02  # how far two patches of one screen may disagree

_WINDOW = np.outer(*[np.hanning(_PATCH + 1)[:-1]] * 2).astype(np.float32)
_BINS = np.fft.fftfreq(_PATCH, 1 / _PATCH)
_WAVES = _BINS + 1j * _BINS[:, None]  # cycles in a patch, as x + iy
_IN_RANGE = (abs(_WAVES) > _PATCH / _PITCHES[1] - 0.7) & (abs(_WAVES) < _PATCH / _PITCHES[0] + 0.7)
_TURNED = (_WAVES.real % _PATCH * _PATCH + -_WAVES.imag % _PATCH).astype(int).ravel()  # each wave's, a quarter turn on
_PLACES = np.arange(_PATCH) + 1j * np.arange(_PATCH)[:, None]


@dataclass(frozen=True)
class Lattice:
    step: complex  # from a dot to its neighbour, as x + iy. The other neighbours lie at right angles to it
    ink: float  # grey levels
    paper: float

    @property
    def pitch(self) -> float:
        return abs(self.step)

    def is_like(self, other: "Lattice", tolerance: float = _ALIKE) -> bool:
        return abs((self.step / other.step) ** 4 - 1) < 4 * tolerance


def _busy_patches(grey: np.ndarray, most: int) -> np.ndarray:
    """(N, side, side) float32 patches that have edges in all their quarters, spread over the picture."""
    half = _PATCH // 2
    rows, columns = (grey.shape[0] - 1) // half, (grey.shape[1] - 1) // half
    if min(rows, columns) < 2:
        return np.zeros((0, _PATCH, _PATCH), np.float32)
    # Every other row is enough, and a diagonal step crosses the edges of both directions.
    change = cv2.absdiff(
        grey[: rows * half : 2, : columns * half], grey[1 : rows * half + 1 : 2, 1 : columns * half + 1]
    )
    busy = cv2.resize(change, (columns, rows), interpolation=cv2.INTER_AREA) > _BUSY
    corners = np.argwhere(busy[1:, 1:] & busy[1:, :-1] & busy[:-1, 1:] & busy[:-1, :-1]) * half
    corners = corners[np.linspace(0, len(corners) - 1, min(most, len(corners))).astype(int)]
    return np.lib.stride_tricks.sliding_window_view(grey, (_PATCH, _PATCH))[*corners.T].astype(np.float32)


def _peak(power: np.ndarray, near: complex) -> tuple[complex, float]:
    """The centre of the spectrum's peak near a wave, and its power."""
    around = np.ix_(*((round(each) + np.arange(-2, 3)) % _PATCH for each in (near.imag, near.real)))
    total = power[around].sum() + 1e-6
    return (power[around] * _WAVES[around]).sum() / total, total


def _is_cross_hatching(darkness: np.ndarray, wave: complex) -> bool:
    """Whether there is ink halfway between the darkest points, although most of the paper is bare."""
    cosines = []
    for each in (wave, 1j * wave):
        carrier = np.exp(2j * np.pi / _PATCH * (_PLACES * each.conjugate()).real)
        phase = np.angle(((darkness - darkness.mean()) * _WINDOW * carrier.conj()).sum())
        cosines.append((carrier * np.exp(1j * phase)).real)
    between = _WINDOW * (cosines[0] * cosines[1] < -0.6)
    cover = np.average(darkness, weights=_WINDOW)
    return bool(cover < 0.53 and (darkness * between).sum() > (cover + 0.2) * between.sum())


def _lattice_of(patch: np.ndarray) -> Lattice | None:
    spectrum = cv2.dft((patch - cv2.mean(patch)[0]) * _WINDOW, flags=cv2.DFT_COMPLEX_OUTPUT)
    power = cv2.mulSpectrums(spectrum, spectrum, 0, conjB=True)[..., 0].copy()
    strongest = int((power * _IN_RANGE).argmax())
    if (
        16 * power.flat[strongest] < _SHARE * power.sum()
        or power.flat[_TURNED[strongest]] < 0.3 * power.flat[strongest]
    ):
        return None
    wave, first = _peak(power, _WAVES.flat[strongest])
    # Tiny dots have overtones as strong as the screen's own wave.
    for lower in (wave / 2, wave / (1 + 1j)):
        if abs(lower) > _PATCH / _PITCHES[1] and (peak := _peak(power, lower))[1] > 0.6 * first:
            wave, first = peak
            break
    if abs(wave) < _PATCH / _PITCHES[1]:
        return None
    turned, second = _peak(power, 1j * wave)
    if second < 0.5 * first or 2 * (first + second) < _SHARE * power.sum() or abs(turned / wave - 1j) > 1.5 * _ALIKE:
        return None
    wave = (wave - 1j * turned) / 2
    ink, paper = np.percentile(patch, (1.5, 97))
    is_faint = paper - ink < np.interp(paper, _PAPERS, _CONTRASTS, left=np.inf)
    if is_faint or _is_cross_hatching((paper - patch) / (paper - ink), wave):
        return None
    return Lattice(complex(_PATCH / wave.conjugate()), float(ink), float(paper))


def _agreed(found: list[Lattice], least: int) -> list[Lattice]:
    """One lattice for each group of patches that agree, the commonest first."""
    agreed = []
    while found:
        group = max(([other for other in found if other.is_like(each)] for each in found[:40]), key=len)
        if len(group) < least:
            break
        first = group[0].step
        step = first * complex(np.mean([(each.step / first) ** 4 for each in group])) ** 0.25
        agreed.append(Lattice(step, min(each.ink for each in group), np.median([each.paper for each in group]).item()))
        found = [each for each in found if not each.is_like(agreed[-1], 3 * _ALIKE)]
    return agreed


def _is_pixel_art(grey: np.ndarray) -> bool:
    """Whether it is made of blocks, so that many rows and columns repeat the last although the rest are busy."""

    def repeats(plane: np.ndarray) -> bool:
        change = cv2.reduce(cv2.absdiff(plane[1:], plane[:-1]), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        beside = np.maximum(np.roll(change, 1), np.roll(change, -1))
        is_edge = change > 0.25 * np.percentile(change, 98)
        return bool(np.median(beside[is_edge] / change[is_edge]) < 0.004)

    return repeats(grey) and repeats(cv2.transpose(grey))


def _search(grey: np.ndarray, most: int, least: int) -> list[Lattice]:
    found = _agreed([lattice for patch in _busy_patches(grey, most) if (lattice := _lattice_of(patch))], least)
    if (widest := grey.size**0.5 / _LEAST_CELLS) > _PITCHES[1] and min(grey.shape) > _COARSER * _PATCH:
        whole = grey[: len(grey) // _COARSER * _COARSER, : grey.shape[1] // _COARSER * _COARSER]
        small = cv2.resize(whole, None, fx=1 / _COARSER, fy=1 / _COARSER, interpolation=cv2.INTER_AREA)
        for each in _search(small, most // 2, least):
            coarse = Lattice(_COARSER * each.step, each.ink, each.paper)
            if 0.9 * _PITCHES[1] < coarse.pitch < widest:
                # At full size, a coarse screen shows as its own overtones.
                found = [fine for fine in found if not _is_overtone(fine, coarse)] + [coarse]
    return found


def _is_overtone(fine: Lattice, coarse: Lattice) -> bool:
    ratio = coarse.step / fine.step
    return abs(ratio - complex(round(ratio.real), round(ratio.imag))) < 2 * _ALIKE * abs(ratio)


def find_screens(grey: np.ndarray) -> list[Lattice]:
    """The screens in an (H, W) uint8 picture. It takes a quick look, and a thorough one if that finds any."""
    patches = max(8, round(16 * (grey.size / 1e6) ** 0.75))
    if not _search(grey, patches, least=1) or _is_pixel_art(grey):
        return []
    return _search(grey, 15 * patches, least=3)
