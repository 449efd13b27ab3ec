"""Ten pictures, each inked in four styles that differ in weight, density and blacks.

The sketches are made from the artists' own ink by skeletons and distance maps, and share no code with the renderer.
The shipped networks have seen these pictures, so the figures test following a reference, and not finding lines.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from skimage.morphology import skeletonize

import linework
from linework.evaluation.metrics import page
from linework.models.perceptual import shared_lpips
from linework.training.data.pairs import pairs_in

# A set in open/train, a pair's place in it, and the long side at which the picture is drawn.
PICTURES = (
    ("peppercarrot-ink", 9, 507),
    ("adventurer", 40, 300),
    ("peppercarrot-ink", 24, 406),
    ("lorelei", 30, 230),
    ("peppercarrot-ink", 25, 341),
    ("red-panda", 20, 400),
    ("peppercarrot-ink", 37, 260),
    ("open-peeps", 10, 512),
    ("peppercarrot-ink", 38, 346),
    ("peppercarrot-ink", 17, 460),
)
_FINER = 3  # strokes are laid on an enlarged copy


@dataclass(frozen=True)
class Pen:
    width: float  # in pixels, on a picture of 400 px; it grows with the root of the size
    swell: float  # how far it follows the artist's pressure
    faintest: float  # the least of the artist's ink that it follows
    shortest: float  # the least length of a stroke, in pixels
    has_blacks: bool = False
    is_pencil: bool = False


PENS = {
    "fine": Pen(1.15, 0.3, 0.22, 4),
    "bold": Pen(2.6, 0.8, 0.4, 12),
    "blacks": Pen(2.4, 0.8, 0.4, 12, has_blacks=True),
    "pencil": Pen(1.8, 0.6, 0.12, 0, is_pencil=True),
}


def _depth(mask: np.ndarray) -> np.ndarray:
    return ndimage.distance_transform_edt(mask) / _FINER


def _opened(mask: np.ndarray, radius: float) -> np.ndarray:
    cores = _depth(mask) > radius
    return _depth(~cores) <= radius if cores.any() else cores


def _blurred(plane: np.ndarray, sigma: float) -> np.ndarray:
    return ndimage.gaussian_filter(plane * 1.0, sigma * _FINER)


def _larger_than(mask: np.ndarray, area: float) -> np.ndarray:
    parts = ndimage.label(mask, np.ones((3, 3)))[0]
    return mask & (np.bincount(parts.ravel()) > area)[parts]


def _noise(rng: np.random.Generator, shape: tuple[int, ...], sigma: float) -> np.ndarray:
    noise = _blurred(rng.standard_normal(shape), sigma)
    return noise / noise.std()


def _inked(ink: np.ndarray, grey: np.ndarray, pen: Pen) -> np.ndarray:
    """From the artist's ink and the picture's light, both in 0..1 at `_FINER` times the size."""
    size, rng = ink.size**0.5 / _FINER, np.random.default_rng(0)
    black = ink > 0.6
    solids = _opened(black, 1.5 * np.median(_depth(black)[skeletonize(black)]) + 1)
    broad = _larger_than(solids, ink.size / 250)  # a smaller one, such as a pupil, is filled in every style
    peaks = ndimage.maximum_filter(ink, 3 * _FINER)
    marks = _blurred((ink > 0.6 * peaks) & (peaks > pen.faintest) & (_depth(broad) < 1.5), 0.4) > 0.5
    lines = _larger_than(skeletonize(marks), pen.shortest * _FINER)
    pressure = _blurred(ink * ~solids, 2.5) / (_blurred(lines, 2.5) + 1e-3)
    pressure = (pressure / np.median(pressure[lines])).clip(0.5, 1.8) ** pen.swell
    reach = pen.width * (size / 400) ** 0.5 * pressure / 2
    drawn = np.maximum(((reach - _depth(~lines)) * _FINER + 0.2).clip(0, 1), solids & ~broad)
    light = _blurred(ndimage.grey_closing(grey, 5 * _FINER), 1)
    darkest = np.clip(np.percentile(light, 12) + 0.02, 0.2, 0.45)
    if pen.has_blacks:
        return np.maximum(drawn, broad | _larger_than(_opened(light < darkest, 2), ink.size / 500))
    if pen.is_pencil:
        places = np.indices(ink.shape) + [_FINER * 0.8 * _noise(rng, ink.shape, 8) for _ in range(2)]
        second = ndimage.map_coordinates(drawn, places, order=1)
        shade = 0.2 * _blurred(broad | (light < darkest), 2)
        graphite = 1 - (1 - 0.55 * drawn * pressure.clip(0, 1.4)) * (1 - 0.2 * second) * (1 - shade)
        return (graphite * (1 + 0.25 * _noise(rng, ink.shape, 0.4))).clip(0, 1)
    return drawn


def cases(data: Path) -> Iterator[tuple[Image.Image, dict[str, Image.Image]]]:
    """Each picture, and its sketch in each style."""
    for name, index, side in PICTURES:
        colour, sketch = map(Image.open, pairs_in(data / "open/train" / name, print)[index])
        size = np.rint(np.multiply(colour.size, side / max(colour.size))).astype(int)
        paper, grey = (
            np.asarray(each.convert("L").resize(size * _FINER, Image.Resampling.BICUBIC)) / 255
            for each in (sketch, colour)
        )
        sketches = {
            style: Image.fromarray(np.uint8(255 - 255 * _inked(1 - paper, grey, pen))).reduce(_FINER)
            for style, pen in PENS.items()
        }
        yield colour.convert("RGB").resize(size, Image.Resampling.LANCZOS), sketches


def scores(data: Path) -> None:
    """Each picture is drawn with the next one's sketches as references, and compared with all four of its own."""
    made, lpips = list(cases(data)), shared_lpips(torch.device("cpu"))
    distances = []  # by picture, style asked for, and style compared with
    for (picture, truths), (_, references) in zip(made, made[1:] + made[:1], strict=True):
        pages = [page(each) for each in truths.values()]
        distances.append([lpips.to(page(linework.extract(picture, each)), pages) for each in references.values()])
    own, is_nearest = np.diagonal(distances, axis1=1, axis2=2), np.argmin(distances, axis=2) == np.arange(len(PENS))
    for index, style in enumerate(PENS):
        print(f"{style:8} LPIPS {own[:, index].mean():.3f}  nearest its own style {is_nearest[:, index].mean():.0%}")
    print(f"{'all':8} LPIPS {own.mean():.3f}  nearest its own style {is_nearest.mean():.0%}")
