"""Turns screentone and halftone back into flat greys, and keeps the solid lines that run through them.

A dark pixel belongs to the screen if it is a corner of a cell of the lattice whose other corners are as dark. What is
dark besides is line. A line cannot be seen where it crosses a dot, so it is carried across from both sides.
"""

from functools import partial
from itertools import product

import cv2
import numpy as np

from linework.imaging.components import disc, hysteresis
from linework.imaging.tones.lattices import Lattice, find_screens
from linework.imaging.tones.periodic import cell_means, repeating_marks, waves
from linework.runtime.tiling import GRID, tiled

_DIRECTIONS = 16  # in which a line may be carried across a dot
_TILE = 1024
_WAVE = 3  # grey levels: the least amplitude of each of a screen's two waves
_SOLIDITY = (0.55, 0.72)  # marks in the holes, against marks between the dots: of a photo, and of line art
_STEP = 36  # grey levels between two tones, from which their edge is sharp
# By a screen's density, the place in a cell beyond which its dots do not reach.
_DOT_EDGES = np.interp(np.arange(256), (20, 46, 128, 209, 255), (2.1, 0.9, -0.25, -1, -1.5)).astype(np.float32)
_FAINTEST = 30  # the darkness of the smallest dot
_PURITY = 0.03  # the least share of the variance that one of its waves holds
_LEAST_CELLS = 4  # in a patch of screen


