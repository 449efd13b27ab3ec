"""The methods that linework is compared with. Each takes (H, W, 3) uint8 RGB and gives uint8 lines on white."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from linework.imaging.resizing import resized
from linework.training.synthesis.photos.teacher import Teacher

Method = Callable[[np.ndarray], np.ndarray]


def canny(colour: np.ndarray) -> np.ndarray:
    return ~cv2.Canny(colour, 100, 200)


def xdog(colour: np.ndarray) -> np.ndarray:
    """Winnemöller's extended difference of Gaussians."""
    light = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY) / np.float32(255)
    centre, surround = (cv2.GaussianBlur(light, (0, 0), sigma) for sigma in (0.8, 1.28))
    darker = (0.98 * surround - centre).clip(0)
    return cv2.convertScaleAbs(1 - np.tanh(30 * darker), alpha=255)


def blur_difference(colour: np.ndarray) -> np.ndarray:
    """The filter that ControlNet front ends call "standard line art"."""
    levels = colour.astype(np.float32)
    ink = (cv2.GaussianBlur(levels, (0, 0), 2) - levels).clip(0).min(axis=2)
    strong = ink[ink > 8]
    usual = max(16.0, float(np.median(strong))) if strong.size else 16.0
    return ~cv2.convertScaleAbs(ink, alpha=255 / 2 / usual)


def mteed(teacher: Teacher, colour: np.ndarray) -> np.ndarray:
    height, width = colour.shape[:2]
    padded = np.pad(colour, ((0, -height % 8), (0, -width % 8), (0, 0)), mode="edge")
    return ~cv2.convertScaleAbs(teacher.edges(padded)[:height, :width], alpha=255)


def at_side(long_side: int, method: Method, picture: Image.Image) -> Image.Image:
    """The method's drawing of the picture, which is first resized to this long side."""
    zoom = long_side / max(picture.size)
    size = round(picture.width * zoom), round(picture.height * zoom)
    return Image.fromarray(method(np.array(picture.convert("RGB").resize(size, Image.Resampling.LANCZOS))))


def peers(mteed_weights: Path) -> dict[str, Callable[[Image.Image], Image.Image]]:
    """Every method at two sizes, under names such as "xdog@512". Needs the `peers` extra."""
    methods: dict[str, Method] = {"canny": canny, "xdog": xdog, "blur_difference": blur_difference}
    methods["mteed"] = partial(mteed, Teacher(mteed_weights))
    return {f"{name}@{side}": partial(at_side, side, each) for name, each in methods.items() for side in (512, 1024)}


def _at_usual_size(method: Method, colour: np.ndarray) -> np.ndarray:
    """The filters' fixed kernels suit a long side of 512 to 1024 px."""
    long = max(colour.shape[:2])
    return method(resized(colour, min(max(long, 512), 1024) / long))


FILTERS = {"canny": partial(_at_usual_size, canny), "xdog": partial(_at_usual_size, xdog)}  # in every report
