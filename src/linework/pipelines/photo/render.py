"""Inks a photo's strokes with the style's pen, and adds the dark shapes of its faces."""

from dataclasses import dataclass, replace
from statistics import fmean

import cv2
import numpy as np

from linework.imaging.components import disc, hysteresis
from linework.imaging.filters import sharpened
from linework.imaging.inking.weighting import pressed, weights_at
from linework.imaging.strokes.rasterising import rasterise
from linework.imaging.texture import grained
from linework.pipelines.look import Look, look_for, pen_pixels, unblurred
from linework.pipelines.photo.analyse import Analysis
from linework.pipelines.photo.closeups import CloseUp
from linework.pipelines.photo.selecting import Chosen, choose
from linework.pipelines.photo.trace import Strokes, face_lines
from linework.pipelines.stages import Setup

_THINNEST, _SEALING = 0.35, 1.05  # in pixels: the least width of any stroke, and of one that must stop a bucket fill
_OUTLINED_FACE = 125  # in pen widths; a smaller face has no room to outline its eyes
_MASS_EDGE, _MASS_CORE, _LEAST_MASS = 90, 152, 700  # levels of the ink; and the least sum of a shape above the second
_SHORTEST_WHITE = 30  # the points of a stroke that is drawn in white inside a solid black


@dataclass(frozen=True, eq=False)
class Rendering:
    """The planes are uint8, at the output's size or less."""

    strokes: Strokes
    look: Look
    pen: float  # in their pixels
    ink: np.ndarray
    white: np.ndarray | None  # the strokes to leave white inside solid blacks, if there are to be any
    subject_only: bool
    shape: tuple[int, int]  # of the output


def _accents(close_ups: list[CloseUp], zoom: float, shape: tuple[int, ...]) -> np.ndarray:
    """Uint8 coverage of the faces' dark shapes, on a page of this shape that is `zoom` times the photo."""
    page = np.zeros(shape, np.uint8)
    for each in close_ups:
        part, cover = each.window.laid(each.accents, page, zoom)
        pixel = each.window.side * zoom / len(each.accents)
        # The edge is made about a pixel wide. Reduced, a pupil is only part of a pixel, so its level is lowered.
        gain, level = 1.5 + 1.6 * pixel, np.interp(pixel, (0.15, 0.5), (92, 132))
        np.maximum(part, sharpened(cover, gain, level), out=part)
    return page


def _masses(analysis: Analysis, within: np.ndarray | None, shape: tuple[int, ...]) -> np.ndarray:
    """Uint8 coverage of the places where the ink is a dark shape, and not a line. Skin and hair have none."""
    level = cv2.subtract(cv2.morphologyEx(analysis.ink, cv2.MORPH_OPEN, disc(5)), analysis.skin | analysis.fringe)
    level = cv2.GaussianBlur(level if within is None else level & within, (5, 5), 0.9)
    cover = hysteresis(cv2.compare(level, _MASS_EDGE, cv2.CMP_GT), level, _LEAST_MASS, _MASS_CORE)
    cover = cv2.resize(cv2.GaussianBlur(cover, (7, 7), 1.4), shape[::-1])
    return sharpened(cover, 3 * max(1, shape[0] / len(level)))


def _with_faces(setup: Setup, strokes: Strokes, look: Look, pen: float) -> tuple[Strokes, list[CloseUp]]:
    """The strokes with the faces' lines for this style, and the faces whose accents are filled.

    A reference with one even pen and no blacks only outlines a large person's features. Any other fills the darkest.
    """
    faces, accented, zoom = [], [], strokes.analysis.zoom
    for each, lines in strokes.faces:
        if each.is_person and not look.fills_accents and each.size >= _OUTLINED_FACE * pen:
            lines = face_lines(each, each.outlines(setup.device), zoom, strokes.segments)
        elif not setup.controls.subject_only or strokes.segments.holds(each.window.middle * zoom):
            accented.append(each)
        faces.append((each, lines))
    return replace(strokes, faces=tuple(faces)), accented


def _weights(setup: Setup, look: Look, chosen: Chosen, analysis: Analysis) -> np.ndarray:
    """Each stroke gets the weight that a reference's strokes have at its rank."""
    weights = chosen.weight
    if not setup.style.is_built_in:
        # An artist presses harder where one thing ends and another begins, and in the dark.
        planes = (cv2.dilate(analysis.contours, disc(7)), analysis.grey)
        firmness, light = (chosen.paths.sample(each) / 255 for each in planes)
        weights = chosen.paths.diffuse(weights**0.35 * (0.6 + firmness) * (1.4 - 0.8 * light), 20)
        # The top ranks lie close together, and would make the outline lumpy.
        ranks = np.minimum(np.searchsorted(np.sort(weights), weights) / max(len(weights), 1), 0.93)
        return chosen.paths.diffuse(weights_at(ranks, look.weights), 40)
    # A built-in pen is that of a plain contour, since it was made for drawings that have no texture.
    usual = np.clip(np.median(weights), 1, 1.2) if len(weights) else 1
    contrast = np.interp(look.swell, (0.25, 0.55, 1), (0.6, 1, 1.15))
    # Whoever names a width wants every line near it.
    return np.minimum((weights / usual) ** (0.6 * contrast if setup.controls.line_px else contrast), 2.2)


def render(setup: Setup, strokes: Strokes) -> Rendering:
    analysis, working = strokes.analysis, strokes.analysis.grey.shape
    look = look_for(setup.style, setup.controls, analysis.shape)
    pen = pen_pixels(setup.style, setup.controls, analysis.shape)
    styled, accented = _with_faces(setup, strokes, look, pen)
    chosen = choose(setup, styled, pen * analysis.zoom, _accents(accented, analysis.zoom, working))

    weight = _weights(setup, look, chosen, analysis) * chosen.pen_share
    zoom = min(1, 2 * look.zoom)  # the thinnest strokes are half the pen, and must survive enlarging too
    shape = setup.controls.layout(analysis.shape).drawn
    page = tuple(max(1, round(side * zoom)) for side in analysis.shape[:2])
    if setup.controls.page:
        zoom, page = setup.controls.zoom(analysis.shape), shape
    pen *= zoom
    least = np.where(np.arange(len(weight)) < chosen.contour_points, _SEALING, _THINNEST)
    nib = unblurred(pen)
    widths = np.maximum(weight * nib, np.minimum(least, pen))
    tone = fmean(each.measures.tone for each in setup.style.references)
    darkness = pressed(weight, min(1, tone * pen / nib))
    paths = chosen.paths.scaled(complex(page[1] / working[1], page[0] / working[0]))
    accents = _accents(accented, zoom, page)
    if look.fills_accents:
        is_sparse = setup.controls.subject_only or setup.controls.detail < 0.3
        within = strokes.segments.subject if is_sparse else None
        accents = cv2.max(accents, _masses(analysis, within, page))
    accents = cv2.convertScaleAbs(accents, alpha=tone**0.4)
    ink, white = grained(cv2.max(rasterise(paths, widths, darkness, page), accents), look.grain), None
    if look.fill > 0:
        long, index = paths.cut(paths.spread(paths.counts > _SHORTEST_WHITE))
        white = rasterise(long, np.minimum(0.8 * widths[index], pen), np.ones(len(index)), page)
    return Rendering(strokes, look, pen, ink, white, setup.controls.subject_only, shape)