def _screened(amplitude: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """Uint8 coverage of the parts of a plane that hold the screen, with room for its outermost dots."""
    levels, small = plane.astype(np.float32), amplitude.shape[::-1]
    mean, square = (cv2.resize(each, small, interpolation=cv2.INTER_AREA) for each in (levels, levels**2))
    variance = cv2.GaussianBlur(square, (0, 0), 1.6) - cv2.GaussianBlur(mean, (0, 0), 1.6) ** 2
    # Lettering and crowded strokes have the screen's waves too, but among many others.
    is_pure = cv2.erode((amplitude**2 > _PURITY * variance).view(np.uint8), disc(3))
    found = hysteresis(cv2.compare(amplitude, _WAVE, cv2.CMP_GT), is_pure, 4 * _LEAST_CELLS)
    found = cv2.morphologyEx(cv2.dilate(found, disc(5)), cv2.MORPH_CLOSE, disc(11))
    return cv2.resize(cv2.blur(found, (3, 3)), plane.shape[::-1])


def _solidity(seen: np.ndarray, screen: np.ndarray, place: np.ndarray, pitch: float) -> np.ndarray:
    """Float32, 1 where the marks around are solid lines, and 0 where they are the detail of a halftoned photo.

    Detail only swells and joins the dots, while a line crosses the paper between them just as often.
    """
    small = tuple(max(1, round(side / pitch / 4)) for side in seen.shape[::-1])

    def broad(plane: np.ndarray) -> np.ndarray:
        means = cv2.resize(plane.astype(np.float32), small, interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(means, (0, 0), 2.5) + means.mean() / 2

    zones = ((screen < 100) & zone for zone in (place < -1.3, abs(place) < 0.5))
    holes, between = (broad(zone & (seen > 110)) / (broad(zone) + 0.01) + 0.001 for zone in zones)
    return cv2.resize(np.interp(holes / between, _SOLIDITY, (0, 1)).astype(np.float32), seen.shape[::-1])


def _segment(length: float, angle: float) -> np.ndarray:
    half = int(length / 2) + 1
    end = length / 2 * np.exp(1j * angle)
    points = np.linspace(-end, end, 2 * int(max(abs(end.real), abs(end.imag)) + 0.5) + 1)
    kernel = np.zeros((2 * half + 1,) * 2, np.uint8)
    kernel[np.rint(points.imag).astype(int) + half, np.rint(points.real).astype(int) + half] = 1
    return kernel


def _lines(dark: np.ndarray, seen: np.ndarray, pitch: float, reach: float) -> np.ndarray:
    """Uint8 coverage of the lines, from the parts that are seen, carried across up to `reach` pitches of dark page."""
    lines = seen = seen & cv2.dilate(hysteresis(cv2.compare(seen, 45, cv2.CMP_GT), seen, 120, above=60), None)
    for angle in np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS:
        segment = _segment(reach * pitch + 2, angle)
        unbroken = cv2.morphologyEx(dark, cv2.MORPH_OPEN, segment)
        bridged = cv2.morphologyEx(cv2.min(seen, unbroken), cv2.MORPH_CLOSE, segment)
        lines = cv2.max(lines, cv2.min(unbroken, cv2.convertScaleAbs(bridged, alpha=1.4)))
    return lines & cv2.dilate(hysteresis(cv2.compare(lines, 45, cv2.CMP_GT), lines, 130 * pitch, above=45), None)


def _tones(image: np.ndarray, hidden: np.ndarray, step: complex) -> np.ndarray:
    """An (H, W, 3) screen as flat tones with sharp edges, leaving out the pixels of a uint8 mask."""
    total = cv2.max(cell_means(~hidden, step, 0.35), 1)
    flat = cv2.divide(cell_means(image & ~hidden[..., None], step, 0.35), cv2.merge([total] * 3), scale=255)
    # Averaging makes a ramp of the edge between two tones. Each pixel of a steep ramp goes to its nearer end.
    reach = np.ones((2 * round(0.7 * abs(step)) + 1,) * 2, np.uint8)
    low, high = cv2.erode(flat, reach), cv2.dilate(flat, reach)
    steep = cv2.addWeighted(flat, 4, cv2.addWeighted(low, 0.5, high, 0.5, 0), -3, 0)
    return cv2.copyTo(cv2.min(cv2.max(steep, low), high), cv2.compare(_brightest(high - low), _STEP, cv2.CMP_GT), flat)


def _halftone(image: np.ndarray, step: complex, blur: float) -> np.ndarray:
    """A screened photo or painting without its dots. If it has outlines, they are made dark and narrow again."""
    smooth = cell_means(image, step, blur)
    grey = cv2.cvtColor(smooth, cv2.COLOR_RGB2GRAY)
    # A photo has as many light details as dark ones, and outlines are all dark.
    cubes = (cv2.medianBlur(grey, 2 * round(1.5 * abs(step)) + 1) - grey.astype(np.float32)) ** 3
    outlined = np.interp(cubes.sum() / (abs(cubes).sum() + 1), (0.1, 0.35), (0, 1))
    ridges = cv2.GaussianBlur(
        cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, disc(1.5 * abs(step))), (0, 0), 0.15 * abs(step)
    )
    noise = 2 * np.median(ridges) + 3
    crests = cv2.compare(ridges, cv2.convertScaleAbs(cv2.dilate(ridges, disc(0.6 * abs(step))), alpha=0.68), cv2.CMP_GT)
    crests = hysteresis(crests & cv2.compare(ridges, noise, cv2.CMP_GT), ridges, 40 * abs(step), round(noise))
    lines = cv2.GaussianBlur(cv2.convertScaleAbs(ridges, alpha=6 * outlined) & crests, (0, 0), 0.7)
    sharp = cv2.addWeighted(smooth, 1.5, cv2.GaussianBlur(smooth, (0, 0), 0.6 * abs(step)), -0.5, 0)
    return cv2.multiply(sharp, cv2.merge([~lines] * 3), scale=1 / 255)


def _mixed(over: np.ndarray, under: np.ndarray, share: np.ndarray) -> np.ndarray:
    return cv2.blendLinear(over, under, share, 1 - share)


def _brightest(colour: np.ndarray) -> np.ndarray:
    """The black plate of a print, since each coloured ink lets one channel through."""
    return np.maximum.reduce(cv2.split(colour))


def _without_screen(colour: np.ndarray, lattice: Lattice, plates: list[Lattice], keep_tones: bool) -> np.ndarray:
    """A colour print has other `plates`: screens of the same pitch, at other angles."""
    step, pitch, gain = lattice.step, lattice.pitch, 255 / (lattice.paper - lattice.ink)
    if min(colour.shape[:2]) < 2 * pitch:
        return colour
    grey = _brightest(colour) if plates else cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    dark = cv2.addWeighted(grey, -gain, grey, 0, gain * lattice.paper)
    solid = cv2.morphologyEx(cv2.compare(dark, 215, cv2.CMP_GT), cv2.MORPH_OPEN, disc(1.3 * pitch + 1))
    solid, smooth = cv2.dilate(solid, None), cv2.GaussianBlur(dark, (0, 0), 0.55)
    screen = ~repeating_marks(~smooth | solid, step)
    if not plates and screen.max() < _FAINTEST:
        return colour
    amplitude, place = waves(dark, step)
    screened = _screened(amplitude, dark)
    for plane, each in product(cv2.split(colour) if plates else (), plates):
        screened |= _screened(waves(plane, each.step)[0], plane)
    if not screened.any():
        return colour

    # Dots differ a little from each other, so their rims prove nothing.
    rims = cv2.addWeighted(screen, 0.7, cv2.dilate(screen, disc(3)), 0.3, 12)
    seen = cv2.divide(cv2.subtract(smooth, rims), cv2.max(~rims, 120), scale=255) & ~solid
    solidity = _solidity(seen, screen, place, pitch)
    # Nor does the place where dots nearly touch, or a dot just beyond the last whole cell of a tone.
    density = cv2.dilate(cell_means(screen, step, 0.3), np.ones((round(pitch) | 1,) * 2, np.uint8))
    seen *= (place < cv2.LUT(density, _DOT_EDGES)) | (cv2.resize(amplitude, dark.shape[::-1]) < 4 * _WAVE)
    lines = _lines(smooth, seen, pitch, 1.25)
    # A dark screen hides more of a line.
    if (is_dark := cv2.compare(cv2.blur(screen, (round(2 * pitch),) * 2), 150, cv2.CMP_GT)).any():
        lines |= _lines(smooth, seen, pitch, 2.4) & is_dark
    lines = cv2.max(cv2.min(cv2.convertScaleAbs(lines, alpha=1.5), dark), dark & solid)

    under = cv2.dilate(cv2.compare(lines, 50, cv2.CMP_GT), None)
    if not keep_tones:
        flat = np.full_like(colour, np.percentile(colour[::3, ::3], 98, axis=(0, 1)))
    elif plates:
        flat = _tones(colour, under | solid, step)
    else:  # under a line, the screen is taken from the dots around it
        flat = _tones(cv2.copyTo(repeating_marks(colour | solid[..., None], step), under, colour.copy()), solid, step)
    drawn = _mixed(np.full_like(colour, round(lattice.ink)), flat, lines / np.float32(255))
    if solidity.min() < 1:
        drawn = _mixed(drawn, _halftone(colour, step, 0.33 if plates else max(0.18, 1.5 / pitch)), solidity)
    return _mixed(drawn, colour, screened / np.float32(255))


def descreened(colour: np.ndarray, keep_tones: bool = True) -> np.ndarray:
    """An (H, W, 3) uint8 picture with its screens as flat tones, or as paper. One without any is returned as it is."""
    if not (lattices := find_screens(cv2.extractChannel(colour, 1))):
        return colour
    plates: list[Lattice] = []
    if np.mean(np.ptp(colour[::5, ::5], axis=2) > 70) > 0.02:
        black = find_screens(_brightest(colour))
        for each in (*lattices, *find_screens(colour[..., 0].copy()), *find_screens(colour[..., 2].copy())):
            if not any(each.is_like(other) for other in black + plates):
                plates.append(each)
        lattices = (black or plates)[:1] if plates else lattices

    def planes(lattice: Lattice, windows: list[np.ndarray], top: int, left: int) -> list[np.ndarray]:
        return cv2.split(_without_screen(windows[0], lattice, plates, keep_tones))

    for lattice in lattices:
        colour = cv2.merge(tiled(partial(planes, lattice), [colour], _TILE, GRID * int(6 * lattice.pitch / GRID + 1)))
    return colour


def lines_of(ink: np.ndarray) -> np.ndarray:
    """(H, W) uint8 ink, 0 for bare paper, without its screentone."""
    if not has_screentone(ink):
        return ink
    return ~cv2.extractChannel(descreened(cv2.cvtColor(~ink, cv2.COLOR_GRAY2RGB), keep_tones=False), 1)


def has_screentone(ink: np.ndarray) -> bool:
    """Whether (H, W) uint8 ink, 0 for bare paper, holds a dot screen."""
    return bool(find_screens(~ink))
