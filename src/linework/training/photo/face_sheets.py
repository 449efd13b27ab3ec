"""Labels clear faces: their lines by the line detector, at the size where it draws faces best, and their accents."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np
from rich.console import Console
from rich.progress import track

from linework.controls import Controls
from linework.imaging.filters import blurred, log_light
from linework.imaging.orientation import line_integral_convolution, orientation_field, structure_tensor
from linework.pipelines.detection import detect, probability_maps
from linework.pipelines.photo.accents import as_accents
from linework.pipelines.photo.closeups import face_mask, windows
from linework.pipelines.photo.parsing import parse
from linework.pipelines.stages import Setup
from linework.runtime.inputs import NEUTRAL_CONTROLS
from linework.runtime.model import Model
from linework.style.style import Style
from linework.training.photo.sheets import Arrays, digest_of, is_held_out, photo_at, stored
from linework.training.synthesis.sheet import disc

FACE, SIDE = 160, 320  # in a sheet's pixels: the size of its face, and its own side
_LEAST_FACE = 75  # in the photo's pixels
_MOST_CLUTTER, _MOST_ACCENTS = 0.12, 0.085  # a face with more lines on bare skin, or more ink, was badly taught


def _dark_shapes(grey: np.ndarray, tone: float, least_depth: np.ndarray) -> np.ndarray:
    """Above 1 in shapes up to 20 px wide that are the darkest around. `tone` is the skin's grey level."""
    light = blurred(log_light(grey, 0.25 * tone + 2), 0.75)
    ground = blurred(cv2.morphologyEx(light, cv2.MORPH_CLOSE, disc(10)), 2)
    coherence, angle = orientation_field(structure_tensor(light, 2))
    depth = line_integral_convolution(0.5 * (ground - light) + blurred(light, 2.4) - light, 2 * coherence, angle)
    return depth / np.maximum(0.5 * blurred(cv2.dilate(depth, np.ones((19, 19))), 4), least_depth)


def _lines(picture: np.ndarray) -> np.ndarray:
    """The line detector's probabilities, 0..1, averaged over two views."""
    setup = Setup(Style.load("ink"), Controls())
    views = (picture, cv2.resize(cv2.flip(picture, 1), (400, 400), interpolation=cv2.INTER_CUBIC))
    plain, other = (probability_maps(setup, detect(setup, each, None), *NEUTRAL_CONTROLS)[0] for each in views)
    return (plain + np.float32(cv2.resize(cv2.flip(other, 1), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC))) / 510


def _taught(picture: np.ndarray, masks: dict[str, np.ndarray]) -> np.ndarray | None:
    """(SIDE, SIDE, 6) uint8: the picture, its lines, its accents, and the head. The masks are in 0..1."""
    face, features = masks["face"] + masks["eye"] + masks["mouth"], np.maximum(masks["eye"], masks["mouth"])
    y, x = np.nonzero(features[60:-60, 60:-60] > 0.4)
    if len(y) < 50 or masks["mouth"].max() < 0.05 or not (face > 0.5).any():
        return None
    middle = blurred(cv2.fillConvexPoly(np.zeros(face.shape, np.uint8), cv2.convexHull(np.c_[x, y] + 60), 1), 4)
    bare = blurred(cv2.erode((face > 0.5).view(np.uint8), np.ones((21, 21))), 3) * (1 - middle)
    found = _lines(picture)
    sure = cv2.blur(cv2.dilate(found, np.ones((7, 7))), (5, 5))
    lines = (found * np.interp(sure * (1 - 0.25 * bare), (0.2, 0.5), (0.3, 1.35))).clip(0, 1)

    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    tone = float(np.median(grey[face > 0.5])) + 1
    depth = _dark_shapes(grey, tone, np.interp(masks["eye"], (0.2, 0.7), (0.17, 0.11)))
    # An accent lies among the features, near a line, out of the hair, and is darker than the skin.
    depth = depth * (middle / 0.6).clip(0, 1) * np.interp(features, (0.1, 0.5), (0.8, 1))
    depth *= np.interp(sure, (0.12, 0.4), (0.55, 1)) * (1 - 0.5 * masks["hair"])
    depth *= np.interp(blurred(grey, 0.75) / tone, (0.5, 0.95), (1.1, 0.65))
    accents = as_accents(depth.astype(np.float32), 130)
    if (found * bare).sum() > _MOST_CLUTTER * (bare.sum() + 1) or accents.sum() / 255 > _MOST_ACCENTS * FACE**2:
        return None
    head = (face + masks["skin"] + masks["hair"]).clip(0, 1)
    return np.dstack([picture, lines * 255, accents, head * 255]).astype(np.uint8)


def _faces_of(path: Path, model: Model) -> Arrays:
    masks, sheets = parse(model, "auto", photo := photo_at(path))[1], []
    for window, size, _ in windows(face_mask(masks), photo.shape, SIDE / FACE):
        if size >= _LEAST_FACE:
            cut = {name: window.cut(mask, photo.shape, SIDE) / np.float32(255) for name, mask in masks.items()}
            sheets.append(_taught(window.cut(photo, photo.shape, SIDE), cut))
    return {"faces": np.array([each for each in sheets if each is not None], np.uint8)}


def face_sheets(photos: list[Path], model: Model, store: Path) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Training and validation sheets of every clear face that the model's inker finds."""
    sheets: tuple[list[np.ndarray], list[np.ndarray]] = ([], [])
    for path in track(photos, "Labelling faces", console=Console(stderr=True), transient=True):
        found = stored(store / f"faces-{digest_of(path)}.npz", partial(_faces_of, path, model))
        sheets[is_held_out(path)].extend(found["faces"])
    return sheets[0] or sheets[1], sheets[1] or sheets[0]
