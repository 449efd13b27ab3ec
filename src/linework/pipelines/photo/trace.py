"""Turns a photo's maps into strokes. Each has a weight, and a rank: the least `detail` at which it is drawn.

The ink's lines and the borders between regions are traced as one skeleton, so a border only adds what the ink lacks.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import cv2
import numpy as np

from linework.imaging.orientation import orientation_field, structure_tensor
from linework.imaging.strokes.crests import branches_of, centred, crest_mask
from linework.imaging.strokes.following import chained, rejoined
from linework.imaging.strokes.paths import Paths, nearest_pixels
from linework.imaging.strokes.straightening import Ruler, ruled
from linework.imaging.strokes.valleys import valleys
from linework.pipelines.photo.analyse import Analysis
from linework.pipelines.photo.closeups import CloseUp
from linework.pipelines.photo.segments import Segments, segment

USUAL_RANK = 0.5  # of the last stroke that is drawn by default
# Each pair is a measure of a stroke, and the rank that it earns. Ranks below 0 matter only to a sparse reference.
_CONTOUR_RANKS = ((34, 46, 50, 200), (1, 0.5, 0, -0.5))  # by the level at which its two sides merge
_DETAIL_RANKS = ((0.03, 0.16, 1.2, 2.4, 4), (1, 0.5, 0.22, 0, -0.2))  # by its mass, length and place
_TAIL_RANKS = ((0.03, 0.09, 0.5), (1, 0.5, -0.5))  # by the mass at one point, so that a faint end waits
_FACE_RANKS = ((0.15, 0.45, 1, 2), (1, 0.5, 0, -0.5))  # by its mass and length
_PORTRAIT = (0.04, 0.14)  # the share of the photo that is face, from a scene's to a close portrait's
_FIRM = 75  # a border from this level up parts two things, and is drawn without a gap
_OUTLINE = 200  # a border above this level is the subject's outline, or as sure as one
_FAINTEST = 5  # ink, out of 255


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
    textures: Callable[[], Lines]  # traced only if they are asked for


def _grown(plane: np.ndarray, side: int) -> np.ndarray:
    return cv2.dilate(plane, np.ones((side, side), np.uint8))


def _backdrop(analysis: Analysis, least: float) -> float:
    """How much the background counts. Behind a portrait, an artist leaves most of it out."""
    return float(np.interp(cv2.mean(analysis.face)[0] / 255, _PORTRAIT, (1, least)))


def _postponed(rank: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Ranks moved this share of the way to the default's, so that a sparse drawing leaves these strokes out first."""
    return rank + share * (0.48 - np.minimum(rank, 0.48))


def _steadied(paths: Paths, mass: np.ndarray, analysis: Analysis, most_sweep: int) -> Paths:
    """Smoothed, and ruled along things that may have straight edges. The fainter the ink, the more wobble is noise."""
    freedom = np.interp(paths.diffuse(mass, 10), (0.2, 1), (1, 0.14))
    is_soft = paths.sample(_grown(analysis.skin & ~analysis.hair, 5)) < 128
    freedom = np.maximum(freedom, is_soft * paths.sample(_grown(analysis.living, 9)) * (0.45 / 255))
    freedom *= 1 - paths.sample(analysis.heads) / 280
    # In a close portrait every tuft and crease is large, and an artist sweeps past them.
    in_hair = paths.diffuse(paths.sample(_grown(analysis.hair, 17)) / 255, 12)
    sweep = np.maximum(in_hair, 0.1 + 0.15 * is_soft) * (1 - _backdrop(analysis, 0.15))
    smooth = paths.smoothed(40, freedom).smoothed(round(most_sweep * sweep.max(initial=0)), sweep)
    is_built = paths.mean(paths.sample(analysis.living) + paths.sample(analysis.texture) / 2) < 70
    return ruled(smooth, is_built, Ruler()).paths


