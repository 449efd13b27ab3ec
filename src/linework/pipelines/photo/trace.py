"""Turns a photo's maps into strokes. Each has a weight, and a rank: the least `detail` at which it is drawn."""

from dataclasses import dataclass

import cv2
import numpy as np

from linework.imaging.lines.thinning import thin
from linework.imaging.strokes.following import branches, chained, rejoined
from linework.imaging.strokes.paths import Paths, nearest_pixels
from linework.imaging.strokes.straightening import straightened
from linework.pipelines.photo.analyse import VALLEY_STEPS, Analysis
from linework.pipelines.photo.closeups import CloseUp
from linework.pipelines.photo.segments import Segments, segment

# Each pair is a measure of a stroke, and the rank that it earns. Ranks below 0 matter only to a sparse reference.
_CONTOUR_RANKS = ((28, 45, 48, 200), (1, 0.5, 0, -0.5))  # by the level at which its two sides merge
_DETAIL_RANKS = ((0.45, 0.85, 1.8, 3, 6), (1, 0.5, 0.22, 0, -0.1))  # by its depth, length and place
_FACE_RANKS = ((38, 80, 125, 190), (1, 0.5, 0, -0.5))  # by its probability
_PORTRAIT = (0.04, 0.14)  # the share of the photo that is face, from a scene's to a close portrait's
_MARGIN = 3  # contours are followed this far past the frame, so that they reach it


@dataclass(frozen=True, eq=False)
class Lines:
    """Paths at the working scale. The arrays have one value for each point."""

    paths: Paths
    rank: np.ndarray
    weight: np.ndarray  # about 1 for a usual stroke
    in_subject: np.ndarray


@dataclass(frozen=True, eq=False)
class Strokes:
    analysis: Analysis
    segments: Segments
    contours: Lines
    details: Lines
    faces: tuple[tuple[CloseUp, Lines], ...]


def _grown(plane: np.ndarray, side: int) -> np.ndarray:
    return cv2.dilate(plane, np.ones((side, side), np.uint8))


def _is_built(paths: Paths, analysis: Analysis) -> np.ndarray:
    """For each path, whether it runs along things that may have straight edges."""
    return paths.mean(paths.sample(analysis.living) + paths.sample(analysis.texture) / 2) < 70


def _backdrop(analysis: Analysis, least: float) -> float:
    """How much the background counts. Behind a portrait, an artist leaves most of it out."""
    return float(np.interp(cv2.mean(analysis.face)[0] / 255, _PORTRAIT, (1, least)))


