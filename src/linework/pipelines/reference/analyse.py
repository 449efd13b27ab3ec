"""Finds where lines may be. `analyse` depends on the picture and the working scale, and not on the style."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from linework.imaging.inking.accents import black_dots, eye_accents
from linework.imaging.inking.lettering import lettering
from linework.imaging.lines.ridges import enlarged
from linework.imaging.resizing import detection_zoom, resized, restored
from linework.pipelines.detection import Detection, detect, probability_maps
from linework.pipelines.look import Look
from linework.pipelines.reference.finish import WorkingPicture
from linework.pipelines.stages import LINES, PLANE, History, Setup
from linework.runtime.inputs import EYE_FINDER_CELLS
from linework.runtime.photo_inputs import on_grid

_DOT_FILL = 0.4  # at which the detector finds what is black in the picture, for a style that fills only dots
_LEAST_SIDE = 10  # OpenCV 4 takes an array of very few pixels for a scalar


@dataclass(frozen=True, eq=False)
class Analysis:
    picture: WorkingPicture
    detection: Detection
    context: np.ndarray
    eyes: np.ndarray | None  # (2, h, w) uint8 probabilities of lash lines and irises, if the model has an eye finder


@dataclass(frozen=True, eq=False)
class Maps:
    """Uint8 probability maps at the working scale."""

    picture: WorkingPicture
    lines: np.ndarray = field(metadata=LINES)
    solids: np.ndarray = field(metadata=PLANE)
    own_ink: np.ndarray = field(metadata=PLANE)
    accents: np.ndarray | None = field(metadata=PLANE)  # coverage
    dark_areas: np.ndarray | None = field(metadata=PLANE)  # None if the style has no shading


def analyse(setup: Setup, colour: np.ndarray, zoom: float, history: History | None = None) -> Analysis:
    working = resized(colour, max(zoom, _LEAST_SIDE / max(colour.shape[:2])))
    detection = detect(setup, resized(working, round(detection_zoom(working, zoom > 1), 1)), history)
    eyes = setup.run("eyes", picture=on_grid(working, EYE_FINDER_CELLS)) if "eyes" in setup.style.model.graphs else None
    return Analysis(WorkingPicture(working, colour.shape, lettering(working)), detection, detection.context, eyes)


def condition(setup: Setup, analysis: Analysis, look: Look) -> Maps:
    picture, detection = analysis.picture, analysis.detection
    lines, solids, own_ink = probability_maps(setup, detection, look.detail, look.fill or _DOT_FILL)
    dark = probability_maps(setup, detection, look.detail, 1)[1] if look.shading else None
    eyes = analysis.eyes
    accents = None if eyes is None else eye_accents(picture.colour, eyes[0], eyes[1], look.fills_accents)
    if accents is not None and look.fills_dots:
        accents |= black_dots(picture.colour, cv2.resize(solids, accents.shape[::-1]))
    if detection.colour is picture.colour:
        return Maps(picture, lines, solids, own_ink, accents, dark)
    size = (picture.colour.shape[1], picture.colour.shape[0])
    dark = None if dark is None else cv2.resize(dark, size)
    own_ink = restored(own_ink, picture.colour.shape)
    return Maps(picture, enlarged(lines, size), cv2.resize(solids, size), own_ink, accents, dark)
