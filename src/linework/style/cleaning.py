"""Separates a reference sketch's lines from its paper, however it was scanned, photographed or saved."""

import cv2
import numpy as np

from linework.errors import LineworkError
from linework.imaging.tones.descreening import descreened
from linework.io.reading import Picture

_THUMBNAIL_SIDE = 384  # the side of the copy on which paper and colour are judged
_PENCIL_SHADE = 0.3


def _thumbnail(image: np.ndarray, interpolation: int = cv2.INTER_AREA) -> np.ndarray:
    zoom = min(1, _THUMBNAIL_SIDE / (image.shape[0] * image.shape[1]) ** 0.5)
    size = (max(1, round(image.shape[1] * zoom)), max(1, round(image.shape[0] * zoom)))
    return cv2.resize(image, size, interpolation=interpolation)


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


def _brightest(colour: np.ndarray) -> np.ndarray:
    return np.maximum.reduce(cv2.split(colour))


def dark_on_light(picture: Picture) -> np.ndarray:
    paper = 255
    if picture.alpha is not None and picture.alpha.mean() < 128:
        marks = _brightest(picture.colour)[picture.alpha > picture.alpha.max() // 2]
        paper = 0 if marks.size and np.percentile(marks, 2) > 200 else 255
    colour = picture.on(paper)
    grey = cv2.cvtColor(_thumbnail(colour), cv2.COLOR_RGB2GRAY)
    # Solid blacks may cover more than the paper does, so the thin features decide which colour the lines have.
    lines_are_light = np.mean(grey - cv2.medianBlur(grey, 21).astype(np.float32)) > 0
    return 255 - colour if lines_are_light and np.median(grey) < 128 else colour


def _paper(small: np.ndarray) -> np.ndarray:
    """Float32 colour that the bare sheet would have at each pixel: one tint, under light that may be uneven."""
    level = _brightest(small)
    tint = np.median(small[level >= np.percentile(level, 70)], axis=0).clip(1).astype(np.float32)
    light = cv2.morphologyEx(cv2.blur(_brightest(small / tint), (3, 3)), cv2.MORPH_CLOSE, _square(25))
    bare = (light > 0.33).astype(np.float32)  # anything darker is a solid black
    near, far = ([cv2.blur(plane, (side, side)) for plane in (light * bare, bare)] for side in (11, 151))
    light = (near[0] + 0.01 * far[0] + 1e-5) / (near[1] + 0.01 * far[1] + 1e-5)
    return (light[..., None] * tint).clip(1, 255)


def _kind(marks: np.ndarray) -> tuple[bool, bool]:
    """Whether the ink is coloured, and whether this is a painting.

    marks: (H, W, 3), how much of each colour the ink takes from the paper.
    """
    strength = _brightest(marks)
    if np.ptp(strength) < 0.1:
        return False, False
    hue = marks[strength > 0.3 * strength.max()].mean(axis=0).clip(0)
    hue /= np.linalg.norm(hue)
    other_colour = np.linalg.norm(marks - (marks @ hue)[..., None] * hue, axis=2) > 0.09
    coloured, bare = bool(hue.min() < 0.75 * hue.max()), float((strength < 0.1).mean())
    # Pale grey beside plenty of bare paper is a pencil's shading, however broad.
    palest = 0.1 if coloured or bare < 0.3 else _PENCIL_SHADE
    shade = (strength > palest) & (strength < 0.75 * strength.max())
    colours = cv2.erode(other_colour.view(np.uint8), _square(3)).mean()
    shading = cv2.erode(shade.view(np.uint8), _square(7)).mean()
    return coloured, colours > 0.012 or shading > (0.06 if coloured else 0.25) or bare < 0.15


def _without_table(ink: np.ndarray) -> np.ndarray:
    """Clears what a photo shows around the sheet: broad dark areas that reach its edge."""
    dark = (_thumbnail(ink) > 110).view(np.uint8)
    _, part = cv2.connectedComponents(cv2.morphologyEx(dark, cv2.MORPH_OPEN, _square(7)))
    rim = np.concatenate([part[0], part[-1], part[:, 0], part[:, -1]])
    if (rim > 0).mean() < 0.4:
        return ink
    table = cv2.dilate(np.isin(part, rim[rim > 0]).view(np.uint8), _square(9))
    return ink * (1 - cv2.resize(table, ink.shape[::-1], interpolation=cv2.INTER_NEAREST))


def clean(picture: Picture, any_shading: bool = False) -> np.ndarray:
    """(H, W) uint8 ink, 0 for bare paper. A painting is refused, unless `any_shading`."""
    colour = dark_on_light(picture)
    small = _thumbnail(descreened(colour, keep_tones=False))  # screentone would pass for paint, or for dim paper
    is_white = (small.min(axis=2) >= 252).mean() > 0.3
    paper = np.full(small.shape, 255, np.float32) if is_white else _paper(small)
    coloured, is_painting = _kind(1 - small / paper)
    if is_painting and not any_shading:
        raise LineworkError("a reference must be line art, and this looks like a colour painting or a photo")
    if not is_white:
        colour = cv2.divide(colour, cv2.resize(np.rint(paper).astype(np.uint8), colour.shape[1::-1]), scale=240)
    level = np.minimum.reduce(cv2.split(colour)) if coloured else cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)

    white, noise = 255.0, 3.0
    if not is_white:
        # Paper lies at about 240 here, so the half of its noise that is lighter survives and can be measured.
        sample = _thumbnail(level, cv2.INTER_NEAREST)
        white, light = np.percentile(sample[sample >= min(205, sample.max())], [50, 90])
        noise = 8 + 3 * (light - white)
    depth = white - np.arange(256)
    ink = cv2.LUT(level, np.where(depth > noise, np.rint(depth * 255 / max(white, 1)), 0).astype(np.uint8))
    if not is_white:
        ink = _without_table(ink) * (white - level.min() > 2 * noise)  # a page that holds only noise is blank
    if coloured and (ink > 25).any():  # coloured pencil stands in for black
        ink = cv2.convertScaleAbs(ink, alpha=255 / np.percentile(ink[ink > 25], 98))
    return ink