def _inner_mean(paths: Paths, values: np.ndarray) -> np.ndarray:
    """Each path's mean away from its ends, where it touches others."""
    inner = paths.from_ends() >= paths.spread(np.minimum((paths.counts - 1) // 2, 2))
    return paths.mean(inner * values) / paths.mean(inner)


def _is_framed(paths: Paths, shape: tuple[int, ...]) -> np.ndarray:
    """For each point, whether it is clear of the picture's edge, along which the inker leaves stray lines."""
    x, y = paths.points.real, paths.points.imag
    return (x > 2) & (y > 2) & (x < shape[1] - 3) & (y < shape[0] - 3)


def _border_levels(branches: Paths, junction: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each branch, the level of the border that it runs along, or 0."""
    near = branches.sample(_grown(levels, 5))
    covered = _inner_mean(branches, near > 0)
    # A twig on a border lies beside it too, but ends without meeting anything, not even the frame.
    is_loose = (junction == 0) & _is_framed(branches, levels.shape)
    is_ring = branches.points[branches.starts] == branches.points[branches.stops]
    is_twig = (is_loose[branches.starts] | is_loose[branches.stops]) & ~is_ring
    return np.where((covered > 0.8) & ~is_twig, _inner_mean(branches, near) / covered.clip(0.8), 0)


def _is_rung(branches: Paths, ink: np.ndarray) -> np.ndarray:
    """For each branch, whether it lacks ink and only cuts across a band, such as a rim or a leg."""
    coherence, angle = orientation_field(structure_tensor(cv2.pyrDown(cv2.pyrDown(ink).astype(np.float32)), 1.6))
    middles = nearest_pixels(branches.mean(branches.points) / 4, angle.shape)
    heading = np.angle(branches.points[branches.stops] - branches.points[branches.starts])
    is_across = coherence[middles] * np.cos(2 * (heading - angle[middles])) < -0.25
    is_bare = _inner_mean(branches, branches.sample(crest_mask(ink, 30))) < 0.6
    return is_across & is_bare & (branches.counts < 36)


def _weights(mass: np.ndarray, in_subject: np.ndarray) -> np.ndarray:
    weight = np.interp(mass, (0.15, 1, 2, 4), (0.2, 0.7, 1.35, 2.3))
    return np.where(in_subject, weight, np.interp(weight, (0, 0.7, 2.3), (0, 0.62, 1.3)))


def _contours(
    analysis: Analysis, subject: np.ndarray, branches: Paths, junction: np.ndarray, level: np.ndarray, rungs: np.ndarray
) -> Lines:
    """From the branches that lie on borders. `level` and `rungs` have one value for each."""
    found, index = chained(branches, junction, level / 255 - rungs)
    level, junction = branches.spread(level)[index], junction[index]
    level = np.where((junction > 0) & (found.from_ends() > 0), np.maximum(np.roll(level, -1), level), level)
    (paths, mass), in_subject = centred(found, analysis.ink), found.sample(subject) > 0
    along = paths.diffuse(mass, 40)
    # A weak border that the ink draws is a stroke like any other.
    level = np.maximum(level, np.interp(along, (0.25, 1.5), (0, 70)) * paths.spread(paths.counts / 30).clip(0.7, 1))
    rank = np.interp(level * np.where(in_subject, 1, _backdrop(analysis, 0.55)), *_CONTOUR_RANKS)
    rank = _postponed(rank, ~in_subject * (1 - _backdrop(analysis, 0)))
    rank -= 0.2 * (in_subject & (rank < 0))  # the sparsest drawing keeps the subject's parts
    rank = np.minimum(rank, np.interp(along * np.where(in_subject, 1, _backdrop(analysis, 0.6)), (0.1, 0.4), (1, 0.48)))
    # A weak border that the ink does not draw would make a web of the picture, so it waits for more detail.
    is_bare = (paths.diffuse(mass, 12) < 0.3) & (level < _FIRM) & (paths.sample(analysis.fringe) < 50)
    rank = np.where(is_bare, np.maximum(rank, 0.6), rank)
    # A short gap in a contour is closed, but a long stretch that nothing in the photo supports is left open.
    is_invented = (paths.diffuse(paths.sample(analysis.contours), 60) < 25) & (along < 0.3)
    in_face = paths.sample(cv2.erode(analysis.face, np.ones((13, 13), np.uint8))) > 150  # which its close-up draws
    in_head = paths.sample(analysis.heads) > 150
    hair = paths.mean(np.where(in_subject, paths.sample(analysis.hair), 1.5 * paths.sample(analysis.fringe)))
    in_hair = paths.spread((paths.counts < 45) & (hair > 165))
    rank[(is_invented | in_face | in_head | in_hair) & (level < _OUTLINE)] = np.inf
    rank[branches.spread(rungs)[index] & ((junction == 0) | (found.from_ends() == 0))] = np.inf

    weight = _weights(paths.diffuse(mass, 3), in_subject)
    outline = np.where(paths.sample(_grown(analysis.face, 7)) > 128, 1.45, along.clip(0.15, 0.6) + 1.1 + 0.3 * weight)
    weight = np.where(level > _OUTLINE, np.where(in_head, 0.6, outline), np.maximum(weight, 0.5))
    weight = paths.diffuse(weight, 8)
    return Lines(rejoined(_steadied(paths, mass, analysis, 220), junction), rank, weight, in_subject)


def _details(analysis: Analysis, subject: np.ndarray, branches: Paths, junction: np.ndarray) -> Lines:
    found = chained(branches, junction, branches.mean(branches.sample(analysis.ink)) / 255)[0]
    (paths, mass), in_subject = centred(found, analysis.ink), found.sample(subject) > 0
    importance = np.where(in_subject, 1.2, _backdrop(analysis, 0.65)) * (1 + paths.sample(analysis.contours) / 500)
    for plane, discount in (
        (analysis.texture, 0.35),
        (analysis.skin, 0.3),
        (analysis.face, 0.45),
        (analysis.mouth, -1.3),
    ):
        importance *= 1 - paths.sample(plane) * (discount / 255)
    # A close-up draws each face and each small head, but its outlines have no teeth.
    in_face = paths.sample(cv2.erode(analysis.face, np.ones((5, 5), np.uint8))) > 130
    importance *= (~in_face | (paths.sample(analysis.mouth) > 90)) & (paths.sample(analysis.heads) < 150)
    worth = paths.diffuse(mass * importance, 6) * paths.spread(paths.mean(_is_framed(paths, subject.shape)) > 0.5)
    paths, index = paths.cut(worth > _TAIL_RANKS[0][0])
    worth, mass, in_subject = worth[index], mass[index], in_subject[index]
    # A long stroke needs less ink than a short one, which is more likely a speck.
    score = paths.mean(worth) * np.interp(paths.counts, (4, 8, 20, 60), (0.25, 0.55, 1, 1.6))
    # A sparse drawing spaces its strokes, so one that runs beside a better one waits, as does a short one.
    levels, scores = np.zeros_like(analysis.ink), paths.spread(score * 50).clip(0, 255).astype(np.uint8)
    levels[nearest_pixels(paths.points, levels.shape)] = scores
    crowding = paths.mean(paths.sample(_grown(levels, 19)) > scores)
    delay = paths.spread(np.maximum(1.15 * crowding**2, np.interp(paths.counts, (12, 35), (0.7, 0))).clip(0, 1))
    rank = paths.spread(np.interp(score, *_DETAIL_RANKS, left=np.inf))
    behind = ~in_subject * (1 - _backdrop(analysis, 0))
    rank = _postponed(rank, np.maximum(delay, behind))
    # A silhouette that closes nothing is still among the last to go.
    is_silhouette = (paths.mean(paths.sample(_grown(analysis.contours, 3))) > 52) & (paths.counts > 20)
    rank = np.where(paths.spread(is_silhouette), _postponed(np.minimum(rank, 0), behind), rank)
    rank = np.maximum(rank, np.interp(worth, *_TAIL_RANKS))
    return Lines(_steadied(paths, mass, analysis, 40), rank, _weights(paths.diffuse(mass, 5), in_subject), in_subject)


def _scene(analysis: Analysis, segments: Segments) -> tuple[Lines, Lines]:
    """The strokes that lie on borders, and the others."""
    levels, subject = cv2.max(segments.levels, segments.outline()), _grown(segments.subject, 5)
    levels = cv2.threshold(levels, _CONTOUR_RANKS[0][0] - 1, 0, cv2.THRESH_TOZERO)[1]
    # Stray hairs would tangle with the one line that goes through them.
    is_stray = (_grown(levels, 7) > 0) & (analysis.fringe > 110)
    branches, junction = branches_of((crest_mask(analysis.ink, _FAINTEST) & ~is_stray) | (levels > 0))
    level = _border_levels(branches, junction, levels)
    is_rung, is_border = _is_rung(branches, analysis.ink) & (level < _FIRM), level > 0
    (borders, on), (others, off) = (branches.cut(branches.spread(each)) for each in (is_border, ~is_border & ~is_rung))
    contours = _contours(analysis, subject, borders, junction[on], level[is_border], is_rung[is_border])
    return contours, _details(analysis, subject, others, junction[off])


def face_lines(close_up: CloseUp, ink: np.ndarray, zoom: float, segments: Segments) -> Lines:
    """From the close-up's ink, or its outlines."""
    branches, junction = branches_of(crest_mask(ink, 15) & (cv2.resize(close_up.inside, ink.shape) > 127))
    paths, mass = centred(chained(branches, junction, branches.mean(branches.sample(ink)) / 255)[0], ink)
    paths, index = paths.smoothed(5).cut((mass := paths.diffuse(mass, 3)) > 0.2)
    mass, pixel = mass[index], zoom * close_up.window.side / len(ink)
    score = paths.mean(mass) * np.interp(paths.counts, (4, 8, 16, 50), (0.3, 0.7, 0.95, 1.25))
    score *= 1 if close_up.is_person else 0.55  # most of an animal's strokes are only fur
    rank = paths.spread(np.interp(score, *_FACE_RANKS, left=np.inf))
    paths = paths.scaled(pixel * (1 + 1j), close_up.window.corner * zoom)
    in_subject = np.full(len(rank), segments.holds(close_up.window.middle * zoom))
    return Lines(paths, rank, _weights(mass, np.ones(len(mass), bool)), in_subject)


def _textures(analysis: Analysis, segments: Segments) -> Lines:
    """Grain, fur and ornament that the inker left out, for a drawing with more than the usual detail."""
    analysis = replace(analysis, ink=valleys(analysis.grey) & cv2.compare(analysis.skin, 128, cv2.CMP_LT))
    lines = _details(analysis, segments.subject, *branches_of(crest_mask(analysis.ink, 25)))
    return replace(lines, rank=USUAL_RANK + lines.rank.clip(0.05) * 0.8, weight=0.7 * lines.weight)


def trace(analysis: Analysis) -> Strokes:
    segments = segment(analysis)
    faces = tuple((each, face_lines(each, each.ink, analysis.zoom, segments)) for each in analysis.close_ups)
    textures = cache(partial(_textures, analysis, segments))
    return Strokes(analysis, segments, *_scene(analysis, segments), faces, textures)