def _postponed(rank: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Ranks moved this share of the way to the default's, so that a sparse drawing leaves these strokes out first."""
    return rank + share * (0.48 - np.minimum(rank, 0.48))


def _borders(analysis: Analysis, levels: np.ndarray) -> tuple[Paths, Paths, np.ndarray]:
    """The borders between regions: as found, as smooth or ruled paths that meet, and each point's level."""
    paths, junction = branches(thin(np.pad(levels >= _CONTOUR_RANKS[0][0], _MARGIN, "edge"), 2))
    paths = paths.scaled(1 + 1j, -_MARGIN * (1 + 1j))
    # A branch has one level, which is read away from its ends, where it touches others.
    inner = paths.from_ends() >= paths.spread(np.minimum((paths.counts - 1) // 2, 3))
    own = np.where(inner, paths.sample(levels), 0)
    level = paths.mean(own) / paths.mean(own > 0).clip(1e-6)
    chains, index = chained(paths, junction, level / 255)
    level, junction = paths.spread(level)[index], junction[index]
    is_through = (junction > 0) & (chains.from_ends() > 0)
    level = np.where(is_through, np.maximum(np.roll(level, -1), level), level)

    chains = chains.scaled(1 + 1j, 0.5 + 0.5j).smoothed(3)
    is_built = _is_built(chains, analysis)
    # The less clear a contour is, the more of its wobble is noise.
    freedom = np.interp(chains.diffuse(chains.sample(analysis.contours), 30), (50, 170), (1, 0.2))
    freedom = np.where(chains.spread(is_built), 0.3 * freedom, freedom + chains.sample(analysis.hair) / 255).clip(0, 1)
    is_profile = (chains.sample(_grown(analysis.face, 7)) > 150) & (chains.sample(analysis.hair) < 40)
    freedom *= np.where(is_profile, 0.15, 1)
    # In a close portrait every tuft and crease is large, and an artist sweeps past them.
    in_hair = chains.diffuse(chains.sample(_grown(analysis.hair, 17)) / 255, 12)
    sweep = np.where(is_profile, 0.1, np.maximum(in_hair, 0.25)) * (1 - _backdrop(analysis, 0))
    smooth = chains.smoothed(45, freedom).smoothed(round(200 * sweep.max(initial=0)), sweep)
    return chains, rejoined(straightened(smooth, is_built), junction), level


def _is_rung(paths: Paths, analysis: Analysis) -> np.ndarray:
    """For each path, whether it follows no edge, and only cuts across a band such as a rim or a lock of hair."""
    heading = np.gradient(paths.points) if len(paths.points) else paths.points
    heading = 2 * heading / (abs(heading) + 1e-6)

    def change(step: np.ndarray) -> np.ndarray:
        a, b = (analysis.grey[nearest_pixels(paths.points + way, analysis.grey.shape)] for way in (step, -step))
        return paths.mean(abs(a.astype(int) - b) * (paths.from_ends() > 1))

    in_hair = (paths.mean(paths.sample(analysis.hair)) > 165) & (paths.counts < 45)
    return in_hair | ((paths.counts < 32) & (change(heading) > 1.2 * change(1j * heading)))


def _contours(analysis: Analysis, segments: Segments) -> Lines:
    outline = segments.outline()
    paths, drawn, level = _borders(analysis, cv2.max(segments.levels, outline))
    in_subject, on_outline = paths.sample(_grown(segments.subject, 5)) > 0, paths.sample(_grown(outline, 3)) > 0
    clarity = paths.sample(analysis.contours)
    importance = np.where(in_subject, 1, _backdrop(analysis, 0.55))
    rank = np.interp(level * importance, *_CONTOUR_RANKS)
    rank = _postponed(rank, ~in_subject * (1 - _backdrop(analysis, 0)))
    rank -= 0.2 * (in_subject & (rank < 0))  # the sparsest drawing keeps the subject's parts
    # A short gap in a contour is closed, but a long stretch that nothing in the photo supports is left open.
    is_invented = paths.diffuse(clarity, 120) < 17
    in_face = paths.sample(cv2.erode(analysis.face, np.ones((13, 13), np.uint8))) > 150  # which its close-up draws
    rank[(is_invented | in_face | paths.spread(_is_rung(paths, analysis))) & (level < 250)] = np.inf

    weight = np.interp(clarity, (30, 210), (0.6, 1.1)) * np.where(in_subject, 1.12, 0.92)
    weight = np.where(on_outline, np.interp(clarity, (20, 110), (1.5, 1.9)), weight)
    weight = np.minimum(weight, np.where(paths.sample(_grown(analysis.face, 7)) > 128, 1.4, 3))
    # The pen presses harder where the photo has a shadow or a dark line beside the contour.
    weight *= np.interp(paths.sample(_grown(analysis.valleys, 5)), (20, 200), (0.87, 1.25))
    return Lines(drawn, rank, paths.diffuse(weight, 24), in_subject)


def _ridges(strength: np.ndarray, least: int) -> Paths:
    is_ridge = (strength > least) & (strength > cv2.GaussianBlur(strength, (5, 5), 1.1))
    paths, junction = branches(thin(is_ridge, 2))
    # Most branches are lone specks, which are not worth following.
    paths, index = paths.cut(paths.spread((paths.counts > 6) | (paths.mean(junction) > 0)))
    return chained(paths, junction[index], paths.mean(paths.sample(strength)) / 255)[0]


def _details(analysis: Analysis, segments: Segments) -> Lines:
    paths = _ridges(analysis.valleys, VALLEY_STEPS // 5)
    in_subject = paths.sample(segments.subject) > 0
    importance = np.where(in_subject, 1.1, 0.92 * _backdrop(analysis, 0.65))
    for plane, discount in ((analysis.texture, 0.45), (analysis.skin, 0.35), (analysis.face, 0.3)):
        importance *= 1 - paths.sample(plane) * (discount / 255)
    depth = paths.diffuse(paths.sample(analysis.valleys) / VALLEY_STEPS * importance, 6)
    paths, index = paths.cut(depth > 0.36)
    # A long stroke needs less depth than a short one, which is more likely a speck.
    score = paths.mean(depth[index]) * np.interp(paths.counts, (4, 8, 20, 60), (0.15, 0.5, 1, 1.6))
    rank = paths.spread(np.interp(score, *_DETAIL_RANKS, left=np.inf))
    # A sparse drawing spaces its strokes, so one that runs beside a better one waits, as does a short one.
    levels, scores = np.zeros_like(analysis.valleys), paths.spread(score * 30).clip(0, 255).astype(np.uint8)
    levels[nearest_pixels(paths.points, levels.shape)] = scores
    crowding = paths.mean(paths.sample(_grown(levels, 15)) > scores)
    delay = np.maximum(1.15 * crowding**2, np.interp(paths.counts, (12, 35), (0.7, 0))).clip(0, 1)
    rank = _postponed(rank, np.maximum(paths.spread(delay), ~in_subject[index] * (1 - _backdrop(analysis, 0))))
    paths, ranked = paths.cut(rank <= 1)
    paths, weight = (
        paths.smoothed(60, 0.12 + paths.sample(analysis.hair) / 290),
        np.interp(depth[index[ranked]], (0.36, 1.5, 4), (0.25, 0.62, 1.35)),
    )
    return Lines(straightened(paths, _is_built(paths, analysis)), rank[ranked], weight, in_subject[index[ranked]])


def _face(close_up: CloseUp, zoom: float, segments: Segments) -> Lines:
    lines = close_up.lines
    paths = _ridges(cv2.GaussianBlur(lines, (3, 3), 0.7), 24)
    probability = paths.diffuse(paths.sample(lines), 8)
    paths, index = paths.smoothed(9).cut(probability > 34)
    probability, pixel = probability[index], zoom * close_up.window.side / len(lines)
    score = paths.mean(probability) * np.interp(paths.counts, (4, 8, 16, 50), (0.3, 0.7, 0.95, 1.25))
    rank = paths.spread(np.interp(score, *_FACE_RANKS, left=np.inf))
    paths = paths.scaled(pixel * (1 + 1j), close_up.window.corner * zoom)
    in_subject = np.full(len(rank), segments.holds(close_up.window.middle * zoom))
    return Lines(paths, rank, np.interp(probability, (34, 120, 220), (0.4, 0.75, 1.3)), in_subject)


def trace(analysis: Analysis) -> Strokes:
    segments = segment(analysis)
    faces = tuple((each, _face(each, analysis.zoom, segments)) for each in analysis.close_ups)
    return Strokes(analysis, segments, _contours(analysis, segments), _details(analysis, segments), faces)
